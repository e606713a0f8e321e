"""A document as a title and tagged sentences, without what is not its own prose."""

import re
from collections.abc import Container, Iterator

import sentencex  # type: ignore[import-untyped]
from msgspec import Struct

from openkbd.kb.digest import Converted
from openkbd.prepare.embedded.blocks import Block, Kind, read_blocks
from openkbd.prepare.embedded.context import leans
from openkbd.prepare.embedded.correspondence import Letter, read_letter
from openkbd.prepare.embedded.inline import CITED, finish, visible
from openkbd.prepare.embedded.languages import detect
from openkbd.prepare.embedded.margins import with_margins, without_imprints, without_remarks
from openkbd.prepare.embedded.title import (
    MAX_TITLE_CHARS,
    NOTE_MARK,
    STOP,
    Passage,
    find_title,
    is_generic,
    section_name,
)
from openkbd.prepare.embedded.tokens import FUNCTION_TAGS, Language, Word
from openkbd.prepare.embedded.words import ENGLISH
from openkbd.text.shorten import shorten

MAX_QUOTE_CHARS = 400

_REFERENCES = re.compile(
    r"[\d. ]*(?:references|bibliography|works cited|literature cited|further reading|footnotes"
    r"|external links|literatur(?:verzeichnis)?|références|bibliographie|referencias|参考文献):?",
    re.IGNORECASE,
)
_CITATION = re.compile(r"\b(?:1[5-9]|20)\d\d\b|https?:|\bpp?\. ?\d|\b[A-Z]\.")
# "Madam Chair, honoured guests, friends: " is no part of what the sentence says.
_SALUTATION = re.compile(
    r"(?:(?:Mr\.|Madam|Dear) [A-Z]\w+|Ladies and [Gg]entlemen)"
    r"(?:(?:,| and) (?:Mrs?\.|[^:.!?]){3,300})?: (?=[A-Z])"
)
_OPENING_MARK = re.compile(rf"{NOTE_MARK}(?: |$)")
# Abbreviations that the splitter does not know.
_SHORTENED = ("cf", "Chap", "zzgl", "inkl", "exkl", "gem", "bzgl", "ca", "Nr", "GmbH & Co", "Dña")
_ABBREVIATIONS = tuple(f" {word}. " for word in _SHORTENED)
_REPLY = re.compile(r"^(?:(?:re|fwd?|aw|wg): *)+", re.IGNORECASE)  # which is no term


class Sentence(Struct, frozen=True, gc=False):
    text: str
    place: str
    kind: Kind
    words: list[Word]
    tags: str
    stressed: list[str]  # the parts in italics or bold
    opens_block: bool
    is_whole: bool  # prose from its capital to its full stop, and short enough to quote
    leans: bool  # on the sentence before it


class Document(Struct, frozen=True):
    title: str
    language: Language
    sentences: list[Sentence]  # the title comes first, if there is one
    chars: int
    own_names: frozenset[str]  # the words of its title and the keys of its header, in lower case
    letter: Letter | None

    @property
    def subject(self) -> set[str]:
        """The stems of the title's telling words."""
        words = self.sentences[0].words if self.title else []
        return {word.stem for word in words if word.tag not in FUNCTION_TAGS and word.tag != "."}


def read_document(converted: Converted) -> Document:
    letter = read_letter(converted)
    blocks = _letter_blocks(letter) if letter else read_blocks(converted.markdown)
    passages = list(without_remarks(_passages(blocks)))
    passages = [p for p in passages if p.kind is not Kind.ASIDE] or passages
    stated = finish(visible(converted.title[:1000])).text
    title = stated if stated and not is_generic(stated) else ""
    title = title or ("" if converted.is_untitled else find_title(passages))
    passages = list(with_margins(without_imprints(passages), converted.properties))
    if title:
        body = [passage for passage in passages if not _restates(passage, title)]
        passages = [Passage(Kind.HEADING, _REPLY.sub("", title) or title, "", []), *body]
    step = len(passages) // 6 + 1
    language = detect(" ".join(passage.text[:300] for passage in passages[::step])[:800])
    own_names = frozenset([*title.lower().replace(":", " ").split(), *converted.properties])
    first = next((p for p in passages if p.kind is Kind.PROSE and STOP.search(p.text[-16:])), None)
    sentences = [
        sentence
        for passage in passages
        for sentence in _sentences(passage, language, own_names, is_first=passage is first)
    ]
    chars = sum(len(passage.text) for passage in passages)
    return Document(_label(title), language, sentences, chars, own_names, letter)


def _restates(passage: Passage, title: str) -> bool:
    label, _, value = passage.text.partition(": ")
    return passage.text == title or (label == "Title" and title.endswith(value))


