"""A chat-completions server on loopback, whose replies a test can spoil."""

import contextlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.samples import BODIES, TOPICS

KEY = "sk-test-0123456789"
MODEL = ("--model", "openai/stand-in")


class Call:
    def __init__(self, path, headers, body):
        self.path, self.headers, self.body = path, headers, body
        self.system, self.prompt = (message["content"] for message in body["messages"])
        self.material = re.search(r"<material>\n(.*)\n</material>", self.prompt, re.DOTALL)[1]
        self.fields = body["response_format"]["json_schema"]["schema"]["properties"]
        self.is_overview = "paragraphs" in self.fields

    @property
    def tokens(self):
        """The prompt's, counted as Qwen does: a word is one, and so is each digit or sign."""
        return len(re.findall(r" ?[A-Za-z]{1,8}|.", self.system + self.prompt, re.DOTALL))

    def answer(self):
        """Return what a good model would say."""
        sentences = re.findall(r"[A-Z][^.#\n]+\.", self.material)
        if self.is_overview:
            sources = list(map(int, re.findall(r"^\[(\d+)\]", self.material, re.MULTILINE)))
            return {"paragraphs": [{"text": f"In sum: {' '.join(sentences)}", "sources": sources}]}

        def terms(names, **extra):
            facts = {name: [s for s in sentences if name in s] for name in names}
            return [
                {"name": n, "facts": f, "definition": "", **extra} for n, f in facts.items() if f
            ]

        ends = list(dict.fromkeys(sentences[:1] + sentences[-1:]))
        return {
            "title": "A title from the model",
            "description": "Described by the model.",
            "summary": f"The model says: {' '.join(ends)}",
            "key_points": ends,
            "concepts": terms(TOPICS),
            "entities": terms(BODIES, type="organization"),
        }


def completion(content, finish_reason="stop", usage=(100, 10)):
    text = content if isinstance(content, str) else json.dumps(content)
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    counts = {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
    return 200, {}, {"choices": [choice], "usage": counts}


def failure(status, message="no", **headers):
    return status, headers, {"error": {"message": message}}


class ModelServer(ThreadingHTTPServer):
    """Set `respond` to a function of a Call. Where that returns None, the answer is good."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.calls = []
        self.respond = lambda call: None
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def digests(self):
        return [call for call in self.calls if not call.is_overview]

    def overviews(self):
        return [call for call in self.calls if call.is_overview]

    def server_close(self):
        self.shutdown()
        super().server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.calls.append(call := Call(self.path, self.headers, body))
        status, headers, reply = self.server.respond(call) or completion(call.answer())
        data = json.dumps(reply).encode()
        headers = {"Content_Type": "application/json", "Content_Length": len(data), **headers}
        with contextlib.suppress(OSError):  # the client may have given up
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name.replace("_", "-"), str(value))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass
