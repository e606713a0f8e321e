"""Which document a reference means.

A document has *handles*, by which others may refer to it. A reference is a string: a URL, or a
kind and what was written, such as `path:../guide.md`, `note:Guide`, `number:PEP 8` or `doi:10.1/x`.
"""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from openkbd.kb.layout import INSIDE
from openkbd.kb.stored import Published
from openkbd.kb.urls import identifier, normal_url, reference_of
from openkbd.links import series, titles
from openkbd.text.marks import normalize

MOST_HOLDERS = 32  # of one handle that are compared, however many files are called README
WEB_KINDS = ("arxiv", "doi", "http", "https", "rfc")  # of the references that a crawl can fetch
_CARRIER = "carrier:"  # the message or the PDF that a document is attached to
_MESSAGE_ID = re.compile(r"<([^<>\s]+)>|^([^<>\s]+)$")
_PAGE_ENDINGS = ("md", "markdown", "html", "htm")  # a site's sources link to the pages built


class Holder(NamedTuple):
    folder: str  # folded, with a final slash
    file: str
    name: str


# Given a handle, a folder and whether to look below that too: the first few, by folder and file.
Holders = Callable[[str, str, bool], list[Holder]]


class Lookup(NamedTuple):
    handle: str
    folder: str | None = None  # None: the nearest, wherever it is
    ending: str = ""  # of the path

    @property
    def key(self) -> str:
        """What it finds changes only when a holder with this key comes or goes."""
        return self.handle if self.folder is None else f"{self.handle}\n{self.folder}"


def place(path: bytes) -> tuple[str, str]:
    """Return a document's folder and file, as links spell them."""
    folder, slash, file = folded(path.decode(errors="replace")).rpartition("/")
    return folder + slash, file


def file_handle(file: str) -> str:
    """All formats of one name share it. `file` is as `place` gives it."""
    return f"file:{posixpath.splitext(file)[0]}"


def handles(path: bytes, title: str, properties: series.Properties) -> set[str]:
    folder, file = place(path)
    stem = posixpath.splitext(posixpath.basename(path.decode(errors="replace")))[0]
    found = {file_handle(file), *titles.own_titles(title)}
    found.update(series.own_numbers(posixpath.basename(folder[:-1]), stem, title, properties))
    found.update(f"alias:{folded(alias)}" for alias in _values(properties, "aliases", "alias"))
    found.update(message_ids(properties, "message-id"))
    for kind in ("doi", "arxiv"):
        found.update(identifier(kind, value) for value in _values(properties, kind))
    if arxiv := re.fullmatch(r"(\d{4}\.\d{4,5})(?:v\d+)?", stem):
        found.add(identifier("arxiv", arxiv[1]))
    return found


def handles_of(published: Published, title: str) -> set[str]:
    found = handles(published.path, title, published.content.properties)
    if published.origin and (url := normal_url(published.origin.url)):
        found.add(reference_of(url))
    return found | {f"page:{published.name}"}


def message_ids(properties: series.Properties, *keys: str) -> Iterator[str]:
    for value in _values(properties, *keys):
        yield from (f"mail:{a or b}" for a, b in _MESSAGE_ID.findall(value) if "@" in a + b)


def implied_by(path: bytes) -> list[str]:
    """Return the references that follow from where a document is, and so change as it moves."""
    return [_CARRIER] if INSIDE in path else []


def find_document(reference: str, path: bytes, holders: Holders) -> tuple[str | None, list[str]]:
    """Return the name that the document at `path` means, and the keys of the lookups it took."""
    folder, keys = place(path)[0], []
    for lookup in _lookups(reference, folder):
        keys.append(lookup.key)
        if lookup.folder is None:
            found = _near(lookup.handle, folder, holders)
        else:
            found = holders(lookup.handle, lookup.folder, False)
        if found := [holder for holder in found if _ends_with(holder, lookup.ending)]:
            return min(found, key=lambda holder: _distance(holder, folder)).name, keys
    return None, keys


