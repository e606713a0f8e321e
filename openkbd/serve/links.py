"""Where a page's links and images lead in the browser."""

import os
import re
from urllib.parse import quote, unquote

from openkbd.kb.layout import DOCUMENT_KINDS, kind_of
from openkbd.kb.wiki_files import WikiFiles
from openkbd.links.resolve import beside, image_type


def page_url(page: str) -> str:
    """The addresses mirror the files, so relative Markdown links work as they are."""
    return file_url(page if page.endswith(".md") else f"{page}.md")


def file_url(file: str) -> str:
    return f"/wiki/{quote(file)}"


def history_url(path: str) -> str:
    return f"/history?path={quote(os.fsencode(path))}"


def kind_label(page: str) -> str:
    return kind.label if (kind := kind_of(page)) else "page"


def document_name(page: str) -> str:
    """Return "" unless it is one of a document's pages."""
    return page.partition("/")[2] if kind_of(page) in DOCUMENT_KINDS else ""


def anchor(heading: str) -> str:
    return re.sub(r"[^\w-]", "", heading.strip().lower().replace(" ", "-"))


def find_image(wiki_files: WikiFiles, address: str, origin: str) -> str | None:
    """Generated pages name images from the top of the wiki, and people from their page."""
    path = unquote(address)
    files = (beside(origin, path), path) if image_type(path) else ()
    return next((file_url(file) for file in files if wiki_files.file(file)), None)
