"""A form's lines and cells, and the values that stand beside their labels."""

import re
from collections.abc import Container, Iterator
from itertools import groupby
from typing import NamedTuple

from openkbd.prepare.embedded.inline import finish, lines
from openkbd.text import markdown

MOST_CHARS = 100_000
_CELL_CHARS = 300
_GAP = re.compile(r"\t| {3,}+(?!:)| [·•|] ")
_SPACED_OUT = re.compile(r"(?<!\S)(?:[^\W\d_] ){3,}[^\W\d_](?!\w)")  # "I N V O I C E"
_LABEL_END = re.compile(r":| (?=\d[^:]*$)")
_WORD = re.compile(r"[^\W\d_]+")


class Row(NamedTuple):
    cells: list[str]  # only in a table may one be empty
    kind: str  # of its block
    page: int = 0

    @property
    def text(self) -> str:
        return " ".join(filter(None, self.cells))


def read_rows(source: str, limit: int = MOST_CHARS) -> list[Row]:
    """Read whole lines, up to `limit` characters."""
    rows, page = [], 0
    source = source if len(source) <= limit else source[:limit].rpartition("\n")[0]
    for block in markdown.blocks(source):
        texts = [text for text, _ in lines(block.runs)]
        if block.kind in ("TableHead", "TableRow"):
            rows.append(Row([_plain(text) for text in texts[:-1]], block.kind, page))
        elif block.kind == "HtmlBlock":
            page += texts[0].startswith("<!-- page ")
        else:
            for line in "\n".join(texts).split("\n"):
                cells = list(filter(None, map(_plain, _GAP.split(line))))
                rows.append(Row(cells, block.kind, page))
    return [row for row in rows if any(row.cells)]


def _plain(text: str) -> str:
    text = finish(text).text.replace("`", "")[:_CELL_CHARS]
    return _SPACED_OUT.sub(lambda word: word[0].replace(" ", ""), text)


def words_of(label: str) -> list[str]:
    return _WORD.findall(label.lower())


def label_of(cell: str) -> str:
    """Return what stands before a colon. Of "Buyer/Recipient", the first name counts."""
    label = cell.partition(":")[0]
    return "" if label[-1:].isdigit() else " ".join(words_of(label.partition("/")[0]))


def filled(cells: list[str]) -> list[str]:
    """A merged cell is repeated in each of its columns."""
    return [cell for cell, _ in groupby(filter(None, cells))]


def values_of(rows: list[Row], labels: Container[str]) -> Iterator[str]:
    """Yield what may be the value of one of these labels: after it, beside it or below it."""
    for row, below in zip(rows, [*rows[1:], Row([], "")], strict=False):
        for column, cell in enumerate(row.cells):
            label, value = [*_LABEL_END.split(cell, maxsplit=1), ""][:2]
            if label_of(label) not in labels:
                continue
            beside = row.cells[column + 1 : column + 2]
            under = below.cells[column : column + 1] if len(below.cells) == len(row.cells) else []
            # Under a row of labels stand their values, unless that row starts with a label too.
            is_heading = row.kind != "TableRow" and not "".join(under).endswith(":")
            if value.strip():
                yield value.strip()
            elif under and is_heading and (not beside or _is_label(beside[0], cell)):
                yield under[0]
            else:
                yield from beside


def _is_label(cell: str, neighbour: str) -> bool:
    return cell.endswith(":") or (not neighbour.endswith(":") and len(cell.split()) < 3)
