"""Writing one more correction into `corrections.toml`, around what a person has written there."""

import codecs
from collections.abc import Callable, MutableMapping
from typing import Any

import msgspec
import tomlkit
from tomlkit.items import Table

from openkbd.kb.names import name_key
from openkbd.kb.records import Corrected, Override
from openkbd.text.terms import term_key

_HEADING = "# Corrections to the wiki. You may edit this file. Delete an entry to undo it.\n"

Entries = MutableMapping[str, Any]
Identity = Callable[[str], str]  # gives what all the names of one term share


def with_entry(data: bytes | None, entry: Corrected, identity: Identity = term_key) -> bytes:
    """`data` is valid. The entry wins over those that contradict it, which go."""
    text = _HEADING if data is None else data.decode("utf-8-sig")
    document = tomlkit.parse(text.replace("\r\n", "\n").removesuffix("\n") + "\n" * bool(text))
    _drop_contradictions(document, entry, identity)
    table = document.setdefault(entry.action, tomlkit.table())
    key = _find(table, entry.name, name_key if entry.action == "set" else term_key)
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


def _drop_contradictions(document: Entries, entry: Corrected, identity: Identity) -> None:
    merged, hidden, pinned = (document.get(action, {}) for action in ("merge", "hide", "pin"))
    terms = {identity(entry.name)}
    if entry.action == "merge":
        terms.add(identity(str(entry.value)))
        _break_circle(merged, entry.name, str(entry.value))
    if entry.action in ("merge", "pin"):
        for name in [name for name in hidden if hidden[name] is True and identity(name) in terms]:
            del hidden[name]
    elif entry.action == "hide" and entry.value is True:
        for name in [name for name in pinned if identity(name) in terms]:
            del pinned[name]


def _break_circle(merged: Entries, name: str, into: str) -> None:
    """If merges already lead from `into` to `name`, the first of them goes."""
    leads = {term_key(name): term_key(into) for name, into in merged.items() if into}
    term = leads.pop(term_key(into), None)
    while term and term != term_key(name):
        term = leads.pop(term, None)
    if term and term != term_key(into):
        del merged[_find(merged, into) or into]


def _find(table: Entries, name: str, key: Callable[[str], str] = term_key) -> str | None:
    """Return how the file spells a name."""
    return next((written for written in table if key(written) == key(name)), None)


def _put(table: Entries, key: str, value: object) -> None:
    """A new entry follows the last one, since comments below that are about the next table."""
    body = table.value.body if isinstance(table, Table) and table and key not in table else []
    below = []
    while body and body[-1][0] is None:
        below.append(body.pop())
    table[key] = value
    body += reversed(below)
