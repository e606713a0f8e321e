"""The addresses that show the work: the status, the documents and their histories."""

import os
import re
import shlex
import time

from flask import Flask, abort, render_template
from markupsafe import Markup

from openkbd.commands.skipped import survey
from openkbd.commands.status import STATES, DocumentInfo, some_documents, status
from openkbd.commands.story import story
from openkbd.commands.table import PARTIAL, WAITING, Choice, Table, Tables
from openkbd.errors import OpenkbdError, UsageError
from openkbd.kb.layout import Layout
from openkbd.prepare.ignore import IGNORED
from openkbd.serve.paging import ROWS, fields, offset, pages_of
from openkbd.serve.recent import Recent

TABLE_ROWS = 50
SHOWN_OF_QUEUE = 10
STATE_NAMES = {
    "committed": "in the wiki",
    PARTIAL: "partly read",
    "duplicate": "duplicate",
    **dict.fromkeys(("queued", WAITING), "waiting"),
    "claimed": "being read",
}
# Why a document is in a state, where its reason does not say, and what to do about it.
_EXPLANATIONS = {
    "queued": ("it waits its turn", "wait, or if nothing is running, run `openkbd resume`"),
    "claimed": ("it is being read", "wait, or if nothing is running, run `openkbd resume`"),
    "failed": ("it could not be read", "mend the file, or run `openkbd retry`"),
    "duplicate": ("another file has the same bytes", "nothing to do, or delete one of the two"),
    "missing": ("its file is gone", "put it back, or run `openkbd remove --missing`"),
    "removed": ("it was taken out", "to bring it back, name the file to `openkbd add`"),
}
_FOR_A_WARNING = "compare its page with the original"
# A path that a command quotes for the shell may hold a backtick.
_CODE = re.compile(r"""`(openkbd (?:'[^']*+'|"'"|[^`'])*+|[^`]*+)`""")


def add_views(app: Flask, layout: Layout) -> None:
    tables, folders = Tables(layout), Recent(lambda: survey(layout))

    def with_commands(text: str) -> Markup:
        """A command names its base, since a terminal may be anywhere."""
        parts, named = _CODE.split(text), f"openkbd --kb-dir {shlex.quote(str(layout.root))} "
        parts[1::2] = [re.sub("^openkbd ", lambda _: named, code) for code in parts[1::2]]
        parts = [part.encode(errors="backslashreplace").decode() for part in parts]
        forms = (Markup("{}"), Markup("<code>{}</code>"))
        return Markup().join(forms[number % 2].format(part) for number, part in enumerate(parts))

    app.jinja_env.filters.update(commands=with_commands, explained=_explained, advice=_advice)
    app.jinja_env.filters.update(state_name=lambda state: STATE_NAMES.get(state, state))
    app.jinja_env.filters.update(when=_when, shell=shlex.quote)

    @app.get("/status")
    def overview() -> str:
        found, queue = status(layout), some_documents(layout, "claimed", SHOWN_OF_QUEUE, 0)
        queue += some_documents(layout, "queued", SHOWN_OF_QUEUE - len(queue), 0)
        return render_template("status.html", status=found, queue=queue, survey=folders.get())

    @app.get("/documents", defaults={"state": ""})
    @app.get(f"/documents/<any({', '.join((*STATES, WAITING, PARTIAL))}):state>")
    def documents(state: str) -> str:
        given = {"state": state} | {
            k: v.strip() for k, v in fields().items() if k in Choice._fields
        }
        choice = Choice(**given)
        try:
            table = tables.table(choice, TABLE_ROWS, offset(TABLE_ROWS))
        except UsageError as error:  # the form stays, so that a mistyped date can be mended
            table = Table(0, [], {}, [str(error)])
        shown = {"table": table, "choice": choice, **pages_of(table.total, TABLE_ROWS)}
        return render_template("documents.html", **shown)

    @app.get("/documents/<any(skipped, unread):kind>")
    def files(kind: str) -> str:
        found = getattr(latest, kind) if (latest := folders.get()) else None
        if found is None and folders.fault:
            raise OpenkbdError(folders.fault)
        shown = {"files": found and found[offset() :][:ROWS], **pages_of(len(found or ()))}
        return render_template("files.html", kind=kind, total=len(found or ()), **shown)

    @app.get("/history")
    def history() -> str:
        given = fields()
        number = given.get("story", "")
        found = story(
            layout,
            number=int(number) if number.isdecimal() and len(number) < 19 else None,
            name=given.get("name", "").encode(errors="replace").decode(),
            path=os.fsencode(given.get("path", "")),
        )
        if found is None:
            abort(404, "No document has had that name or path.")
        return render_template("history.html", story=found)


def _explained(document: DocumentInfo) -> tuple[str, str] | None:
    """Return why it is not simply in the wiki, and the next step."""
    if document.state in _EXPLANATIONS:
        cause, step = _EXPLANATIONS[document.state]
        is_told = document.reason and document.state in ("failed", "duplicate")
        return _advice(document.reason or "", step) if is_told else (cause, step)
    if document.warnings:
        cause, step = _advice(document.warnings[0], _FOR_A_WARNING)
        return "; ".join([cause, *document.warnings[1:]]), step
    return None


def _advice(
    reason: str, otherwise: str = "save it in a format that openkbd reads"
) -> tuple[str, str]:
    """A reason gives its own next step after a semicolon, if it has one."""
    if reason == IGNORED:
        return reason, "to have it read, take its rule out of that file"
    cause, _, step = reason.partition("; ")
    return cause, step or otherwise


def _when(seconds: float | None) -> str:
    return "" if seconds is None else time.strftime("%F %H:%M", time.localtime(seconds))
