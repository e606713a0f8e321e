"""The lines with which a document opens, as far as its running text."""

import enum
import re
from collections.abc import Iterator
from typing import NamedTuple

from openkbd.prepare.metadata.fields import KNOWN_LABEL
from openkbd.text.markdown import opening_title

_MOST_CHARS, _MOST_LINES = 16_000, 120
_MOST_PROSE = 200  # characters, such as a line of thanks above an invoice's number

_LINE = re.compile(
    r"""^(?: (?:\ *+(?=`))? (?P<fence>`{3,}+|~{3,}+) (?s:.*?) (?:^\ *+(?P=fence)|\Z) .*
           | (?:\ {4}|\t)[\ \t]*+\#.*  # a comment in indented code
           | \ *+ (?:<!--.*--> | [-=*_+|:\ ]++$)
           | (?P<indent>[\ \t]*+) (?:>\ ?)*+ (?:(?P<hashes>\#{1,6})\ ++|(?P<bullet>[-*+]\ ++))?
             (?P<raw>\S.*) (?:\n(?P<underline>={3,}|-{3,})\ *$)? )""",
    re.VERBOSE | re.MULTILINE,
)
_PICTURE = re.compile(r"!\[[^\[\]]*+\]\([^()]*+\)|!\[\[[^\[\]]*+\]\]|\\$")
_MARKUP = re.compile(r"[*_`~\[\\&<]")
_CELL_END = re.compile(r"(?<!\\)\|")
_BOLD = re.compile(r"(\*\*|__)[^*_]+\1")
_LABEL = re.compile(r"[*_:]{0,2}[^\W\d_](?:[^:：\n]{0,40})[:：](?:[*_]{0,2}(?:\s|$)|:\s|(?<=：))")
# Where a further field starts on the same line, as when a PDF's lines were joined.
_NEXT_FIELD = re.compile(rf"(?<=[ \t])[*_]{{0,2}}(?=[A-Z])(?i:{KNOWN_LABEL})[*_]{{0,2}} ?:[*_\s]")


class Kind(enum.Enum):
    TEXT = enum.auto()
    ITEM = enum.auto()
    ROW = enum.auto()
    PROSE = enum.auto()


class Line(NamedTuple):
    kind: Kind
    start: int
    end: int
    raw: str  # as Markdown, without a heading's or an item's sign
    text: str
    level: int = 0  # of a heading
    is_indented: bool = False
    follows: bool = False  # with no blank line above it
    cells: tuple[str, ...] = ()
    is_nested: bool = False  # in a quotation or a cell

    @property
    def is_bold(self) -> bool:
        return bool(_BOLD.fullmatch(self.raw))


def read_opening(markdown: str) -> list[Line]:
    lines: list[Line] = []
    prose = 0
    for line in _lines(markdown):
        lines.append(line)
        prose += len(line.raw) if line.kind is Kind.PROSE and not line.is_indented else 0
        if prose > _MOST_PROSE or len(lines) >= _MOST_LINES:
            break
    return lines


def plain(markdown: str) -> str:
    if not _MARKUP.search(markdown):
        return " ".join(markdown.split())
    return opening_title(f"# {_PICTURE.sub('', markdown)} #")


def _lines(markdown: str) -> Iterator[Line]:
    last = -2
    for found in _LINE.finditer(markdown, 0, _MOST_CHARS):
        if not found["raw"] or found.end() == _MOST_CHARS:
            continue
        raw, start, end = found["raw"].rstrip(), found.start(), found.end("raw")
        follows, last = start == last + 1, found.end()
        underline = "" if follows or found["bullet"] else found["underline"] or ""
        level = len(found["hashes"] or "") or (underline and 1 + (underline[0] == "-")) or 0
        kind, is_indented = Kind.ITEM if found["bullet"] else Kind.TEXT, bool(found["indent"])
        is_nested = markdown.startswith(">", found.end("indent"))
        line = Line(kind, start, end, raw, raw, level, is_indented, follows, (), is_nested)
        if raw.startswith("|") and "<br>" in raw and any(map(_LABEL.match, parts := _parts(raw))):
            # The table only lays the page out.
            texts = ((part, plain(part)) for part in parts)
            yield from (
                Line(Kind.TEXT, start, end, *pair, is_nested=True) for pair in texts if pair[1]
            )
        elif raw.startswith("|"):
            cells = tuple(map(plain, _CELL_END.split(raw.strip("|"))))
            yield line._replace(kind=Kind.ROW, text=" ".join(cells).strip(), cells=cells)
        elif not level and not _LABEL.match(raw) and _is_prose(raw):
            yield line._replace(kind=Kind.PROSE)
        else:
            for piece in [line] if level or ":" not in raw else _pieces(line, found.start("raw")):
                if text := plain(piece.raw.rstrip(" #") if level else piece.raw):
                    yield piece._replace(text=text)


def _parts(row: str) -> list[str]:
    return [part.strip() for cell in _CELL_END.split(row) for part in cell.split("<br>")]


def _pieces(line: Line, offset: int) -> Iterator[Line]:
    raw, label, done = line.raw, _LABEL.match(line.raw), 0
    if label and "title" in label[0].lower():  # which may hold anything
        yield line
        return
    is_short = label and len(label[0].split()) < 4
    for found in _NEXT_FIELD.finditer(raw, label.end() + 2 if label and is_short else 0):
        piece = raw[done : found.start()].rstrip(" \t|·•,;")
        yield line._replace(end=offset + found.start(), raw=piece)
        line, done = line._replace(start=offset + found.start(), follows=True), found.start()
    yield line._replace(raw=raw[done:])


def _is_prose(text: str) -> bool:
    words = text[:300].split()
    small = sum(map(str.islower, words)) - text.count("@", 0, 300)
    is_stopped = text.rstrip("*_\"'”)").endswith((".", "!", "?"))
    return "。" in text or (2 * small > len(words) and small >= (3 if is_stopped else 8))
