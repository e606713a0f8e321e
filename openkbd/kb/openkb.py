"""OpenKB's registry, `.openkb/hashes.json`, which lets its commands work on our wiki."""

import json
import re
from collections.abc import Iterable
from typing import Any

import msgspec

from openkbd.kb import layout
from openkbd.kb.catalog import Document

Registry = dict[str, dict[str, Any]]

OURS = "openkbd"  # marks our entries; OpenKB keeps fields that it does not know


def read_registry(data: bytes | None) -> Registry | None:
    """Return None if it is not a registry."""
    try:
        return msgspec.json.decode(data or b"{}", type=Registry)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None


def registry(existing: Registry, published: Iterable[Document]) -> bytes:
    """Return the registry with our entries replaced, and OpenKB's own kept."""
    entries = {content: entry for content, entry in existing.items() if OURS not in entry}
    entries |= {d.published.hex(): _entry(d) for d in published if d.published}
    text = msgspec.json.format(msgspec.json.encode(entries), indent=2).decode()
    return re.sub(r"[^\x00-\x7f]+", lambda run: json.dumps(run[0])[1:-1], text).encode() + b"\n"


def _entry(document: Document) -> dict[str, Any]:
    path = document.path.decode(errors="backslashreplace")
    file_name = path.rpartition("/")[2]
    entry = {
        "name": file_name,
        "doc_name": document.name,
        "type": file_name.rpartition(".")[2],
        "path": path,
        "source_path": layout.page_file(f"sources/{document.name}"),
        OURS: 1,
    }
    if path.startswith(f"{layout.RAW}/"):  # `openkb remove` deletes whatever file this names
        entry["raw_path"] = path
    return entry
