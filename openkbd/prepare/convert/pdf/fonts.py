"""What a font's name tells: its style, and the characters of symbol fonts that name none."""

import re
import unicodedata
from functools import lru_cache
from string import ascii_letters
from typing import NamedTuple

from openkbd.prepare.convert.pdf.model import BOLD, FIXED_WIDTH, ITALIC
from openkbd.prepare.convert.symbol_fonts import SYMBOL_FONTS

UNKNOWN = "\ufffd"
_ITALIC_FLAG, _BOLD_FLAG = 1 << 6, 1 << 18
_BOLD = re.compile(r"(?i:bold|black|heavy|demi)|-Medi(?!um)|-Bd|^(?:CM|SF)(?:SS)?[BS]X|^CMB\d|TB$")
_ITALIC = re.compile(r"(?i:ital|obli)|It$|^(?:CM|SF)(?:BX)?(?:TI|SL)|(?<=Libertine)TI$")
_FIXED_WIDTH = re.compile(r"(?i)courier|mono(?!type)|monl|consol|menlo|typewr|^(?:cm|sf|tx|t1x)tt")
_DINGBATS = re.compile(r"(?i)w[ei][bn]g?dings|zapfding")
_ANY_CODE = frozenset(map(chr, range(33, 256))) - {"·"}
_PUBLISHERS = re.compile(r"^Adv[A-Z]|Math\w*Pi")
_MATH = re.compile(r"(?i)math|symbol|^(?:cm|r?tx|r?px|mt)(?:mi|b?sy|ex)|^ms[ab]m|^stmary")
_UNKNOWNS = re.compile(f"{UNKNOWN}(?: ?{UNKNOWN})+")
_NEGATED = re.compile("(?<![=<>←-◿])\u0338 ?([=>←-◿]|\\\\?<)")


def _codes(first: int, characters: str) -> dict[int, str]:
    return {code: sign for code, sign in enumerate(characters, first) if sign != UNKNOWN}


_CAPITALS = "ΓΔΘΛΞΠΣΥΦΨΩ"
_SYMBOL, _WINGDINGS = SYMBOL_FONTS["symbol"], SYMBOL_FONTS["wingdings"]
_SYMBOL_FONTS = {
    r"symbol|standardsym": _SYMBOL,
    # LibreOffice draws both with this font. Their commonest signs have different codes.
    r"opensymbol": _SYMBOL
    | {c: _WINGDINGS[c] for c in (0xF0A7, 0xF0A8, 0xF0D8, *range(0xF0FB, 0xF0FF))},
    r"wingdings[ -]?2": SYMBOL_FONTS["wingdings 2"],
    r"wingdings(?![ -]?3)": _WINGDINGS,
    r"webdings": SYMBOL_FONTS["webdings"],
    r"zapfding": _codes(0x33, "✓✔✕✖✗✘") | _codes(0x6C, "●❍■☐☐☐☐"),
}
_TEX_FONTS = {
    r"cmb?sy": _codes(
        0,
        "−·×∗÷⋄±∓⊕⊖⊗⊘⊙◯∘•≍≡⊆⊇≤≥⪯⪰∼≈⊂⊃≪≫≺≻←→↑↓↔↗↘≃⇐⇒⇑⇓⇔↖↙∝′∞∈∋△▽\u0338↦∀∃¬∅ℜℑ⊤⊥"
        "ℵABCDEFGHIJKLMNOPQRSTUVWXYZ∪∩⊎∧∨⊢⊣⌊⌋⌈⌉{}⟨⟩|‖↕⇕\\≀√⨿∇∫⊔⊓⊑⊒§†‡¶♣♢♡♠",
    ),
    r"cmmi": _codes(0, _CAPITALS + "αβγδϵζηθικλμνξπρστυϕχψωεϑϖϱςφ↼↽⇀⇁\ufffd\ufffd▷◁")
    | _codes(48, "0123456789.,</>⋆∂ABCDEFGHIJKLMNOPQRSTUVWXYZ♭♮♯⌣⌢ℓabcdefghijklmnopqrstuvwxyz"),
    r"msam": {
        3: "□",
        4: "■",
        6: "♦",
        0x26: "≳",
        0x2C: "≜",
        0x2E: "≲",
        0x36: "≤",
        0x3E: "≥",
        0x58: "✓",
    },
    r"cmex": _codes(
        0,
        "()[]⌊⌋⌈⌉{}⟨⟩|‖/\\()()[]⌊⌋⌈⌉{}⟨⟩/\\()[]⌊⌋⌈⌉{}⟨⟩/\\/\\⎛⎞⎡⎤⎣⎦⎢⎥⎧⎫⎩⎭⎨⎬⎪⏐"
        "⎝⎠⎜⎟⟨⟩⨆⨆∮∮⨀⨀⨁⨁⨂⨂∑∏∫⋃⋂⨄⋀⋁∑∏∫⋃⋂⨄⋀⋁∐∐ˆˆˆ˜˜˜[]⌊⌋⌈⌉{}√√√√√",
    ),
}
# For programs that cannot take control codes, TeX's fonts have those glyphs again from 161 on.
for _font in _TEX_FONTS.values():
    _font |= {code + (161 if code < 10 else 163): _font[code] for code in _font if code <= 32}
# A font that says nothing at all most often has ASCII's codes, and TeX's below them.
_LIKELY = (
    _codes(0, _CAPITALS)
    | dict(enumerate(("ff", "fi", "fl", "ffi", "ffl", *"ıȷ`´ˇ˘¯˚¸ßæœ"), 11))
    | {code: chr(code) for code in range(32, 127)}
    | {0xF0A7: "▪", 0xF0B7: "•"}
)


class Font(NamedTuple):
    name: str
    style: int
    is_math: bool
    encoding: dict[int, str]  # known from its name
    disguised: frozenset[str]  # PDFs often give a symbol as the letter that has its code: µ as m
    is_publishers: bool = False  # of a kind that may pass a minus off as a 2

    def guess(self, code: int) -> str:
        """The character for a code to which the PDF gives none, or only a private one."""
        return (self.encoding or _LIKELY).get(code, UNKNOWN)


@lru_cache(1000)
def font_named(name: str, flags: int) -> Font:
    name = name.rpartition("+")[2]
    is_math = bool(_MATH.search(name))
    style = (
        BOLD * bool(flags & _BOLD_FLAG or _BOLD.search(name))
        + ITALIC * bool(flags & _ITALIC_FLAG or _ITALIC.search(name))
        + FIXED_WIDTH * bool(_FIXED_WIDTH.search(name))
    )
    symbols = _encoding(_SYMBOL_FONTS, name)
    if _DINGBATS.match(name):
        return Font(name, 0, False, symbols or {32: " "}, _ANY_CODE)
    disguised = frozenset(ascii_letters if symbols else "")
    encoding = symbols or _encoding(_TEX_FONTS, name)
    is_publishers = bool(_PUBLISHERS.search(name))
    return Font(name, style * (not is_math), is_math, encoding, disguised, is_publishers)


def with_signs_joined(markdown: str) -> str:
    """TeX makes ≠ and ↦ of two glyphs, and draws the stroke first."""
    markdown = _NEGATED.sub(
        lambda sign: unicodedata.normalize("NFC", sign[1][-1] + "\u0338"), markdown
    )
    return _UNKNOWNS.sub(UNKNOWN, markdown.replace("↦→", "↦"))


def _encoding(fonts: dict[str, dict[int, str]], name: str) -> dict[int, str]:
    return next((codes for pattern, codes in fonts.items() if re.match(pattern, name, re.I)), {})
