"""The one rule by which a link is opened, counted as a backlink, and followed in ordering."""

import functools
import posixpath
from collections.abc import Callable
from urllib.parse import unquote

from openkbd.kb.layout import SOURCE, TERM_FOLDERS, kind_of
from openkbd.kb.names import name_candidates
from openkbd.text.markdown import Link
from openkbd.text.terms import slug

_IMAGE_TYPES = {
    **{f".{kind}": f"image/{kind}" for kind in ("png", "jpeg", "gif", "webp", "avif", "bmp")},
    ".jpg": "image/jpeg",
    ".svg": "image/svg+xml",
}


def resolve(link: Link, origin: str, exists: Callable[[str], bool]) -> str | None:
    """`origin` is the page that holds the link."""
    return next(filter(exists, candidates(link, origin)), None)


def candidates(link: Link, origin: str) -> tuple[str, ...]:
    """Return the pages that a link may mean, best first. It leads to the first that exists."""
    target, folder = link.target.partition("#")[0], origin.rpartition("/")[0]
    if not link.is_wikilink:
        path = unquote(target.partition("?")[0])
        return _by_address(beside(origin, path)) if path else (origin,)
    return _by_name(name, folder) if (name := target.strip().removesuffix(".md")) else (origin,)


def beside(origin: str, relative: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(origin), relative))


def image_type(file: str) -> str | None:
    return _IMAGE_TYPES.get(posixpath.splitext(file)[1].lower())


def source_page(file: str) -> str:
    """Return the page of the first document to have that file name."""
    return SOURCE.page(next(name_candidates(file.encode(errors="surrogateescape"))))


def _by_address(file: str) -> tuple[str, ...]:
    """A document links to its fellows by their file names, such as `Next steps.html`."""
    page = file.removesuffix(".md")
    return (
        (page, source_page(file)) if kind_of(file) is SOURCE and not image_type(file) else (page,)
    )


@functools.lru_cache(maxsize=1024)
def _by_name(name: str, folder: str) -> tuple[str, ...]:
    """People's notes link by bare names, which are tried as documents and then as terms."""
    if "/" in name and kind_of(name) and kind_of(folder):  # as generated pages link
        return (name,)
    pages = [name, beside(f"{folder}/" if folder else "", name)]
    if "/" not in name:
        pages += [source_page(f"{name}.md"), *(f"{terms}/{slug(name)}" for terms in TERM_FOLDERS)]
    return tuple(dict.fromkeys(pages))
