"""Where a page's links and images lead in the browser."""

import functools
import os
import re
from urllib.parse import quote, quote_plus, unquote

from openkbd.commands.view import PageView
from openkbd.kb.layout import DOCUMENT_KINDS, SUMMARY, TOPICS, image_type, kind_of
from openkbd.kb.wiki_files import WikiFiles
from openkbd.links.documents import file_handle, place
from openkbd.links.resolve import bare, beside, is_searched, nearest, spelt_out
from openkbd.search.struck import without_marks
from openkbd.text.anchors import anchor
from openkbd.text.markdown import Link
from openkbd.wiki.about import ORIGINAL

# A document's ids get it, so that none can pass for one of the page around it.
ID_PREFIX = "s-"
QUOTE_ID = "quote"
_QUOTE_STARTS = "\x1e"  # after the words before it, which only tell it from its like
_LONGEST_QUOTE, _LONGEST_LEAD = 1500, 60
_ORIGINAL = re.compile(rf"^{ORIGINAL}\[.*\]\((\S+)\)\s*$", re.MULTILINE)


def page_url(page: str) -> str:
    return file_url(page if page.endswith(".md") else f"{page}.md")


def file_url(file: str) -> str:
    return f"/wiki/{quote(file)}"


def quote_url(page: str, words: str, before: str = "", core: str = "") -> str:
    """It opens at these words, highlighted; or at their `core`, if the page has them apart."""
    lead = before and before[-_LONGEST_LEAD:] + _QUOTE_STARTS
    wanted = without_marks(lead + " ".join(words.split())[:_LONGEST_QUOTE])
    query = f"quote={quote_plus(wanted)}" + (core and f"&core={quote_plus(core)}")
    return page_url(page) + (f"?{query}#{QUOTE_ID}" if words.strip() else "")


def split_quote(wanted: str) -> tuple[str, str]:
    before, _, words = wanted.rpartition(_QUOTE_STARTS)
    return before, words


def original_url(name: str, page_number: int | None = None) -> str:
    return f"/original/{quote(name, safe='')}" + (f"#page={page_number}" if page_number else "")


def encoded(path: str) -> str:
    return quote(os.fsencode(path))


def history_url(path: str) -> str:
    return f"/history?path={encoded(path)}"


def kind_label(page: str) -> str:
    if page.startswith(f"{TOPICS}/"):
        return "topic"
    return kind.label if (kind := kind_of(page)) else "page"


def document_name(page: str) -> str:
    """Return "" unless it is one of a document's pages."""
    return page.partition("/")[2] if kind_of(page) in DOCUMENT_KINDS else ""


class Addresses:
    """Those of the links on one page. None stands for a link that leads nowhere."""

    def __init__(self, wiki_files: WikiFiles, view: PageView, part_size: int) -> None:
        self._files, self._leads, self._part_size = wiki_files, view.leads, part_size
        self.page = view.page.removesuffix(".md")
        found = _ORIGINAL.search(view.text)
        self._original = found and self.outside(found[1])
        self._titles = {self.page: view.title} | view.linked

    def of(self, link: Link) -> str | None:
        plain, fragment = bare(link), link.target.partition("#")[2]
        spelt = filter(self._files.has, spelt_out(plain, self.page))
        if (page := self._leads.get(plain) or next(spelt, None)) is None:
            return self.of_picture(link)
        address = page_url(f"{page}.md")
        if not (at := quote(anchor(fragment if link.is_wikilink else unquote(fragment)))):
            return address
        # A server is not sent the fragment, and has to choose the part.
        if self._files.size(page) > self._part_size:
            return f"{address}?at={at}#{ID_PREFIX}{at}"
        return f"{address * (page != self.page)}#{ID_PREFIX}{at}"

    def of_picture(self, link: Link) -> str | None:
        """Generated pages name pictures from the top of the wiki, and people from their page."""
        if not image_type(path := (link := bare(link)).target):
            return None
        file = next(filter(self._files.file, (beside(self.page, path), path.lstrip("/"))), None)
        if file is None and is_searched(link, self.page):
            file = nearest(path, self.page, lambda handle: self._pictures.get(handle, ()))
        return file and file_url(file)

    def outside(self, address: str) -> str | None:
        """Return the path of a file that lies outside the wiki, as an original does."""
        if address.lower().startswith("file://"):
            return unquote(address[len("file://") :])
        path = beside(self.page, unquote(address))
        return path.removeprefix("../") if path.startswith("../") else None

    def original(self, path: str) -> str | None:
        """Of the links that leave the wiki, only a summary's to its own original is served."""
        is_ours = kind_of(self.page) is SUMMARY and path == self._original
        return original_url(document_name(self.page)) if is_ours else None

    def label(self, typed: str) -> str:
        """A wikilink that spells its page out shows that page's title."""
        path, *places = typed.split("#")
        return " > ".join(filter(None, (self._titles.get(path, path), *places)))

    @functools.cached_property
    def _pictures(self) -> dict[str, list[str]]:
        by_handle: dict[str, list[str]] = {}
        for file in self._files.pictures():
            by_handle.setdefault(file_handle(place(file.encode())[1]), []).append(file)
        return by_handle
