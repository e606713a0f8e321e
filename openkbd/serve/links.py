"""Where a page's links and images lead in the browser."""

import posixpath
import re
from urllib.parse import quote, unquote

from openkbd.kb.names import name_candidates
from openkbd.kb.shelf import Shelf
from openkbd.kb.terms import slug

IMAGE_TYPES = {
    **{f".{kind}": f"image/{kind}" for kind in ("png", "jpeg", "gif", "webp", "avif", "bmp")},
    ".jpg": "image/jpeg",
    ".svg": "image/svg+xml",
}
_KINDS = {"sources": "source", "summaries": "summary", "concepts": "concept", "entities": "entity"}


def page_url(page: str) -> str:
    """The addresses mirror the files, so relative Markdown links work as they are."""
    return file_url(page if page.endswith(".md") else f"{page}.md")


def file_url(file: str) -> str:
    return f"/wiki/{quote(file)}"


def kind_of(page: str) -> str:
    return _KINDS.get(page.partition("/")[0], "page")


def image_type(file: str) -> str | None:
    return IMAGE_TYPES.get(posixpath.splitext(file)[1].lower())


def anchor(heading: str) -> str:
    return re.sub(r"[^\w-]", "", heading.strip().lower().replace(" ", "-"))


def find_page(shelf: Shelf, target: str, origin: str) -> str | None:
    """People's notes link by bare names, which are tried as documents and then as terms."""
    if shelf.has(target):
        return target
    guesses = [_beside(origin, target)]
    if "/" not in target:
        name, term = next(name_candidates(f"{target}.md".encode())), slug(target)
        guesses += [f"sources/{name}", f"concepts/{term}", f"entities/{term}"]
    return next(filter(shelf.has, guesses), None)


def find_image(shelf: Shelf, address: str, origin: str) -> str | None:
    """Generated pages name images from the top of the wiki, and people from their page."""
    path = unquote(address)
    files = (_beside(origin, path), path) if image_type(path) else ()
    return next((file_url(file) for file in files if shelf.file(file)), None)


def _beside(origin: str, relative: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(origin), relative))
