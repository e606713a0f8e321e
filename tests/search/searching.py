"""Asking a base, and looking into its index."""

import contextlib
import sqlite3

from openkbd.commands.read import search
from openkbd.kb.layout import Layout
from tests.harness import OPENKBD

WALRUS, NARWHAL = (f"# Beasts\n\nA {beast} sleeps on the ice.\n" for beast in ("walrus", "narwhal"))


def found(kb, query, **options):
    return sorted(hit.page for hit in search(Layout(kb.root), query, **options).hits)


def indexed(kb, page):
    """Look without searching, which would index it."""
    address = f"file:{kb.state}/search.db?mode=ro"
    with (
        contextlib.suppress(sqlite3.Error),
        contextlib.closing(sqlite3.connect(address, uri=True)) as db,
    ):
        return db.execute("SELECT 1 FROM pages WHERE page = ?", (page,)).fetchone()


def run_search(kb, *words, prefix=()):
    """Return the pages that the command finds, and what it says besides."""
    run = kb.processes.start(*prefix, OPENKBD, "--kb-dir", kb.root, "search", *words, "--json")
    return sorted(hit["page"] for hit in run.wait().json()), run.stderr
