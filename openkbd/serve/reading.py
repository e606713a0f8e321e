"""The views of the wiki: pages, their images, lists of pages, and search."""

import contextlib
import posixpath
from collections.abc import Iterator

from flask import Blueprint, abort, redirect, render_template, request, send_file
from flask.typing import ResponseReturnValue

from openkbd.kb.layout import Layout
from openkbd.kb.wiki_files import WikiFiles, advice_on
from openkbd.search import browse
from openkbd.search.find import search_with_warnings
from openkbd.search.names import find_page
from openkbd.serve import article, paging
from openkbd.serve.links import find_source, image_type, page_url
from openkbd.serve.neighbours import picture
from openkbd.wiki import markup
from openkbd.wiki.index import INDEX

PART_SIZE = 300_000  # characters, which take about half a second to render
RESULTS = 20
SHOWN_BACKLINKS = 12
_KNOWN_BACKLINKS = 200  # to the picture
_FOLDERS = {"summaries": "Documents", "concepts": "Concepts", "entities": "Entities"}
# An SVG file that is opened by itself is a document, and could hold script.
_IMAGE_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def views(layout: Layout) -> Blueprint:
    blueprint, wiki_files = Blueprint("reading", __name__), WikiFiles(layout)

    @blueprint.get("/")
    def front() -> ResponseReturnValue:
        return redirect(page_url(INDEX) if wiki_files.has(INDEX) else "/status")

    @blueprint.get("/wiki/<path:file>")
    def wiki(file: str) -> ResponseReturnValue:
        page = file.removesuffix(".md")
        if page != file and (found := wiki_files.stream(page)):
            return _show_page(layout, wiki_files, page, found.chunks)
        if (kind := image_type(file)) and (path := wiki_files.file(file)):
            with _reading(file):
                response = send_file(path, kind)
            response.headers["Content-Security-Policy"] = _IMAGE_POLICY
            return response
        if meant := file if wiki_files.has(file) else find_source(wiki_files, file):
            return redirect(page_url(meant))
        words = posixpath.basename(page).replace("-", " ")
        return render_template("error.html", title="No such page", words=words), 404

    @blueprint.get("/pages/<path:folder>")
    def pages(folder: str) -> str:
        found = browse.list_pages(layout, folder, limit=paging.ROWS, offset=paging.offset())
        return _show_list(_FOLDERS.get(folder, folder), found)

    @blueprint.get("/backlinks/<path:page>")
    def backlinks(page: str) -> str:
        if not wiki_files.has(page):
            abort(404)
        found = browse.backlinks(layout, page, limit=paging.ROWS, offset=paging.offset())
        return _show_list(f"Links to {page}", found)

    @blueprint.get("/search")
    def results() -> str:
        query, part = request.args.get("q", ""), paging.wanted_part()
        hits, warnings = search_with_warnings(layout, query, limit=part * RESULTS + 1)
        return render_template(
            "search.html",
            query=query,
            warnings=warnings,
            hits=hits[(part - 1) * RESULTS : part * RESULTS],
            paging=paging.Paging(part, -(-len(hits) // RESULTS)),
        )

    return blueprint


@contextlib.contextmanager
def _reading(file: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        abort(403, f"Cannot read {file}: {advice_on(error)}.")


def _show_page(layout: Layout, wiki_files: WikiFiles, page: str, chunks: Iterator[str]) -> str:
    with _reading(f"{page}.md"):
        text, parts = markup.one_part(markup.body_of(chunks), PART_SIZE, paging.wanted_part())
    is_index = page.partition("/")[0] == INDEX
    if is_index:
        text = text.replace("]] (short) —", "]] —")  # only OpenKB needs it
    typed = dict.fromkeys(
        markup.link_target(link["target"]) for link in markup.WIKILINK.finditer(text)
    )
    targets = [found for target in typed if (found := find_page(wiki_files, target, page))]
    around = browse.surroundings(layout, page, targets, limit=_KNOWN_BACKLINKS)
    body = article.render(text, page, wiki_files, around.titles)
    folder, _, name = page.partition("/")
    return render_template(
        "page.html",
        page=page,
        title=around.titles.get(page) or markup.heading(text) or page,
        body=body,
        has_heading=body.lstrip().startswith("<h1"),
        document=name if folder in ("sources", "summaries") else None,
        picture=None if is_index else picture(page, targets, around),
        backlinks=around.backlinks.pages[:SHOWN_BACKLINKS],
        backlink_count=around.backlinks.total,
        paging=paging.Paging(min(paging.wanted_part(), parts), parts),
    )


def _show_list(title: str, found: browse.Entries) -> str:
    return render_template(
        "list.html", title=title, found=found, paging=paging.of_rows(found.total)
    )
