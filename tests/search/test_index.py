"""The index follows the wiki, whatever happens to it, to the journal or to the owner."""

import contextlib
import itertools
import os
import shutil
import signal
import sqlite3

import pytest

from openkbd.kb.layout import Layout
from openkbd.search.browse import backlinks
from openkbd.search.find import search
from openkbd.search.index.follower import SMALL_WIKI
from tests.harness import Base, Processes, note, tree, wait_for, write, write_notes
from tests.ingest import forked

WALRUS, NARWHAL = (f"# Beasts\n\nA {beast} sleeps on the ice.\n" for beast in ("walrus", "narwhal"))


def found(kb, query, **options):
    return sorted(hit.page for hit in search(Layout(kb.root), query, **options))


def indexed(kb, page):
    """Look without searching, which would index it."""
    address = f"file:{kb.state}/search.db?mode=ro"
    with (
        contextlib.suppress(sqlite3.Error),
        contextlib.closing(sqlite3.connect(address, uri=True)) as db,
    ):
        return db.execute("SELECT 1 FROM pages WHERE page = ?", (page,)).fetchone()


@pytest.fixture(scope="module")
def large_original(tmp_path_factory):
    with Processes(folder := tmp_path_factory.mktemp("large")) as processes:
        base = Base(folder / "kb", processes)
        write(base.raw, {"beasts.md": WALRUS})
        base.run("add", write_notes(base.raw, SMALL_WIKI // 2))
    return base


@pytest.fixture
def large(kb, large_original):
    """A wiki with too many pages to look at each: only the journal tells what has changed."""
    shutil.copytree(large_original.root, kb.root)
    return kb


def test_an_import_leaves_the_index_ready(large_original):
    assert indexed(large_original, "sources/note-0499")
    assert indexed(large_original, "concepts/tidal-power")


def test_search_follows_edits_and_removals(large):
    assert found(large, "walrus") == ["sources/beasts.md"]
    large.run("add", write(large.raw, {"beasts.md": NARWHAL}) / "beasts.md")
    assert (found(large, "walrus"), found(large, "narwhal")) == ([], ["sources/beasts.md"])
    large.run("remove", "beasts", "note-0000")
    assert found(large, "narwhal") == found(large, "beasts") == []
    linking = backlinks(Layout(large.root), "concepts/tidal-power", limit=1000).pages
    pages = {entry.page for entry in linking}
    assert pages & {"summaries/note-0000.md", "summaries/note-0006.md"} == {
        "summaries/note-0006.md"
    }


def test_search_needs_nothing_of_a_daemon_that_is_frozen(kb):
    daemon = kb.watch()
    write(kb.raw, {"beasts.md": WALRUS})
    wait_for(daemon.json_lines)
    os.kill(daemon.pid, signal.SIGSTOP)
    assert [hit["page"] for hit in kb.json("search", "walrus")] == ["sources/beasts.md"]
    os.kill(daemon.pid, signal.SIGCONT)

    write(kb.raw, {"more.md": NARWHAL})
    wait_for(lambda: indexed(kb, "sources/more"), "the idle daemon to index it")
    daemon.stop()


def test_what_people_write_is_found_at_once_in_a_small_wiki(kb):
    kb.run("add", write(kb.raw, {"a.md": note(0), "b.md": note(6)}))
    assert found(kb, "walrus") == []
    pages = ["concepts/tidal-power.md", "explorations/idea.md", "summaries/a.md"]
    for page in pages:
        (kb.wiki / page).parent.mkdir(exist_ok=True)
        with (kb.wiki / page).open("a") as file:
            file.write("Ask the walrus.\n")
    (kb.wiki / "link.md").symlink_to(write(kb.root, {"private.md": WALRUS}) / "private.md")
    assert found(kb, "walrus") == pages
    (kb.wiki / "explorations/idea.md").unlink()
    assert found(kb, "walrus") == [pages[0], pages[2]]


def test_a_large_wiki_finds_own_pages_at_once_and_other_notes_on_a_rescan(large):
    write(
        large.wiki, {"idea.md": NARWHAL, "sources/beasts.md": large.page("sources/beasts") + "Orca"}
    )
    assert (found(large, "narwhal"), found(large, "orca")) == (["idea.md"], [])
    assert [hit["page"] for hit in large.json("search", "orca", "--rescan")] == [
        "sources/beasts.md"
    ]


def of_another_format(path):
    with contextlib.closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE meta SET format = '0'")
        db.execute("DELETE FROM texts")


@pytest.mark.parametrize(
    "harm",
    [
        os.unlink,
        lambda path: path.write_bytes(b"not a database" * 100),
        lambda path: os.truncate(path, 20_000),
        of_another_format,
    ],
    ids=["deleted", "overwritten", "cut short", "another format"],
)
def test_a_lost_index_is_made_again_even_without_the_catalog(small, harm):
    kb = small
    harm(kb.state / "search.db")
    (kb.state / "catalog.db").unlink()
    assert found(kb, "walrus") == ["sources/beasts.md"]
    assert indexed(kb, "sources/beasts")


@pytest.fixture
def small(kb):
    forked.preload()
    assert forked.run("--kb-dir", kb.root, "add", write(kb.raw, {"beasts.md": WALRUS}))[0] == 0
    assert found(kb, "walrus")
    return kb


def test_an_index_that_is_ahead_of_a_restored_backup_goes_back(large, large_original):
    large.run("add", write(large.raw, {"beasts.md": NARWHAL}) / "beasts.md")
    newer = (large.state / "search.db").read_bytes()
    shutil.rmtree(large.root)
    shutil.copytree(large_original.root, large.root)
    (large.state / "search.db").write_bytes(newer)
    assert (found(large, "walrus"), found(large, "narwhal")) == (["sources/beasts.md"], [])


def test_a_crash_at_any_step_never_shows_what_is_then_rolled_back(small, new_base):
    write(small.raw, {"beasts.md": NARWHAL})
    endings = set()
    for step in itertools.count(1, 2):
        shutil.copytree(small.root, (kb := new_base(f"kb-{step}")).root)
        code, _, _ = forked.run("--kb-dir", kb.root, "add", kb.raw, die_at=step)
        if code != forked.KILLED:
            break
        was_placed, was_found = "narwhal" in kb.page("sources/beasts"), found(kb, "narwhal")
        assert bool(was_found) != bool(found(kb, "walrus"))
        assert forked.run("--kb-dir", kb.root, "recover", "--rollback")[0] == 0
        stands = "narwhal" in kb.page("sources/beasts")
        assert bool(was_found) == bool(found(kb, "narwhal")) == stands
        endings.add((was_placed, stands))
    assert endings == {(False, False), (True, False), (True, True)}


def test_a_base_that_is_not_ours_to_write_is_searched_and_left_alone(kb):
    write(kb.root, {".openkb/config.yaml": "", "wiki/concepts/beasts.md": WALRUS})
    before = tree(kb.root)
    assert [hit["page"] for hit in kb.json("search", "walrus")] == ["concepts/beasts.md"]
    assert tree(kb.root) == before


def test_an_index_that_cannot_be_written_answers_and_says_that_it_is_behind(large):
    (large.state / "search.lock").unlink()
    (large.state / "search.lock").mkdir()
    large.run("add", write(large.raw, {"more.md": NARWHAL}) / "more.md")
    run = large.run("search", "walrus")
    assert "sources/beasts.md" in run.stdout
    assert "lacks the latest changes" in run.stderr
