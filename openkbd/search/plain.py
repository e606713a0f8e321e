"""Taking out the markup that the Markdown parser leaves in: Obsidian's own, and TeX."""

import functools
import re

from openkbd.text.markdown import Block
from openkbd.text.runs import CODE, MATH, SIGNS, TAG, Run, shifted

_MAY_HAVE_MARKUP = re.compile(r"[$^#%=!]").search
_CALLOUT = re.compile(r"\A\[!([\w-]+)(?:\|[^\]]*)?\][+-]?(?P<title>[ \t]+(?=\S))?")
_BLOCK_ID = re.compile(r"(?:^|\s)(?:\^[A-Za-z0-9-]+|\{#[\w-]+\})\s*\Z")
_PAIRED = re.compile(r"(?<![=\w])==(?=[^\s=])([^\n]{1,1000}?)(?<=[^\s=])==(?!=)|%%([^%]{1,1000})%%")
_LONE = re.compile(r"\A\s*%%(?=\s|\Z)|(?<=\s)%%\s*\Z|(?<!\S)#(?=[^\W\d][\w/-]*(?![^\s.,;:!?)]))")
_BETWEEN = "\ufdd1"  # between runs, while they are cleaned as one text

_COMMAND = re.compile(r"\\(?:(?:begin|end|label)\{[^{}]*\}|([A-Za-z]+)|(.))", re.DOTALL)
_STYLES = re.compile(r"math[a-z]+|text[a-z]*|operatorname|left|right|[bB]igg?[lr]?|\w+style|mbox")
_FRACTION = re.compile(r"\\[dt]?frac\s*\{([^{}]*)\}\s*\{([^{}]*)\}")
_GROUP = re.compile(r"(?<!\\)(?<!frac)(?<!\})([_^]?)\{([^{}]*)\}")
_SHIFTED_DIGIT = re.compile(r"([_^])([0-9])")
_DEEPEST = 8


def without_markup(block: Block) -> Block:
    whole = "".join([text for text, _ in block.runs])
    if block.kind in ("CodeBlock", "HtmlBlock") or not _MAY_HAVE_MARKUP(whole):
        return block
    # The parser ends a run at every sign that might have been markup.
    runs: list[tuple[list[str], int]] = []
    for text, marks in block.runs:
        if runs and runs[-1][1] == marks and not marks & (MATH | TAG):
            runs[-1][0].append(text)
        else:
            runs.append(([text], marks))
    joined = [("".join(texts), marks) for texts, marks in runs]
    prose = _BETWEEN.join("x" if marks & (CODE | MATH | TAG) else text for text, marks in joined)
    cleaned = _cleaned(prose).split(_BETWEEN)
    if len(cleaned) != len(joined):  # the page has that character itself
        return block
    return block._replace(runs=list(map(_run, joined, cleaned)))


def _run(run: Run, cleaned: str) -> Run:
    text, marks = run
    return _formula(text) if marks & MATH else text if marks & (CODE | TAG) else cleaned, marks


def _cleaned(prose: str) -> str:
    prose = _CALLOUT.sub(lambda m: "" if m["title"] else f"{m[1].capitalize()}:", prose)
    return _LONE.sub("", _PAIRED.sub(lambda m: m[1] or m[2], _BLOCK_ID.sub("", prose)))


def _formula(tex: str) -> str:
    """Write it as one would in an e-mail: sqrt(x² + 1)/2."""
    text = _COMMAND.sub(_command, tex.strip("$").replace("&", " "))
    text = _SHIFTED_DIGIT.sub(r"\1{\2}", text)
    for _ in range(_DEEPEST):
        before = text
        text = _FRACTION.sub(lambda m: f"{_grouped(m[1])}/{_grouped(m[2])}", text)
        if (text := _GROUP.sub(_group, text)) == before:
            break
    text = text.replace("\\{", "\0").replace("\\}", "\1").replace("\\", "")
    return " ".join(text.translate(str.maketrans("{}\0\1", "(){}")).split())


def _command(found: re.Match[str]) -> str:
    name, sign = found.groups()
    if not name:
        return found[0] if sign in ("{", "}") else sign if sign in ("%", "$", "#", "_") else " "
    if name.endswith("frac"):
        return found[0]
    if _STYLES.fullmatch(name):
        return " " * found.string[found.start() - 1 : found.start()].isalnum()
    return _symbols().get(name) or (" " if name.endswith("quad") else f" {name}")


def _group(found: re.Match[str]) -> str:
    sign, inner = found[1], found[2].strip()
    if sign:
        is_shiftable = all(character in SIGNS for character in inner)
        tag = "sup" if sign == "^" else "sub"
        return shifted(inner, tag) if is_shiftable else sign + _grouped(inner)
    return f"({inner})" if found.string[found.start() - 1 : found.start()].isalpha() else inner


def _grouped(text: str) -> str:
    return text if (text := text.strip()).isalnum() else f"({text})"


@functools.cache
def _symbols() -> dict[str, str]:
    """Letters keep their names, by which people search for them."""
    from docutils.utils.math import tex2unichar as tex

    return {
        **tex.mathbin,
        **tex.mathrel,
        **tex.mathop,
        **tex.mathord,
        **tex.mathopen,
        **tex.mathclose,
    }
