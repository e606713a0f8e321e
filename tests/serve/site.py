"""A running `openkbd serve`."""

import contextlib
import http.client
from typing import NamedTuple
from urllib.parse import urlsplit

from tests.harness import PATIENCE, wait_for


class Reply(NamedTuple):
    status: int
    text: str
    headers: http.client.HTTPMessage


class Site:
    def __init__(self, kb):
        self.kb = kb
        self.server = kb.start("serve", "--port", 0)
        wait_for(lambda: self.server.stdout or self.server.popen.poll() is not None)
        assert self.server.stdout, self.server.stderr
        self.address = self.server.stdout.strip().removesuffix("/")
        self.port = urlsplit(self.address).port

    def get(self, path, method="GET", **headers):
        """Send the path exactly as it is given."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        with contextlib.closing(connection):
            connection.request(method, path, headers=headers)
            reply = connection.getresponse()
            return Reply(reply.status, reply.read().decode(errors="replace"), reply.headers)
