"""The application, and what holds for every response."""

from flask import Flask, Response, render_template
from werkzeug.exceptions import HTTPException, SecurityError

from openkbd.commands.read import Unreadable
from openkbd.errors import OpenkbdError
from openkbd.kb.layout import Layout
from openkbd.serve import views
from openkbd.serve.admission import Admission
from openkbd.serve.links import document_name, history_url, kind_label, page_url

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
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}


def create_app(layout: Layout, admission: Admission) -> Flask:
    app = Flask(__name__)
    app.config["TRUSTED_HOSTS"] = HOSTS
    app.jinja_options = {"finalize": _encodable, "trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.globals.update(base_name=layout.root.name, lists=views.LISTS)
    app.jinja_env.filters.update(url=page_url, kind=kind_label, document=document_name)
    app.jinja_env.filters.update(number="{:,}".format, history_url=history_url)
    app.before_request(admission.check)
    views.add_wiki_views(app, layout)
    views.add_work_views(app, layout)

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
        title, code = (
            ("Forbidden", 403) if isinstance(error, Unreadable) else ("Needs attention", 503)
        )
        return render_template("error.html", title=title, message=str(error)), code

    return app


def _encodable(value: object) -> object:
    """Show the bytes of a file name that is not UTF-8 as escapes."""
    if type(value) is str:
        return value.encode(errors="surrogateescape").decode(errors="backslashreplace")
    return value
