"""Writing to a knowledge base the way OpenKB 0.4.5 does."""

import hashlib
import json

from tests.harness import write

EMPTY_INDEX = (
    "# Knowledge Base Index\n\n## Documents\n\n## Concepts\n\n## Entities\n\n## Explorations\n"
)


class OpenKB:
    def __init__(self, kb):
        self._kb = kb
        if not kb.root.exists():
            files = {".openkb/config.yaml": "model: gpt-5.4\n", ".openkb/hashes.json": "{}"}
            write(kb.root, files | {"wiki/index.md": EMPTY_INDEX})

    def registry(self):
        return json.loads((self._kb.root / ".openkb/hashes.json").read_text())

    def names(self):
        return sorted(entry["doc_name"] for entry in self.registry().values())

    def add(self, path, name, *, text=None, pages=None, concept="tidal-power"):
        """`text` is what it converted the file to, and `pages` are those of a long PDF."""
        data, root = path.read_bytes(), self._kb.root
        entry = {"name": path.name, "doc_name": name, "type": path.suffix[1:], "path": str(path)}
        entry["raw_path"] = f"raw/{name}{path.suffix}"
        source = f"sources/{name}.{'json' if pages else 'md'}"
        if pages:
            entry |= {"type": "long_pdf", "doc_id": "4f0c"}
            text = json.dumps([{"page": n, "content": page} for n, page in enumerate(pages, 1)])
        self._save(name, {hashlib.sha256(data).hexdigest(): entry})
        summary = f'type: "Summary"\ndescription: "On {name}."\nfull_text: "{source}"'
        topic = f'type: "Concept"\nsources: ["summaries/{name}.md"]\ndescription: "An idea."'
        files = {
            entry["raw_path"]: data,
            f"wiki/{source}": text or data,
            f"wiki/summaries/{name}.md": f"---\n{summary}\n---\n\nOpenKB's prose on {name}.\n",
            f"wiki/concepts/{concept}.md": f"---\n{topic}\n---\n\nOpenKB's prose on an idea.\n",
        }
        write(root, files)
        self._list("## Documents\n", f"summaries/{name}", f"(short) — On {name}.")
        self._list("## Concepts\n", f"concepts/{concept}", "— An idea.")

    def remove(self, name):
        self._save(name, {})
        self._unlist(f"summaries/{name}")
        for folder in ("sources", "summaries"):
            (self._kb.wiki / folder / f"{name}.md").unlink()

    def _save(self, name, entries):
        others = {key: e for key, e in self.registry().items() if e["doc_name"] != name}
        write(self._kb.root, {".openkb/hashes.json": json.dumps(others | entries, indent=2)})

    def _list(self, heading, page, text):
        self._unlist(page)
        index = self._kb.page("index").replace(heading, f"{heading}- [[{page}]] {text}\n")
        write(self._kb.wiki, {"index.md": index})

    def _unlist(self, page):
        lines = self._kb.page("index").splitlines(keepends=True)
        kept = (line for line in lines if not line.startswith(f"- [[{page}]]"))
        write(self._kb.wiki, {"index.md": "".join(kept)})
