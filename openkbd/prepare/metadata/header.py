"""A header block: `Key: value` lines, a list of them, or a table, near the top of a document."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from openkbd.prepare.metadata import Fields
from openkbd.prepare.metadata.fields import AUTHOR_KEYS, NUMBER_LABEL, is_known, key_of
from openkbd.prepare.metadata.opening import Kind, Line

_KEY = r"[^\W\d_][\w.#°º'’/()-]*+(?: [\w.#°º'’/()&-]++){0,3}"
_FIELD = re.compile(rf":?(?P<key>{_KEY}) ?(?:::?(?: +|$)|：)(?P<value>.*)")
_IS_KEY = re.compile(rf"{_KEY} ?:?")
_NUMBER = re.compile(rf"(?P<key>{NUMBER_LABEL}) ?(?P<value>[^\s\d]{{0,8}}\d\S*)", re.IGNORECASE)
_COLUMN_NAMES = ("", "value", "values", "details", "wert", "valeur", "valor")
_MOST_ROWS = 25
_MOST_HEADINGS = 2  # above it


class _Field(NamedTuple):
    key: str
    values: list[str]
    lines: list[Line]


class Header(NamedTuple):
    fields: Fields
    lines: set[Line]
    runs: list[list[_Field]]

    def as_list(self, markdown: str) -> str:
        """A viewer would join its lines into one paragraph."""
        for run in reversed(self.runs):
            lines = [line for field in run for line in field.lines]
            if len(run) > 1 and all(_is_bare(line) for line in lines):
                items = (" ".join(line.raw.rstrip("\\ ") for line in f.lines) for f in run)
                before, after = markdown[: lines[0].start].rstrip(), markdown[lines[-1].end :]
                listed = "\n".join(f"- {item.removeprefix(':')}" for item in items)
                markdown = "\n\n".join(filter(None, (before, listed, after.strip("\n")))) + "\n"
        return markdown


def read_header(lines: list[Line]) -> Header:
    runs = [run for run in _runs(lines) if run and _is_header(run)]
    fields: Fields = {}
    for key, values, _ in itertools.chain(*runs):
        if key in AUTHOR_KEYS and (earlier := fields.pop(key, None)):
            values = [*([earlier] if isinstance(earlier, str) else earlier), *values]
        if values := list(filter(None, values)):
            fields.setdefault(key, values[0] if len(values) == 1 else tuple(values))
    taken = {line for run in runs for field in run for line in field.lines if not line.level}
    return Header(fields, taken, runs)


def _runs(lines: list[Line]) -> Iterator[list[_Field]]:
    headings = 0
    for is_table, group in itertools.groupby(lines, lambda line: line.kind is Kind.ROW):
        if is_table:
            yield list(_in_table(list(group)))
            continue
        run: list[_Field] = []
        group_lines = list(group)
        for line, following in zip(group_lines, [*group_lines[1:], None], strict=True):
            field, last = _field(line), run[-1] if run else None
            if last and _is_folded(line, last, field, following):
                last.values[-1] = f"{last.values[-1]} {line.text}".strip()
                last.lines.append(line)
            elif last and not (field or last.values[0]) and line.kind is Kind.ITEM:
                last.values.append(line.text)
                last.lines.append(line)
            elif field and not line.level:
                if last and not line.follows and _is_stressed(line) != _is_stressed(last.lines[0]):
                    yield run  # and what comes is set otherwise, as a "Note:" is
                    run = []
                run.append(field)
            else:
                yield from (run, [field] if field else [])
                run = []
                if (headings := headings + bool(line.level)) > _MOST_HEADINGS:
                    return
        yield run


def _field(line: Line) -> _Field | None:
    if line.kind is Kind.PROSE:
        return None
    found = _NUMBER.fullmatch(line.text) or (None if line.level else _FIELD.fullmatch(line.text))
    return found and _Field(key_of(found["key"]), [found["value"]], [line])


def _is_folded(line: Line, last: _Field, field: _Field | None, following: Line | None) -> bool:
    if not line.follows or line.level or line.kind is Kind.ITEM:
        return False
    if field:
        return line.is_indented and not last.lines[0].is_indented and not is_known(field.key)
    is_inside = following is not None and following.follows and _field(following) is not None
    return line.is_indented or is_inside or last.values[-1].endswith(",")


def _in_table(rows: list[Line]) -> Iterator[_Field]:
    """Its labels may stand to the left of their values, or above a single row of them."""
    rows = [row for row in rows if row.text]
    if not rows or len(rows) > _MOST_ROWS:
        return
    names = [key_of(cell) for cell in rows[0].cells]
    if any(is_known(a) and is_known(b) for a, b in itertools.combinations(names[:3], 2)) and (
        len(names) % 2 or all(map(_IS_KEY.fullmatch, names))
    ):
        if len(rows) == 2:
            pairs = zip(names, rows[1].cells, strict=False)
            yield from (_Field(key, [value], rows) for key, value in pairs if key)
        return
    for row in rows[names[-1] in _COLUMN_NAMES and not is_known(names[0]) :]:
        cells = row.cells
        if len(cells) in (2, 4) and all(map(_IS_KEY.fullmatch, cells[::2])):
            pairs = zip(cells[::2], cells[1::2], strict=True)
            yield from (_Field(key_of(key), [value], [row]) for key, value in pairs)
        elif len(cells) == 3 and _IS_KEY.fullmatch(cells[1]) and is_known(key_of(cells[1])):
            yield _Field(key_of(cells[1]), [cells[2]], [row])  # beside an address
        elif found := list(filter(None, map(_FIELD.fullmatch, cells))):
            yield from (_Field(key_of(f["key"]), [f["value"]], [row]) for f in found)
        elif row is rows[0]:
            return


def _is_header(run: list[_Field]) -> bool:
    """A dialogue or a glossary has no key that we know, and a list of records repeats its keys."""
    keys = [field.key for field in run if field.key not in AUTHOR_KEYS]
    if len(keys) != len(set(keys)):
        return False
    first, known = run[0], sum(is_known(field.key) for field in run)
    if first.lines[0].kind is Kind.ROW:  # any table may have one column that is called "Type"
        return known > 1
    return bool(known) or (len(run) > 1 and not first.lines[0].start and first.values[0].isdigit())


def _is_stressed(line: Line) -> bool:
    return line.raw.startswith(("*", "_"))


def _is_bare(line: Line) -> bool:
    return line.kind in (Kind.TEXT, Kind.PROSE) and not line.is_nested
