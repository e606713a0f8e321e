"""The sentence that tells a reader what a document is."""

import re
from collections.abc import Iterator
from itertools import dropwhile, islice

from openkbd.kb.digest import Converted
from openkbd.prepare.embedded.blocks import Kind
from openkbd.prepare.embedded.context import names_itself
from openkbd.prepare.embedded.document import Document, Sentence, read_document
from openkbd.prepare.embedded.evidence import MAX_DESCRIPTION_CHARS, is_notice, readability
from openkbd.prepare.embedded.margins import is_abstract
from openkbd.prepare.embedded.title import section_name
from openkbd.prepare.embedded.words import DOCUMENTS, ENGLISH

_OPENING = 40  # sentences
_ABSTRACT = 14
_LEAD = 8
_SECTIONS = ENGLISH["sections"]

_PRESENTS = re.compile(
    r"""\b(?:present|describ|propos|introduc|report|argu|show|shown|explor|examin|investigat|stud[yi]
      | survey|review|discuss|explain|outlin|defin|specif[yi]|document|cover|develop|design|buil[dt]
      | analy[sz]|identif[yi]|consider|prov|giv|offer|provid|summari[sz]|suggest|add|address|list
      | compar|evaluat|focus|concern|aim|set|teach|walk|contain|establish|lay)(?:e|e?s|ed)?\b
      | \b(?:beschreib|beschrieb|untersuch|stell|vorgestellt|zeig|behandel|erklär|erläuter|regel
      | présent|décri|étudi|analiz|descriv)""",
    re.VERBOSE,
)
_WE = frozenset(("we", "i", "wir", "nous", "presentamos", "proponemos"))
_THIS = DOCUMENTS["demonstratives"]
_PARTICIPLES = frozenset(("presented", "proposed", "described", "introduced", "shown", "studied"))
_AIMS = frozenset(("goal", "aim", "objective", "purpose", "contribution"))
_CUES = _AIMS | _WE | _THIS | _PARTICIPLES
_IS_A = re.compile(r"(?:\([^()]*\) |, [^,]*, )?(?:is|are|ist|sind|est|es) (?:an?|the|eine?|une?) ")
_RIVALS = frozenset(
    (
        *("existing", "previous", "previously", "prior", "earlier", "traditional", "traditionally"),
        *("conventional", "current", "currently", "recent", "recently", "been", "et al", "bisher"),
    )
)
_SIDELINES = ("organized as", "organised as", "rest of th", "remainder of", "conclude", "does not")


def stated_description(converted: Converted) -> str:
    """Return what the metadata says, or the best sentence of a long abstract there."""
    keys = sorted(DOCUMENTS["abstracts"].intersection(converted.properties))
    for key in sorted(keys, key=lambda key: key != "description"):
        value = converted.properties[key]
        text = (value if isinstance(value, str) else " ".join(value))[:4000]
        field = read_document(Converted(text, converted.title, is_untitled=True))
        sentences = field.sentences[bool(field.title) :]
        text = " ".join([sentence.text for sentence in sentences])
        if sum(len(sentence.words) for sentence in sentences) > 2 and not is_notice(sentences[0]):
            is_long = len(text) > MAX_DESCRIPTION_CHARS
            lead = _best(field, list(_prose(field)), 0.25) if is_long else None
            return text if lead is None else field.sentences[lead].text
    return ""


def abstract_lead(document: Document) -> int | None:
    """Return the best sentence of an abstract or summary that stands near the start."""
    sentences = document.sentences
    before = 0
    for number, sentence in enumerate(sentences[: 5 * _OPENING]):
        if not sentence.is_whole and sentence.kind is not Kind.ROW and is_abstract(sentence.text):
            later = list(islice(_prose(document, number + 1), _OPENING))
            end = next(_headings(sentences, number + 1, later[-1] if later else 0), len(sentences))
            own = [n for n in later[:_ABSTRACT] if n < end]
            # One that comes after most of the text sums up for those who have read it.
            if own and before <= max(3, len(later)):
                return _best(document, own, 0.25)
        before += sentence.is_whole
        if before > _OPENING:
            break
    return None


def opening_lead(document: Document) -> int | None:
    """Return one of the first sentences, or a later one in which the document says what it is."""
    opening = islice(_prose(document), _OPENING)
    numbers = list(islice(opening, _LEAD))
    for number in opening:
        sentence = document.sentences[number]
        may_say = not _THIS.isdisjoint([word.lower for word in sentence.words[:5]])
        if may_say and self_account(document, sentence) > 4:
            numbers.append(number)
    return _best(document, numbers, 0.7)


