"""What generated pages say, read back from their blocks. Only a salvage needs it."""

import re
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from openkbd.catalog.overviews import Paragraph
from openkbd.kb.digest import Metadata, Quote
from openkbd.kb.layout import INSIDE
from openkbd.wiki.about import ORIGINAL, SAFE_KEYS, TO_THE_BASE, TO_THE_DISK
from openkbd.wiki.pages import EVIDENCE_HEADING, WARNINGS, WARNINGS_HEADING
from openkbd.wiki.properties import Properties

_LINK = re.compile(r"\[\[([^\[\]|]+)\|([^\[\]]*)\]\]")
_ESCAPED = re.compile(r"(?<![\\`])(`[^`]+`)|\\([!-/:-@\[-`{-~])|(&lt;)")
_PLACE = re.compile(r" \*\(((?:[^*\\]|\\.)*)\)\*$")
_FETCHED = re.compile(r"Fetched from <([^<>]+)>\.")
_ORIGINAL = re.compile(
    rf"^{ORIGINAL}\[(.*)\]\((?:{re.escape(TO_THE_BASE)}|{TO_THE_DISK})(\S+)\)$", re.MULTILINE
)
_DEFINITION = re.compile(r"> (.*)\n>\n> — \[\[summaries/([^|]+)\|")
_EVIDENCE = re.compile(r"^\*\*\[\[summaries/([^|\]]+).*\]\]\*\*\n((?:\n- .*)*)", re.MULTILINE)
_CITATIONS = re.compile(r" \((\[\[summaries/[^()]*)\)$")


class Summary(NamedTuple):
    title: str = ""
    abstract: str = ""  # only a model writes one
    key_points: tuple[Quote, ...] = ()
    concepts: tuple[tuple[str, str | None], ...] = ()  # labels, and their pages
    entities: tuple[tuple[str, str | None], ...] = ()
    warnings: tuple[str, ...] = ()
    url: str | None = None
    path: bytes | None = None  # the key of its original


class TermPage(NamedTuple):
    quotes: dict[str, tuple[Quote, ...]]  # by the name of their document
    aliases: tuple[str, ...]
    overview: tuple[Paragraph, ...]


def read_source(body: str) -> str:
    for warning in WARNINGS.values():
        body = body.removeprefix(f"{warning}\n\n")
    return body


def read_summary(body: str) -> Summary:
    sections = _sections(body)
    title, *rest = sections[""] or [""]
    fetched = next(filter(None, map(_FETCHED.match, rest)), None)
    others = ("> ", "Fetched from <", "Full text: [[", "*")
    return Summary(
        _text(title.removeprefix("# ")),
        " ".join(
            _text(paragraph)
            for paragraph in rest
            if not (paragraph.startswith(others) or _ORIGINAL.match(paragraph))
        ),
        tuple(map(_quote, _items(sections, "Key points"))),
        tuple(map(_term, _items(sections, "Related Concepts"))),
        tuple(map(_term, _items(sections, "Entities"))),
        tuple(map(_text, _items(sections, WARNINGS_HEADING))),
        fetched[1] if fetched else None,
        _original(body),
    )


def read_metadata(properties: Properties) -> Metadata:
    values = {key: v if isinstance(v, str) else tuple(v) for key, v in properties.items()}
    return Metadata(
        date=str(values.get("date", "")) or None,
        authors=tuple(properties.get("authors", ())),
        tags=tuple(properties.get("tags", ())),
        properties={key: values[key] for key in SAFE_KEYS if key in values},
    )


def read_term_page(body: str) -> TermPage:
    sections = _sections(body)
    quotes = {
        name: tuple(map(_quote, lines.split("\n- ")[1:]))
        for name, lines in _EVIDENCE.findall(body.partition(EVIDENCE_HEADING)[2])
    }
    aliases: list[str] = []
    for paragraph in sections[""]:
        if found := _DEFINITION.match(paragraph):
            lead = Quote(_text(found[1]), defines=True)
            others = (quote for quote in quotes.get(found[2], ()) if quote.text != lead.text)
            quotes[found[2]] = (lead, *others)
        elif paragraph.startswith("Also called "):
            aliases = _text(paragraph).removeprefix("Also called ").removesuffix(".").split(", ")
    overview = (
        Paragraph(_text(text[: found.start()]), tuple(name for _, name in _LINK.findall(found[1])))
        for text in sections.get("Overview", ())
        if (found := _CITATIONS.search(text))
    )
    return TermPage(quotes, tuple(aliases), tuple(overview))


def _original(body: str) -> bytes | None:
    """The link leads to the file, and its label goes on to any member."""
    if (found := _ORIGINAL.search(body)) is None:
        return None
    return b"".join((unquote_to_bytes(found[2]), *_text(found[1]).encode().partition(INSIDE)[1:]))


def _sections(body: str) -> dict[str, list[str]]:
    """Return the paragraphs by heading. Those before the first have the heading ""."""
    sections: dict[str, list[str]] = {"": []}
    paragraphs = sections[""]
    for paragraph in filter(None, body.strip().split("\n\n")):
        if paragraph.startswith("## "):
            paragraphs = sections[paragraph[3:]] = []
        else:
            paragraphs.append(paragraph)
    return sections


def _items(sections: dict[str, list[str]], heading: str) -> list[str]:
    lines = "\n".join(sections.get(heading, ())).split("\n")
    return [line[2:] for line in lines if line.startswith("- ")]


def _quote(item: str) -> Quote:
    place = _PLACE.search(item)
    return Quote(_text(item[: place.start()]), _text(place[1])) if place else Quote(_text(item))


def _term(item: str) -> tuple[str, str | None]:
    link = _LINK.fullmatch(item)
    return (link[2], link[1]) if link else (_text(item), None)


def _text(markdown: str) -> str:
    return _ESCAPED.sub(lambda found: found[1] or found[2] or "<", _LINK.sub(r"\2", markdown))
