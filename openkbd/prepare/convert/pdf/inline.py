"""Words, as Markdown."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import groupby, pairwise

from openkbd.prepare.convert import notation
from openkbd.prepare.convert.pdf.model import (
    BOLD,
    FIELD,
    ITALIC,
    RECOGNISED,
    STRUCK,
    UNSPACED,
    Line,
    Word,
    bounds,
)
from openkbd.prepare.convert.syntax import escape, link

BREAK = "\ufffe"  # stands for a hyphen that ends a line, until the whole document is known
_EMPHASIS = {BOLD: "**", ITALIC: "*", BOLD | ITALIC: "***"}
_WORDY = re.compile(r"[^\W\d_]{3}|\d\d")  # a lone italic letter is a variable
_BROKEN = re.compile(rf"(?<![^\W_])([^\W_]*+){BREAK}(?=([^\W_]*)(-?))")
_CONJUNCTIONS = {"and", "or", "und", "oder", "bzw", "sowie"}  # as in "pre- and post-war"
_WORDS_PER_BREAK = 200  # a text that is hyphenated has fewer
_WHOLE_WORD = re.compile(rf"(?<![\w{BREAK}])\w++(?:-\w++)*+(?!{BREAK})")
_ADDRESS = re.compile(r"://|^www\.|@")
_MAX_NESTING = 3


def plain(words: Iterable[Word]) -> str:
    return "".join([" " + word.text if word.is_spaced else word.text for word in words]).lstrip()


def with_scripts(words: list[Word], depth: int = 0) -> list[Word]:
    """Make one word of each stretch of a line that is raised or lowered."""
    bases = {word.base for word in words}
    if depth > _MAX_NESTING or max(bases) - min(bases) < 0.5:
        return words
    main = main_word(words)
    result: list[Word] = []
    for shift, group in groupby(words, key=lambda word: _shift(word, main)):
        shifted = list(group)
        if not shift or (main.style & RECOGNISED and shifted[0].is_spaced):
            result += shifted
            continue
        inner = markdown(with_scripts(shifted, depth + 1), emphasis=0)
        written = notation.raised(inner) if shift > 0 else notation.lowered(inner)
        first = shifted[0]
        is_spaced = first.is_spaced and not (
            result and first.left - result[-1].right < 0.15 * main.size
        )
        left, _, right, _ = bounds(shifted)
        text = plain(shifted) if written.startswith("<") else written
        style = result[-1].style if result else main.style
        result.append(
            Word(
                left,
                main.top,
                right,
                main.bottom,
                text,
                main.base,
                main.size,
                style,
                is_spaced,
                markdown=written,
            )
        )
    return result


def main_word(words: list[Word]) -> Word:
    """One that stands on the line's baseline, in the line's size."""
    first = words[0]
    if len({(word.base, word.size) for word in words}) == 1:
        return first
    counts: Counter[int] = Counter()
    largest = max((word.size for word in words if word.text[0].isalnum()), default=0)
    for word in words:
        counts[round(word.base)] += len(word.text) * (20 if word.size > 0.85 * largest else 1)
    base = max(counts, key=counts.__getitem__)
    return max((word for word in words if round(word.base) == base), key=lambda word: word.width)


def _shift(word: Word, main: Word) -> int:
    rise = (main.base - word.base) / main.size
    if word.style & FIELD or word.size > 1.1 * main.size:
        return 0
    if word.style & RECOGNISED:
        return int(rise > 0.25 and word.size < 0.8 * main.size)
    if word.size < 0.92 * main.size:
        return (rise > 0.18) - (rise < -0.07)
    is_brief = len(word.text) < 5 and word.text.lstrip("-−").isalnum()
    return is_brief * ((rise > 0.25) - (rise < -0.13))


def run_on(lines: Iterable[Line]) -> list[Word]:
    """The words of lines that follow each other in a paragraph or a cell."""
    words: list[Word] = []
    for line in lines:
        first = line.words[0]
        first.is_spaced = True
        if words:
            last = words[-1]
            is_attached = len(last.text) > 1 or not last.is_spaced
            if last.text[-1] in f"-\xad\u2010{BREAK}" and is_attached and not last.markdown:
                first.is_spaced = False
                if not _ADDRESS.search(last.text):
                    last.text = last.text[:-1] + BREAK
            elif (last.text[-1] in "–—/" and is_attached) or (
                UNSPACED.match(last.text[-1]) and UNSPACED.match(first.text)
            ):
                first.is_spaced = False
        words += line.words
    return words


def markdown(words: list[Word], emphasis: int = BOLD | ITALIC) -> str:
    if not any(word.style & (emphasis | STRUCK) or word.url or word.markdown for word in words):
        return escape(plain(words))
    linked = []
    for url, group in groupby(words, key=lambda word: word.url):
        label = ""
        for is_struck, same in groupby(group, key=lambda word: word.style & STRUCK):
            text = _emphasised(list(same), emphasis)
            label += notation.struck(text) if is_struck else text
        linked.append(" " * label.startswith(" ") + link(label.lstrip(), url) if url else label)
    return "".join(linked).lstrip()


def _emphasised(words: list[Word], emphasis: int) -> str:
    """Markdown takes a mark for one only at the edge of a word."""
    runs = [list(run) for _, run in groupby(words, key=lambda word: word.style & emphasis)]
    texts = list(map(_escaped, runs))
    for number, (run, text) in enumerate(zip(runs, texts, strict=True)):
        marks = _EMPHASIS.get(run[0].style & emphasis)
        before, after = (
            "".join(texts[number - 1 : number])[-1:],
            "".join(texts[number + 1 : number + 2])[:1],
        )
        opens = text[0] == " " or before in ("", "(", "“")
        if marks and opens and after in ("", *" ,.;:)”") and _WORDY.search(plain(run)):
            texts[number] = f"{' ' * (text[0] == ' ')}{marks}{text.lstrip()}{marks}"
    return "".join(texts)


def _escaped(words: list[Word]) -> str:
    pieces = []
    for is_written, group in groupby(words, key=lambda word: bool(word.markdown)):
        text = "".join(" " * word.is_spaced + (word.markdown or word.text) for word in group)
        pieces.append(text if is_written else escape(text))
    return "".join(pieces)


def rejoin_words(text: str) -> str:
    """Decide of each hyphen at the end of a line, by how the document spells within lines."""
    if BREAK not in text:
        return text
    words = _WHOLE_WORD.findall(text.lower())
    known = set(words)
    for compound in [word.split("-") for word in known if "-" in word]:
        known.update(map("-".join, pairwise(compound)), compound)
    joined = [(left + right).lower() in known for left, right, _ in _BROKEN.findall(text)]
    # Browsers and word processors break a line only at a hyphen that is there already.
    is_hyphenated = len(joined) * _WORDS_PER_BREAK > len(words) or sum(joined) > len(joined) / 4

    def rejoined(found: re.Match[str]) -> str:
        left, right = found[1].lower(), found[2].lower()
        if not (left[-1:].isalpha() and right[:1].isalpha()) or f"{left}-{right}" in known:
            return found[1] + "-"
        if left + right in known:
            return found[1]
        if right in _CONJUNCTIONS and not found[3]:
            return found[1] + "- "
        is_name = len(left) == 1 or (found[2][0].isupper() and not (found[1] + found[2]).isupper())
        is_compound = min(len(left), len(right)) > 3 and {left, right} <= known
        before = text[max(found.start() - 2, 0) : found.start()]
        is_chain = before == "--" or (left in known and "-" in (before[-1:], found[3]))
        return found[1] + "-" * (is_name or is_compound or is_chain or not is_hyphenated)

    return _BROKEN.sub(rejoined, text).replace(BREAK, "-")
