"""The line that tells a reader what a document is."""

import re

from openkbd.kb.digest import Converted
from openkbd.prepare.embedded.business import describe_business
from openkbd.prepare.embedded.document import Document, read_document
from openkbd.prepare.embedded.evidence import MAX_DESCRIPTION_CHARS, is_notice
from openkbd.prepare.embedded.lead import field_lead, is_telling
from openkbd.prepare.embedded.outline import first_lines, outline
from openkbd.prepare.embedded.words import DOCUMENTS

_OPENING_CHARS = 3000
_LEAST_TOPICS, _MOST_TOPICS = 3, 6
_BLANK, _LEAST_BLANKS = re.compile(r"(?:\\?_){5,}+|☐"), 8
_AUDIENCE = re.compile(
    r"(?im)(?:^|[,.] )(?:(?:Mr\.|Mister|Madame?) (?:Speaker|(?:Vice )?President|Chair\w*)"
    r"|ladies and gentlemen|(?:my )?fellow \w+|(?:distinguished|honou?red) guests)(?:,|: \w| and )"
)


def describe(
    converted: Converted,
    document: Document,
    lead: int | None,
    topics: list[str],
    *,
    is_abstract: bool,
) -> str:
    """`lead` is its best sentence, and `topics` are the names of its main terms."""
    if text := _stated(converted) or describe_business(converted, document):
        return text
    if lead is None:
        return _titled(document, _matter(converted, document, None, topics))
    sentence = document.sentences[lead]
    tells = is_telling(document, sentence)
    text = sentence.text if tells or is_abstract else _matter(converted, document, lead, topics)
    # To do without the title, it starts with it, or is telling and has one of its words.
    names_it = tells and not document.subject.isdisjoint([word.stem for word in sentence.words])
    starts_so = document.title.casefold() in text[: len(document.title) + 12].casefold()
    return text if text == sentence.text and (names_it or starts_so) else _titled(document, text)


def _stated(converted: Converted) -> str:
    """Return what the metadata says, or the best sentence of a long abstract there."""
    keys = DOCUMENTS["abstracts"].intersection(converted.properties)
    for key in sorted(keys, key=lambda key: (key != "description", key)):
        value = converted.properties[key]
        text = value if isinstance(value, str) else " ".join(value)
        text = text.removeprefix(f"{converted.title}. ")
        field = read_document(Converted(text, converted.title, is_untitled=True))
        sentences = field.sentences[bool(field.title) :]
        text = " ".join([sentence.text for sentence in sentences])
        if sum(len(sentence.words) for sentence in sentences) > 2 and not is_notice(sentences[0]):
            lead = field_lead(field) if len(text) > MAX_DESCRIPTION_CHARS else None
            return text if lead is None else field.sentences[lead].text
    return ""


def _matter(converted: Converted, document: Document, lead: int | None, topics: list[str]) -> str:
    """A plain statement or the headings tell more than a sentence about some small part."""
    if document.language.code == "en":
        opening = converted.markdown[:_OPENING_CHARS]
        if len(_BLANK.findall(opening)) >= _LEAST_BLANKS and "☒" not in opening:
            return "A form to fill in."
        if len(topics) >= _LEAST_TOPICS and _AUDIENCE.search(opening, 0, 200):
            *others, last = topics[:_MOST_TOPICS]
            return f"A speech on {', '.join(others)} and {last}."
    if headings := outline(document, lead):
        return headings
    if lead is not None:
        return document.sentences[lead].text
    return next((line.text for line in first_lines(document)), "")


def _titled(document: Document, text: str) -> str:
    title = document.title.rstrip(".:")
    return f"{title}: {text}" if title and text != document.title else text
