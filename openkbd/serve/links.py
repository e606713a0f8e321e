"""Where a page's links and images lead in the browser."""

import posixpath
import re
from urllib.parse import quote, unquote

from openkbd.kb.names import name_candidates
from openkbd.kb.wiki_files import WikiFiles
from openkbd.search.names import beside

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


def find_source(wiki_files: WikiFiles, file: str) -> str | None:
    """A document links to its fellows by their file names, such as `Next steps.html`."""
    page = f"sources/{next(name_candidates(file.encode()))}"
    return (
        page
        if kind_of(file) == "source" and not image_type(file) and wiki_files.has(page)
        else None
    )


def find_image(wiki_files: WikiFiles, address: str, origin: str) -> str | None:
    """Generated pages name images from the top of the wiki, and people from their page."""
    path = unquote(address)
    files = (beside(origin, path), path) if image_type(path) else ()
    return next((file_url(file) for file in files if wiki_files.file(file)), None)
