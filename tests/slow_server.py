"""A server on loopback that begins every answer and never ends one."""

import contextlib
import socketserver
import threading

HEADERS = b"HTTP/1.1 200 OK\r\nX-Padding: "
BODY = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 99999\r\n\r\n"
TLS_HANDSHAKE = b"\x16\x03\x03\x30\x00"
DASK_MESSAGE = (99_999).to_bytes(8, "little")

# The real command, on a machine whose resolver never answers. No query leaves the process.
WITH_STUCK_RESOLVER = """
import socket, threading
def look_up(host, port, family=0, type=0, proto=0, flags=0):
    if flags & socket.AI_NUMERICHOST:
        raise socket.gaierror(socket.EAI_NONAME, "not a number")
    threading.Event().wait()
socket.getaddrinfo = look_up
from openkbd.cli import main
main()
"""


class SlowServer(socketserver.ThreadingTCPServer):
    """It sends `opening`, and then a space at a time until the client hangs up."""

    daemon_threads = True

    def __init__(self, opening):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.opening, self.closed = opening, threading.Event()
        self.hung_up = threading.Event()
        self.address = f"127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def server_close(self):
        self.closed.set()
        self.shutdown()
        super().server_close()


class _Handler(socketserver.BaseRequestHandler):
    def handle(self):
        with contextlib.suppress(OSError):
            self.request.recv(1)
            self.request.sendall(self.server.opening)
            while not self.server.closed.wait(0.1):
                self.request.sendall(b" ")
        self.server.hung_up.set()
