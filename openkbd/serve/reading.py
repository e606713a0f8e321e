"""The addresses of the wiki's pages, their pictures and their originals."""

import contextlib
import itertools
import posixpath
from typing import Any

from flask import Flask, abort, redirect, render_template, request, send_file
from flask.typing import ResponseReturnValue

from openkbd.commands import read
from openkbd.commands.about import Linked, about_document, about_term
from openkbd.commands.original import Unavailable, open_original
from openkbd.commands.story import Change, recent_changes
from openkbd.commands.view import PageView, headings_of, view_page
from openkbd.errors import OpenkbdError
from openkbd.kb.layout import OVERVIEW, SOURCE, SUMMARY, TERM_FOLDERS, Layout, image_type, kind_of
from openkbd.kb.wiki_files import WikiFiles
from openkbd.serve import article
from openkbd.serve.highlight import highlight
from openkbd.serve.links import Addresses, document_name, page_url
from openkbd.serve.neighbours import picture
from openkbd.serve.paging import ROWS, offset, pages_of, wanted_part
from openkbd.wiki.index import INDEX

PART_SIZE = 300_000  # characters, which take about half a second to render
SHOWN_BACKLINKS = 12
SHOWN_CHANGES = 8
_LONGEST_QUOTE = 2000  # characters; the cost of finding one grows with their square
_KNOWN_BACKLINKS = 200  # to the picture
# An SVG file that is opened by itself is a document, and could hold script.
_INERT = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:"
# A browser's viewer of PDFs does not start in a sandbox, but keeps a file apart from its site.
_PDF_POLICY = "script-src 'none'; connect-src 'none'; form-action 'none'; frame-ancestors 'none'"
_SHOWN_TYPES = ("application/pdf", "image/png", "image/jpeg")  # any other original is a download


def add_views(app: Flask, layout: Layout) -> None:
    wiki_files = WikiFiles(layout)

    def view(page: str) -> PageView | None:
        anchor, quote = request.args.get("at", ""), _quote()
        bounds = {"size": PART_SIZE, "most_backlinks": _KNOWN_BACKLINKS}
        return view_page(layout, page, wanted_part(), anchor=anchor, quote=quote, **bounds)

    @app.get("/")
    def home() -> ResponseReturnValue:
        if (found := view(page := layout.front_page())) is None:
            return redirect("/status")
        changes: list[Change] = []
        with contextlib.suppress(OpenkbdError):  # which the status explains
            changes = recent_changes(layout, SHOWN_CHANGES)
        return render_template("home.html", changes=changes, **_article(wiki_files, page, found))

    @app.get("/wiki/<path:file>")
    def wiki(file: str) -> ResponseReturnValue:
        page = file.removesuffix(".md")
        if page != file and (found := view(page)):
            shown = _article(wiki_files, page, found) | _beside(layout, wiki_files, page, found)
            return render_template("page.html", shown_backlinks=SHOWN_BACKLINKS, **shown)
        if (kind := image_type(file)) and (path := wiki_files.file(file)):
            try:
                response = send_file(path, kind)
            except OSError as error:
                raise read.Unreadable(file, error) from error
            response.headers["Content-Security-Policy"] = _INERT
            return response
        if wiki_files.has(file):
            return redirect(page_url(f"{file}.md"))
        if page.startswith(TERM_FOLDERS) and (moved := read.page_meant(layout, page)):
            return redirect(page_url(f"{moved}.md"))
        words, name = posixpath.basename(page).replace("-", " "), document_name(page)
        return render_template("error.html", title="No such page", words=words, name=name), 404

    @app.get("/original/<name>")
    def original(name: str) -> ResponseReturnValue:
        try:
            file, file_name = open_original(layout, name)
        except Unavailable as error:
            abort(404, str(error))
        kind = "application/pdf" if file_name.lower().endswith(".pdf") else image_type(file_name)
        response = send_file(
            file,
            kind if kind in _SHOWN_TYPES else "application/octet-stream",
            as_attachment=kind not in _SHOWN_TYPES,
            download_name="".join(char if char.isprintable() else "_" for char in file_name),
        )
        is_pdf = kind == "application/pdf"
        response.headers["Content-Security-Policy"] = _PDF_POLICY if is_pdf else _INERT
        return response

    @app.get("/pages/", defaults={"folder": ""})
    @app.get("/pages/<path:folder>")
    def pages(folder: str) -> str:
        if folder:
            found = read.list_pages(layout, folder, limit=ROWS, offset=offset())
        else:
            found = read.own_pages(layout, limit=ROWS, offset=offset())
        title = folder[:1].upper() + folder[1:] or "Your notes"
        shown = {"found": found, "folder": folder, **pages_of(found.total)}
        return render_template("list.html", title=title, **shown)

    @app.get("/backlinks/<path:page>")
    def backlinks(page: str) -> str:
        if not wiki_files.has(page):
            abort(404)
        found = read.backlinks(layout, page, limit=ROWS, offset=offset())
        shown = {"found": found, **pages_of(found.total)}
        return render_template("list.html", title=f"Links to {page}", **shown)


def _quote() -> str:
    return request.args.get("quote", "")[:_LONGEST_QUOTE]


def _article(wiki_files: WikiFiles, page: str, view: PageView) -> dict[str, Any]:
    is_index = page.partition("/")[0] == INDEX
    text = view.text.replace("]] (short) —", "]] —") if is_index else view.text  # OpenKB's mark
    body = article.render(text, Addresses(wiki_files, view, PART_SIZE), view.footnotes)
    marked = highlight(body, quote, request.args.get("core", "")) if (quote := _quote()) else None
    return {
        "page": page,
        "view": view,
        "title": view.title,
        "body": marked.body if marked else body,
        "has_heading": article.opens_with(body, view.title),
        "page_number": marked and marked.page_number,
        "lacks_quote": bool(quote) and not marked,
    }


def _beside(layout: Layout, wiki_files: WikiFiles, page: str, view: PageView) -> dict[str, Any]:
    kind, name = kind_of(page), document_name(page)
    contents, contents_page = view.headings, page
    if kind is SUMMARY:
        contents_page = SOURCE.page(name)
        is_short = wiki_files.size(contents_page) <= 4 * PART_SIZE
        contents = headings_of(layout, contents_page, PART_SIZE) if is_short else []
    term = about_term(layout, page) if kind and kind.is_term else None
    is_list = page == OVERVIEW or page.partition("/")[0] == INDEX
    return {
        "document": about_document(layout, name) if name else None,
        "term": term,
        "years": _years(term) if term else [],
        "contents": [] if term else [each for each in contents if each.text != view.title],
        "contents_page": contents_page,
        "picture": None if is_list else picture(view),
    }


def _years(sources: Linked) -> list[tuple[str, list[Any]]]:
    """Group them by month if all are of one year."""
    dated = [source for source in sources.first if source.date]
    digits = 4 if len({(source.date or "")[:4] for source in dated}) > 1 else 7
    groups = itertools.groupby(dated, lambda source: (source.date or "")[:digits])
    return [(period, list(group)) for period, group in groups]
