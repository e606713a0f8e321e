"""Digests made again from a document's pages, when those are all that is left of it."""

import contextlib
import functools
import hashlib
import re

import msgspec
from msgspec.structs import replace

from journal import Disk
from openkbd.catalog.indexed import IndexedDigest
from openkbd.catalog.overviews import Overview
from openkbd.catalog.vocabulary import Vocabulary
from openkbd.kb.digest import (
    IMAGE_SCHEME,
    MAX_WEIGHT,
    MODEL_PREFIX,
    Converted,
    Digest,
    Metadata,
    Term,
)
from openkbd.kb.layout import (
    OPENKB_REGISTRY,
    RAW,
    SOURCE,
    SUMMARY,
    image_file,
    image_folder,
    page_file,
)
from openkbd.kb.records import Origin, Override, PageSettings
from openkbd.kb.stored import FROM_PAGES, Content, Published, pack_digest, pack_spans, pack_text
from openkbd.openkb.registry import OURS, read_registry
from openkbd.prepare.citations import citations
from openkbd.prepare.convert import format_of
from openkbd.prepare.convert.syntax import letters
from openkbd.prepare.profile import packed_words, text_sketch
from openkbd.text.terms import term_key
from openkbd.wiki import front_matter, readback
from openkbd.wiki.block import Page
from openkbd.wiki.pages import our_keys

_UNKNOWN_MODEL = f"{MODEL_PREFIX}0/0/NAME"
_HASH = re.compile(r"[0-9a-f]{64}")


