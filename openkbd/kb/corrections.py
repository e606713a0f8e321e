"""`corrections.toml`: what a person has put right. It has a table for each action."""

import codecs
import datetime
import difflib
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from journal import RealDisk
from openkbd.errors import UsageError, describe
from openkbd.kb.layout import CORRECTIONS, Layout
from openkbd.kb.names import name_key
from openkbd.kb.records import Corrected, Override
from openkbd.kb.settings import ENTITY_TYPES, load_settings
from openkbd.text.dates import clear_date
from openkbd.text.terms import term_key

LARGEST_FILE = 4 * 2**20
LONGEST_TEXT = 1000
CONCEPT_TYPE = "concept"


class _Wrong(ValueError):
    """What is wrong with an entry, and how to put that right."""


def read_file(layout: Layout) -> bytes | None:
    disk = RealDisk(layout.root)
    try:
        if layout.path(CORRECTIONS).is_symlink():  # it could not be renamed along with the pages
            raise UsageError(f"{CORRECTIONS} is a symbolic link; put the file itself there")
        if (disk.size(CORRECTIONS) or 0) > LARGEST_FILE:
            raise UsageError(f"{CORRECTIONS} has more than {LARGEST_FILE >> 20} MB; shorten it")
        return disk.read(CORRECTIONS)
    except OSError as error:
        raise UsageError(f"cannot read {CORRECTIONS}: {describe(error)}; fix that") from None


def load_corrections(layout: Layout) -> list[Corrected]:
    return parse(read_file(layout), layout)


def parse(data: bytes | None, layout: Layout) -> list[Corrected]:
    """One bad entry refuses the whole file, or a typo would undo a correction."""
    entries: dict[tuple[str, str], Corrected] = {}
    for action, table in _tables(data).items() if data else ():
        if action not in _READERS or not isinstance(table, dict):
            headings = ", ".join(f"[{known}]" for known in _READERS)
            advice = _nearest(action, _READERS.keys() - {action}) or f"write it under {headings}"
            raise UsageError(f"`{action}` in {CORRECTIONS} is no table of corrections; {advice}")
        for name, value in table.items():
            if value is not False:
                entry = checked(action, name, value, layout, f" in {CORRECTIONS}")
                if entries.setdefault((action, entry.name), entry) != entry:
                    raise UsageError(f'{CORRECTIONS} has "{name}" twice in [{action}]; keep one')
    return [entries[key] for key in sorted(entries)]


def checked(action: Any, name: str, value: object, layout: Layout, where: str = "") -> Corrected:
    """Return an entry as it is stored, however it was typed."""
    try:
        stored = name_key(_text(name)) if action == "set" else _term(name)
        entry = Corrected(action, stored, _READERS[action](value))
        if action == "pin" and entry.value not in (True, CONCEPT_TYPE, *ENTITY_TYPES):
            types = [CONCEPT_TYPE, *map(str.lower, load_settings(layout).entity_types)]
            if entry.value not in types:
                raise _Wrong(f"there is no type {value}; choose one of {', '.join(types)}")
    except _Wrong as problem:
        raise UsageError(f'cannot {action} "{name[:100]}"{where}: {problem}') from None
    return entry


def differences(old: Iterable[Corrected], new: Iterable[Corrected]) -> list[Corrected]:
    """Return the records that lead from one set of entries to the other."""
    before, after = ({(e.action, e.name): e.value for e in entries} for entries in (old, new))
    keys = sorted(before.keys() | after.keys())
    return [Corrected(*key, after.get(key)) for key in keys if before.get(key) != after.get(key)]


def _tables(data: bytes) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(data.removeprefix(codecs.BOM_UTF8).decode())
    except UnicodeDecodeError:
        raise UsageError(f"{CORRECTIONS} is not UTF-8; save it again in that encoding") from None
    except (ValueError, RecursionError) as error:
        advice = 'correct it, with names and text in "straight quotes"'
        raise UsageError(f"{CORRECTIONS} is not valid TOML: {error}; {advice}") from None


def _text(value: object) -> str:
    if isinstance(value, dict):  # as TOML reads `node.js = true`
        raise _Wrong("put a name that has a dot in quotes")
    if not isinstance(value, str):
        raise _Wrong(f"expected text in quotes, not {str(value)[:100]}")
    if len(value) > LONGEST_TEXT:
        raise _Wrong(f"a text may have up to {LONGEST_TEXT:,} characters")
    if value.encode(errors="replace").decode() != value:
        raise _Wrong("the text is not UTF-8")
    return " ".join(value.split())


def _filled(value: object) -> str:
    if not (text := _text(value)):
        raise _Wrong("a title or a description cannot be empty")
    return text


def _texts(value: object) -> tuple[str, ...]:
    values = value if isinstance(value, list | tuple) else [value]
    return tuple(dict.fromkeys(filter(None, map(_text, values))))


def _term(value: object) -> str:
    if not term_key(text := _text(value)):
        raise _Wrong("a term needs a letter or a digit")
    return text


def _places(value: object) -> bool | tuple[str, ...]:
    if value is not True and not _texts(value):
        raise _Wrong("write true, or the names of documents")
    return value is True or _texts(value)


def _type(value: object) -> bool | str:
    return value is True or _text(value).lower()


def _date(value: object) -> str:
    typed = _text(str(value) if isinstance(value, int | datetime.date) else value)
    if (date := typed and clear_date(typed)) is None:
        raise _Wrong(f"{typed} is no clear date; write 2021, 2021-03 or 2021-03-04")
    return date


def _tags(value: object) -> tuple[str, ...]:
    return _texts([tag.lstrip("#") for tag in _texts(value)])


def _override(value: object) -> Override:
    if not isinstance(value, dict):
        raise _Wrong('write its fields in braces, as in { title = "A title" }')
    for field in sorted(value.keys() - _FIELDS.keys()):
        advice = _nearest(field, _FIELDS) or f"the fields are {', '.join(_FIELDS)}"
        raise _Wrong(f"there is no field `{field}`; {advice}")
    return Override(**{field: _FIELDS[field](given) for field, given in value.items()})


def _nearest(word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word.lower(), list(known), n=1)
    return f"did you mean `{close[0]}`?" if close else ""


_Readers = Mapping[str, Callable[[object], Any]]
_READERS: _Readers = {"merge": _term, "hide": _places, "pin": _type, "set": _override}
_FIELDS: _Readers = {
    "title": _filled,
    "description": _filled,
    "date": _date,
    "authors": _texts,
    "tags": _tags,
}
