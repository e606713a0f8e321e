"""The few words of a page that best show why it matched."""

from collections.abc import Iterator, Sequence

from openkbd.search.query import Phrase
from openkbd.search.words import WORD, folded, term_of, tokens

Span = tuple[int, int]

STRIKE = "\ufdd0"  # in the index, on each side of struck text; no character, so no page has it
WIDTH = 200  # characters
_LEAD = 50  # before the first match
_BLOCK = 1500
_BLOCKS_READ = 30


def snippet(text: str, phrases: Sequence[Phrase]) -> tuple[str, list[Span]]:
    """Return the words, and the slices of them to highlight."""
    start = _best_block(text, phrases)
    block = " ".join(text[start : start + _BLOCK + WIDTH].split())
    block = STRIKE * (text.count(STRIKE, 0, start) % 2) + block
    matches = sorted(_matches(block, phrases))

    def variety(first: int) -> int:
        return len({p for (_, end), p in matches if first < end <= first + WIDTH - _LEAD})

    first = max((begin for (begin, _), _ in matches), key=variety, default=0)
    left = max(0, min(first - _LEAD, len(block) - WIDTH))
    if (sentence := block.rfind(". ", left, first)) >= 0 and len(block) > WIDTH:
        left = sentence + 2
    elif left or start:
        left = block.find(" ", left, first) + 1 or left
    right = left + WIDTH
    if right < len(block):
        right = max(block.rfind(" ", right - _LEAD, right + 1), 0) or right
    before = "…" if left or start else ""
    after = "…" if right < len(block) or start + _BLOCK + WIDTH < len(text) else ""
    before += STRIKE * (block.count(STRIKE, 0, left) % 2)
    after = STRIKE * (block.count(STRIKE, 0, right) % 2) + after
    shift = len(before) - left
    spans = [(a + shift, min(b, right) + shift) for (a, b), _ in matches if left <= a < right]
    shown = before + block[left:right] + after
    spans = [(a + shown.count(STRIKE, 0, a), b + shown.count(STRIKE, 0, b)) for a, b in spans]
    shown = shown.replace(STRIKE, "~~")
    return shown, _merged(spans, shown)


def _best_block(text: str, phrases: Sequence[Phrase]) -> int:
    """Return where the block with the most phrases starts. Most of a book is passed over."""
    if len(text) <= _BLOCK + WIDTH:
        return 0
    wanted = [f" {' '.join(phrase)} " for phrase in phrases]
    best, most, read = 0, 0, 0
    for start in range(0, len(text), _BLOCK):
        block = text[start : start + _BLOCK + WIDTH]
        if block.isascii() and sum(_may_hold(folded(block), p) for p in phrases) <= most:
            continue
        found = f" {' '.join(tokens(block))} "
        if (count := sum(phrase in found for phrase in wanted)) > most:
            best, most = start, count
        read += 1
        if most == len(phrases) or (most and read >= _BLOCKS_READ):
            break
    return best


def _may_hold(block: str, phrase: Phrase) -> bool:
    """Stemming may change the last letters that it keeps, as in "happy" and "dying"."""
    return all(term[: max(1, len(term) - 2)] in block for term in phrase)


def _matches(block: str, phrases: Sequence[Phrase]) -> Iterator[tuple[Span, Phrase]]:
    words = list(WORD.finditer(block))
    found = tuple([term_of(word[1]) for word in words])
    for phrase in phrases:
        for at, term in enumerate(found):
            if term == phrase[0] and found[at : at + len(phrase)] == phrase:
                yield (words[at].start(), words[at + len(phrase) - 1].end(1)), phrase


def _merged(spans: list[Span], text: str) -> list[Span]:
    """Join those that overlap, or have only a space between them."""
    merged: list[Span] = []
    for start, end in spans:
        if merged and not text[merged[-1][1] : start].strip():
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged
