"""Delimited text, as a table."""

import csv
import re
from collections import Counter
from collections.abc import Iterator

from openkbd.prepare.convert.draft import Draft
from openkbd.prepare.convert.limits import MAX_FILE_BYTES
from openkbd.prepare.convert.syntax import escape
from openkbd.prepare.convert.tables import filled_columns, table

_DELIMITERS = "\t;,|"  # a tie goes to the first, since commas also occur in numbers and prose
_DECLARED = re.compile(r'"?sep=([^\n"])"?\n', re.IGNORECASE)  # Excel's convention
_LINE = re.compile(r".+\n?|\n")
_SAMPLE = 32_000  # characters

csv.field_size_limit(MAX_FILE_BYTES)


def read(data: bytes, draft: Draft) -> str:
    text = draft.decode(data)
    if declared := _DECLARED.match(text):
        delimiter, text = declared[1], text[declared.end() :]
    else:
        delimiter = max(_DELIMITERS, key=lambda delimiter: _regularity(text[:_SAMPLE], delimiter))
    # Two passes, because a large file's cells take many times its size if they are all kept.
    try:
        filled = filled_columns(_rows(text, delimiter, strict=True))
    except csv.Error:
        draft.warnings.append("a quotation mark is out of place, so some cells may run together")
        filled = filled_columns(_rows(text, delimiter))
    # A row at once is quicker than each cell, and clean text holds no such separator.
    rows = (escape("\x1f".join(row)).split("\x1f") for row in _rows(text, delimiter))
    return table(rows, filled)


def _rows(text: str, delimiter: str, *, strict: bool = False) -> Iterator[list[str]]:
    lines = (line[0] for line in _LINE.finditer(text))
    for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict):
        yield [cell.strip() for cell in row]


def _regularity(sample: str, delimiter: str) -> int:
    """How many rows this delimiter splits into the same number of cells."""
    widths = Counter(len(row) for row in _rows(sample, delimiter) if len(row) > 1)
    return max(widths.values(), default=0)
