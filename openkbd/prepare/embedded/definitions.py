"""Which sentence, if any, says what a term is. In doubt, none does."""

import re
from itertools import takewhile

from openkbd.prepare.embedded.candidates import Candidate, Mention
from openkbd.prepare.embedded.document import Document, Sentence
from openkbd.prepare.embedded.evidence import MENTIONS_WEIGHED, is_signpost, is_stressed
from openkbd.prepare.embedded.tokens import Word
from openkbd.prepare.embedded.words import DOCUMENTS, ENGLISH

_ARTICLES = ENGLISH["articles"] | {"l'"}
_JUDGEMENTS, _ROLES, _KINDS = DOCUMENTS["judgements"], DOCUMENTS["roles"], DOCUMENTS["kinds"]
_IS = re.compile(
    r"(?:is|are|ist|sind|est|sont|es|son|è|sono|é|são|är|er"
    r"|(?P<past>was|were|war|waren|était|fut|fue|era)) "
    r"(?:(?:an?|any|eine?|un[aeo]?|uma?|e[nt]|ett|een)"
    r"|(?P<definite>the|der|die|das|l[aeo']|l[aeo]s|el|il|o|de|het)) "
)
_MEANS = re.compile(
    r"(?:is|are) defined (?:as|to be) |refers? to |means (?!that)|denotes |stands for "
    r"|bezeichnet (?:eine?n?|d(?:ie|en|as)) |désigne |se définit comme |se define como |designa "
    r"|se refiere a |jest |— [а-я]|是 |是一|とは"
)
# What stands before and after the term, where a language names it first.
_NAMES_FIRST = re.compile(
    r"unter (?:\w+ )?_ versteh|als _ (?:bezeichnet man|(?:wird|werden) .* bezeichnet)"
    r"|on appelle _ |on entend par _ |se (?:llama|denomina|conoce como) _ al? |se entiende por _ "
)
_NAMING_STARTS = ("unter", "als", "on", "se")
_CALLED = re.compile(
    r" (?:(?P<clause>(?:which|and) )?(?P<is>is|are) )?(?:(?:also|often|sometimes|\w+ly) )?"
    r"(?:called|termed|known as|referred to as)(?: an?| the)?$"
)
_CONTENT = "NXsSAVGEC"
_RELATIVES = frozenset(("that", "which", "who", "whose", "where"))
_VARIABLE = re.compile(r"[A-Za-zα-ω]\d?")
_SUPERLATIVE = re.compile(r".{3,}(?<!inter)(?<!requ)(?<!for)(?<!manif)est|.{3,}[^ieaou]ste[nrs]?")


def find_definition(document: Document, term: Candidate) -> int | None:
    """Return the number of the sentence that defines the term best, if any does."""
    found = []
    for mention in term.mentions[:MENTIONS_WEIGHED]:
        sentence = document.sentences[mention.sentence]
        stressed = bool(sentence.stressed) and is_stressed(sentence, mention)
        if not sentence.is_whole or not (stressed or mention.start < 5 or _may_name(sentence.text)):
            continue
        if term.type == "person" and mention.end - mention.start < min(2, len(term.words)):
            continue  # a person is introduced by full name
        if _is_subject(document, term, mention, stressed=stressed):
            is_stated = _says_what(document, term, mention, stressed=stressed)
            rank = 0 if is_stated else 2 if stressed and _says_use(sentence, mention) else None
        else:
            rank = 1 if _is_named(sentence, mention, stressed=stressed, term=term) else None
        if rank is not None and _stands_alone(sentence):
            found.append((sentence.leans, rank, not stressed, mention.sentence))
    return min(found)[-1] if found else None


def _may_name(text: str) -> bool:
    return " as " in text or "called" in text or "termed" in text


def _stands_alone(sentence: Sentence) -> bool:
    """Questions, signposts and formulas need the text around them."""
    text = sentence.text
    if text.endswith(("?", ":")) or "\ufffd" in text or is_signpost(text):
        return False
    return (
        sum(word.tag == "." and bool(_VARIABLE.fullmatch(word.text)) for word in sentence.words) < 3
    )


def _is_subject(document: Document, term: Candidate, mention: Mention, *, stressed: bool) -> bool:
    before = [word.lower for word in document.sentences[mention.sentence].words[: mention.start]]
    if before and (before[-1] in _ARTICLES or (stressed and before[-1] in ("his", "her", "its"))):
        before.pop()
    if before[-1:] == ["'s"]:  # "Peru's coast is a desert" does not say what a coast is
        in_title = bool(document.title) and term.mentions[0].sentence == 0
        return len(before) < 4 and (stressed or in_title)
    is_setting = (
        len(before) < 5 and before[-1:] == [","] and (stressed or before[0] in ("in", "en"))
    )
    return not before or (is_setting and {"our", "this", "contrast"}.isdisjoint(before))


