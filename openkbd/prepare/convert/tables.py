"""Rows of cells, as Markdown."""

from collections.abc import Iterable, Sequence
from itertools import chain, compress

from openkbd.prepare.convert.syntax import escape_line_starts, paragraphs


def table(rows: Iterable[Sequence[str]], filled: Sequence[bool]) -> str:
    """Leave out empty rows, and the columns that are not `filled`.

    Lone cells above the header, such as a sheet's title, become paragraphs.
    """
    width = sum(filled)
    remaining = (list(compress(row, filled)) for row in rows if any(row))
    captions = []
    for header in remaining:
        if len(header) - header.count("") > 1 or (width == 2 and not header[0]):
            # Only the header is padded: readers fill out the other rows.
            head = [header + [""] * (width - len(header)), ["---"] * width]
            captions.append("\n".join(map(_line, chain(head, remaining))))
        else:
            captions.append(escape_line_starts("".join(header)))
    return paragraphs(captions)


def grid(rows: Sequence[Sequence[str]]) -> str:
    return table(rows, filled_columns(rows))


def filled_columns(rows: Iterable[Sequence[str]]) -> list[bool]:
    filled: set[int] = set()
    for row in rows:
        filled.update(compress(range(len(row)), row))
    return [column in filled for column in range(max(filled, default=-1) + 1)]


def _line(cells: Sequence[str]) -> str:
    joined = " | ".join([cell.replace("|", "\\|") for cell in cells])
    return "| " + joined.replace("\n", "<br>") + " |"
