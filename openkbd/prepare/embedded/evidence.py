"""The sentences that best show a term, and whether one of them defines it."""

import re

from openkbd.kb.digest import Quote
from openkbd.prepare.embedded.blocks import Kind
from openkbd.prepare.embedded.candidates import Candidate, Mention
from openkbd.prepare.embedded.document import MAX_QUOTE_CHARS, Document, Sentence
from openkbd.prepare.embedded.words import DOCUMENTS, ENGLISH
from openkbd.text.shorten import shorten

MAX_DESCRIPTION_CHARS = 200
_MENTIONS_WEIGHED = 40
_QUOTES = 2
_ARTICLES = ENGLISH["articles"]
_IS_A = re.compile(
    r"(?:is|are|was|were) (?:an?|the|one of the|any|defined as) "
    r"(?!(?:same|only|best|most|first step|good|great|bit|lot|little|very|key|next|following)\b)"
    r"|refers? to |means (?!that)|denotes "
)
_IS_A_ELSEWHERE = re.compile(
    r"(?:ist|sind|war|est|sont|était|es|son|fue|è|sono|é|são|är|er|is) "
    r"(?:eine?|der|die|das|un[aeo]?|l[aeo]?|les|el|il|uma?|[ao]|e[nt]|ett|een|de|het) "
    r"|jest |— |是 |是一|とは"
)
_NAMING = ("called", "termed", "known as", "referred to as", "defined as")
_NAMING_ENDS = frozenset(words.split()[-1] for words in _NAMING)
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


def find_definition(document: Document, term: Candidate) -> int | None:
    """Return the number of the sentence that defines the term best, if any does."""
    found = []
    in_title = bool(document.title and term.mentions and term.mentions[0].sentence == 0)
    for mention in term.mentions[:_MENTIONS_WEIGHED]:
        sentence = document.sentences[mention.sentence]
        if not sentence.is_whole or sentence.text.endswith("?"):
            continue
        if term.type == "person" and mention.end - mention.start < min(2, len(term.words)):
            continue  # a person is introduced by full name
        stressed = bool(sentence.stressed) and is_stressed(sentence, mention)
        if not (stressed or mention.start < 4 or _may_name(sentence.text)):
            continue
        if _is_subject(sentence, mention, stressed=stressed, in_title=in_title):
            if _says_what(document, mention, stressed=stressed, is_name=bool(term.type)):
                found.append((sentence.leans, not stressed, 0, mention.sentence))
        elif _is_named(sentence, mention, stressed=stressed, is_name=bool(term.type)):
            found.append((sentence.leans, not stressed, 1, mention.sentence))
    return min(found)[-1] if found else None


def _may_name(text: str) -> bool:
    return " as " in text or "called" in text or "termed" in text


def _is_subject(sentence: Sentence, mention: Mention, *, stressed: bool, in_title: bool) -> bool:
    if mention.start > 3 and not stressed:
        return False
    before = [word.lower for word in sentence.words[: mention.start]]
    if before and (before[-1] in _ARTICLES or (stressed and before[-1] in ("his", "her", "its"))):
        before.pop()
    if before[-1:] == ["'s"]:  # "Peru's coast is a desert" does not say what a coast is
        return stressed or in_title
    return not before or (before[-1] == "," and (stressed or before[0] == "in"))


def _says_what(document: Document, mention: Mention, *, stressed: bool, is_name: bool) -> bool:
    """Tell whether what follows a sentence's subject says what it is."""
    number, start, end = mention
    words, tags = document.sentences[number].words, document.sentences[number].tags
    rest = [word.lower for word in words[end : end + 24]]
    for opener, closer in ("()", ",,"):
        if rest[:1] == [opener] and closer in rest[1:]:
            skipped = rest.index(closer, 1) + 1
            rest, end = rest[skipped:], end + skipped
    if len(rest) < 3:
        return False
    if document.language.code != "en":
        return bool(_IS_A_ELSEWHERE.match(" ".join(rest)))
    if stressed and tags[end] in "BVSM" and not is_name:
        return True
    has_the = start > 0 and words[start - 1].lower == "the"
    # "The answer is the…" and "the plan was a…" speak of one case, not of the idea.
    if not is_name and (rest[0] in ("was", "were") or (has_the and rest[1] == "the")):
        return False
    if not is_name and rest[1] == "the" and rest[2].endswith("est"):
        return False
    if rest[0] == "are" and not has_the and re.match("[ANX]{0,2}[sS]", tags[end + 1 :]):
        return True
    return bool(_IS_A.match(" ".join(rest)))


def _is_named(sentence: Sentence, mention: Mention, *, stressed: bool, is_name: bool) -> bool:
    """Tell whether the sentence describes something, then gives it this name."""
    _, start, end = mention
    if is_name and not stressed:
        return False
    if stressed and [word.lower for word in sentence.words[end : end + 2]] == [",", "which"]:
        return True
    before = [word.lower for word in sentence.words[max(0, start - 5) : start]]
    if _NAMING_ENDS.isdisjoint(before):
        return False
    lead = " ".join(word for word in before if word not in _ARTICLES)
    if lead.endswith("called") and not stressed:  # functions and people are called too
        return lead.endswith(("is called", "are called"))
    return lead.endswith(_NAMING)


def choose_quotes(
    document: Document, term: Candidate, definition: int | None, scores: list[float]
) -> tuple[Quote, ...]:
    """Return the definition, then readable sentences that have the term near their start."""
    merit: dict[int, float] = {}
    for mentions, share in ((term.nested, 0.5), (term.mentions, 1.0)):
        for order, (number, start, _) in enumerate(mentions[:_MENTIONS_WEIGHED]):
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
