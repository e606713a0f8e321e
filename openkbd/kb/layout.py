"""Where things are in a knowledge base. Constants are relative to its root."""

import hashlib
import itertools
import os
import re
import stat
from pathlib import Path
from typing import NamedTuple

from openkbd.errors import UsageError
from openkbd.kb.case import as_listed, real_path

SETTINGS = "openkbd.toml"
CORRECTIONS = "corrections.toml"
ENV_FILE = ".env"
RAW = "raw"
WEB = f"{RAW}/web"
WIKI = "wiki"
OPENKB = ".openkb"
OPENKB_CONFIG = f"{OPENKB}/config.yaml"
OPENKB_REGISTRY = f"{OPENKB}/hashes.json"
OPENKB_LOCK = f"{OPENKB}/ingest.lock"
OPENKB_JOURNAL = f"{OPENKB}/journal"
STATE = ".openkbd"
RESTORING = ".openkbd-restoring"  # in a base only while its restore is unfinished
JOURNAL = f"{STATE}/journal"
DIGESTS = f"{STATE}/digests"
OVERVIEWS = f"{DIGESTS}/overviews"
TOPICS_FILE = f"{DIGESTS}/collection.topics"
CACHE = f"{STATE}/cache"
REQUESTS = f"{STATE}/requests"
RESCUED = f"{STATE}/rescued"
STAGING = f"{STATE}/staging"
CATALOG = f"{STATE}/catalog.db"
LOCK = f"{STATE}/owner.lock"
PULSE = f"{STATE}/owner.pulse"
PROGRESS = f"{STATE}/progress.json"
SEARCH_INDEX = f"{STATE}/search.db"
VECTORS = f"{STATE}/vectors.db"
SEARCH_LOCK = f"{STATE}/search.lock"

IMAGES = "sources/images"  # relative to the wiki
OVERVIEW, TOPICS = "overview", "topics"  # the page and the folder that outline the collection
INSIDE = b"!/"  # in a path, between a container and its member


class PageKind(NamedTuple):
    folder: str
    label: str
    is_term: bool  # or else it is one of a document's pages, under that document's name
    keys: tuple[str, ...] = ()  # of the front matter that is generated, in order

    def page(self, name: str) -> str:
        return f"{self.folder}/{name}"


SOURCE = PageKind("sources", "source", False)
SUMMARY = PageKind("summaries", "summary", False, ("type", "description", "doc_type", "full_text"))
CONCEPT = PageKind("concepts", "concept", True, ("type", "sources", "description"))
ENTITY = PageKind("entities", "entity", True, CONCEPT.keys)
PAGE_KINDS = {kind.folder: kind for kind in (SOURCE, SUMMARY, CONCEPT, ENTITY)}
PAGE_FOLDERS = tuple(PAGE_KINDS)
TERM_FOLDERS = tuple(kind.folder for kind in PAGE_KINDS.values() if kind.is_term)
DOCUMENT_KINDS = tuple(kind for kind in PAGE_KINDS.values() if not kind.is_term)

SCRATCH = ("new", r"claim-\d+", r"download-\d+")  # the names of our own files in staging
OUTPUT = (WIKI, STATE, OPENKB)
FOLDERS = (RAW, OPENKB, DIGESTS, REQUESTS, *(f"{WIKI}/{folder}" for folder in PAGE_FOLDERS))


_BEGIN_MARKER = re.compile(rb"<!-- openkbd:begin [0-9a-f]{8}(?: guest)? -->[ \t\r]*\n")
_FENCE = re.compile(rb"^ *(?:```|~~~)", re.MULTILINE)
_MARKER_REACH = 4 * 2**20
_OUTPUT = set(map(os.fsencode, OUTPUT))
_IMAGE_TYPES = {
    **{kind: f"image/{kind}" for kind in ("png", "jpeg", "gif", "webp", "avif", "bmp")},
    "jpg": "image/jpeg",
    "svg": "image/svg+xml",
}


def is_marked(file: str | os.PathLike[str]) -> bool:
    """Say whether a file looks as if it holds a generated block, whoever generated it."""
    try:
        if not stat.S_ISREG(os.lstat(file).st_mode):
            return False
        with open(file, "rb") as opened:
            found = _BEGIN_MARKER.search(text := opened.read(_MARKER_REACH))
        # In a code block it is only quoted.
        return found is not None and len(_FENCE.findall(text, 0, found.start())) % 2 == 0
    except OSError:
        return False


