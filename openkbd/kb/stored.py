"""The files in `digests/`: everything that a document's pages are rendered from."""

import struct
import zlib
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from journal import Disk, NewerFormat
from openkbd.errors import NeedsAttention
from openkbd.kb.digest import Converted, Digest, Metadata, Quote, Term
from openkbd.kb.layout import digest_file
from openkbd.kb.records import Origin, Override, Rank
from openkbd.text.dates import date_in_name

FORMAT_VERSION = 1
FROM_PAGES = 0  # the converter of a salvaged text. No release has it, so the text is never current.
_IMPLAUSIBLE_VERSION = 256  # no checksum covers the version, so such a one is decay
_MAGIC = b"OKBDDGST"
_HEADER = struct.Struct("<8sII")  # magic, version, CRC-32 of the rest
_FAST = 1
_decode_digest = msgspec.msgpack.Decoder(Digest).decode


class DigestDamaged(NeedsAttention):
    def __init__(self, name: str, problem: str) -> None:
        self.problem = f"{digest_file(name)} {problem}"
        super().__init__(f"{self.problem}; restore it, or run `openkbd recover --salvage`")


class Span(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """A stretch of a document's text that becomes a link if its reference leads to a document.

    Otherwise a "link" or an "embed" leaves its label, a "relative" one leads to `address`, and a
    "web" link or a "mention" stays as it is.
    """

    start: int
    end: int
    reference: str
    style: str = "mention"
    label: str = ""
    fragment: str = ""
    address: str = ""  # on the web, or else the title that a link had


class WordCount(Struct, frozen=True, array_like=True, gc=False):
    stem: str
    count: int
    spelling: str


class Content(Metadata, frozen=True, omit_defaults=True):
    """What a worker made of a file. It packs the large parts, so the committer need not."""

    format: str
    converter: int
    packed_digest: bytes
    packed_text: bytes = b""
    images: dict[str, bytes] = {}  # SHA-256 by file name; the images live in the wiki
    warnings: tuple[str, ...] = ()
    title: str = ""  # from the file's metadata, kept so that the text can be digested again
    references: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()  # the files that it reads besides its own, from its folder
    packed_spans: bytes = b""
    is_untitled: bool = False
    created: str | None = None
    packed_words: bytes = b""  # its commonest, for topics
    sketch: bytes = b""  # of its text, for near-copies

    def digest(self) -> Digest:
        return _decode_digest(zlib.decompress(self.packed_digest))

    def converted(self) -> Converted:
        converted = Converted(self.text(), self.title, {}, self.warnings, **self.metadata())
        return replace(converted, is_untitled=self.is_untitled, created=self.created)

    def text(self) -> str:
        return zlib.decompress(self.packed_text).decode()

    def spans(self) -> list[Span]:
        return _decode_spans(zlib.decompress(self.packed_spans)) if self.packed_spans else []

    def words(self) -> list[WordCount]:
        return _decode_words(self.packed_words)


_decode_words = msgspec.msgpack.Decoder(list[WordCount]).decode
_decode_spans = msgspec.msgpack.Decoder(list[Span]).decode


class Published(Struct, frozen=True, omit_defaults=True):
    """A document in the wiki. These alone are enough to rebuild a lost journal."""

    name: str
    path: bytes
    hash: bytes
    rank: Rank | None
    content: Content
    copy: bytes | None = None  # the key of a copy of its file, in raw/
    origin: Origin | None = None
    override: Override | None = None  # only the catalog's copy has it

    # What follows is as every reader should show it. `content` is what the document says.

    @property
    def date(self) -> str | None:
        date = self.override and self.override.date
        return date_of(self.content, self.path) if date is None else date or None

    @property
    def authors(self) -> tuple[str, ...]:
        authors = self.override.authors if self.override else None
        return self.content.authors if authors is None else authors

    @property
    def tags(self) -> tuple[str, ...]:
        tags = self.override.tags if self.override else None
        return self.content.tags if tags is None else tags

    def digest(self) -> Digest:
        digest = self.content.digest()
        if self.override and self.override.title:
            digest = _retitled(digest, self.override.title)
        if self.override and self.override.description:
            digest = replace(digest, description=self.override.description)
        return digest

    def metadata(self) -> dict[str, Any]:
        shown = {"date": self.date, "authors": self.authors, "tags": self.tags}
        return self.content.metadata() | shown

    def encode(self) -> bytes:
        return seal(_MAGIC, msgspec.msgpack.encode(self))

    def without_text(self) -> "Published":
        content = replace(self.content, packed_text=b"", packed_spans=b"")
        return replace(self, content=content)


def _retitled(digest: Digest, title: str) -> Digest:
    """The title is also the place of whatever stands right below it."""

    def quotes(old: tuple[Quote, ...]) -> tuple[Quote, ...]:
        return tuple(replace(q, place="") if q.place == digest.title else q for q in old)

    def terms(old: tuple[Term, ...]) -> tuple[Term, ...]:
        return tuple(replace(term, quotes=quotes(term.quotes)) for term in old)

    evidence = {f: terms(getattr(digest, f)) for f in ("concepts", "entities", "runners_up")}
    return replace(digest, title=title, summary=quotes(digest.summary), **evidence)


def date_of(document: Content | Converted, path: bytes) -> str | None:
    """A date in the file's name is not stored, since a renamed file is not converted again."""
    if document.date and len(document.date) == len("2021-03-04"):
        return document.date
    named = date_in_name(path)
    if document.date and not (named or "").startswith(document.date):
        return document.date
    return named or document.created


def read_published(disk: Disk, name: str) -> Published:
    data = disk.read(digest_file(name))
    if data is None:
        raise DigestDamaged(name, "is missing")
    if (body := unseal(_MAGIC, data)) is None:
        raise DigestDamaged(name, "is damaged")
    published = msgspec.msgpack.decode(body, type=Published)
    if published.name != name:
        raise DigestDamaged(name, "is a copy of another digest")
    return published


def is_whole_digest(data: bytes) -> bool:
    return unseal(_MAGIC, data) is not None


def seal(magic: bytes, body: bytes) -> bytes:
    return _HEADER.pack(magic, FORMAT_VERSION, zlib.crc32(body)) + body


def unseal(magic: bytes, data: bytes) -> memoryview | None:
    """Return None if it is damaged. Every earlier version is read."""
    if len(data) < _HEADER.size:
        return None
    found, version, checksum = _HEADER.unpack_from(data)
    body = memoryview(data)[_HEADER.size :]
    if found != magic or checksum != zlib.crc32(body) or not 0 < version < _IMPLAUSIBLE_VERSION:
        return None
    if version > FORMAT_VERSION:
        raise NewerFormat(f"digest format {version}")
    return body


def pack_digest(digest: Digest) -> bytes:
    return zlib.compress(msgspec.msgpack.encode(digest), _FAST)


def pack_spans(spans: list[Span]) -> bytes:
    return zlib.compress(msgspec.msgpack.encode(spans), _FAST) if spans else b""


def pack_text(text: str) -> bytes:
    return zlib.compress(text.encode(), _FAST)
