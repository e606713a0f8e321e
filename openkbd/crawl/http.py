"""One request, to an address that the guard has passed, within a time and a size."""

import contextlib
import http.client
import socket
import ssl
import threading
import time
from collections.abc import Iterator
from email.message import Message
from importlib import metadata
from typing import NamedTuple
from urllib.parse import urlsplit

import urllib3
from urllib3.connection import HTTPConnection, HTTPSConnection

from openkbd.crawl.guard import Guard, Unfetched
from openkbd.errors import describe
from openkbd.threads import Threads

AGENT_NAME = "openkbd"
USER_AGENT = f"{AGENT_NAME}/{metadata.version('openkbd')}"
WITH_CONTENT = (200, 203)  # the second has passed through a proxy that may have changed it
_CONNECT_SECONDS = 10.0
_HEADERS = {
    "User-Agent": USER_AGENT,
    "Accept": "*/*",
    "Accept-Encoding": "gzip, deflate",
    "Connection": "close",
}


class TooSlow(Unfetched):
    """The time ran out."""


class TimeLimit:
    """The time that one download may take, over all of its requests.

    It runs only during requests: waiting one's turn at a host is not the server's doing.
    """

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.used = 0.0

    @contextlib.contextmanager
    def running(self) -> Iterator[float]:
        """Give the deadline. What ends after it is too slow, however else it ended."""
        start = time.monotonic()
        try:
            yield start + self.seconds - self.used
        finally:
            self.used += time.monotonic() - start
            if self.used >= self.seconds:
                raise TooSlow(f"it took more than {self.seconds:g} s") from None


class Response(NamedTuple):
    status: int
    headers: Message
    body: bytes  # empty unless the status is one of WITH_CONTENT


def get(url: str, guard: Guard, limit: TimeLimit, most_bytes: int) -> Response:
    """It follows no redirect. A body is cut off just past `most_bytes`, once decompressed."""
    parts = urlsplit(url)
    headers = {"Host": parts.netloc, **_HEADERS}
    try:
        with (
            limit.running() as deadline,
            contextlib.closing(_connect(url, guard, deadline)) as connection,
        ):
            connection.timeout = limit.seconds
            with _cut_off_at(deadline, connection.sock):
                target = url.removeprefix(f"{parts.scheme}://{parts.netloc}")
                connection.request("GET", target, headers=headers, preload_content=False)
                with connection.getresponse() as response:
                    has_content = response.status in WITH_CONTENT
                    body = response.read(most_bytes + 1) if has_content else b""
                    if has_content and len(body) <= most_bytes:
                        body += response.read(1)  # which notices a body that was cut short
    except (OSError, http.client.HTTPException, urllib3.exceptions.HTTPError) as error:
        raise Unfetched(_cause(error)) from None
    message = Message()
    for name, value in response.headers.items():
        message[name] = value
    return Response(response.status, message, body)


def _connect(url: str, guard: Guard, deadline: float) -> HTTPConnection:
    parts = urlsplit(url)
    host, is_secure = parts.hostname or "", parts.scheme == "https"
    # The system's resolver takes no time limit, and cannot be interrupted.
    lookup = Threads(1).submit(lambda: guard.addresses(url, host))
    *others, last = lookup.result(deadline - time.monotonic())

    def connect(address: str) -> HTTPConnection:
        port = parts.port or (443 if is_secure else 80)
        if (left := deadline - time.monotonic()) <= 0:
            raise TimeoutError
        timeout = min(_CONNECT_SECONDS, left)
        connection = (
            HTTPSConnection(address, port, timeout=timeout, server_hostname=host)
            if is_secure
            else HTTPConnection(address, port, timeout=timeout)
        )
        # It gives the whole timeout to connecting, and again to the TLS handshake.
        Threads(1).submit(connection.connect).result(left)
        return connection

    for address in others:
        with contextlib.suppress(urllib3.exceptions.ConnectTimeoutError):  # also if it is refused
            return connect(address)
    return connect(last)


@contextlib.contextmanager
def _cut_off_at(deadline: float, connection: socket.socket) -> Iterator[None]:
    """A socket's own timeout would let a server that drips bytes hold us for ever."""
    with socket.fromfd(connection.fileno(), connection.family, connection.type) as twin:

        def shut_down() -> None:
            with contextlib.suppress(OSError):
                twin.shutdown(socket.SHUT_RDWR)

        timer = threading.Timer(deadline - time.monotonic(), shut_down)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()


def _cause(error: BaseException) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not valid ({error.verify_message})"
    if isinstance(cause := error.__cause__ or error, OSError):
        return f"the connection failed: {describe(cause)}"
    return f"the answer was incomplete or damaged ({type(cause).__name__})"
