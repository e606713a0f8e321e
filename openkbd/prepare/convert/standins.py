"""Carrying Markdown of our own through a step that would take it for text.

Noncharacters stand in for it. Unicode keeps those for a program's own use.
"""

import re

from openkbd.prepare.convert import notation

BACKSLASH, RAISED, LOWERED, STRUCK, END, LABEL, _OPEN, _CLOSE = map(chr, range(0xFDD0, 0xFDD8))

_KEPT = re.compile(f"{_OPEN}([0-9]{{1,9}}){_CLOSE}")
_EDGE = re.compile(f"([{RAISED}-{END}])")
_SPAN_EDGE = "\ufdd8"  # where a space is needed if a word touches it
_TOUCHING = re.compile(
    rf"""{_SPAN_EDGE}(?: (?<=[^\W_].)(?=~~[\W_]) | (?<=[\W_]~~.)(?=[^\W_]) | (?<=\$.)(?=\d)
                       | (?<=[~$].){_SPAN_EDGE}?(?=[~$]) )""",
    re.VERBOSE,
)
_LINE = re.compile(r"^((?:[ >]|#+ |[-*+] |\d+[.)] )*+)(.+)", re.MULTILINE)
_NUMBERED = re.compile(rf"(?<!\d)\d++[.)] (?={LABEL})")
_ANY = re.compile("[\ufdd0-\ufdd8]")
_DEEPEST = 8


class Standins:
    def __init__(self) -> None:
        self._kept: list[str] = []

    def __bool__(self) -> bool:
        return bool(self._kept)

    def keep(self, markdown: str) -> str:
        """Return the text that stands in for it."""
        self._kept.append(markdown)
        return f"{_OPEN}{len(self._kept) - 1}{_CLOSE}"

    def restore(self, markdown: str) -> str:
        if not _ANY.search(markdown):
            return markdown
        if LABEL in markdown:  # the item has its own label, so its number becomes a bullet
            # Its other lines stay indented, which may be by three more spaces than it needs.
            markdown = _NUMBERED.sub(
                lambda number: "- ".ljust(min(5, len(number[0]) - 3)), markdown
            )
        if self._kept:
            markdown = "\n".join(map(self._line, markdown.split("\n")))
        return _ANY.sub("", parted(_spans(markdown)))

    def _line(self, line: str) -> str:
        is_row = line.lstrip("> ").startswith("|")

        def kept(found: re.Match[str]) -> str:
            text = self._kept[at] if (at := int(found[1])) < len(self._kept) else ""
            return span(text.replace("|", "\\|") if is_row else text)

        return _KEPT.sub(kept, line)


def span(markdown: str) -> str:
    """Mark the edges of struck text or a formula, for `parted`."""
    return _SPAN_EDGE + markdown + _SPAN_EDGE


def parted(markdown: str) -> str:
    """Put a space where a span's neighbour would keep its marks from acting."""
    return _TOUCHING.sub(" ", markdown).replace(_SPAN_EDGE, "")


def _spans(markdown: str) -> str:
    """Write what stands between RAISED, LOWERED or STRUCK and its END."""
    opened: list[tuple[str, list[str]]] = [("", [])]
    too_deep = 0
    for at, piece in enumerate(_EDGE.split(markdown)):
        if at % 2 == 0:
            opened[-1][1].append(piece)
        elif piece != END:
            if too_deep or len(opened) > _DEEPEST:
                too_deep += 1
            else:
                opened.append((piece, []))
        elif too_deep:
            too_deep -= 1
        elif len(opened) > 1:
            kind, pieces = opened.pop()
            opened[-1][1].append(_written(kind, "".join(pieces)))
    return "".join([piece for _, pieces in opened for piece in pieces])


def _written(kind: str, markdown: str) -> str:
    write = {RAISED: notation.raised, LOWERED: notation.lowered}.get(kind, _struck)
    first, newline, rest = markdown.partition("\n")
    return write(first) + newline + _LINE.sub(lambda line: line[1] + write(line[2]), rest)


def _struck(markdown: str) -> str:
    return span(notation.struck(markdown))
