"""The few words of a page that best show why it matched."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from openkbd.search.alternatives import Alternatives
from openkbd.search.struck import STRIKE, with_struck
from openkbd.search.variants import terms, variants
from openkbd.search.words import ENGLISH, UNKNOWN, WORD, terms_by_run, untagged

Span = tuple[int, int]

WIDTH = 200  # characters
_LEAD = 50  # before the first match
_BLOCK = 1500
_BLOCKS_READ = 30
_JOINERS = str.maketrans("", "", "-,.' ")


class Snippet(NamedTuple):
    text: str
    highlights: list[Span]  # slices of that
    place: int | None  # of its first match, in the page's text


def snippet(text: str, language: str, words: Sequence[Alternatives]) -> Snippet:
    start = _best_block(text, language, words)
    raw = text[start : start + _BLOCK + WIDTH]
    opening = STRIKE * (text.count(STRIKE, 0, start) % 2)
    block = opening + " ".join(raw.split())
    matches = sorted(_matches(block, language, words))

    def variety(first: int) -> int:
        return len({word for (_, end), word in matches if first < end <= first + WIDTH - _LEAD})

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
    spans = [(len(with_struck(shown[:a])), len(with_struck(shown[:b]))) for a, b in spans]
    shown = with_struck(shown)
    place = start + _place_in(raw, block[len(opening) : first]) if matches else None
    return Snippet(shown, _merged(spans, shown), place)


def _place_in(raw: str, before: str) -> int:
    """Return where a match is in `raw`, given what stands before it once spaces are single."""
    rest = raw.split(maxsplit=before.count(" "))[-1]
    return len(raw) - len(rest) + len(before.rpartition(" ")[2])


def _best_block(text: str, language: str, words: Sequence[Alternatives]) -> int:
    """Return where the block with the most words starts. Most of a book is passed over."""
    if len(text) <= _BLOCK + WIDTH:
        return 0
    best, most, read = 0, 0.0, 0
    for start in range(0, len(text), _BLOCK):
        block = text[start : start + _BLOCK + WIDTH]
        if language in (ENGLISH, UNKNOWN) and block.isascii():
            letters = block.lower().translate(_JOINERS)
            if sum(_may_hold(letters, word) for word in words) <= most:
                continue
        found = terms(block, language)
        worth = sum(max((match[2] for match in word.places(found)), default=0) for word in words)
        if worth > most:
            best, most = start, worth
        read += 1
        if most == len(words) or (most and read >= _BLOCKS_READ):
            break
    return best


def _may_hold(letters: str, word: Alternatives) -> bool:
    """Stemming may change the last letters that it keeps, as in "happy" and "dying"."""
    for phrase in (*word.phrases, *zip(word.loose), *zip(word.prefixes)):
        stems = (untagged(term).partition("_")[0] for term in phrase)
        if all(stem[: max(1, len(stem) - 2)] in letters for stem in stems):
            return True
    return False


def _matches(
    block: str, language: str, words: Sequence[Alternatives]
) -> Iterator[tuple[Span, int]]:
    """Yield each match, and the number of its word."""
    written, terms_of = list(WORD.finditer(block)), terms_by_run(language)
    others = list(variants(block, language))
    found = ["".join(terms_of(word[1])) for word in written]
    for number, word in enumerate(words):
        for first, end, _ in word.places(found):
            yield (written[first].start(), written[end - 1].end(1)), number
        for first, end, _ in word.places([variant.term for variant in others]):
            if end == first + 1:
                yield (others[first].start, others[first].end), number


def _merged(spans: list[Span], text: str) -> list[Span]:
    """Join those that overlap, or have only a space between them."""
    merged: list[Span] = []
    for start, end in spans:
        if merged and not text[merged[-1][1] : start].strip():
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged
