"""Listening on loopback."""

import contextlib
import logging
import socket
from collections.abc import Callable

from waitress.server import create_server

from openkbd.commands.read import list_pages
from openkbd.errors import UsageError, describe
from openkbd.kb.layout import Layout
from openkbd.prepare.convert.limits import MAX_FILE_BYTES
from openkbd.serve.acting import Actions
from openkbd.serve.admission import Admission
from openkbd.serve.app import create_app
from openkbd.serve.token import load_token

_LOOPBACK = "127.0.0.1"
_FORM_BYTES = 2**20  # around the files of an upload


def serve(
    layout: Layout,
    port: int,
    on_ready: Callable[[str, Callable[[], str]], None],
    *,
    allow_changes: bool = False,
) -> None:
    """Answer until the process ends. Port 0 is any free one.

    `on_ready` is given the address, and a maker of single-use ones for a browser's command line.
    """
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        cause = describe(error).partition(" (")[0]
        raise UsageError(f"cannot listen on port {port} ({cause}); give another --port") from error
    actions = Actions(layout)
    with listener, contextlib.closing(actions):
        token, port = load_token(layout), listener.getsockname()[1]
        admission = Admission(token, (_LOOPBACK, port))
        list_pages(layout, limit=0)  # if the index must be built, the terminal should say so
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a page with many images
        server = create_server(
            create_app(layout, admission, actions if allow_changes else None),
            sockets=[listener],
            ident="openkbd",
            max_request_body_size=MAX_FILE_BYTES + _FORM_BYTES if allow_changes else 1,
            threads=8,
        )
        front = f"http://{_LOOPBACK}:{port}/"
        on_ready(f"{front}?token={token}", lambda: f"{front}?ticket={admission.new_ticket()}")
        server.run()
