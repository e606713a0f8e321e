"""Web sites on loopback."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.harness import note, write

ALLOW = ("--allow-host", "127.0.0.1")


def reply(body=b"", status=200, content_type="text/html", **headers):
    """`body` is text, bytes, or an iterator of bytes."""
    return status, {"Content_Type": content_type, **headers}, body


def page(number, *links):
    anchors = "".join(f'<a href="{link}">more</a> ' for link in links)
    text = note(number).partition("\n")[2]
    return reply(f"<title>Page {number}</title><p>{text}</p><p>{anchors}</p>")


def redirect(target):
    return reply(status=302, Location=target)


class Site(ThreadingHTTPServer):
    """`pages` maps a path to a reply, or to a function that makes one."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages, self.log = {}, []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def requests(self):
        return [path for path in self.log if path != "/robots.txt"]

    def cite(self, kb, **paths_by_name):
        """Add documents that cite these paths."""
        files = {
            f"{name}.md": f"{name} cites {', '.join(self.url + path for path in paths.split())}."
            for name, paths in paths_by_name.items()
        }
        kb.run("add", *(write(kb.root / "own", files) / file for file in files))

    def server_close(self):
        self.shutdown()
        super().server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.log.append(self.path)
        found = self.server.pages.get(self.path, reply(status=404))
        status, headers, body = found() if callable(found) else found
        body = body.encode() if isinstance(body, str) else body
        with contextlib.suppress(OSError):  # the client may have given up
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name.replace("_", "-"), str(value))
            self.end_headers()
            for chunk in [body] if isinstance(body, bytes) else body:
                self.wfile.write(chunk)

    def log_message(self, *_):
        pass
