"""Runs of text, and what the HTML tags between them mean: raised, lowered, struck or ticked."""

import re
from collections import deque

# What a run of text is in, as bits. Arithmetic on an enum would cost more than parsing does.
STRESS, LINK, SHORTCUT, IMAGE, CODE, TAG, FOOTNOTE, STRUCK, MATH, CITATION = (
    1 << bit for bit in range(10)
)
Run = tuple[str, int]

TICKED, UNTICKED = "☒", "☐"
SIGNS = "0123456789+-\u2212\u2013=()"  # which Unicode has raised and lowered too
RAISED, LOWERED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎"
# Obsidian's rule, by which "$5 to $10" is no formula.
FORMULA = re.compile(
    r"""\$(?<!\\\$)
        (?: \$ (?:[^$\\`\n]|\\[^`]|\n(?!\n))++ \$\$
          | (?=\S) (?:[^$\\`\n]|\\[^`]|\n(?!\n))++ (?<=\S)\$(?!\d) )""",
    re.VERBOSE,
)
NOTATING_TAG = re.compile(r"<(?P<end>/)?(?P<name>su[bp]|s|del|strike|span|input)(?=[\s/>])", re.I)

_SHIFTS = {
    "sup": ("^", {*SIGNS, "n"}, str.maketrans(SIGNS + "n", RAISED + "ⁿ")),
    "sub": ("_", {*SIGNS}, str.maketrans(SIGNS, LOWERED)),
}
_STYLE = re.compile(r"(?P<s>line-through)|vertical-align\s*:\s*(?:(?P<sup>super)|(?P<sub>sub))")
_BOX = re.compile(r"""\stype\s*=\s*["']?(?:checkbox|radio)""")
_CHECKED = re.compile(r"\schecked\b")
_CITED = re.compile(r"(?:\[[^\[\]]{1,40}\][ ,]*)+")
_ORDINALS = ("st", "nd", "rd", "th")
_DEEPEST = 8


def shifted(text: str, tag: str) -> str:
    """Write raised or lowered text without markup: as 10⁵ where Unicode can, or else as e^(x)."""
    sign, known, characters = _SHIFTS[tag]
    if known.issuperset(core := text.strip()):
        return text.translate(characters)
    return text.replace(core, f"{sign}({core})") if any(map(str.isalnum, core)) else text


def tick_of(tag: str) -> str:
    """Return the sign for an `<input>` tag, if it is a box to tick."""
    return (TICKED if _CHECKED.search(tag) else UNTICKED) if _BOX.search(tag := tag.lower()) else ""


def apply_tags(runs: list[Run]) -> list[Run]:
    """A tag counts once it is closed, since prose also has `<s>` or `<sub>` as a placeholder."""
    result: list[Run] = []
    opened: deque[tuple[str, str, int]] = deque(maxlen=_DEEPEST)  # name, effect and place
    for text, marks in runs:
        if marks & TAG and (tag := NOTATING_TAG.match(text)):
            if (name := tag["name"].lower()) == "input":
                if tick := tick_of(text):
                    text, marks = f"{tick} ", marks & ~TAG
            elif not tag["end"]:
                opened.append((name, effect_of(name, text), len(result)))
            elif any(name == other for other, _, _ in opened):
                while (last := opened.pop())[0] != name:
                    pass
                if effect := last[1]:
                    before = result[last[2] - 1][0] if last[2] else ""
                    result[last[2] :] = _applied(
                        effect, result[last[2] + 1 :], before, marks & ~TAG
                    )
                    continue
        result.append((text, marks))
    return result


def effect_of(name: str, tag: str) -> str:
    """Return "sup", "sub" or "s" for an opening tag that acts as one of those."""
    if name == "span":
        return (style.lastgroup or "") if (style := _STYLE.search(tag.lower())) else ""
    return name if name in _SHIFTS else "s"


def _applied(effect: str, runs: list[Run], before: str, marks: int) -> list[Run]:
    if effect == "s":
        return [(text, inner if text == "\n" else inner | STRUCK) for text, inner in runs]
    text = "".join([text for text, inner in runs if not inner & (TAG | IMAGE | STRUCK)])
    if _CITED.fullmatch(text):
        return [(text, marks | CITATION)]
    is_ordinal = text in _ORDINALS and before[-1:].isdigit()
    return [(text if is_ordinal else shifted(text, effect), marks)]
