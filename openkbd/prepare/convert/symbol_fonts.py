"""Fonts that draw other signs for the letters, so that "m" is a μ and "þ" a ticked box."""

import re

TICKS = frozenset("☐☑☒✓✔✗✘")
CLUES = (b'"Symbol', b"dings", b"Marlett")  # of their names, in XML

_PRIVATE = 0xF000  # Windows moves a symbol font's codes here


def _codes(runs: dict[int, str]) -> dict[int, str]:
    codes = {code: sign for first, signs in runs.items() for code, sign in enumerate(signs, first)}
    return codes | {_PRIVATE + code: sign for code, sign in codes.items()}


# By the font's name in lower case: a table for `str.translate`.
SYMBOL_FONTS = {
    "symbol": _codes(
        {
            0x21: "!∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_",
            0x60: "‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼",
            0xA1: "ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑",
            0xF1: "⟩∫",
        }
    ),
    "wingdings": _codes(
        {
            0x28: "☎✆✉",
            0x4A: "☺😐☹",
            0x6C: "●○■☐☐☐☐◆◆◆❖◆",
            0x9E: "·•▪○○○◉◎○▪☐",
            0xAB: "★",
            0xD8: "➢",
            0xDF: "←→↑↓",
            0xE7: "←→↑↓",
            0xEF: "⇦⇨⇧⇩",
            0xFB: "✗✓☒☑",
        }
    ),
    "wingdings 2": _codes({0x4F: "✗✓☒☑☒☒", 0x97: "•", 0xA3: "☐"}),
    "wingdings 3": {},
    "webdings": _codes({0x61: "✓", 0x63: "☐", 0x72: "✗"}),
    "marlett": _codes({0x61: "✓✓", 0x72: "✗"}),
}
_UNREAD = re.compile("[\uf020-\uf0ff]")  # where Office keeps the codes of any such font
_UNKNOWN = dict.fromkeys([*range(0x21, 0x100), *range(0xF021, 0xF100)], "\ufffd")
_TABLES = {name: _UNKNOWN | {0xA0: " ", 0xF020: " "} | own for name, own in SYMBOL_FONTS.items()}


def font(name: str | None) -> str:
    """Return the name by which `read` knows a font, or nothing if it draws letters."""
    name = (name or "").strip("'\" ").lower().removesuffix(" mt")
    return name if name in _TABLES else ""


def read(text: str, font: str) -> str:
    """A sign that is not known is marked as unread."""
    return text.translate(_TABLES[font]) if font else text


def sign(code: int, font: str) -> str:
    """Return a character that is given by its code in a font."""
    return read(chr(code), font) if 0x20 <= code < 0xD800 or 0xE000 <= code < 0xFFFE else "\ufffd"


def tick(bullet: str, font: str) -> str:
    """Return a list's bullet if it is a box or a tick. No other says anything."""
    return shown if (shown := read(bullet, font)) in TICKS else ""


def read_private(text: str, font: str) -> str:
    """PowerPoint has a second font for the private codes among ordinary text."""
    return _UNREAD.sub(lambda code: read(code[0], font), text)


def without_private(markdown: str) -> str:
    """Mark what no known font explains as unread. The usual bullets need no explaining."""
    return _UNREAD.sub(lambda code: "•" if code[0] in "\uf0b7\uf0a7" else "\ufffd", markdown)