class Pages:
    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self._term_page = functools.cache(self._read_term_page)
        self._linked: set[str] = set()  # the pages of terms
        self._registered: dict[str, tuple[bytes, bytes]] = {}  # the path and the hash, by name
        with contextlib.suppress(OSError):
            for key, entry in (read_registry(disk.read(OPENKB_REGISTRY)) or {}).items():
                if OURS in entry and _HASH.fullmatch(key) and (path := entry.get("path")):
                    identity = (str(path).encode(errors="replace"), bytes.fromhex(key))
                    self._registered[str(entry.get("doc_name"))] = identity

    def read(self, page: str) -> Page:
        with contextlib.suppress(OSError):
            return Page(self._disk.read(page_file(page)), our_keys(page))
        return Page(None)

    def is_document(self, name: str) -> bool:
        """A person's copy of a source page has neither a summary nor an entry that names it."""
        source, summary = SOURCE.page(name), SUMMARY.page(name)
        return self.read(source).has_block and (
            name in self._registered or f"Full text: [[{source}]]" in self.read(summary).body
        )

    def published(
        self, name: str, identity: tuple[bytes, bytes] | None, override: Override | None
    ) -> Published:
        """`identity` is its path and hash, if anything but the wiki remembers them."""
        from openkbd.prepare.embedded import with_mentions

        text, images = self._source(name)
        page = self.read(SUMMARY.page(name))
        summary, metadata = (
            readback.read_summary(page.body),
            readback.read_metadata(page.properties),
        )
        if not _is_about(summary, text):
            summary, metadata = readback.Summary(), Metadata()
        if override:  # what a person has set is not the document's own
            summary = summary._replace(title="" if override.title else summary.title)
            fields = msgspec.to_builtins(override)
            metadata = Metadata(**{k: v for k, v in metadata.metadata().items() if k not in fields})
        path = summary.path or f"{RAW}/{name}.md".encode()
        unknown = (path, hashlib.sha256(text.encode()).digest())
        path, content_hash = identity or self._registered.get(name, unknown)
        digest = self._as_written(name, summary, page) if summary.abstract else None
        digest, title = (
            (digest, summary.title) if digest else _compiled(text, summary.title, metadata)
        )
        cited = citations(text, {}, is_page=True)
        content = Content(
            format=format_of(path.decode(errors="replace")) or "markdown",
            converter=FROM_PAGES,
            packed_digest=pack_digest(with_mentions(digest, text)),
            packed_text=pack_text(text),
            images=images,
            warnings=summary.warnings,
            title=title,
            references=cited.references,
            packed_spans=pack_spans(cited.spans),
            packed_words=packed_words(text),
            sketch=text_sketch(text),
            **metadata.metadata(),
        )
        origin = Origin(summary.url) if summary.url else None
        return Published(name, path, content_hash, None, content, None, origin)

    def overviews(self, documents: list[Published]) -> dict[str, Overview]:
        """Return, by term, those on the pages that the documents made here have linked to."""
        vocabulary, overviews = Vocabulary(PageSettings()), {}
        by_name = {published.name: published for published in documents}
        for page in self._linked:
            paragraphs = self._term_page(page)[0].overview
            cited = {name for paragraph in paragraphs for name in paragraph.cited}
            if cited and cited <= by_name.keys():
                sources = {
                    name: IndexedDigest(by_name[name], vocabulary).fingerprint for name in cited
                }
                overviews[term_key(page.partition("/")[2])] = Overview("", b"", sources, paragraphs)
        return overviews

    def _source(self, name: str) -> tuple[str, dict[str, bytes]]:
        images: dict[str, bytes] = {}

        def relink(found: re.Match[str]) -> str:
            with contextlib.suppress(OSError):
                if (data := self._disk.read(image_file(name, found[1]))) is not None:
                    images[found[1]] = hashlib.sha256(data).digest()
                    return IMAGE_SCHEME + found[1]
            return found[0]

        text = readback.read_source(self.read(SOURCE.page(name)).body)
        text = text.encode(errors="replace").decode().replace("\r\n", "\n")
        return re.sub(rf"{re.escape(image_folder(name))}/([\w.-]+)", relink, text), images

    def _as_written(self, name: str, summary: readback.Summary, page: Page) -> Digest:
        """A model's prose was paid for, and no compiler would write it again."""

        def term(place: int, label: str, page: str | None, kind: str) -> Term:
            if page is None:
                return Term(label, MAX_WEIGHT // 2 - place, type=kind)
            self._linked.add(page)
            said, page_kind = self._term_page(page)
            weight = (MAX_WEIGHT if name in said.quotes else MAX_WEIGHT // 2) - place
            return Term(label, weight, said.quotes.get(name, ()), kind and page_kind, said.aliases)

        return Digest(
            _UNKNOWN_MODEL,
            summary.title,
            _field(page, "description"),
            summary.key_points,
            tuple(term(n, *found, "") for n, found in enumerate(summary.concepts)),
            tuple(term(n, *found, "other") for n, found in enumerate(summary.entities)),
            summary.abstract,
        )

    def _read_term_page(self, page: str) -> tuple[readback.TermPage, str]:
        found = self.read(page)
        return readback.read_term_page(found.body), _field(found, "type").lower() or "other"


def _is_about(summary: readback.Summary, text: str) -> bool:
    """An editor may have saved the summary of an earlier version. A model's cannot be checked."""
    said = letters(text)
    is_quoted = (letters(point.text) in said for point in summary.key_points)
    return bool(summary.abstract or not summary.key_points or any(is_quoted))


def _compiled(text: str, shown_title: str, metadata: Metadata) -> tuple[Digest, str]:
    """Also return the title that the file's metadata must have held."""
    from openkbd.prepare.embedded import compile_digest

    digest = compile_digest(converted := Converted(text, **metadata.metadata()))
    if digest.title in ("", shown_title) or not shown_title:
        return replace(digest, title=digest.title or shown_title), ""
    return compile_digest(replace(converted, title=shown_title)), shown_title


def _field(page: Page, key: str) -> str:
    entries, _ = front_matter.take_top((page.data or b"").decode("utf-8-sig", "replace"))
    found = (front_matter.parsed(entry)[0] for entry in entries)
    return next((str(values[key]) for values in found if key in values), "")
