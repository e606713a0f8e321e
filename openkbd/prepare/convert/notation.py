"""How every format writes what plain letters cannot say: raised, struck and ticked text, formulas.

Each function takes and returns Markdown, except that a formula is given in LaTeX.
"""

import re
import unicodedata

from openkbd.text.runs import LOWERED, RAISED, SIGNS, TICKED, UNTICKED

__all__ = [
    "TICKED",
    "UNTICKED",
    "can_stress",
    "counted",
    "formula",
    "lowered",
    "raised",
    "struck",
    "tick",
]

_RAISED, _LOWERED = str.maketrans(SIGNS, RAISED), str.maketrans(SIGNS, LOWERED)
_COMMENT = re.compile(r"(\\.)|%.*+\n|(%.*+)")
_INNER_FORMULA = re.compile(r"(?<!\\)\$([^$]*+)\$")
# Spaces mean nothing in a formula, and keep any viewer from finding a tag or a link in it.
_NEEDS_SPACE = re.compile(r"<(?=[A-Za-z/!?])|[\[!](?=\[)|\](?=\()")
_STRAY = re.compile(r"(\\.)|[$%]|\\$")
_ROMAN_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_SAME_ON_THE_LINE = re.compile(r"[®™©†‡°\u2032\u2033]+")


def raised(markdown: str) -> str:
    return _shifted(markdown, _RAISED, "sup")


def lowered(markdown: str) -> str:
    return _shifted(markdown, _LOWERED, "sub")


def struck(markdown: str) -> str:
    return _between("~~", markdown, "~~")


def tick(is_ticked: bool) -> str:
    return TICKED if is_ticked else UNTICKED


def counted(number: int, kind: str) -> str:
    """Write an item's number in letters if `kind` is a, A, i or I, as in HTML."""
    if kind in ("a", "A") and 0 < number <= 26:
        return chr(ord(kind) + number - 1)
    if kind in ("i", "I") and 0 < number < 40:
        roman = "x" * (number // 10) + _ROMAN_UNITS[number % 10]
        return roman if kind == "i" else roman.upper()
    return str(number)


def can_stress(before: str, text: str, after: str) -> bool:
    """Say whether asterisks around `text` would act there. If not, they would be shown."""

    def is_edge(outer: str, inner: str) -> bool:
        if inner.isspace() or not outer.strip():
            return True
        return outer != "*" and (inner.isalnum() or unicodedata.category(outer)[0] == "P")

    return is_edge(before[-1:], text[:1]) and is_edge(after[:1], text[-1:])


def formula(latex: str, *, is_block: bool = False) -> str:
    marks = "$$" if is_block else "$"
    latex = _INNER_FORMULA.sub(r"\\(\1\\)", _COMMENT.sub(lambda m: m[1] or m[2] or " ", latex))
    latex = " ".join(_NEEDS_SPACE.sub(r"\g<0> ", latex).split())
    latex = _STRAY.sub(lambda m: m[1] or ("\\," if m[0] == "\\" else "\\" + m[0]), latex)
    return latex and marks + latex + marks


def _shifted(markdown: str, characters: dict[int, int], tag: str) -> str:
    """Unicode has its own digits and signs, which need no markup wherever they are quoted."""
    text = markdown.strip()
    if all(character in SIGNS for character in text):
        return markdown.translate(characters)
    if _SAME_ON_THE_LINE.fullmatch(text):
        return markdown
    return _between(f"<{tag}>", markdown, f"</{tag}>")


def _between(opening: str, markdown: str, closing: str) -> str:
    """Markdown takes no mark for one if a space is on its inner side."""
    if not markdown.strip():
        return markdown
    start, end = len(markdown) - len(markdown.lstrip()), len(markdown.rstrip())
    return f"{markdown[:start]}{opening}{markdown[start:end]}{closing}{markdown[end:]}"