def _letter_blocks(letter: Letter) -> Iterator[Block]:
    page = ""
    for markdown, is_own in letter.parts:
        for block in read_blocks(markdown):
            page = block.page or page
            kind = Kind.MARGIN if block.kind is Kind.PROSE and not is_own else block.kind
            yield block._replace(kind=kind, page=page)


def _passages(blocks: Iterator[Block]) -> Iterator[Passage]:
    heading = ""
    in_references = in_credits = False
    for kind, (text, stressed), linked_chars, page in blocks:
        text = text[:MAX_QUOTE_CHARS] if kind is Kind.ASIDE else text
        is_label = kind is Kind.PROSE and len(text) < 80 and not STOP.search(text)
        if kind is Kind.HEADING and len(text) > 2 * MAX_TITLE_CHARS:
            kind = Kind.PROSE
        elif is_label and stressed == [(0, len(text))]:
            kind = Kind.HEADING
        if (kind is Kind.HEADING or is_label) and _REFERENCES.fullmatch(text):
            in_references = True
        elif kind is Kind.HEADING:
            in_references = False
        if kind is Kind.HEADING:
            # Under a first heading of that name, the credits are the document.
            in_credits = bool(heading) and section_name(text) in ENGLISH["credits"]
            heading = _label(text)
        elif (
            in_credits
            or linked_chars > 0.8 * len(text)
            or (in_references and _CITATION.search(text))
        ):
            kind = Kind.ASIDE
        elif is_label and linked_chars > len(text) / 2:  # navigation
            kind = Kind.MARGIN
        if text:
            yield Passage(kind, text, page or heading, stressed)


def _label(text: str) -> str:
    return shorten(text.replace("`", ""), MAX_TITLE_CHARS)


def _sentences(
    passage: Passage, language: Language, own_names: Container[str], *, is_first: bool
) -> Iterator[Sentence]:
    is_prose = passage.kind is Kind.PROSE
    is_filler = len(ENGLISH["filler"].intersection(passage.text.split(maxsplit=40))) > 2
    has_boilerplate = _is_boilerplate(passage.text)
    end = 0
    salutation = _SALUTATION.match(passage.text)
    body = passage.text[salutation.end() :] if salutation else passage.text
    for text in _split(body, language.code) if is_prose or passage.kind is Kind.MARGIN else [body]:
        is_noise = is_filler or (has_boilerplate and _is_boilerplate(text))
        uncited = CITED.sub("", text).rstrip() if "[" in text else text
        words = [] if is_noise else language.words(uncited)
        is_whole = (
            is_prose
            and len(words) >= 4
            and len(text) <= MAX_QUOTE_CHARS
            and not text[0].islower()
            and text[0] not in ",;:.)]*"
            and bool(STOP.search(uncited[-16:]))
        )
        start = passage.text.find(text, end)
        end = start + len(text)
        stressed = [passage.text[i:j] for i, j in passage.stressed if start <= i < end]
        tags = language.tags(words)
        if passage.kind is Kind.MARGIN and (label := _label_length(words)):
            tags = "." * label + tags[label:]
        is_leaning = is_prose and bool(words) and leans(words, tags, own_names, is_first=is_first)
        is_first = False
        yield Sentence(
            text,
            passage.place,
            passage.kind,
            words,
            tags,
            stressed,
            not start,
            is_whole,
            is_leaning,
        )


def _label_length(words: list[Word]) -> int:
    """A field's label is no term."""
    return next((at for at, word in enumerate(words[:4]) if word.text == ":"), 0)


def _is_boilerplate(text: str) -> bool:
    return any(map(text.lower().__contains__, ENGLISH["boilerplate"]))


def _split(text: str, code: str) -> Iterator[str]:
    pending = ""
    for part in _segments(text, code):
        pending += part
        if not _goes_on(pending):
            if pending.strip():
                yield pending.strip()
            pending = ""
    if pending:
        yield (pending.replace("`", "") if pending.count("`") % 2 else pending).strip()


def _goes_on(text: str) -> bool:
    """Tell the stop in code, ".NET", "zzgl. MwSt." or "(Lamport et al. Part 2)" from an end."""
    if text.endswith(_ABBREVIATIONS) or (text[-1:] == "." and text[-2:-1] not in '.)”"'):
        return True
    return text.count("`") % 2 == 1 or text.rfind("(", -30) > text.rfind(")", -30)


def _segments(text: str, code: str) -> list[str]:
    """A footnote's mark belongs to the sentence before it."""
    found: list[str] = sentencex.segment(code, text)
    for at in range(1, len(found)):
        if mark := _OPENING_MARK.match(found[at]):
            found[at - 1 : at + 1] = found[at - 1] + mark[0], found[at][mark.end() :]
    return found
