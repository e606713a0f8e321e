"""OpenKB's registry, `.openkb/hashes.json`, which lets its commands work on our wiki."""

import io
import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any

import msgspec

from openkbd.catalog.documents import PublishedEntry
from openkbd.kb.layout import RAW, SOURCE, is_in_raw, page_file
from openkbd.steps import Steps, finish

Entry = dict[str, Any]
Registry = dict[str, Entry]

OURS = "openkbd"  # marks our entries; OpenKB keeps fields that it does not know
_OUR_FIELDS = {"name", "doc_name", "type", "path", "source_path", "raw_path", OURS}
_INDEXED_TYPES = ("long_pdf", "pageindex_cloud")  # by which it knows to clear up its own index
_NO_FILE = f"{RAW}/.no-copy"
_STEP = 5000  # entries
_decode_entry = msgspec.json.Decoder(Entry).decode


def read_registry(data: bytes | None, *, foreign_only: bool = False) -> Registry | None:
    """Return None if it is not a registry.

    With `foreign_only`, leave out the entries that hold nothing of OpenKB's, to save memory.
    """
    return finish(reading_registry(data, foreign_only=foreign_only))


def reading_registry(data: bytes | None, *, foreign_only: bool) -> Steps[Registry | None]:
    registry = {}
    try:
        packed = msgspec.json.decode(data or b"{}", type=dict[str, msgspec.Raw])
        for count, (key, raw) in enumerate(packed.items(), 1):
            entry = _decode_entry(raw)
            if not (foreign_only and _is_all_ours(entry)):
                registry[key] = entry
            if count % _STEP == 0:
                yield
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None
    return registry


def encoding_registry(entries: Iterable[tuple[str, Entry]]) -> Steps[bytes]:
    """Return ASCII, with a line for each entry."""
    text, separator = io.BytesIO(), b"\n"
    text.write(b"{")
    for count, (key, entry) in enumerate(entries, 1):
        if count % _STEP == 0:
            yield
        line = msgspec.json.encode({key: entry})
        line = line if line.isascii() else json.dumps({key: entry}).encode()
        text.write(separator + line[1:-1])
        separator = b",\n"
    text.write(b"\n}\n")
    return text.getvalue()


def updated_registry(
    existing: Registry,
    published: Sequence[PublishedEntry],
    copies: dict[str, bytes],
    is_unaccounted: Callable[[str], bool],
    taken: Collection[str] = (),
) -> Iterator[tuple[str, Entry]]:
    """Replace our entries, and keep OpenKB's own, but for those that are `taken` over now.

    `copies` holds the keys of the files in raw/ that are copies, by document name. An entry of ours
    stays if its name `is_unaccounted`, since a salvage has no other record of that document's path.
    """
    theirs = {key: e for key, e in existing.items() if OURS not in e and key not in taken}
    their_names = {str(entry.get("doc_name")) for entry in theirs.values()}
    ours = published
    if theirs:
        ours = [d for d in ours if d.hash.hex() not in theirs and d.name not in their_names]
    # `openkb remove` deletes the file that raw_path names, or else raw/<name>, whoever's that is.
    in_raw = {str(entry.get("raw_path")) for entry in theirs.values()}
    in_raw.update(filter(None, (_raw_path(document, copies) for document in ours)))
    yield from theirs.items()
    orphans = {key: e for key, e in existing.items() if OURS in e and key not in theirs}
    contents = {document.hash.hex() for document in ours} if orphans else set()
    for key, entry in orphans.items():
        if key not in contents and is_unaccounted(str(entry.get("doc_name"))):
            yield key, entry | {OURS: 0}
    for document in ours:
        key = document.hash.hex()
        entry = _entry(document, _raw_path(document, copies), existing.get(key))
        if "raw_path" not in entry and f"{RAW}/{entry['name']}" in in_raw:
            entry["raw_path"] = _NO_FILE
        yield key, entry


def _is_all_ours(entry: Entry) -> bool:
    is_indexed = entry.get("type") in _INDEXED_TYPES
    return bool(entry.get(OURS)) and entry.keys() <= _OUR_FIELDS and not is_indexed


def _raw_path(document: PublishedEntry, copies: dict[str, bytes]) -> str | None:
    file = copies.get(document.name) or (document.path if is_in_raw(document.path) else None)
    return file.decode(errors="backslashreplace") if file else None


def _entry(document: PublishedEntry, raw_path: str | None, earlier: Entry | None) -> Entry:
    path = document.path.decode(errors="backslashreplace")
    file_name = path.rpartition("/")[2]
    entry = {
        "name": file_name,
        "doc_name": document.name,
        "type": file_name.rpartition(".")[2],
        "path": path,
        "source_path": page_file(SOURCE.page(document.name)),
        OURS: 1,
    }
    if raw_path:
        entry["raw_path"] = raw_path
    if earlier is None:
        return entry
    if earlier.get("type") in _INDEXED_TYPES:
        entry["type"] = earlier["type"]
    return entry | {k: v for k, v in earlier.items() if k not in entry and k != "raw_path"}
