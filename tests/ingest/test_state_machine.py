"""After any history of changes and crashes, the wiki is that of a fresh build.

For a longer search: STATE_MACHINE_HISTORIES=500 STATE_MACHINE_SEED=7 pytest THIS_FILE
"""

import functools
import hashlib
import json
import os
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, event, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule
from msgspec import to_builtins

from openkbd.ingest.verify import verify
from openkbd.kb.layout import Layout
from openkbd.kb.status import list_documents
from openkbd.prepare.document import inspect
from tests.harness import BODIES, TOPICS, note, tree, write
from tests.ingest import forked

HISTORIES = int(os.environ.get("STATE_MACHINE_HISTORIES", "8"))
SEED = int(os.environ.get("STATE_MACHINE_SEED", "1"))

# Few of each, so that names collide, contents repeat, and terms gain and lose their pages.
PATHS = [f"raw/{folder}/{stem}.md" for folder in "ab" for stem in ("log", "mill", "tide", "weir")]
TEXTS = {
    hashlib.sha256(text.encode()).hexdigest(): text
    for text in (note(number, TOPICS[number % 3], BODIES[number % 4]) for number in range(8))
}
END = b"<!-- openkbd:end -->"

paths, contents = st.sampled_from(PATHS), st.sampled_from(list(TEXTS))
choices = st.integers(0, 63)
edits = st.lists(
    st.tuples(st.just("write"), paths, contents)
    | st.tuples(st.just("move"), choices, paths)
    | st.tuples(st.just("delete"), choices),
    max_size=3,
)
hand_edits = st.lists(
    st.tuples(st.sampled_from(["note", "key", "scribble", "delete"]), choices), max_size=3
)
recovery_flags = st.sampled_from([(), ("--rollback",)])
crashes = st.none() | st.fixed_dictionaries(
    {
        "step": st.sampled_from(range(1, 70)),
        "hand_edits": hand_edits,
        "recoveries": st.lists(st.tuples(recovery_flags, st.integers(1, 30)), max_size=2),
        "flags": recovery_flags,
    }
)


def succeed(root, *arguments):
    code, stdout, stderr = forked.run("--kb-dir", root, *arguments)
    assert code == 0, f"{arguments}\n{stdout}{stderr}"
    return stdout


def pages_of(root):
    pages = {page: data for page, data in tree(root / "wiki").items() if data is not None}
    del pages["AGENTS.md"]
    return pages


@functools.cache
def fresh_build(published):
    """Return the pages and the registry for a set of (path, name, content hash)."""
    with tempfile.TemporaryDirectory() as folder:
        succeed(root := Path(folder), "init")
        # A name, once given, is kept. So a file whose name came from elsewhere is moved in.
        elsewhere = {f"{name}.md": TEXTS[h] for p, name, h in published if Path(p).stem != name}
        if elsewhere:
            succeed(root, "add", write(root / "elsewhere", elsewhere))
            shutil.rmtree(root / "elsewhere")
        write(root, {path: TEXTS[content] for path, _, content in published})
        succeed(root, "add", root / "raw")
        return pages_of(root), json.loads((root / ".openkb/hashes.json").read_text())


