"""A stand-in for a model, on loopback. It answers openkbd and OpenKB 0.4.5 from the prompt alone.

It takes a text's commonest pairs of words for its terms, and quotes sentences for its prose.
"""

import contextlib
import json
import re
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.model_server import completion

TERMS = 3  # of each kind, in a document
FACTS = 12  # a rewritten page keeps only its newest
_PAIRS = {
    "concepts": r"(?=\b([a-z]{5,} [a-z]{4,})\b)",
    "entities": r"\b(?!The )([A-Z][a-z]+ [A-Z][a-z]+)\b",
}


@contextlib.contextmanager
def serving(latency):
    """Yield a server. `env` points either tool at it, and `prompts` has each call's length."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.socket.listen(128)  # a dropped connection would cost its caller a second
        server.latency, server.prompts = latency, []
        url = f"http://127.0.0.1:{server.server_port}/v1"
        server.env = {"OPENAI_BASE_URL": url, "OPENAI_API_BASE": url, "OPENAI_API_KEY": "none"}
        # These keep OpenKB off the network.
        server.env |= {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "OPENAI_AGENTS_DISABLE_TRACING": "1"}
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        due = time.monotonic() + self.server.latency
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        self.server.prompts.append(sum(len(_text(message)) for message in messages))
        prompts = [_text(message) for message in messages if message["role"] == "user"]
        material = re.search(r"<material>\n(.*)\n</material>", prompts[0], re.DOTALL)
        answer = _for_openkbd(material[1]) if material else _for_openkb(prompts)
        data = json.dumps(completion(answer)[-1]).encode()
        time.sleep(max(0, due - time.monotonic()))
        head = f"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(data)}"
        self.wfile.write(f"{head}\r\n\r\n".encode() + data)

    def handle(self):
        with contextlib.suppress(ConnectionError):  # a caller may be killed
            super().handle()


def _text(message):
    content = message["content"]
    return content if isinstance(content, str) else "".join(block["text"] for block in content)


def _facts(text, term=""):
    return [found for found in re.findall(r"[A-Z][^.#\n]+\.", text) if term in found][:3]


def _terms(text, kind):
    return [term for term, _ in Counter(re.findall(_PAIRS[kind], text)).most_common(TERMS)]


def _slug(term):
    return term.lower().replace(" ", "-")


def _for_openkbd(text):
    points = _facts(text) or [text[:100]]
    if sources := re.findall(r"^\[(\d+)\] ", text, re.MULTILINE):
        return {"paragraphs": [{"text": " ".join(points), "sources": list(map(int, sources))}]}
    gist = {"title": points[0], "description": points[0], "summary": " ".join(points)}
    for kind in _PAIRS:
        terms = _terms(text, kind)
        gist[kind] = [{"name": t, "facts": _facts(text, t), "type": "organization"} for t in terms]
    return gist | {"key_points": points}


def _for_openkb(prompts):
    """Its steps are a summary, a plan, each planned page, and the summary again."""
    text = re.search(r"Full text:\n(.*)\n\nWrite a summary", prompts[0], re.DOTALL)[1]
    links = {term: f"[[concepts/{_slug(term)}]]" for term in _terms(text, "concepts")}
    points = [f"- {link}: {' '.join(_facts(text, term)[-1:])}" for term, link in links.items()]
    summary, step = "\n".join([" ".join(_facts(text)), "", *points]), prompts[-1]
    if len(prompts) == 1:
        return {"description": " ".join(_facts(text)[:1]), "content": summary}
    if page := re.match(r"(?:Write|Update) the \w+ page for: (.*?)(?: \(type:.*)?\n", step):
        facts = dict.fromkeys(_facts(text, page[1]) + re.findall(r"^\* (.+)", step, re.MULTILINE))
        lines = [f"# {page[1]}", *(f"* {fact}" for fact in list(facts)[:FACTS]), ""]
        lines += [", ".join(link for term, link in links.items() if term != page[1]), ""]
        lines += re.findall(r"^## Related Documents\n(?:\n*- \[\[.*)+", step, re.MULTILINE)
        about = f"What the collected reports say about {page[1]}."
        return {"description": about, "content": "\n".join(lines), "type": "organization"}
    if "\nExisting concept" not in step:
        return summary
    plan = {kind: {"create": [], "update": [], "related": []} for kind in _PAIRS}
    for kind, actions in plan.items():
        for term in _terms(text, kind):
            action = "update" if re.search(rf"\n- {_slug(term)}[: ]", step) else "create"
            actions[action].append({"name": _slug(term), "title": term, "type": "organization"})
    return plan
