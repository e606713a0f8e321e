"""The sentences that best show a term, and whether one of them defines it."""

import re

from openkbd.kb.digest import Quote
from openkbd.prepare.embedded.blocks import Kind
from openkbd.prepare.embedded.candidates import Candidate, Mention
from openkbd.prepare.embedded.document import MAX_QUOTE_CHARS, Document, Sentence
from openkbd.prepare.embedded.inline import clip

_MENTIONS_WEIGHED = 40
_ARTICLES = (
    {"a", "an", "the"}
    | {"der", "die", "das", "ein", "eine", "le", "la", "les", "l", "un"}
    | {"une", "el", "los", "una", "il", "o", "de", "het", "een"}
)
_COPULAS = {"is", "are", "was", "were", "refers", "refer", "means", "denotes"} | {
    "ist",
    "sind",
    "war",
    "est",
    "sont",
    "es",
    "son",
    "è",
    "é",
    "är",
    "jest",
    "—",
    "是",
    "是一种",
    "とは",
}
_DEFINITION = re.compile(
    r"(?:is|are|was|were) (?:an?|the|one of the|any|defined as) "
    r"(?!(?:same|only|best|most|first step|good|great|bit|lot|little|very|key|next|following)\b)"
    r"|refers? to |means (?!that)|denotes "
    r"|(?:ist|sind|war|est|sont|es|son|è|é|är|is) (?:ein|die|der|das|un|l[aeo]|el|il|um|e[ne]|ett)"
    r"|jest |— |是|とは"
)
_NAMING = ("called", "termed", "known as", "referred to as", "defined as")
_LEANS_ON_CONTEXT = re.compile(
    r"(?:This|That|These|Those|It|Its|They|Their|He|She|His|Her|Here|There|Then|Now|Next|So|And|But"
    r"|Or|Also|However|Instead|Otherwise|Therefore|Thus|Again|Finally|Similarly|Such|Both|Let|Yet"
    r"|For (?:example|instance)|In (?:this case|other words|addition|contrast)|Note|Recall|Thank)\b"
)
_POINTS_ELSEWHERE = re.compile(
    r"[A-Z][a-z]+\.? \d+[-.]\d|(?:Figure|Fig\.|Table|Chapter|Section) \d|://"
)


def readability(sentence: Sentence) -> float:
    """Return from 0 to 1 how well a sentence reads with nothing around it."""
    text = sentence.text
    if not sentence.is_whole:
        return 0.0 if sentence.kind is Kind.HEADING else 0.02
    score = 1.0
    if _LEANS_ON_CONTEXT.match(text):
        score *= 0.5
    if _POINTS_ELSEWHERE.search(text):
        score *= 0.4
    if text[-1] in "?!" or text[0] in '"“(' or text.count("“") != text.count("”"):
        score *= 0.5
    if len(sentence.words) < 8 or len(text) > 300:
        score *= 0.6
    if sentence.tags.count(".") + sentence.tags.count("C") > len(sentence.tags) / 3:
        score *= 0.4
    return score


def is_stressed(sentence: Sentence, mention: Mention) -> bool:
    """Tell whether exactly these words are in italics or bold, as a new term often is."""
    if not sentence.stressed:
        return False
    text = " ".join([word.text for word in sentence.words[mention.start : mention.end]])
    return any(part == text or part.startswith(f"{text} (") for part in sentence.stressed)


def defines(sentence: Sentence, mention: Mention, *, is_name: bool) -> bool:
    """Tell whether the sentence says what the mentioned term is."""
    _, start, end = mention
    words = sentence.words
    if not sentence.is_whole or sentence.text.endswith("?"):
        return False
    if start > 1 and not sentence.stressed and "E" not in sentence.tags[max(0, start - 4) : start]:
        return False
    stressed = is_stressed(sentence, mention)
    before = [word.lower for word in words[max(0, start - 4) : start]]
    article = before.pop() if before and before[-1] in _ARTICLES else ""
    if " ".join(before).endswith(_NAMING):
        return (
            stressed
            or (not is_name and "called" not in before)
            or "is" in before
            or "are" in before
        )
    if before and not (stressed and before[-1] == ","):
        return False
    after = [word.lower for word in words[end : end + 20]]
    for opener, closer in ("()", ",,"):
        if after[:1] == [opener] and closer in after[1:]:
            after = after[after.index(closer, 1) + 1 :]
    if not after:
        return False
    if stressed:
        return after[0] in _COPULAS or sentence.tags[end] in "VSM"
    # "The answer is a…" speaks of one answer, and "the sextant is an…" of them all.
    is_particular = article == "the" and after[1:2] == ["the"]
    if not is_name and (is_particular or after[0] in ("was", "were")):
        return False
    if after[0] == "are" and not article and len(words) > end + 2:
        return sentence.tags[end + 1] in "sS" or bool(_DEFINITION.match(" ".join(after)))
    return after[0] in _COPULAS and bool(_DEFINITION.match(" ".join(after)))


def find_definition(document: Document, term: Candidate) -> int | None:
    """Return the number of the sentence that defines the term best, if any does."""
    found = [
        (not is_stressed(sentence, mention), mention.start > 1, mention.sentence)
        for mention in term.mentions[:_MENTIONS_WEIGHED]
        if defines(
            sentence := document.sentences[mention.sentence], mention, is_name=bool(term.type)
        )
    ]
    return min(found)[-1] if found else None


def choose_quotes(
    document: Document, term: Candidate, definition: int | None, scores: list[float], limit: int
) -> tuple[Quote, ...]:
    """Return the definition, then readable sentences that have the term near their start."""
    merit: dict[int, float] = {}
    for mentions, share in ((term.nested, 0.5), (term.mentions, 1.0)):
        for order, (number, start, _) in enumerate(mentions[:_MENTIONS_WEIGHED]):
            if scores[number]:
                merit[number] = share * scores[number] * (1 + 2 / (3 + start) + 1 / (2 + order))
    if definition is not None:
        merit[definition] = float("inf")
    quotes: dict[str, Quote] = {}
    for number in sorted(merit, key=merit.__getitem__, reverse=True):
        sentence = document.sentences[number]
        if len(quotes) == limit or (quotes and not sentence.is_whole):
            break
        quotes.setdefault(sentence.text, quote(sentence, defines=number == definition))
    return tuple(quotes.values())


def quote(sentence: Sentence, *, defines: bool = False) -> Quote:
    return Quote(clip(sentence.text, MAX_QUOTE_CHARS), sentence.place, defines)