class KnowledgeBase(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp()).resolve()
        self.wiki = self.root / "wiki"
        self.files = {}  # path: content hash
        self.documents = {}  # path: its entry in `list`
        self.written = {}  # a person's line: its page
        self.spoiled = set()  # pages whose generated text a person changed or deleted

    def teardown(self):
        shutil.rmtree(self.root)

    @initialize(files=st.dictionaries(paths, contents, min_size=3))
    def start(self, files):
        succeed(self.root, "init")
        self.add([("write", *file) for file in files.items()], None)

    @rule(edits=edits, crash=crashes)
    def add(self, edits, crash):
        self.edit_files(edits)
        if self.command("add", self.root / "raw", crash=crash):
            self.assert_ingested(self.files)
            gone = {d["state"] for path, d in self.documents.items() if path not in self.files}
            assert gone <= {"missing", "removed"}

    @rule(edits=edits, choice=choices, crash=crashes)
    def add_one(self, edits, choice, crash):
        self.edit_files(edits)
        if (path := pick(self.files, choice)) and self.command(
            "add", self.root / path, crash=crash
        ):
            self.assert_ingested([path])

    @rule(edits=edits, chosen=st.lists(choices, min_size=1, max_size=2), crash=crashes)
    def remove(self, edits, chosen, crash):
        self.edit_files(edits)
        targets = {pick(self.documents, choice) for choice in chosen} - {None}
        if targets and self.command(
            "remove", *(self.root / t for t in sorted(targets)), crash=crash
        ):
            assert not any(self.documents.get(target, {}).get("name") for target in targets)

    @rule(edits=edits, crash=crashes)
    def resume(self, edits, crash):
        self.edit_files(edits)
        if self.command("resume", crash=crash):
            assert "queued" not in {document["state"] for document in self.documents.values()}

    @rule(edits=hand_edits)
    def edit_pages(self, edits):
        for kind, choice in edits:
            page = pick(pages_of(self.root), choice)
            file, line = self.wiki / page, f"reader: remark {len(self.written)} {kind}\n".encode()
            data = file.read_bytes()
            if kind == "delete" and END in data:
                file.unlink()
                self.written |= {line: None for line, its in self.written.items() if its == page}
                self.spoiled.add(page)
                continue
            if kind == "scribble" and END in data:
                file.write_bytes(data.replace(END, line + END))
                self.spoiled.add(page)
            elif kind == "key" and data.startswith(b"---\n"):
                file.write_bytes(b"---\n" + line + data.removeprefix(b"---\n"))
            else:
                file.write_bytes(data + line)
            self.written[line] = page

    @rule(crash=crashes)
    def rebuild(self, crash):
        if self.command("rebuild", crash=crash):
            self.spoiled.clear()
            self.check()

    @rule()
    def lose_the_catalog(self):
        before = self.documents
        for file in (self.root / ".openkbd").glob("catalog.db*"):
            file.unlink()
        self.command("recover", crash=None)
        assert self.documents == before

    def edit_files(self, edits):
        for kind, *arguments in edits:
            if kind == "write":
                path, self.files[path] = arguments
                write(self.root, {path: TEXTS[self.files[path]]})
            elif source := pick(self.files, arguments[0]):
                content = self.files.pop(source)
                if kind == "move":
                    (target := self.root / arguments[1]).parent.mkdir(exist_ok=True)
                    (self.root / source).replace(target)
                    self.files[arguments[1]] = content
                else:
                    (self.root / source).unlink()

    def command(self, *arguments, crash):
        """Run it, recover if it was killed, and check the result. Say whether it finished."""
        before = self.published() if self.documents else set()
        code = self.attempt(*arguments, die_at=crash and crash["step"])
        if code == forked.KILLED:
            self.edit_pages(crash["hand_edits"])
            for flags, step in crash["recoveries"]:
                self.attempt("recover", *flags, die_at=step)
            report = json.loads(succeed(self.root, "recover", "--json", *crash["flags"]))
            for what in ("replayed", "rolled_back", "kept", "rescued"):
                if report[what]:
                    event(f"recovery {what}")
        listed = to_builtins(list_documents(Layout(self.root), None))
        self.documents = {os.path.relpath(d["path"], self.root): d for d in listed}
        if arguments[0] != "remove":  # only a new version, or a move, ends a document's pages
            holders = {path for path, _, _ in self.published()}
            shown = {content for _, _, content in self.published()}
            for path, _, content in before:
                if self.files.get(path, content) == content:
                    assert path in holders or content in shown, f"{path} was lost"
        self.check()
        return code == 0

    def attempt(self, *arguments, die_at):
        code, stdout, stderr = forked.run("--kb-dir", self.root, *arguments, die_at=die_at)
        assert code in (0, forked.KILLED), f"{arguments}\n{stdout}{stderr}"
        event(f"{arguments[0]} {'killed' if code else 'finished'}")
        return code

    def published(self):
        """Return the (path, name, content hash) of each document that has pages."""
        registry = json.loads((self.root / ".openkb/hashes.json").read_text())
        return frozenset((e["path"], e["doc_name"], content) for content, e in registry.items())

    def assert_ingested(self, paths):
        shown = {content for _, _, content in self.published()}
        for path in paths:
            assert self.documents[path]["state"] in ("committed", "duplicate")
            assert self.documents[path]["hash"] == self.files[path]
            assert self.files[path] in shown

    def check(self):
        published = self.published()
        named = {(path, d["name"]) for path, d in self.documents.items() if d["name"]}
        assert named == {(path, name) for path, name, _ in published}
        assert "claimed" not in {document["state"] for document in self.documents.values()}
        originals = {f"raw/{p}": data for p, data in tree(self.root / "raw").items() if data}
        assert originals == {path: TEXTS[content].encode() for path, content in self.files.items()}

        pages = pages_of(self.root)
        self.assert_nothing_written_is_lost(pages)
        fresh_pages, fresh_registry = fresh_build(published)
        assert json.loads((self.root / ".openkb/hashes.json").read_text()) == fresh_registry
        for page in {*pages, *fresh_pages} - {"log.md"} - (self.spoiled - pages.keys()):
            ours, theirs = pages.get(page, b""), fresh_pages.get(page, b"")
            if page in self.written.values():
                ours, theirs = self.generated_lines(ours), self.generated_lines(theirs)
            assert ours == theirs, page
        if not self.spoiled:
            assert verify(Layout(self.root)) == []

    def assert_nothing_written_is_lost(self, pages):
        rescued = b"".join(tree(self.root / ".openkbd/rescued").values())
        for line, page in self.written.items():
            copies = Counter(pages.get(page, b"").splitlines(keepends=True))[line]
            may_be_rescued = line.endswith(b"scribble\n") and line in rescued
            assert page is None or copies == 1 or (may_be_rescued and not copies), (page, line)

    def generated_lines(self, data):
        theirs = {b"\n", b"---\n", *self.written}
        return [line for line in data.splitlines(keepends=True) if line not in theirs]


@pytest.fixture(scope="module", autouse=True)
def _warm_up(tmp_path_factory):
    forked.preload()
    inspect(write(tmp_path_factory.mktemp("warm-up"), {"note.md": note(0)}) / "note.md")


def pick(items, choice):
    return sorted(items)[choice % len(items)] if items else None


TestAnyHistory = seed(SEED)(KnowledgeBase).TestCase
TestAnyHistory.settings = settings(
    max_examples=HISTORIES,
    stateful_step_count=15,
    phases=[Phase.generate],  # shrinking would take thousands of runs
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
