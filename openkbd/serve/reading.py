"""The views of the wiki: pages, their images, lists of pages, and search."""

import posixpath
from urllib.parse import quote

from flask import Blueprint, abort, redirect, render_template, request, send_file
from flask.typing import ResponseReturnValue

from openkbd.commands import read
from openkbd.kb.layout import SUMMARY, TERM_FOLDERS, Layout
from openkbd.kb.wiki_files import WikiFiles
from openkbd.links.resolve import image_type, resolve
from openkbd.search.browse import Entries
from openkbd.serve import article, paging
from openkbd.serve.links import page_url
from openkbd.serve.neighbours import picture
from openkbd.text.markdown import Link
from openkbd.wiki.index import INDEX

PART_SIZE = 300_000  # characters, which take about half a second to render
RESULTS = 20
SHOWN_BACKLINKS = 12
_KNOWN_BACKLINKS = 200  # to the picture
LISTS = {f"/pages/{SUMMARY.folder}": "Documents"} | {
    f"/pages/{folder}": folder.capitalize() for folder in TERM_FOLDERS
}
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
        bounds = {"size": PART_SIZE, "most_backlinks": _KNOWN_BACKLINKS}
        if page != file and (view := read.view_page(layout, page, paging.wanted_part(), **bounds)):
            return _show_page(wiki_files, page, view)
        if (kind := image_type(file)) and (path := wiki_files.file(file)):
            try:
                response = send_file(path, kind)
            except OSError as error:
                raise read.Unreadable(file, error) from error
            response.headers["Content-Security-Policy"] = _IMAGE_POLICY
            return response
        if meant := resolve(Link(quote(file)), "", wiki_files.has):
            return redirect(page_url(f"{meant}.md"))
        words = posixpath.basename(page).replace("-", " ")
        return render_template("error.html", title="No such page", words=words), 404

    @blueprint.get("/pages/<path:folder>")
    def pages(folder: str) -> str:
        found = read.list_pages(layout, folder, limit=paging.ROWS, offset=paging.offset())
        return _show_list(LISTS.get(request.path, folder), found)

    @blueprint.get("/backlinks/<path:page>")
    def backlinks(page: str) -> str:
        if not wiki_files.has(page):
            abort(404)
        found = read.backlinks(layout, page, limit=paging.ROWS, offset=paging.offset())
        return _show_list(f"Links to {page}", found)

    @blueprint.get("/search")
    def results() -> str:
        query, part = request.args.get("q", ""), paging.wanted_part()
        found = read.search(layout, query, limit=part * RESULTS + 1)
        return render_template(
            "search.html",
            query=query,
            warnings=found.warnings,
            hits=found.hits[(part - 1) * RESULTS : part * RESULTS],
            paging=paging.Paging(part, -(-len(found.hits) // RESULTS)),
        )

    return blueprint


def _show_page(wiki_files: WikiFiles, page: str, view: read.PageView) -> str:
    is_index = page.partition("/")[0] == INDEX
    text = view.text.replace("]] (short) —", "]] —") if is_index else view.text  # OpenKB's mark
    body = article.render(text, page, wiki_files, {page: view.title} | view.linked)
    return render_template(
        "page.html",
        page=page,
        view=view,
        title=view.title,
        body=body,
        has_heading=body.lstrip().startswith("<h1"),
        picture=None if is_index else picture(view),
        shown_backlinks=SHOWN_BACKLINKS,
        paging=paging.Paging(view.part, view.parts),
    )


def _show_list(title: str, found: Entries) -> str:
    return render_template(
        "list.html", title=title, found=found, paging=paging.of_rows(found.total)
    )
