"""All that a document refers to, and the places in its text that may become links."""

import bisect
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from msgspec.structs import replace

from openkbd.kb.stored import Span
from openkbd.kb.urls import LONGEST, normal_url, reference_of
from openkbd.links import series, titles
from openkbd.links.documents import message_ids
from openkbd.prepare import pictures
from openkbd.prepare.convert.syntax import escape
from openkbd.prepare.references import find_references
from openkbd.text.markdown import WIKILINK
from openkbd.text.ranges import Kind, Range, ranges

MOST_GUESSES = 5000  # numbers and titles, of which a table or an index may hold any amount

_SCHEME = re.compile(r"[A-Za-z][\w+.-]*:|//")
_NO_FILE = ("www.", "?")
_PAGE_LINK = re.compile(r"(?:\./|sources/)([^/]+?)(?:\.md)?")
_BIBLIOGRAPHY = re.compile(
    r"""^[\#*\ ]*+(?:[\dIVX]++\\?\.?\ [*\ ]*+)?
        (?: references?|bibliogra\w+|works\ cited|literature\ cited|further\ reading
          | literatur(?:verzeichnis)?|quellen(?:verzeichnis)?|références|referencias )[*:.\ ]*$""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_APPENDIX = re.compile(r"^#+ (?:\**Appendix|\**Anhang)", re.IGNORECASE | re.MULTILINE)
# A footnote, or a numbered entry under no heading that we know.
_ENTRY = re.compile(
    r"^(?:- )?\\?\[\^?[\w+]{1,12}\\?\]:? (?!http)(.+(?:\n(?!\\?\[).+)*)", re.MULTILINE
)

# A footnote's label, and the line that gives a link its address. A link in either would break it.
_LABELS = re.compile(
    r"""\[\^[^\s\[\]]++\] | ^[\ >]*+\[[^\[\]\n]++\]:\ *+\S++(?:\ ++["'(].*)?\ *$""",
    re.VERBOSE | re.MULTILINE,
)


class Citations(NamedTuple):
    references: tuple[str, ...]
    spans: list[Span]  # in order; mentions may overlap, since most lead nowhere


def citations(
    markdown: str, properties: series.Properties, url: str = "", *, is_page: bool = False
) -> Citations:
    """`url` is a download's own. A text that `is_page` has had its links made already."""
    on_the_web = list(find_references(markdown))
    guesses = [span for is_address, span in on_the_web if not is_address]
    guesses = sorted(dict.fromkeys([*_titles(markdown), *guesses, *_numbers(markdown)]), key=_start)
    has_links = "](" in markdown or "[[" in markdown or "]:" in markdown
    found = list(ranges(markdown)) if guesses or has_links else []
    spans = [span for link in found if link.target and (span := _link(link, url, is_page))]
    taken = [span for is_address, span in on_the_web if is_address]
    guesses = _outside(_outside(guesses, taken), [r for r in found if r.kind is Kind.VERBATIM])
    del guesses[MOST_GUESSES:]
    cited = {span.reference for span in (*spans, *guesses)}
    cited.update((span.reference for _, span in on_the_web), _in_header(properties))
    cited.discard(reference_of(url))
    # Links name a heading by its words, so it stays as it is; and links cannot nest.
    guesses = _outside(guesses, [r for r in found if r.kind is Kind.HEADING])
    if guesses and ("]:" in markdown or "[^" in markdown):
        guesses = _outside(guesses, [Span(*m.span(), "") for m in _LABELS.finditer(markdown)])
    spans += _outside(guesses, [r for r in found if r.kind not in (Kind.HEADING, Kind.VERBATIM)])
    return Citations(tuple(sorted(cited)), sorted(spans, key=_start))


def _link(link: Range, url: str, is_page: bool) -> Span | None:
    target, _, fragment = link.target.partition("#")
    if not (target := target.strip()) or len(target) > LONGEST or link.title == pictures.TITLE:
        return None
    span = Span(link.start, link.end, "", "link", link.label, unquote(fragment))
    if is_page and (page := _PAGE_LINK.fullmatch(target)):
        span = replace(span, reference=f"page:{page[1]}", address=link.title)
    elif link.kind is not Kind.LINK:
        label = escape(link.label).replace("|", "\\|")
        span = replace(span, reference=f"note:{target}", label=label, fragment=fragment)
    elif not url and target.startswith(_NO_FILE):
        return None
    elif not (url or _SCHEME.match(target)):
        path = unquote(target.partition("?")[0])
        span = replace(span, reference=f"path:{path}", address=link.title)
    elif address := normal_url(target, url):
        whole = address + (fragment and f"#{fragment}")
        style = "web" if _SCHEME.match(target) else "relative"
        return replace(span, reference=reference_of(address), style=style, address=whole)
    else:
        return None
    return replace(span, style="embed") if link.kind is Kind.EMBED else span


def _numbers(markdown: str) -> Iterator[Span]:
    for found in series.MENTION.finditer(markdown):
        name = found["acronym"] or found["word"]
        if reference := series.numbered(name, found["number"]):
            yield Span(*found.span(), reference)
            end = found.end()
            while found["plural"] and (further := series.FURTHER_NUMBER.match(markdown, end)):
                yield Span(*further.span(1), series.numbered(name, further[1]) or "")
                end = further.end()


def _titles(markdown: str) -> Iterator[Span]:
    heading = _BIBLIOGRAPHY.search(markdown)
    start = heading.end() if heading else len(markdown)
    appendix = _APPENDIX.search(markdown, start)
    entries = [entry.span(1) for entry in _ENTRY.finditer(markdown, 0, start)]
    for entry in (*entries, (start, appendix.start() if appendix else len(markdown))):
        for phrase in titles.PHRASE.finditer(markdown, *entry):
            text = phrase[0].rstrip(" ,;:(\\\n")
            if reference := titles.cited_title(text):
                yield Span(phrase.start(), phrase.start() + len(text), reference)


def _in_header(properties: series.Properties) -> Iterator[str]:
    yield from series.related_numbers(properties)
    yield from message_ids(properties, "in-reply-to")
    yield from list(message_ids(properties, "references"))[-1:]  # the rest are its ancestors
    for value in properties.values():
        for link in WIKILINK.finditer(value if isinstance(value, str) else " ".join(value)):
            yield f"note:{link['target'].partition('#')[0].strip()}"


def _outside(spans: list[Span], taken: Sequence[Span | Range]) -> list[Span]:
    """Keep those that overlap nothing taken."""

    def is_free(span: Span) -> bool:
        before = bisect.bisect_left(taken, span.end, key=_start)
        return not before or taken[before - 1].end <= span.start

    return list(filter(is_free, spans))


def _start(found: Span | Range) -> int:
    return found.start
