"""Which page or picture a link on a page of the wiki means, to open it or count it as a backlink.

Most links spell their page out. The others are searched for, by the rule of `documents.py`.
"""

import posixpath
from collections.abc import Callable, Iterable
from typing import NamedTuple
from urllib.parse import unquote

from openkbd.kb.layout import SOURCE, TERM_FOLDERS, kind_of
from openkbd.links.documents import Holder, find_document, place
from openkbd.text.markdown import Link
from openkbd.text.terms import slug


class Wiki(NamedTuple):
    has: Callable[[str], bool]
    pages: Callable[[str], Iterable[str]]  # by the handle of their file
    titled: Callable[[str], str | None]  # a source page
    document: Callable[[str], str | None]  # the source page that a wikilink in a document means


def bare(link: Link) -> Link:
    """Leave out all but the path. Everything else here takes such a link."""
    target = link.target.partition("#")[0]
    path = target.strip() if link.is_wikilink else unquote(target.partition("?")[0])
    return Link(path, link.is_wikilink)


def spelt_out(link: Link, origin: str) -> tuple[str, ...]:
    """Return the pages that the link names by their path, best first. `origin` holds the link."""
    if not link.target:
        return (origin,)
    name = link.target.removesuffix(".md")
    if link.is_wikilink and "/" in name and kind_of(name) and kind_of(posixpath.dirname(origin)):
        return (name,)  # as generated pages link
    top, near = posixpath.normpath(name.lstrip("/")), beside(origin, name)
    if name.startswith("/"):
        return (top,)
    if name.startswith(("./", "../")) or (not link.is_wikilink and _is_in_sources(origin)):
        return (near,)  # a document's other paths are of its own folder, which is not here
    return (top, near) if link.is_wikilink else (near, top)


def is_searched(link: Link, origin: str) -> bool:
    return len(spelt_out(link, origin)) > 1 and "\n" not in link.target


def search(link: Link, origin: str, wiki: Wiki) -> str | None:
    """A person's own pages come first, then documents, and then terms."""

    def namesake(is_wanted: Callable[[str], object]) -> str | None:
        def files(handle: str) -> Iterable[str]:
            return (f"{page}.md" for page in wiki.pages(handle) if is_wanted(page))

        found = nearest(link.target, origin, files)
        return found and found.removesuffix(".md")

    own = namesake(lambda page: not kind_of(posixpath.dirname(page)))
    if own or not link.is_wikilink:
        return own
    terms = (f"{folder}/{slug(link.target)}" for folder in TERM_FOLDERS)
    return (
        namesake(_is_in_sources)
        or wiki.document(link.target)
        or wiki.titled(link.target)
        or namesake(lambda page: True)
        or next(filter(wiki.has, terms), None)
    )


def term_named(link: Link, origin: str) -> str | None:
    """Return the term that a link may mean, though no page has its name."""
    if link.is_wikilink and "/" not in link.target:
        return link.target
    pages = (posixpath.split(page) for page in spelt_out(link, origin))
    return next((name for folder, name in pages if folder in TERM_FOLDERS), None)


def nearest(name: str, origin: str, files: Callable[[str], Iterable[str]]) -> str | None:
    """Return the file of the wiki that a name means. `files` gives them by their handle."""

    def holders(handle: str, folder: str, is_recursive: bool) -> list[Holder]:
        found = (Holder(*place(f"/{file}".encode()), file) for file in files(handle))
        return [
            h for h in found if h.folder == folder or (is_recursive and h.folder.startswith(folder))
        ]

    return find_document(f"note:{name}", f"/{origin}".encode(), holders)[0]


def search_keys(link: Link) -> set[str]:
    """Whatever page it finds has a name, a title, a file or an alias with one of these slugs."""
    file = posixpath.basename(posixpath.normpath(link.target))
    return set(map(slug, (link.target, file, posixpath.splitext(file)[0])))


def beside(origin: str, relative: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(origin), relative))


def _is_in_sources(page: str) -> bool:
    return posixpath.dirname(page) == SOURCE.folder
