"""How every format writes what plain letters cannot say: raised, struck and ticked text, formulas.

Each function takes and returns Markdown, except that a formula is given in LaTeX.
"""

import re

TICKED, UNTICKED = "☒", "☐"

_PLAIN = "0123456789+-\u2212\u2013=()"
_RAISED = str.maketrans(_PLAIN, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾")
_LOWERED = str.maketrans(_PLAIN, "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎")
_SAME_ON_THE_LINE = re.compile(r"[®™©†‡°\u2032\u2033]+")


def raised(markdown: str) -> str:
    return _shifted(markdown, _RAISED, "sup")


def lowered(markdown: str) -> str:
    return _shifted(markdown, _LOWERED, "sub")


def struck(markdown: str) -> str:
    return _between("~~", markdown, "~~")


def tick(is_ticked: bool) -> str:
    return TICKED if is_ticked else UNTICKED


def formula(latex: str, *, is_block: bool = False) -> str:
    marks = "$$" if is_block else "$"
    return f"{marks}{' '.join(latex.split())}{marks}" if latex.strip() else ""


def _shifted(markdown: str, characters: dict[int, int], tag: str) -> str:
    """Unicode has its own digits and signs, which need no markup wherever they are quoted."""
    text = markdown.strip()
    if all(character in _PLAIN for character in text):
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
