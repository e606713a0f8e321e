"""What each page can be found by.

Generated pages mostly quote the sources. A sentence is indexed once, in its source, so that one
document does not fill the results with its echoes.
"""

import contextlib
import itertools
import posixpath
import re
from collections.abc import Iterator

from openkbd.kb.layout import OVERVIEW, SOURCE, SUMMARY, TOPICS, kind_of
from openkbd.kb.wiki_files import WikiFiles, advice_on
from openkbd.links.resolve import bare, is_searched, search_keys, spelt_out
from openkbd.search.index.names import names, original_of
from openkbd.search.index.tables import NO_BODY, SEARCHED, Body, Content
from openkbd.search.languages import detect
from openkbd.search.places import Place, plain_text
from openkbd.search.plain import without_markup
from openkbd.search.struck import STRIKE
from openkbd.search.words import tokens
from openkbd.text import markdown
from openkbd.wiki.index import INDEX
from openkbd.wiki.pages import EVIDENCE_HEADING, WARNINGS

PIECE_SIZE = 150_000  # characters; a longer page is read and indexed a piece at a time
_OVERLAP = 2000  # characters of the piece before, so that a phrase is found across the cut
_LONGEST_TITLE = 1000
_BEGIN, _END = "<!-- openkbd:begin", "<!-- openkbd:end -->"
_SUMMARY_FRAME = re.compile(r"\n(?:## |Full text: \[\[|Original: \[).*")
_PLACE = re.compile(r" \*\([^*\n]*\)\*$", re.MULTILINE)
_OUTLINE_FRAME = re.compile(r"\n(?:## |- |A topic of |This wiki is |Every page is ).*")
_TOPIC_FRAME = re.compile(r"\n(?:> — .*|## Overview)")


def is_indexed(page: str) -> bool:
    return page not in ("log", "AGENTS") and page.partition("/")[0] != INDEX


def unit_of(page: str) -> str:
    """A source and its summary are read together, since each depends on the other."""
    return SOURCE.page(page.partition("/")[2]) if kind_of(page) is SUMMARY and "/" in page else page


def pages_of(unit: str) -> list[str]:
    name = unit.partition("/")[2]
    return [unit, SUMMARY.page(name)] if name and kind_of(unit) is SOURCE else [unit]


class Unit:
    """Its pages are read in order, and the pieces of one before the next page."""

    def __init__(self, wiki_files: WikiFiles, name: str) -> None:
        self.pages = pages_of(name)
        self._wiki_files = wiki_files
        self._summary: Content | None = None
        self._summarys_own: set[str] | None = None  # the terms that its source lacks

    def read(self, page: str) -> Content | None:
        if len(self.pages) == 1:
            return _read(self._wiki_files, page)
        return self._read_source() if page == self.pages[0] else self._read_summary()

    def failed(self, page: str, error: Exception) -> Content | None:
        """Return what to keep of a page that could not be indexed, until it changes."""
        if (found := self._wiki_files.stream(page)) is None:
            return None
        if isinstance(error, OSError):
            reason = advice_on(error)
        elif isinstance(error, MemoryError):
            reason = "it needs more memory; raise memory_limit_mb, and search with --rescan"
        else:
            reason = f"unexpected {type(error).__name__}; report it, and search with --rescan"
        return Content(posixpath.basename(page), found.stamp, failure=reason)

    def _read_source(self) -> Content | None:
        with contextlib.suppress(Exception):  # it fails by itself, in its turn
            self._summary = _read(self._wiki_files, self.pages[1])
        source = _read(self._wiki_files, self.pages[0], self._summary)
        if not (source and self._summary):
            return source
        # They are compared in the source's language, which a summary may be too short to show.
        language, summary = source.body.language, self._summary.body
        summary = summary._replace(tokens=tokens(summary.text or "", language), language=language)
        self._summary = self._summary._replace(body=summary, names="")
        own = set(summary.tokens).difference(source.body.tokens, tokens(source.title, language))
        self._summarys_own = own

        def noted(piece: Body) -> Body:
            own.difference_update(piece.tokens)
            return piece

        return source._replace(pieces=map(noted, source.pieces)) if source.pieces else source

    def _read_summary(self) -> Content | None:
        summary = self._summary or _read(self._wiki_files, self.pages[1])
        if summary is None or self._summarys_own is None:
            return summary
        return summary._replace(body=_paragraphs_with(self._summarys_own, summary.body))


