"""How text looks, carried through anydoc by private characters, and then written as Markdown."""

import re
from collections.abc import Hashable, Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import TypedDict

from openkbd.prepare.convert import notation, standins, symbol_fonts, syntax

RAISED, LOWERED, STRUCK, BOLD, ITALIC, CODE, WRITTEN = (1 << bit for bit in range(7))
Run = tuple[int, str]  # some of those bits, and text. WRITTEN is Markdown already.

# A switch sets the style of what follows. A token stands for something that `Reading` holds.
_PLAIN, _OPENING, _CLOSING, PIN = "\U0010ff00", "\U0010ff20", "\U0010ff21", "\U0010ff22"
TOKEN = re.compile(f"{_OPENING}[0-9]+{_CLOSING}")
MARK = re.compile(f"({TOKEN.pattern}|[{_PLAIN}-{PIN}])")
_SHIFTS = {RAISED: notation.raised, LOWERED: notation.lowered}
_SHIFTED = RAISED | LOWERED
SCRIPTS = {"superscript": RAISED, "subscript": LOWERED}  # as XML names them
SCRIPT_CODES = {1: RAISED, 2: LOWERED}  # and the binary formats


class Look(TypedDict, total=False):
    """What is not given is inherited."""

    hidden: bool
    deleted: bool  # by a tracked change
    shift: int  # RAISED, LOWERED or 0
    struck: bool
    font: str  # as `symbol_fonts.font` names it
    bold: bool
    italic: bool


class Styles:
    """The looks of named styles, which inherit from one another."""

    def __init__(self) -> None:
        self._own: dict[Hashable, tuple[Look, Hashable]] = {}
        self._whole: dict[Hashable, Look] = {}

    def define(self, key: Hashable, look: Look, parent: Hashable) -> None:
        self._own[key] = (look, parent)

    def look(self, key: Hashable) -> Look:
        chain = []
        while key in self._own:
            own, parent = self._own.pop(key)  # which ends a circle
            chain.append((key, own))
            key = parent
        look = self._whole.get(key, {})
        for key, own in reversed(chain):
            look = self._whole[key] = look | own
        return look


def shift(height: float, least: float = 1) -> int:
    """Typesetters nudge text by less than `least`, and mean nothing by it."""
    return RAISED if height >= least else LOWERED if height <= -least else 0


def token(number: int) -> str:
    return f"{_OPENING}{number}{_CLOSING}"


def switches(look: Look) -> tuple[str, str]:
    style = look.get("shift", 0) | STRUCK * look.get("struck", False)
    style |= BOLD * look.get("bold", False) | ITALIC * look.get("italic", False)
    return (chr(ord(_PLAIN) + style), _PLAIN) if style else ("", "")


def styled(text: str, look: Look) -> str:
    on, off = switches(look)
    return text and on + symbol_fonts.read(text, look.get("font", "")) + off


def written(text: str) -> str:
    """Return styled text as a paragraph."""
    return paragraph(markdown([(0, text)]))


def unmarked(code: str) -> str:
    """Code can hold no marks, but its raised digits stay raised."""
    runs = _joined((style & _SHIFTED, text) for style, text in _switched([(0, code)]))
    return "".join(_SHIFTS.get(style, str)(text) for style, text in runs)


def paragraph(markdown: str) -> str:
    lines = filter(None, map(str.strip, markdown.split("\n")))
    return syntax.escape_line_starts("  \n".join(lines))


def markdown(runs: list[Run], ignored: int = 0) -> str:
    if len(runs) == 1 and not runs[0][0] and runs[0][1].isascii():  # as most cells are
        return syntax.escape(runs[0][1])
    pieces = []
    for is_struck, same in groupby(_switched(runs), lambda run: run[0] & STRUCK):
        groups = groupby(same, lambda run: run[0] & ~(ignored | STRUCK | _SHIFTED))
        text = _stressed([(style, _shifted(style, group)) for style, group in groups])
        pieces.append(standins.span(notation.struck(text)) if is_struck else text)
    return standins.parted("".join(pieces))


def _shifted(style: int, runs: Iterable[Run]) -> str:
    parts = _joined((own & _SHIFTED, part) for own, part in runs)
    return "".join(
        _SHIFTS.get(own, str)(part if style >= CODE else syntax.escape(part)) for own, part in parts
    )


def _stressed(runs: list[Run]) -> str:
    """Bold and italics say little, so they go where their marks would not act."""
    pieces, before = [], ""
    for at, (style, text) in enumerate(runs):
        if style & CODE and (core := text.strip()):
            text = text.replace(core, syntax.code_span(core), 1)
        elif style & (BOLD | ITALIC) and (core := text.strip()):
            shown = (TOKEN.sub("", other) for _, other in runs[at + 1 : at + 3])
            if notation.can_stress(before, text, "".join(shown)):
                marks = "**" * bool(style & BOLD) + "*" * bool(style & ITALIC)
                text = text.replace(core, marks + core + marks, 1)
        pieces.append(text)
        before = TOKEN.sub("", text) or before
    return "".join(pieces)


def _joined(runs: Iterable[Run]) -> Iterator[Run]:
    """Editors split text into runs at will, and marks around each run would break words."""
    for style, group in groupby(runs, itemgetter(0)):
        yield style, "".join([text for _, text in group])


def _switched(runs: list[Run]) -> Iterator[Run]:
    added = 0
    for style, text in _joined(runs):
        if style == WRITTEN:
            yield style, text
            continue
        for is_mark, piece in enumerate([text] if text.isascii() else MARK.split(text)):
            if not is_mark % 2:
                if piece:
                    yield style | added, piece
            elif piece < _OPENING:
                added = ord(piece) - ord(_PLAIN)
            else:
                yield WRITTEN, piece
