"""The application, and what holds for every response."""

from flask import Flask, Response, render_template
from werkzeug.exceptions import HTTPException, SecurityError

from openkbd.commands.read import Unreadable
from openkbd.errors import OpenkbdError, UsageError
from openkbd.kb.layout import Layout
from openkbd.prepare.convert.limits import MAX_FILE_BYTES
from openkbd.search.browse import MANY
from openkbd.serve import acting, finding, links, paging, reading, watching
from openkbd.serve.admission import Admission

# Any other name could be a stranger's, pointed at this machine to read the wiki from their site.
HOSTS = ["127.0.0.1", "localhost"]
_HEADERS = {
    # Behind the sanitiser, a second guard: no inline script, and nothing from anywhere else.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-cache",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}


def create_app(layout: Layout, admission: Admission, actions: acting.Actions | None) -> Flask:
    """Without `actions`, it changes nothing."""
    app = Flask(__name__)
    app.config["TRUSTED_HOSTS"] = HOSTS
    app.config["MAX_FORM_PARTS"] = acting.MOST_FILES
    app.jinja_options = {"finalize": _encodable, "trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.globals.update(
        base_name=layout.root.name,
        address=paging.address,
        may_change=actions is not None,
        largest_upload=MAX_FILE_BYTES,
        many=MANY,
    )
    app.jinja_env.filters.update(
        url=links.page_url,
        quote_url=links.quote_url,
        original_url=links.original_url,
        history_url=links.history_url,
        encoded=links.encoded,
        kind=links.kind_label,
        document=links.document_name,
        number="{:,}".format,
    )
    app.before_request(admission.check)
    for views in (reading, finding, watching):
        views.add_views(app, layout)
    if actions:
        acting.add_views(app, layout, actions)

    @app.after_request
    def add_headers(response: Response) -> Response:
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    @app.errorhandler(SecurityError)
    def refuse_host(_: SecurityError) -> Response:
        message = f"This server answers only to the names {' and '.join(HOSTS)}.\n"
        return Response(message, 400, mimetype="text/plain")

    @app.errorhandler(HTTPException)
    def explain_refusal(error: HTTPException) -> tuple[str, int]:
        page = render_template("error.html", title=error.name, message=error.description)
        return page, error.code or 500

    @app.errorhandler(OpenkbdError)
    def explain_fault(error: OpenkbdError) -> tuple[str, int]:
        kinds = {Unreadable: ("Forbidden", 403), UsageError: ("That does not work", 400)}
        title, code = kinds.get(type(error), ("Needs attention", 503))
        return render_template("error.html", title=title, message=str(error)), code

    return app


def _encodable(value: object) -> object:
    """Show the bytes of a file name that is not UTF-8 as escapes."""
    if type(value) is str:
        return value.encode(errors="surrogateescape").decode(errors="backslashreplace")
    return value