def under_title(document: Document, text: str) -> str:
    """A sentence that says little of what the title names needs the title before it."""
    if len(subject := document.subject) < 2 or len(document.title) > MAX_DESCRIPTION_CHARS / 2:
        return text
    shared = subject.intersection([word.stem for word in document.language.words(text)])
    return text if 2 * len(shared) > len(subject) else f"{document.title.rstrip('.:')}: {text}"


def self_account(document: Document, sentence: Sentence) -> float:
    """Return from 1 to 5 how plainly a sentence says what its document does."""
    lowers = [word.lower for word in sentence.words[:16]]
    if _CUES.isdisjoint(lowers):
        return 1
    score = 1.0
    for at, lower in enumerate(lowers[:8]):
        if lower == "our" and not _AIMS.isdisjoint(lowers[at + 1 : at + 3]):
            score = max(score, 4)
        elif lower in _WE:
            if verb := _PRESENTS.search(" ".join(lowers[at + 1 : at + 4])):
                score = max(score, 2 if verb[0].endswith("ed") else 4)
        elif lower in _THIS and names_itself(sentence.words, at, document.own_names):
            is_telling = len(lowers) > 8 and _PRESENTS.search(" ".join(lowers[at:]))
            score = max(score, 5 if is_telling else 2 if at < 2 else 1)
    if score > 1:
        return 1 if any(map(sentence.text[:80].__contains__, _SIDELINES)) else score
    is_passive = not _PARTICIPLES.isdisjoint(lowers) and not {"is", "are"}.isdisjoint(lowers)
    return 2 if is_passive else 1


def _prose(document: Document, start: int = 0) -> Iterator[int]:
    for number, sentence in enumerate(islice(document.sentences, start, None), start):
        if sentence.is_whole or (sentence.kind is Kind.PROSE and _is_statement(sentence, number)):
            yield number


def _is_statement(sentence: Sentence, number: int) -> bool:
    """A line below the title, or one that leads to a list, needs no full stop."""
    words, text = sentence.words, sentence.text
    is_placed = number < 3 or text.endswith((":", "."))
    plain = sum(word.text.islower() for word in words)
    return is_placed and text[0].isupper() and plain >= max(4, len(words) / 2)


def _headings(sentences: list[Sentence], start: int, end: int) -> Iterator[int]:
    return (number for number in range(start, end) if _is_heading(sentences[number]))


def _is_heading(sentence: Sentence) -> bool:
    is_label = not sentence.is_whole and len(sentence.text) < 30
    return sentence.kind is Kind.HEADING or (is_label and section_name(sentence.text) in _SECTIONS)


def _best(document: Document, numbers: list[int], decay: float) -> int | None:
    """`decay` is how much less a later sentence counts."""
    subject = document.subject

    first = document.sentences[numbers[0]] if numbers else None

    def merit(sentence: Sentence) -> float:
        text, words = sentence.text, sentence.words
        stems = [word.stem for word in words]
        is_named = not subject.isdisjoint(stems[:2]) and _defines(sentence, subject)
        if sentence is first and words[1].capital and not subject.isdisjoint(stems):  # a full name
            is_named |= " is a " in text or " is an " in text
        score = 5 if is_named else self_account(document, sentence)
        if score < 3 and ("[" in text or not _RIVALS.isdisjoint(stems)):
            score *= 0.6
        elif score < 3 and ("new" in stems or "novel" in stems):
            score *= 1.5
        score *= 1 + len(subject.intersection(stems)) / (len(subject) + 1)
        score *= 0.3 if text[-1] == "?" else 0.8 if len(text) > MAX_DESCRIPTION_CHARS else 1
        return score * (readability(sentence) if sentence.is_whole else 0.7)

    best, most, order = None, 0.0, 0
    for number in numbers:
        sentence = document.sentences[number]
        score = 0 if sentence.leans else merit(sentence) / (1 + order) ** decay
        if score > most:
            if is_notice(sentence):
                continue
            best, most = number, score
        order += 1
    return best


def _defines(sentence: Sentence, subject: set[str]) -> bool:
    """Tell whether it starts with words of the title, and says what they are."""
    words = sentence.words[sentence.words[0].lower in ("a", "an", "the") :]
    if words[0].stem not in subject:
        return False
    rest = dropwhile(lambda word: word.stem in subject, words)
    return bool(_IS_A.match(" ".join([word.lower for word in rest])))
