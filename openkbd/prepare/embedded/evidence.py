"""The sentences that best show a term."""

import re

from openkbd.kb.digest import Quote
from openkbd.prepare.embedded.blocks import Kind
from openkbd.prepare.embedded.candidates import Candidate, Mention
from openkbd.prepare.embedded.document import MAX_QUOTE_CHARS, Document, Sentence
from openkbd.prepare.embedded.words import DOCUMENTS
from openkbd.text.shorten import shorten

MAX_DESCRIPTION_CHARS = 200
MENTIONS_WEIGHED = 40
_QUOTES = 2
# The author speaks of what comes next, or of themselves.
_SIGNPOST = re.compile(r"[ILWlw](?<!\w.)(?:(?<=I)[ '’]|et['’]s |e['’](?:ll|ve) )")
_NUMBERED_PARTS = ("Figure", "Fig\\.", "Table", "Listing", "Chapter", "Section", "Equation")
_POINTS_ELSEWHERE = re.compile(rf" (?=\d)(?:{'|'.join(f'(?<={p} )' for p in _NUMBERED_PARTS)})")
_CODE_SPAN = re.compile(r"`([^`]*)`")
_LIKE_MARKUP = re.compile(r"(?i)\[\[|\]\]|<[!/]|<script|<\w+\s+\w+=")
_CUT_NUMBER = re.compile(r"(?: [^\s`]*\d[^\s`]*)+…$")
_NOTICES = DOCUMENTS["notices"]
_NOTICE_WORDS = frozenset(max(re.findall(r"\w+", notice), key=len) for notice in _NOTICES)
_NOTE_MARKS = (*"¹²³⁴⁵⁶⁷⁸⁹†‡∗*^", "Note:", "Tip:", "Hinweis:")


def readability(sentence: Sentence) -> float:
    """Return from 0 to 1 how well a sentence reads with nothing around it."""
    text = sentence.text
    if not sentence.is_whole:
        return 0.0 if sentence.kind is Kind.HEADING else 0.02
    score = 1.0
    if sentence.leans:
        score *= 0.35
    if _SIGNPOST.search(text, 0, 60) or text.startswith(("Thank", "Here is ", "Here are ", "Let ")):
        score *= 0.6
    if "://" in text or _POINTS_ELSEWHERE.search(text):
        score *= 0.4
    if text[-1] in "?!" or text[0] in '"“(' or text.count("“") != text.count("”"):
        score *= 0.5
    if len(sentence.words) < 8 or len(text) > 300:
        score *= 0.6
    if (tags := sentence.tags).count(".") + tags.count("C") > len(tags) / 3:
        score *= 0.4
    return score


def is_signpost(text: str) -> bool:
    return bool(_SIGNPOST.search(text, 0, 60) or _POINTS_ELSEWHERE.search(text))


def is_notice(sentence: Sentence) -> bool:
    """Tell a footnote, an affiliation, a publisher's notice or a courtesy from the subject."""
    text, words = sentence.text, sentence.words
    if "{%" in text or "{{" in text:  # a template's, and not yet filled in
        return True
    may_hold = not _NOTICE_WORDS.isdisjoint([word.lower for word in words])
    if text.startswith(_NOTE_MARKS) or (may_hold and any(map(text.lower().__contains__, _NOTICES))):
        return True
    if (capitals := sum([word.capital for word in words])) < 4:
        return False
    return capitals > 2 * sum([word.tag != "." and not word.capital for word in words]) + 3


def is_stressed(sentence: Sentence, mention: Mention) -> bool:
    """Tell whether exactly these words are in italics or bold, as a new term often is."""
    if not sentence.stressed:
        return False
    text = " ".join([word.text for word in sentence.words[mention.start : mention.end]])
    return any(part == text or part.startswith(f"{text} (") for part in sentence.stressed)


def choose_quotes(
    document: Document, term: Candidate, definition: int | None, scores: list[float]
) -> tuple[Quote, ...]:
    """Return the definition, then readable sentences that have the term near their start."""
    merit: dict[int, float] = {}
    for mentions, share in ((term.nested, 0.5), (term.mentions, 1.0)):
        for order, (number, start, _) in enumerate(mentions[:MENTIONS_WEIGHED]):
            if scores[number]:
                merit[number] = share * scores[number] * (1 + 2 / (3 + start) + 1 / (2 + order))
    if definition is not None and not document.sentences[definition].leans:
        merit[definition] = float("inf")
    quotes: dict[str, Quote] = {}
    for number in sorted(merit, key=merit.__getitem__, reverse=True):
        sentence = document.sentences[number]
        if len(quotes) == _QUOTES or (quotes and not sentence.is_whole):
            break
        quotes.setdefault(sentence.text, quote(sentence, defines=number == definition))
    return tuple(quotes.values())


def quote(sentence: Sentence, *, defines: bool = False) -> Quote:
    text = shorten(_showable(sentence.text), MAX_QUOTE_CHARS)
    stands_alone = sentence.is_whole and not sentence.leans
    return Quote(text, sentence.place, defines and stands_alone, fragment=not stands_alone)


def as_description(text: str, limit: int = MAX_DESCRIPTION_CHARS) -> str:
    """A number before the cut goes too, since "£1.2…" may have been "£1.2 million"."""
    text = _showable(text)
    return text if len(text) <= limit else _CUT_NUMBER.sub("…", shorten(text, limit))


def _showable(text: str) -> str:
    """A page shows code that looks like a link or a tag as text, where backticks would be noise."""
    if "`" not in text:
        return text
    return _CODE_SPAN.sub(lambda span: span[1] if _LIKE_MARKUP.search(span[1]) else span[0], text)
