"""OpenKB's registry, `.openkb/hashes.json`, which lets its commands work on our wiki."""

import json
import re
from collections.abc import Collection, Iterable
from typing import Any

import msgspec

from openkbd.kb import layout
from openkbd.kb.catalog import Document

Registry = dict[str, dict[str, Any]]

OURS = "openkbd"  # marks our entries; OpenKB keeps fields that it does not know
_INDEXED_TYPES = ("long_pdf", "pageindex_cloud")  # by which it knows to clear up its own index
_NO_FILE = f"{layout.RAW}/.no-copy"


def read_registry(data: bytes | None) -> Registry | None:
    """Return None if it is not a registry."""
    try:
        return msgspec.json.decode(data or b"{}", type=Registry)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None


def encode_registry(entries: Registry) -> bytes:
    text = msgspec.json.format(msgspec.json.encode(entries), indent=2).decode()
    return re.sub(r"[^\x00-\x7f]+", lambda run: json.dumps(run[0])[1:-1], text).encode() + b"\n"


def updated_registry(
    existing: Registry,
    published: Iterable[Document],
    copies: dict[str, bytes],
    taken: Collection[str] = (),
) -> Registry:
    """Replace our entries, and keep OpenKB's own, but for those that are `taken` over now.

    `copies` holds the keys of the files in raw/ that are copies, by document name.
    """
    theirs = {key: e for key, e in existing.items() if OURS not in e and key not in taken}
    their_names = {str(entry.get("doc_name")) for entry in theirs.values()}
    ours = {
        key: _entry(document, copies.get(document.name or ""), existing.get(key, {}))
        for document in published
        if (key := (document.published or b"").hex()) not in theirs
        and document.name not in their_names
    }
    # `openkb remove` deletes the file that raw_path names, or else raw/<name>, whoever's that is.
    in_raw = {entry.get("raw_path") for entry in (*theirs.values(), *ours.values())}
    for entry in ours.values():
        if "raw_path" not in entry and f"{layout.RAW}/{entry['name']}" in in_raw:
            entry["raw_path"] = _NO_FILE
    return theirs | ours


def _entry(document: Document, copy: bytes | None, earlier: dict[str, Any]) -> dict[str, Any]:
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
    if copy or layout.is_in_raw(document.path):
        entry["raw_path"] = copy.decode(errors="backslashreplace") if copy else path
    if earlier.get("type") in _INDEXED_TYPES:
        entry["type"] = earlier["type"]
    return entry | {k: v for k, v in earlier.items() if k not in entry and k != "raw_path"}
