"""What each address shows: the wiki, and the work on it."""

import os
import posixpath
import time
from urllib.parse import parse_qs

from flask import Flask, abort, redirect, render_template, request, send_file
from flask.typing import ResponseReturnValue

from openkbd.commands import read
from openkbd.commands.status import STATES
from openkbd.kb.layout import OVERVIEW, SUMMARY, TERM_FOLDERS, Layout, image_type
from openkbd.kb.records import State
from openkbd.kb.wiki_files import WikiFiles
from openkbd.search.browse import Entries
from openkbd.serve import article
from openkbd.serve.links import Addresses, page_url
from openkbd.serve.neighbours import picture
from openkbd.wiki.index import INDEX

PART_SIZE = 300_000  # characters, which take about half a second to render
ROWS = 200
RESULTS = 20
SHOWN_OF_QUEUE = 10
SHOWN_BACKLINKS = 12
_KNOWN_BACKLINKS = 200  # to the picture
LISTS = {f"/pages/{SUMMARY.folder}": "Documents"} | {
    f"/pages/{folder}": folder.capitalize() for folder in TERM_FOLDERS
}
# An SVG file that is opened by itself is a document, and could hold script.
_IMAGE_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def add_wiki_views(app: Flask, layout: Layout) -> None:
    wiki_files = WikiFiles(layout)

    @app.get("/")
    def front() -> ResponseReturnValue:
        page = layout.front_page()
        return redirect(page_url(page) if wiki_files.has(page) else "/status")

    @app.get("/wiki/<path:file>")
    def wiki(file: str) -> ResponseReturnValue:
        page = file.removesuffix(".md")
        bounds = {"size": PART_SIZE, "most_backlinks": _KNOWN_BACKLINKS}
        part, anchor = _wanted_part(), request.args.get("at", "")
        if page != file and (view := read.view_page(layout, page, part, anchor=anchor, **bounds)):
            return _show_page(wiki_files, page, view)
        if (kind := image_type(file)) and (path := wiki_files.file(file)):
            try:
                response = send_file(path, kind)
            except OSError as error:
                raise read.Unreadable(file, error) from error
            response.headers["Content-Security-Policy"] = _IMAGE_POLICY
            return response
        if wiki_files.has(file):
            return redirect(page_url(f"{file}.md"))
        if page.startswith(TERM_FOLDERS) and (moved := read.page_meant(layout, page)):
            return redirect(page_url(f"{moved}.md"))
        words = posixpath.basename(page).replace("-", " ")
        return render_template("error.html", title="No such page", words=words), 404

    @app.get("/pages/<path:folder>")
    def pages(folder: str) -> str:
        found = read.list_pages(layout, folder, limit=ROWS, offset=_offset())
        return _show_rows("list.html", found, title=LISTS.get(request.path, folder))

    @app.get("/backlinks/<path:page>")
    def backlinks(page: str) -> str:
        if not wiki_files.has(page):
            abort(404)
        found = read.backlinks(layout, page, limit=ROWS, offset=_offset())
        return _show_rows("list.html", found, title=f"Links to {page}")

    @app.get("/search")
    def results() -> str:
        query, part = request.args.get("q", ""), _wanted_part()
        found = read.search(layout, query, limit=part * RESULTS + 1)
        return render_template(
            "search.html",
            query=query,
            warnings=found.warnings,
            suggestion=found.suggestion,
            hits=found.hits[(part - 1) * RESULTS : part * RESULTS],
            part=part,
            parts=-(-len(found.hits) // RESULTS),
        )


def add_work_views(app: Flask, layout: Layout) -> None:
    @app.get("/status")
    def overview() -> str:
        found = read.activity(layout, limit=SHOWN_OF_QUEUE)
        return render_template("status.html", status=found.status, queue=found.queue)

    @app.get(f"/documents/<any({', '.join(STATES)}):state>")
    def documents(state: State) -> str:
        found = read.documents_in(layout, state, limit=ROWS, offset=_offset())
        return _show_rows("documents.html", found, state=state)

    @app.get("/history")
    def story() -> str:
        # Flask would replace the bytes of a path that is not UTF-8.
        fields = parse_qs(request.query_string.decode("latin-1"), errors="surrogateescape")
        found = read.story(
            layout, request.args.get("name"), os.fsencode(fields.get("path", [""])[0])
        )
        if found is None:
            abort(404, "No document has that name or path.")
        times = {run: time.strftime("%F %T", time.localtime(at)) for run, at in found.times.items()}
        return render_template("history.html", document=found, times=times)


def _show_page(wiki_files: WikiFiles, page: str, view: read.PageView) -> str:
    is_index = page.partition("/")[0] == INDEX
    text = view.text.replace("]] (short) —", "]] —") if is_index else view.text  # OpenKB's mark
    body = article.render(text, Addresses(wiki_files, view, PART_SIZE))
    return render_template(
        "page.html",
        page=page,
        view=view,
        title=view.title,
        body=body,
        has_heading=article.opens_with(body, view.title),
        picture=None if is_index or page == OVERVIEW else picture(view),
        shown_backlinks=SHOWN_BACKLINKS,
    )


def _wanted_part() -> int:
    return min(max(1, request.args.get("part", 1, type=int)), 10**9)


def _offset() -> int:
    return (_wanted_part() - 1) * ROWS


def _show_rows(template: str, found: Entries | read.Documents, **values: str) -> str:
    parts = -(-found.total // ROWS)
    return render_template(template, found=found, part=_wanted_part(), parts=parts, **values)
