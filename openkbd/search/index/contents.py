"""What each page can be found by.

Generated pages mostly quote the sources. A sentence is indexed once, in its source, so that one
document does not fill the results with its echoes.
"""

import contextlib
import itertools
import posixpath
import re
from collections.abc import Iterator

from openkbd.kb.wiki_files import WikiFiles, advice_on
from openkbd.search.index.tables import Body, Content
from openkbd.search.words import tokens
from openkbd.wiki.index import INDEX
from openkbd.wiki.markup import body_of, heading, link_targets, parts, plain
from openkbd.wiki.pages import EVIDENCE_HEADING, WARNINGS

PIECE_SIZE = 150_000  # characters; a longer page is read and indexed a piece at a time
_OVERLAP = 2000  # characters of the piece before, so that a phrase is found across the cut
_LONGEST_TITLE = 1000
_FENCE = re.compile(r"^[ \t]*+```", re.MULTILINE)
_BEGIN, _END = "<!-- openkbd:begin", "<!-- openkbd:end -->"
_SUMMARY_FRAME = re.compile(r"\n(?:## |Full text: \[\[).*")
_PLACE = re.compile(r" \*\([^*\n]*\)\*$", re.MULTILINE)
_TOPIC_FRAME = re.compile(r"\n(?:> — .*|## Overview)")
_CODE = re.compile(r"(?<!\\)(?:```.*?```|`[^`\n]+`)", re.DOTALL)
_AS_REFERENCES = {ord(sign): f"&#{ord(sign)};" for sign in "<[&*|_\\"}
_EMPHASIS = re.compile(r"_(?<![\w\\]_)([^_]{1,200})_(?!\w)")


def is_indexed(page: str) -> bool:
    return page not in ("log", "AGENTS") and page.partition("/")[0] != INDEX


def unit_of(page: str) -> str:
    """A source and its summary are read together, since each depends on the other."""
    return f"sources/{page.removeprefix('summaries/')}" if page.startswith("summaries/") else page


def pages_of(unit: str) -> list[str]:
    is_source = unit.startswith("sources/")
    return [unit, f"summaries/{unit.removeprefix('sources/')}"] if is_source else [unit]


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
        source = _read(
            self._wiki_files, self.pages[0], self._summary.title if self._summary else None
        )
        if not (source and self._summary):
            return source
        own = set(self._summary.body.tokens).difference(source.body.tokens, tokens(source.title))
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
    text = "\n\n".join(p for p in (body.text or "").split("\n\n") if wanted.intersection(tokens(p)))
    return Body(text, tokens(text), body.links)


def _read(wiki_files: WikiFiles, page: str, title: str | None = None) -> Content | None:
    if (found := wiki_files.stream(page)) is None:
        return None
    pieces = parts(body_of(found.chunks), PIECE_SIZE)
    first, second = next(pieces), next(pieces, None)
    markdown = _findable(page, first)
    title = (title or heading(markdown) or posixpath.basename(page))[:_LONGEST_TITLE]
    if second is not None:
        bodies = _bodies(page, title, itertools.chain((first, second), pieces))
        return Content(title, found.stamp, pieces=bodies)
    text = _below_title(markdown, title)
    return Content(title, found.stamp, Body(text, tokens(text), link_targets(first)))


def _bodies(page: str, title: str, pieces: Iterator[str]) -> Iterator[Body]:
    overlap, is_in_code = "", False
    for piece in pieces:
        piece = f"```\n{piece}" if is_in_code else piece
        is_in_code = len(_FENCE.findall(piece)) % 2 == 1
        markdown = _findable(page, f"{piece}\n```" if is_in_code else piece)
        text = overlap + (plain(markdown) if overlap else _below_title(markdown, title))
        yield Body(text, tokens(text), link_targets(piece))
        tail = text[-_OVERLAP:]
        overlap = (tail.split(maxsplit=1) or [""])[-1] + (piece[-1] if piece[-1].isspace() else "")


def _below_title(markdown: str, title: str) -> str:
    text = plain(markdown)
    return text.removeprefix(f"{title}\n").lstrip() if markdown.startswith("# ") else text


def _findable(page: str, markdown: str) -> str:
    before, _, rest = markdown.partition(_BEGIN)
    block, _, after = rest.partition("\n")[2].partition(_END)
    for warning in WARNINGS.values():
        block = block.replace(f"{warning}\n\n", "", 1)
    if page.startswith("summaries/"):
        block = _PLACE.sub("", _SUMMARY_FRAME.sub("", block))
    elif page.startswith(("concepts/", "entities/")):
        block = _PLACE.sub("", _own_words(block))
    markdown = f"{before}{block}\n{after}".lstrip()
    if "`" in markdown:  # in code, `Vec<String>` holds no tag
        markdown = _CODE.sub(lambda code: code[0].translate(_AS_REFERENCES), markdown)
    return _EMPHASIS.sub(r"\1", markdown)


def _own_words(block: str) -> str:
    """Return a concept's definition and overview, or else the first sentence of its evidence."""
    own, _, evidence = block.partition(f"\n{EVIDENCE_HEADING}\n")
    if "\n" in own.strip():
        return _TOPIC_FRAME.sub("", own)
    return own + evidence.partition("\n- ")[2].partition("\n")[0]
