"""Front-matter keys that we share with people, such as a summary's `title` and `tags`.

No checksum covers them. Instead a comment at the end of the block records what we wrote, and
whatever else those keys hold is a person's. Their value wins, and their items join our list. If
they had already written what we would, a second comment says so, and it outlasts the document.
"""

import contextlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping

from openkbd.wiki import front_matter
from openkbd.wiki.escape import field
from openkbd.wiki.front_matter import key_of

Properties = Mapping[str, str | list[str]]
Item = tuple[str, str]  # a key, and its value or one of its values

OURS, THEIRS = "properties", "yours"
_COMMENTS = {
    name: re.compile(rf"^<!-- openkbd:{name} (\{{.*\}}) -->[ \t\r]*\n", re.MULTILINE)
    for name in (OURS, THEIRS)
}
_TRAPS = re.compile(r"[>%`]|(?<=-)-")  # they would end the comment, or act outside it


def comment(name: str, properties: Properties) -> str:
    pairs = ", ".join(f"{field(key)}: {field(value)}" for key, value in properties.items())
    pairs = _TRAPS.sub(lambda trap: f"\\u{ord(trap[0]):04x}", pairs)
    return f"<!-- openkbd:{name} {{{pairs}}} -->\n" if properties else ""


def recorded(name: str, text: str) -> Iterator[Properties]:
    for found in _COMMENTS[name].finditer(text) if f"openkbd:{name} " in text else ():
        with contextlib.suppress(ValueError, RecursionError):
            yield {key: value for key, value in json.loads(found[1]).items() if _is_text(value)}


def without_comment(name: str, text: str) -> str:
    return _COMMENTS[name].sub("", text) if f"openkbd:{name} " in text else text


def lines(properties: Properties) -> list[str]:
    return [front_matter.line(key, value) for key, value in properties.items()]


def without_ours(entries: list[str], blocks: str) -> list[str]:
    """Take from the entries what the comments in these blocks say that we wrote."""
    records = list(recorded(OURS, blocks))
    written = {item for record in records for item in _items(record)}
    keys, as_written = {key for key, _ in written}, {e for r in records for e in lines(r)}
    if claimed := {item for record in recorded(THEIRS, blocks) for item in _items(record)}:
        written, as_written = written - claimed, set()
    kept = []
    for entry in entries:
        if (key := key_of(entry)) not in keys:
            kept.append(entry)
        elif entry not in as_written:
            value, comments = _read(entry)
            theirs = [item for item in _listed(value) if (key, item) not in written]
            if theirs != _listed(value):
                entry = (front_matter.line(key, theirs) if theirs else "") + comments
            kept += [entry] * bool(entry)
    return kept


def merged(ours: Properties, entries: list[str]) -> tuple[list[str], Properties]:
    """Return the entries for the page, and those of our values that people wrote too."""
    result, rest = [], [entry for entry in entries if key_of(entry) not in ours]
    claimed: dict[str, str | list[str]] = {}
    for key, value in ours.items():
        typed = [entry for entry in entries if key_of(entry) == key]
        read = [_read(entry) for entry in typed]
        theirs = [item for found, _ in read for item in _listed(found)]
        if both := [item for item in _listed(value) if item in theirs]:
            claimed[key] = both
        are_lists = all(isinstance(found, list) or found == "" for found, _ in read)
        if not typed or (isinstance(value, list) and are_lists):
            whole = list(dict.fromkeys([*value, *theirs])) if typed else value
            result += [front_matter.line(key, whole), *(comments for _, comments in read)]
        else:
            result += typed
    return result + rest, claimed


def _read(entry: str) -> tuple[str | list[str] | None, str]:
    """Return its value, or None unless that is text or a list of text. Also return any comments."""
    values, comments = front_matter.parsed(entry)
    value = next(iter(values.values())) if values and len(values) == 1 else None
    return value if _is_text(value) else None, comments


def _is_text(value: object) -> bool:
    return all(isinstance(item, str) for item in (value if isinstance(value, list) else [value]))


def _listed(value: str | list[str] | None) -> list[str]:
    return value if isinstance(value, list) else [value] if value else []


def _items(properties: Properties) -> Iterable[Item]:
    return ((key, item) for key, value in properties.items() for item in _listed(value))
