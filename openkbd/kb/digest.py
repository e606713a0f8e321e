"""What prepare learns from one document. Every page is rendered from these.

All strings are plain text on one line: escaping them is the renderer's job.
"""

from typing import Any

from msgspec import Struct

MAX_WEIGHT = 1000
# Raise it whenever the embedded compiler would digest the same text differently.
EMBEDDED = "embedded/6"
MODEL_PREFIX = "model/"
NO_MODEL = "none"  # the name that asks for the embedded compiler


class Quote(Struct, frozen=True, omit_defaults=True, gc=False):
    """One whole sentence of the document, or of a model about it."""

    text: str
    place: str = ""  # a section heading, or "page 3"
    defines: bool = False  # it says what the term is, so it can open the term's page
    fragment: bool = False  # a row, a label or a sentence that leans: evidence, but no description


class Term(Struct, frozen=True, omit_defaults=True, gc=False):
    """A concept or an entity, with this document's evidence for it."""

    name: str
    weight: int  # up to MAX_WEIGHT: how much this document has to say, comparable across documents
    quotes: tuple[Quote, ...] = ()  # best first
    type: str = ""  # entities only: "person", "organization", "place", ..., "other"
    aliases: tuple[str, ...] = ()  # other names that this document gives it
    incidental: bool = False  # found, but too slight to count towards a page
    everyday: bool = False  # ordinary language, so a page takes more evidence


class Usage(Struct, frozen=True, array_like=True, gc=False):
    """The phrases that a document uses in the same way. Any may be another document's term."""

    times: int
    is_apart: bool  # in headings, labels, greetings or citations, rather than in sentences
    is_namelike: bool  # not only as one word in lower case
    keys: str  # their `term_key`s, with spaces between


class Digest(Struct, frozen=True, omit_defaults=True):
    """It depends on the document's content alone: not on its name, nor on other documents."""

    compiler: str  # name and version, such as "embedded/1"
    title: str = ""  # empty if the document has none
    description: str = ""  # one sentence, for the index
    summary: tuple[Quote, ...] = ()  # in document order
    concepts: tuple[Term, ...] = ()  # best first
    entities: tuple[Term, ...] = ()  # best first
    abstract: str = ""  # a paragraph that a model wrote
    runners_up: tuple[Term, ...] = ()  # concepts that it dwells on, but that are not its own
    usage: tuple[Usage, ...] = ()
    abbreviations: tuple[tuple[str, str], ...] = ()  # that it defines, each with its long form

    @property
    def model(self) -> str | None:
        return self.compiler.split("/", 3)[-1] if self.compiler.startswith(MODEL_PREFIX) else None


class Metadata(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """What a document says about itself. Its fields are stored, and `list` shows them."""

    date: str | None = None  # ISO 8601, as precise as it is known
    authors: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    properties: dict[str, str | tuple[str, ...]] = {}  # its other fields, in its own order

    def metadata(self) -> dict[str, Any]:
        """Return these fields alone, to hand them from one subclass to the next."""
        return {field: getattr(self, field) for field in Metadata.__struct_fields__}


class Converted(Metadata, frozen=True, omit_defaults=True):
    """A document as Markdown."""

    markdown: str
    title: str = ""  # from trustworthy metadata or front matter
    images: dict[str, bytes] = {}  # by file name; linked as ![alt](IMAGE_SCHEME + file name)
    warnings: tuple[str, ...] = ()  # what could not be read, for the person to see
    lacks_images: bool = False  # it refers to files that were not found
    inputs: tuple[str, ...] = ()  # the other files that it read or looked for, from its folder
    is_untitled: bool = False  # its opening is no title, so its name has to serve
    created: str | None = None  # the date in its file's properties


def estimate_tokens(text: str) -> int:
    """Four bytes a token is close for English, and needs no particular model's tokeniser."""
    return -(-len(text.encode()) // 4)


# Where an image lives depends on the document's name, which only the committer knows.
IMAGE_SCHEME = "openkbd-image:"