def _predicate(sentence: Sentence, mention: Mention) -> int:
    """Return where the sentence goes on after its subject and any aside."""
    end = mention.end
    for opener, closer in ("()", ",,"):
        rest = [word.text for word in sentence.words[end : end + 24]]
        if rest[:1] == [opener] and closer in rest[1:]:
            end += rest.index(closer, 1) + 1
    return end


def _says_what(document: Document, term: Candidate, mention: Mention, *, stressed: bool) -> bool:
    """Tell whether what follows a sentence's subject puts it in a class."""
    sentence = document.sentences[mention.sentence]
    at = _predicate(sentence, mention)
    rest = [word.lower for word in sentence.words[at : at + 12]]
    if len(rest) < 3:
        return False
    text = " ".join(rest)
    if _MEANS.match(text):
        return True
    has_the = mention.start > 0 and sentence.words[mention.start - 1].lower == "the"
    if not (copula := _IS.match(text)):
        is_plural = rest[0] == "are" and re.match("[ANXGE]{0,3}[sS]", sentence.tags[at + 1 :])
        return bool(is_plural) and not has_the and _is_class(sentence, at + 1)
    if sentence.tags[at + 1] not in "DF" or not _is_class(sentence, at + 2):
        return False
    if term.type or stressed:
        return bool(term.type) or not copula["past"]
    # "The answer is the…" and "the plan was a…" speak of one case, not of the idea.
    if copula["past"] or any(map(_SUPERLATIVE.fullmatch, rest[2:4])):
        return False
    is_general = document.language.code == "en" and not has_the
    return is_general or not copula["definite"] or not _KINDS.isdisjoint(rest[2:5])


def _is_class(sentence: Sentence, start: int) -> bool:
    """Tell "a tool for cutting glass" from "a useful tool", "an example" and "a tool"."""
    words, tags = sentence.words[start:], sentence.tags[start:]
    phrase = list(takewhile(_is_in_phrase, words[:7]))
    if not phrase or (tags[0] == "F" and words[0].lower.endswith("ly")):
        return False
    if any(word.lower in _JUDGEMENTS or word.stem in _JUDGEMENTS for word in phrase):
        return False
    if any(word.stem in _ROLES or word.lower in _ROLES for word in phrase[-2:]):
        return False
    return sum(tag in _CONTENT + "W" for tag in tags) > 1


def _is_in_phrase(word: Word) -> bool:
    return word.tag not in "PTLDMB" and word.lower not in _RELATIVES


def _says_use(sentence: Sentence, mention: Mention) -> bool:
    """A term that its author stresses may be defined by what it does."""
    at = _predicate(sentence, mention)
    is_general = at == mention.end and sentence.words[0].lower != "the"
    return is_general and bool(re.match(r"[VS][DOP].{5}", sentence.tags[at:]))


def _is_named(sentence: Sentence, mention: Mention, *, stressed: bool, term: Candidate) -> bool:
    """Tell whether the sentence describes something, and gives it this name."""
    _, start, end = mention
    words = sentence.words
    if not (stressed or words[0].lower in _NAMING_STARTS or _may_name(sentence.text)):
        return False
    before = " ".join([word.lower for word in words[:start]])
    after = " ".join([word.lower for word in words[end:]])
    if _NAMES_FIRST.match(f"{before} _ {after}"):
        return True
    if stressed and after.startswith((", which is a", ", which are ", ", which is the")):
        return _is_class(sentence, end + 3 + (words[end + 2].lower == "is"))
    if (term.type and not stressed) or not (called := _CALLED.search(before)):
        return False
    described = words[: before.count(" ", 0, called.start()) + 1]
    content = sum(tag in _CONTENT for tag in sentence.tags[: len(described)])
    is_narrowed = any(word.lower in _RELATIVES or word.tag == "P" for word in described[1:])
    if called["is"] and not called["clause"]:
        is_reported = any(word.lower in ("we", "it", "they") for word in described)
        return not is_reported and (after.startswith(("if ", "when ")) or content + is_narrowed > 2)
    # "Units called tracts" says little, unless a clause on either side says more.
    has_clause = any(word.lower in _RELATIVES for word in described[-9:])
    is_apart = bool(called["clause"]) or described[-1].text in ",("
    is_explained = after.startswith((", which ", "that ")) and "similar" not in after
    return (has_clause and is_apart) or (is_explained and (stressed or not is_apart))
