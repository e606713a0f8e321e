"""The addresses that change the base. Each runs the command of its name, as the CLI does."""

import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from flask import Flask, abort, redirect, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import RequestEntityTooLarge

from openkbd.commands import correct, ingest
from openkbd.commands.correct import Correction
from openkbd.commands.ingest import Call
from openkbd.commands.status import status
from openkbd.commands.upload import save_upload
from openkbd.errors import Interrupted, OpenkbdError, UsageError
from openkbd.kb.faults import unexpected
from openkbd.kb.layout import Layout, image_type
from openkbd.kb.settings import load_settings
from openkbd.prepare.convert import is_photo
from openkbd.protocol.report import RunReport
from openkbd.serve.paging import fields
from openkbd.stop import Stop

PATIENCE_SECONDS = 2.0  # before the page of its result opens, to wait there
MOST_FILES = 1000  # of one upload
_KEPT = 100  # results

Command = Callable[[Call], RunReport | Correction]


@dataclass
class Action:
    title: str
    problems: list[str] = field(default_factory=list)
    report: RunReport | None = None
    correction: Correction | None = None
    stop: Stop = field(default_factory=Stop)
    done: threading.Event = field(default_factory=threading.Event)


class Actions:
    """Each has a thread, so a long import or a daemon that hangs holds up no page."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.by_id: dict[str, Action] = {}

    def start(self, action: Action, command: Command | None) -> str:
        for old in [key for key, each in list(self.by_id.items()) if each.done.is_set()][:-_KEPT]:
            self.by_id.pop(old, None)
        self.by_id[key := secrets.token_hex(8)] = action
        threading.Thread(target=self._run, args=(action, command)).start()
        action.done.wait(PATIENCE_SECONDS)
        return key

    def close(self) -> None:
        """What is unfinished stays queued, as after Ctrl-C."""
        for action in list(self.by_id.values()):
            action.stop.request()

    def _run(self, action: Action, command: Command | None) -> None:
        try:
            result = command(Call(self._layout, action.stop)) if command else None
            if isinstance(result, Correction):
                action.correction = result
            else:
                action.report = result
        except Interrupted:
            action.problems.append("the server was stopped first")
        except OpenkbdError as error:
            action.problems.append(str(error))
        except Exception as error:
            action.problems.append(unexpected(error))
        finally:
            action.done.set()


def add_views(app: Flask, layout: Layout, actions: Actions) -> None:
    def start(title: str, command: Command | None, *problems: str) -> ResponseReturnValue:
        return redirect(f"/result/{actions.start(Action(title, list(problems)), command)}", 303)

    @app.before_request
    def refuse_other_origins() -> None:
        """A browser sends the cookie from any port of this machine, but says which page asks."""
        if request.method == "POST":
            origin, site = request.headers.get("Origin"), request.headers.get("Sec-Fetch-Site")
            is_script = origin is None and "Authorization" in request.headers
            is_ours = origin == request.host_url.removesuffix("/")
            if not (is_script or is_ours) or site not in (None, "same-origin"):
                abort(403, "A change must come from one of this wiki's own pages.")

    @app.post("/do/retry")
    def retry() -> ResponseReturnValue:
        paths = [_path()] if "path" in request.form else []
        return start("Try again", lambda call: ingest.retry(call, paths))

    @app.get("/remove")
    def confirm() -> str:
        return render_template("confirm.html", path=fields().get("path") or abort(404))

    @app.post("/do/remove")
    def remove() -> ResponseReturnValue:
        path = _path()
        if request.form.get("confirm") != "yes":
            return render_template("confirm.html", path=path)
        return start("Remove", lambda call: ingest.remove(call, [path]))

    @app.post("/do/merge")
    def merge() -> ResponseReturnValue:
        term, into = _text("term"), _text("into")
        return start("Merge", lambda call: correct.merge(call, term, into))

    @app.post("/do/hide")
    def hide() -> ResponseReturnValue:
        term, name = _text("term"), request.form.get("document") or None
        return start("Hide", lambda call: correct.hide(call, term, name and f"summaries/{name}"))

    @app.post("/do/pin")
    def pin() -> ResponseReturnValue:
        term = _text("term")
        return start("Pin", lambda call: correct.pin(call, term))

    @app.post("/do/set")
    def set_title() -> ResponseReturnValue:
        path, title = _path(), _text("title")
        return start("Set a title", lambda call: correct.set_fields(call, path, {"title": title}))

    @app.post("/do/upload")
    def upload() -> ResponseReturnValue:
        reads_photos = load_settings(layout).ocr_pictures
        try:
            files = request.files.getlist("files")
        except RequestEntityTooLarge:
            abort(413, f"At most {MOST_FILES:,} files can be added at once. Put them in a zip.")
        saved: list[Path] = []
        problems = []
        for file in filter(None, files):
            try:
                saved.append(save_upload(layout, file.filename or "", file.stream))
            except UsageError as error:
                problems.append(str(error))
        if not saved:
            return start("Add files", None, *problems or ["no file was chosen"])
        # As in a folder, pictures that come with documents are for those to show.
        named = [p for p in saved if not image_type(p.name) or (reads_photos and is_photo(p.name))]
        named = named or [path for path in saved if is_photo(path.name)]
        if pictures := ", ".join(path.name for path in saved if path not in named):
            problems.append(f"saved for documents to show, and not read: {pictures}")
        command = (lambda call: ingest.add(call, named)) if named else None
        return start("Add files", command, *problems)

    @app.get("/result/<key>")
    def result(key: str) -> str:
        if (action := actions.by_id.get(key)) is None:
            abort(404, "The server no longer has that result. The status shows how things stand.")
        is_done = action.done.is_set()
        hindrances = [] if is_done else status(layout).alerts
        return render_template("result.html", action=action, is_done=is_done, hindrances=hindrances)


def _text(name: str) -> str:
    if "\0" in (text := request.form.get(name, "").strip()):
        abort(400, f"The field {name} is not text.")
    return text or abort(400, f"The field {name} is empty.")


def _path() -> str:
    """It comes percent-encoded, since a form cannot carry bytes that are not UTF-8."""
    path = unquote(_text("path"), errors="surrogateescape")
    return path if "\0" not in path else abort(400, "That is no path.")