def is_output_folder(folder: bytes) -> bool:
    """Say whether openkbd writes it, for any knowledge base."""
    parent, name = os.path.split(folder)
    return name in _OUTPUT and os.path.isdir(os.path.join(parent, os.fsencode(STATE)))


def image_type(file: str) -> str | None:
    _, dot, extension = file.rpartition(".")
    return _IMAGE_TYPES.get(extension.lower()) if dot else None


def is_in_raw(key: bytes) -> bool:
    return key.startswith(f"{RAW}/".encode())


def digest_file(name: str) -> str:
    return f"{DIGESTS}/{name}.digest"


def digest_name(file: str) -> str | None:
    is_digest = file.startswith(f"{DIGESTS}/") and file.endswith(".digest")
    return file[len(DIGESTS) + 1 : -len(".digest")] if is_digest else None


def overview_file(term: str) -> str:
    return f"{OVERVIEWS}/{term}.overview"


def kind_of(page: str) -> PageKind | None:
    return PAGE_KINDS.get(page.partition("/")[0])


def page_file(page: str) -> str:
    """A page is known by its link target, such as "concepts/ownership"."""
    return f"{WIKI}/{page}.md"


def page_of(file: str) -> str | None:
    is_page = file.startswith(f"{WIKI}/") and file.endswith(".md")
    return file[len(WIKI) + 1 : -len(".md")] if is_page else None


def image_file(name: str, image: str) -> str:
    return f"{WIKI}/{image_folder(name)}/{image}"


def image_folder(name: str) -> str:
    """Relative to the wiki, as OpenKB links to it."""
    return f"{IMAGES}/{name}"


class Layout:
    """One knowledge base on disk.

    A document is known by its *key*: the bytes of its path, relative to the root if it lies
    inside, so that the knowledge base can be moved.
    """

    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.root = Path(os.fsdecode(real_path(root)))
        self._prefix = os.path.join(os.fsencode(self.root), b"")
        self.good_settings: dict[str, object] | None = None  # a daemon's, for while the file is bad

    @classmethod
    def find(cls, named: str | os.PathLike[str] | None) -> "Layout":
        """Return the knowledge base at `named`, or else the nearest one above this folder."""
        if named is not None:
            if not (layout := cls(named)).exists():
                raise UsageError(
                    f"{layout.root} is not a knowledge base; create it with `openkbd init`"
                )
            return layout
        here = Path.cwd()
        for folder in (here, *here.parents):
            if (layout := cls(folder)).exists():
                return layout
        raise UsageError(
            "there is no knowledge base here or above; run `openkbd init`, or give --kb-dir"
        )

    def exists(self) -> bool:
        is_there = any(self.path(folder).is_dir() for folder in (STATE, OPENKB, RESTORING))
        return is_there or self.has_generated_pages()

    def has_generated_pages(self) -> bool:
        folders = (self.path(f"{WIKI}/{folder}").glob("*.md") for folder in PAGE_FOLDERS)
        return any(map(is_marked, itertools.chain.from_iterable(folders)))

    def label(self) -> str:
        """Return a plain name that tells it from the other bases on this machine."""
        name = re.sub(r"[^A-Za-z0-9]+", "-", self.root.name).strip("-")[:40] or "kb"
        return f"{name}-{hashlib.sha256(bytes(self.root)).hexdigest()[:6]}"

    def front_page(self) -> str:
        """Return the page that a reader is sent to."""
        return OVERVIEW if is_marked(self.path(page_file(OVERVIEW))) else "index"

    def path(self, relative: str) -> Path:
        return self.root / relative

    def output_prefixes(self) -> tuple[bytes, ...]:
        """Return where its output really lies: `wiki/` may be a link into a vault, say."""
        return tuple(real_path(self.path(folder)) + b"/" for folder in OUTPUT)

    def key(self, absolute: bytes) -> bytes:
        return absolute.removeprefix(self._prefix)

    def absolute(self, key: bytes) -> bytes:
        return key if key.startswith(b"/") else self._prefix + key

    def is_former_name(self, absolute: bytes) -> bool:
        """Say whether this path finds a file only because the volume ignores case."""
        return as_listed(absolute, self._prefix) != absolute

    def shown(self, key: bytes) -> str:
        return os.fsdecode(self.absolute(key))

    def locate(self, typed: str | os.PathLike[str]) -> bytes:
        """Return the absolute path that a scan would give to what a person typed.

        Links to folders are resolved. A link to a file is a document in its own right.
        """
        path = os.fsencode(typed)
        if os.path.isdir(path):
            return real_path(path)
        folder, name = os.path.split(path.rstrip(b"/"))
        return as_listed(os.path.join(os.path.realpath(folder), name))