def _paragraphs_with(wanted: set[str], body: Body) -> Body:
    if not wanted:
        return Body(None, [], body.links)
    paragraphs = (body.text or "").split("\n\n")
    text = "\n\n".join(p for p in paragraphs if wanted.intersection(tokens(p, body.language)))
    return Body(text, tokens(text, body.language), body.links, language=body.language)


def _read(wiki_files: WikiFiles, page: str, summary: Content | None = None) -> Content | None:
    """A source takes its title and its names from its summary."""
    if (found := wiki_files.stream(page)) is None:
        return None
    head = next(found.chunks, "")
    chunks = markdown.body_of(itertools.chain([head], found.chunks))
    pieces = (piece for _, piece in markdown.pieces(chunks, PIECE_SIZE))
    first, second = next(pieces), next(pieces, None)
    blocks, links = _parse(page, first)
    title = summary.title if summary else markdown.title(blocks) or posixpath.basename(page)
    title = title[:_LONGEST_TITLE]
    has_title = markdown.title(blocks[:1]) == title
    text, places = plain_text(blocks[has_title:], Place())
    if summary:
        known_as = "\n".join(filter(None, (summary.names, names("", head, title))))
    else:
        known_as = names(_path_of(page, head, wiki_files.root), head, title)
    if kind_of(page) is SUMMARY and second is None:  # `Unit` gives it its source's language
        return Content(title, found.stamp, Body(text, [], links, places), names=known_as)
    language = detect(text)
    body = Body(text, tokens(text, language), links, places, language)
    if second is None:
        return Content(title, found.stamp, body, names=known_as)
    bodies = _bodies(page, body, itertools.chain([second], pieces))
    return Content(title, found.stamp, NO_BODY._replace(language=language), bodies, None, known_as)


def _path_of(page: str, head: str, root: str) -> str:
    """The folders of generated pages say nothing, nor does the name of a term's page."""
    folder, _, name = page.partition("/")
    if kind_of(page) is SUMMARY:
        return original_of(head, root) or name
    if _BEGIN in head and kind_of(page) is not SOURCE:
        return ""
    return name if kind_of(page) or folder == TOPICS else page


def _bodies(page: str, body: Body, pieces: Iterator[str]) -> Iterator[Body]:
    yield body
    for piece in pieces:
        overlap = ((body.text or "")[-_OVERLAP:].split(maxsplit=1) or [""])[-1]
        overlap = STRIKE * (overlap.count(STRIKE) % 2) + overlap + " "
        blocks, links = _parse(page, piece)
        text, places = plain_text(blocks, body.places[-1]._replace(start=len(overlap)))
        language = detect(text := overlap + text) or body.language
        yield (body := Body(text, tokens(text, language), links, places, language))


def _parse(page: str, text: str) -> tuple[list[markdown.Block], set[str]]:
    """Return the blocks that the page is found by, and all of its links as the index keeps them."""
    before, _, rest = text.partition(_BEGIN)
    block, _, after = rest.partition("\n")[2].partition(_END)
    kind = kind_of(page)
    is_topic = page.startswith(f"{TOPICS}/")
    links = markdown.generated_links(block) if is_topic or kind not in (None, SOURCE) else []
    for warning in WARNINGS.values():
        block = block.replace(f"{warning}\n\n", "", 1)
    if is_topic or page == OVERVIEW:  # a title and a model's prose; the rest repeats other pages
        block = _OUTLINE_FRAME.sub("", block)
    elif kind is SUMMARY:
        block = _PLACE.sub("", _SUMMARY_FRAME.sub("", block))
    elif kind and kind.is_term:
        block = _PLACE.sub("", _own_words(block))
    blocks = list(markdown.blocks(f"{before}{block}\n{after}"))
    links += (link for block in blocks for link in block.links)
    return list(map(without_markup, blocks)), set(_link_rows(page, links))


def _link_rows(page: str, links: list[markdown.Link]) -> Iterator[str]:
    for link in set(map(bare, set(links))):
        if "\n" in link.target or link.target.startswith(SEARCHED):
            continue
        if is_searched(link, page):
            rest = (posixpath.dirname(page), "w" * link.is_wikilink, link.target)
            yield from (SEARCHED.join(("", key, *rest)) for key in search_keys(link))
        else:
            yield spelt_out(link, page)[0]


def _own_words(block: str) -> str:
    """Return a concept's definition and overview, or else the first sentence of its evidence."""
    own, _, evidence = block.partition(f"\n{EVIDENCE_HEADING}\n")
    if "\n" in own.strip():
        return _TOPIC_FRAME.sub("", own)
    return own + evidence.partition("\n- ")[2].partition("\n")[0]
