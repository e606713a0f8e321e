"""A running `openkbd serve`."""

import contextlib
import http.client
import os
from typing import NamedTuple
from urllib.parse import urlsplit

from tests.harness import OPENKBD, PATIENCE, wait_for, write


class Reply(NamedTuple):
    status: int
    text: str
    headers: http.client.HTTPMessage


class Site:
    def __init__(self, kb, *options, port=0, prefix=(), server=None, env=None):
        self.kb = kb
        command = [*prefix, OPENKBD, "--kb-dir", kb.root, "serve", "--port", port, *options]
        self.server = server or kb.processes.start(*command, env=env)
        wait_for(lambda: self.server.stdout or self.server.popen.poll() is not None)
        assert self.server.stdout, self.server.stderr
        self.printed = self.server.stdout.strip()
        self.address, _, self.token = self.printed.partition("/?token=")
        self.port = urlsplit(self.address).port

    def get(self, path, method="GET", **headers):
        return self.get_without_token(path, method, Authorization=f"Bearer {self.token}", **headers)

    def post(self, path, body, **headers):
        headers = {"Content-Type": "application/x-www-form-urlencoded"} | headers
        return self.get_without_token(path, "POST", body, **headers)

    def get_without_token(self, path, method="GET", body=None, **headers):
        """Send the path exactly as it is given."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        with contextlib.closing(connection):
            connection.request(method, path, body, headers=headers)
            reply = connection.getresponse()
            return Reply(reply.status, reply.read().decode(errors="replace"), reply.headers)

    def cookie(self):
        reply = self.get_without_token(f"/?token={self.token}")
        return reply.headers["Set-Cookie"].partition(";")[0]


def fake_opener(folder):
    """Return an environment in which `--open` only writes its address to `folder/opened`."""
    script = (
        f"#!/bin/sh\necho \"$@\" >'{folder}/partial' && mv '{folder}/partial' '{folder}/opened'"
    )
    for name in ("xdg-open", "open"):
        (write(folder, {name: script}) / name).chmod(0o755)
    return {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
