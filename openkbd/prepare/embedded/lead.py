"""The sentence that comes nearest to saying what a document is."""

import re
from collections.abc import Iterator
from itertools import dropwhile, islice

from openkbd.prepare.embedded.blocks import Kind
from openkbd.prepare.embedded.context import names_itself
from openkbd.prepare.embedded.document import Document, Sentence
from openkbd.prepare.embedded.evidence import MAX_DESCRIPTION_CHARS, is_notice, readability
from openkbd.prepare.embedded.margins import is_abstract
from openkbd.prepare.embedded.title import section_name
from openkbd.prepare.embedded.words import DOCUMENTS, ENGLISH

_OPENING, _ABSTRACT, _LEAD = 40, 14, 8  # sentences
# How plainly a sentence says what its document is.
_SILENT, _HINTS, _AUTHORS_SAY, _DOCUMENT_SAYS = 1, 2, 4, 5

_PRESENTS = re.compile(
    r"""\b(?:present|describ|propos|introduc|report|argu|show|shown|explor|examin|investigat|stud[yi]
      | survey|review|discuss|explain|outlin|defin|specif[yi]|document|cover|develop|design|buil[dt]
      | analy[sz]|identif[yi]|consider|prov|giv|offer|provid|summari[sz]|suggest|add|address|list
      | compar|evaluat|focus|concern|aim|set|teach|walk|contain|establish|lay|conduct|demonstrat
      | deriv|characteri[sz]|formali[sz]|construct|measur|solv|deal|govern|detail|enabl|allow|help
      )(?:e|e?s|ed)?\b
      | \b(?:beschreib|beschrieb|untersuch|stell|vorgestellt|zeig|behandel|erklär|erläuter|regel
      | présent|décri|étudi|analiz|descriv)""",
    re.VERBOSE,
)
_WE = frozenset(("we", "i", "wir", "nous", "presentamos", "proponemos"))
_THIS = DOCUMENTS["demonstratives"] | {"present", "vorliegende", "vorliegenden"}
_PARTICIPLES = frozenset(("presented", "proposed", "described", "introduced", "shown", "studied"))
_AIMS = frozenset(("goal", "aim", "objective", "purpose", "contribution"))
_CUES = _WE | _THIS | _PARTICIPLES | _AIMS
_IS_A = re.compile(r"(?:\([^()]*\) |, [^,]*, )?(?:is|are|ist|sind|est|es) (?:an?|the|eine?|une?) ")
_RIVALS = frozenset(
    (
        *("existing", "previous", "previously", "prior", "earlier", "traditional", "traditionally"),
        *("conventional", "current", "currently", "recent", "recently", "been", "et al", "bisher"),
    )
)
_SIDELINES = re.compile(
    r"organi[sz]ed as|rest of th|remainder of|conclude|does not|In (?:Appendix|Chapter|Section) "
)


def field_lead(field: Document) -> int | None:
    """Return the best sentence of a text that is all abstract."""
    return _best(field, list(_prose(field)), 0.25)


def abstract_lead(document: Document) -> int | None:
    """Return the best sentence of an abstract or summary that stands near the start."""
    sentences = document.sentences
    before = 0
    for number, sentence in enumerate(sentences[: 5 * _OPENING]):
        if not sentence.is_whole and sentence.kind is not Kind.ROW and is_abstract(sentence.text):
            later = list(islice(_prose(document, number + 1), _OPENING))
            span = range(number + 1, later[-1] if later else 0)
            end = next((n for n in span if _is_heading(sentences[n])), len(sentences))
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
    numbers += [n for n in opening if _account(document, document.sentences[n]) == _DOCUMENT_SAYS]
    return _best(document, numbers, 0.7)


def is_telling(document: Document, sentence: Sentence) -> bool:
    """Tell whether it says what the document does, or what the title names."""
    return _defines(sentence, document.subject) or _account(document, sentence) >= _AUTHORS_SAY


def _account(document: Document, sentence: Sentence) -> int:
    lowers = [word.lower for word in sentence.words[:16]]
    if _CUES.isdisjoint(lowers) or _SIDELINES.search(sentence.text, 0, 80):
        return _SILENT
    is_passive = not _PARTICIPLES.isdisjoint(lowers) and not {"is", "are"}.isdisjoint(lowers)
    scores = [_HINTS if is_passive else _SILENT]
    for at, lower in enumerate(lowers[:8]):
        following = " ".join(lowers[at + 1 : at + 4])
        if lower == "our" and not _AIMS.isdisjoint(lowers[at + 1 : at + 3]):
            scores.append(_AUTHORS_SAY)
        elif lower in _WE and (verb := _PRESENTS.search(following)):
            is_past = verb[0].endswith("ed") and not following.startswith("have ")
            scores.append(_HINTS if is_past else _AUTHORS_SAY)
        elif lower in _THIS and names_itself(sentence.words, at, document.own_names):
            is_subject = at < 3 or lowers[at - 1] == "," or not _AIMS.isdisjoint(lowers[:at])
            if is_subject and len(lowers) > 8 and _PRESENTS.search(" ".join(lowers[at : at + 10])):
                return _DOCUMENT_SAYS
            scores.append(_HINTS if at < 2 else _SILENT)
    return max(scores)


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


def _is_heading(sentence: Sentence) -> bool:
    is_label = not sentence.is_whole and len(sentence.text) < 30
    is_section = is_label and section_name(sentence.text) in ENGLISH["sections"]
    return sentence.kind is Kind.HEADING or is_section


def _best(document: Document, numbers: list[int], decay: float) -> int | None:
    """`decay` is how much less a later sentence counts."""
    subject = document.subject

    def merit(sentence: Sentence) -> float:
        text = sentence.text
        stems = [word.stem for word in sentence.words]
        is_name = sentence is document.sentences[numbers[0]] and sentence.words[1].capital
        is_named = _defines(sentence, subject) or (  # a full name, of which the title has a part
            is_name and not subject.isdisjoint(stems) and re.search(" is an? ", text)
        )
        score: float = _DOCUMENT_SAYS if is_named else _account(document, sentence)
        if score < _AUTHORS_SAY and ("[" in text or not _RIVALS.isdisjoint(stems)):
            score *= 0.6
        elif score < _AUTHORS_SAY and ("new" in stems or "novel" in stems):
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
