"""Listening on loopback."""

import logging
import socket
from collections.abc import Callable

from waitress.server import create_server

from openkbd.errors import UsageError, describe
from openkbd.kb.layout import Layout
from openkbd.search.browse import list_pages
from openkbd.serve.app import create_app

_LOOPBACK = "127.0.0.1"


def serve(kb: Layout, port: int, on_ready: Callable[[str], None]) -> None:
    """Answer until the process ends. `on_ready` is told the address. Port 0 is any free one."""
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        cause = describe(error).partition(" (")[0]
        raise UsageError(f"cannot listen on port {port} ({cause}); give another --port") from error
    with listener:
        list_pages(kb, limit=0)  # if the index must be built, the terminal is the place to say so
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a page with many images
        server = create_server(
            create_app(kb), sockets=[listener], ident="openkbd", max_request_body_size=1
        )
        on_ready(f"http://{_LOOPBACK}:{listener.getsockname()[1]}/")
        server.run()