def _lookups(reference: str, folder: str) -> Iterator[Lookup]:
    """Yield where to look, best first."""
    kind, _, written = reference.partition(":")
    if kind in ("path", "note"):
        yield from _by_path(folded(written), folder, is_wikilink=kind == "note")
    elif reference == _CARRIER:  # an archive is no document, so it may be one further out
        for outer in reversed(list(_above(folder))):
            above, slash, file = outer.removesuffix(INSIDE.decode()).rpartition("/")
            if "." in file:
                yield Lookup(file_handle(file), above + slash, f"/{file}")
    elif kind == "title":
        yield from map(Lookup, titles.possible_titles(written))
    elif kind == "number":  # every book has a Chapter 3, but an acronym is one series
        yield Lookup(reference.lower(), None if written.isupper() else folder)
    else:
        yield Lookup(reference)
        if kind in ("http", "https") and (numbered := _in_address(written)):
            yield Lookup(numbered)


def _by_path(path: str, folder: str, *, is_wikilink: bool) -> Iterator[Lookup]:
    """A path may also start at the top of a vault or a site, which is some folder above."""
    parent, file = posixpath.split(path)
    stem, ending = posixpath.splitext(file)
    spellings = [(file, "")] if file not in ("", ".", "..") else []
    if ending[1:].isalnum():
        spellings.insert(0, (stem, ending))
        spellings += [(stem, "")] * (ending[1:] in _PAGE_ENDINGS)
    is_from_top = bool(parent) and not path.startswith(".")
    tops = reversed(list(_above(folder))) if is_from_top else [folder]
    for top in tops:
        yield from (Lookup(f"file:{s}", _joined(top, parent), e) for s, e in spellings)
        if not (is_wikilink or ending[1:].isalnum()):  # a folder stands for its front page
            yield from (Lookup(f"file:{s}", _joined(top, path)) for s in ("index", "readme"))
    if is_wikilink and not path.startswith("."):
        within = f"/{parent.strip('/')}/" if parent else ""
        yield from (Lookup(f"file:{s}", None, f"{within}{s}{e}") for s, e in spellings)
        yield Lookup(f"alias:{path}")


def _in_address(address: str) -> str | None:
    """An address such as `peps.python.org/pep-0008` names its series twice."""
    rest, _, last = address.partition("?")[0].lower().rstrip("/").rpartition("/")
    found = series.named(posixpath.splitext(last)[0])
    return f"number:{found[0]} {int(found[1])}" if found and found[0] in rest else None


def _near(handle: str, folder: str, holders: Holders) -> list[Holder]:
    """Close in on the folder while the handle has too many holders."""
    found: list[Holder] = []
    for above in ("", *_above(folder)):
        found = (below := holders(handle, above, True)) or found
        if len(below) < MOST_HOLDERS:
            break
    return found


def _ends_with(holder: Holder, ending: str) -> bool:
    path = f"/{holder.folder}{holder.file}"
    return path.endswith(ending) or posixpath.splitext(path)[0].endswith(ending)


def _distance(holder: Holder, folder: str) -> tuple[int, int, bool, Holder]:
    shared = posixpath.commonprefix([holder.folder, folder]).count("/")
    return -shared, holder.folder.count("/"), not holder.file.endswith(".md"), holder


def _above(folder: str) -> Iterator[str]:
    """Yield the folders that lead to it, outermost first, and itself."""
    return (folder[: slash.end()] for slash in re.finditer("/", folder))


def _joined(folder: str, relative: str) -> str:
    return posixpath.join(posixpath.normpath(folder + relative.lstrip("/")), "")


def folded(text: str) -> str:
    return text.lower() if text.isascii() else normalize("NFC", text).casefold()


def _values(properties: series.Properties, *keys: str) -> Iterator[str]:
    for value in filter(None, map(properties.get, keys)):
        yield from [value] if isinstance(value, str) else value
