"""Writing one more correction into `corrections.toml`, around what a person has written there."""

import codecs
from collections.abc import MutableMapping
from typing import Any

import msgspec
import tomlkit
from tomlkit.items import Table

from openkbd.kb.names import name_key
from openkbd.kb.records import Corrected, Override
from openkbd.text.terms import term_key

_HEADING = "# Corrections to the wiki. You may edit this file. Delete an entry to undo it.\n"

Entries = MutableMapping[str, Any]


def with_entry(data: bytes | None, entry: Corrected) -> bytes:
    """`data` is valid. The entry wins over those that contradict it, which go."""
    text = _HEADING if data is None else data.decode("utf-8-sig")
    document = tomlkit.parse(text.replace("\r\n", "\n").removesuffix("\n") + "\n" * bool(text))
    _drop_contradictions(document, entry)
    table = document.setdefault(entry.action, tomlkit.table())
    key = _find(table, entry.name, is_document=entry.action == "set")
    known = table[key] if key else None
    if isinstance(entry.value, Override):
        fields = known if isinstance(known, dict) else tomlkit.inline_table()
        for field, value in msgspec.to_builtins(entry.value).items():
            fields[field] = list(value) if isinstance(value, tuple) else value
        if fields is not known:
            _put(table, key or entry.name, fields)
    elif not isinstance(entry.value, tuple):
        _put(table, key or entry.name, entry.value)
    elif isinstance(known, list):
        known.extend(name for name in entry.value if name not in known)
    elif known is not True:
        _put(table, key or entry.name, list(dict.fromkeys(filter(None, (known, *entry.value)))))
    mark = codecs.BOM_UTF8 * (data or b"").startswith(codecs.BOM_UTF8)
    return mark + document.as_string().replace("\n", "\r\n" if "\r\n" in text else "\n").encode()


def _drop_contradictions(document: Entries, entry: Corrected) -> None:
    merged, hidden, pinned = (document.get(action, {}) for action in ("merge", "hide", "pin"))
    if entry.action == "pin" and (key := _find(hidden, entry.name)) and hidden[key] is True:
        del hidden[key]
    elif entry.action == "hide" and entry.value is True and (key := _find(pinned, entry.name)):
        del pinned[key]
    elif entry.action == "merge" and (first := _find(merged, str(entry.value))):
        leads = {term_key(name): term_key(into) for name, into in merged.items() if into}
        term: str | None = term_key(first)
        while term and term != term_key(entry.name):
            term = leads.pop(term, None)
        if term and term != term_key(first):  # it would close a circle, so that is turned round
            del merged[first]


def _find(table: Entries, name: str, *, is_document: bool = False) -> str | None:
    """Return how the file spells a name."""
    key = name_key if is_document else term_key
    return next((written for written in table if key(written) == key(name)), None)


def _put(table: Entries, key: str, value: object) -> None:
    """A new entry follows the last one, since comments below that are about the next table."""
    body = table.value.body if isinstance(table, Table) and table and key not in table else []
    below = []
    while body and body[-1][0] is None:
        below.append(body.pop())
    table[key] = value
    body += reversed(below)
