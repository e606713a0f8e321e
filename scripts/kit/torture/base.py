"""A knowledge base as its user sees it, and what must be true of it after a fault."""

import contextlib
import itertools
import json
import os
import re
import shutil
import sys
from collections import Counter
from pathlib import Path

from ..checks import require
from .program import Command

_LOGGED_AS = {"added": "ingest", "updated": "ingest", "moved": "move", "removed": "remove"}
_PRINTED = re.compile(r"^(added|updated|moved|removed|skipped) +(/.*?)(: .*)?\n", re.MULTILINE)
_LOG_ENTRY = re.compile(r"^## \[[-\d :]+\] (\w+) \| (.*)\n", re.MULTILINE)
_BLOCK = re.compile(rb"<!-- openkbd:begin .*?<!-- openkbd:end -->\n", re.DOTALL)
_OF_DOCUMENTS = ("sources/", "summaries/")
_LINK = re.compile(r"\[\[([^]|#]+)")


class Base:
    def __init__(self, root, outputs):
        self.root = root
        self.wiki = root / "wiki"
        self.staging = root / ".openkbd" / "staging"
        self._outputs = outputs
        self._numbers = itertools.count()
        self._notes = {}  # text: page
        self._doubled = None  # a page that the daemon has to mend
        self.archive, self.restored = (root.with_suffix(end) for end in (".tgz", ".restored"))
        self._earlier, self._last_seq = [], 0  # the outcomes up to the end of the last snapshot
        self._forgetting = None  # during a step that makes one: what it purges, and the journal
        self._erasable = set()  # pages that get no note during it
        outputs.mkdir()

    def command(self, *arguments):
        """A bare `backup` or `restore` gets the paths that belong to this base."""
        output = self._outputs / f"{next(self._numbers):04d}-{arguments[0]}"
        root = self.restored if arguments == ("restore",) else self.root
        archive = [self.archive] if arguments in (("backup",), ("restore",)) else []
        return Command(["--kb-dir", root, *arguments, *archive], output)

    def spare(self, root=None):
        """Return a base to look at and then `close`."""
        outputs = self._outputs / f"{next(self._numbers):04d}-spare"
        return Base(root or outputs / "kb", outputs)

    def close(self):
        if not sys.exception():  # or else it is evidence
            shutil.rmtree(self.root)
            flush(self.root.parent)

    def run(self, *arguments, codes=(0,)):
        with self.command(*arguments) as command:
            command.begin()
            command.require_exit(*codes)
        return command.stdout

    def exists(self):
        return (self.root / ".openkbd").is_dir()

    def journal_bytes(self):
        return sum(file.stat().st_size for file in self.root.glob(".openkbd/journal/*.log"))

    def finish_topics(self):
        """A daemon that is stopped as soon as its documents are in may not have got to them."""
        if "the topics lack" in self.run("status", codes=(0, 1)):
            self.run("resume")

    def finish_successors(self):
        """A duplicate that takes over is queued to be read. A second `remove` does not do that."""
        if any(document["state"] == "queued" for document in self.documents()):
            self.run("resume")

    def documents(self):
        return json.loads(self.run("list", "--json"))

    def outcomes(self):
        """Return all outcomes in order, as (outcome, path, name, hash, reason).

        Those that a snapshot has dropped are remembered. A purge's own are known by their effect.
        """
        if self._forgetting is None:
            return self._earlier + _outcomes(r for r in self._log() if r["seq"] > self._last_seq)
        (purged, before), documents = self._forgetting, self.documents()
        names, logged = {d["path"]: d["name"] for d in documents}, _outcomes(self._log())
        if purged:
            others = [o for o in before if o[2] and names.get(o[1]) == o[2] and o[1] not in purged]
            require(not Counter(others) - Counter(logged), "a purge took another's history")
        else:
            require(logged in (before, []), "a compaction has left a part of the history")
        removed = [d["path"] for d in documents if d["path"] in purged and d["state"] == "removed"]
        return self._earlier + [("removed", path, None, None, None) for path in removed]

    @contextlib.contextmanager
    def forgetting(self, purged):
        """For a step that compacts the journal, or purges these paths."""
        self._earlier = self.outcomes()
        # Under a rollback, a note there is rescued with nothing to tell it from the text.
        names = [d["name"] for d in self.documents() if Path(d["path"]) in purged]
        self._erasable = {f"sources/{name}.md" for name in names}
        self._forgetting = (set(map(str, purged)), _outcomes(self._log()))
        yield
        self._earlier, log = self.outcomes(), self._log()
        require(log[0]["type"] == "snapshot", "the journal starts with no snapshot")
        left = [o for o in _outcomes(log) if not purged or o[1] in self._forgetting[0]]
        require(not left, f"the journal still holds {left}")
        self._forgetting, self._erasable, self._last_seq = None, set(), log[-1]["seq"]

    def _log(self):
        return list(map(json.loads, self.run("log", "--json").splitlines()))

    def pages(self):
        return files_in(self.wiki)

    def corrections(self):
        return [file.read_bytes() for file in self.root.glob("corrections.toml")]

    def write_note(self, choice, twin):
        """Add a line to the end of some page, and save it as a careful editor does."""
        # Notes decide who may take a document's name, so the twin must have those too.
        theirs = twin.pages()
        pages = [
            page
            for page in self.pages()
            if page.endswith(".md") and (page in theirs or not page.startswith(_OF_DOCUMENTS))
        ]
        if not pages:
            return
        if pages[choice % len(pages)] in self._erasable:
            return
        note = f"A reader's note, number {len(self._notes)}.".encode()
        page = self._notes[note] = pages[choice % len(pages)]
        for base in (self, twin) if page.startswith(_OF_DOCUMENTS) else (self,):
            base._extend(base.wiki / page, b"\n" + note + b"\n")

    def double_a_block(self, choice):
        """As a merge does. It is the daemon's to mend."""
        blocks = {page: found[0] for page, d in self.pages().items() if (found := _BLOCK.search(d))}
        if blocks:
            self._doubled = sorted(blocks)[choice % len(blocks)]
            self._extend(self.wiki / self._doubled, blocks[self._doubled])

    def is_mended(self):
        with contextlib.suppress(FileNotFoundError):  # the daemon may be retracting it
            if self._doubled:
                return len(_BLOCK.findall((self.wiki / self._doubled).read_bytes())) <= 1
        return True

    def _extend(self, page, text):
        (draft := self.root / "draft").write_bytes(page.read_bytes() + text)
        flush(draft)
        draft.replace(page)
        flush(page.parent)

    def recover(self, *flags):
        """Recover, and check that it was thorough. Return what it reported."""
        report = json.loads(self.run("recover", "--json", *flags))
        again = self.run("recover")
        require(again.startswith("Nothing to recover."), f"a second recovery found work:\n{again}")
        self.require_sound()
        return report

    def require_sound(self, *, is_finished=False):
        """Until a step is finished, a new ignore rule or a doubled block may wait for it."""
        problems = json.loads(self.run("verify", "--json", codes=(0, 1)))["problems"]
        waiting = () if is_finished else ("excludes it", f"wiki/{self._doubled} has lost")
        problems = [problem for problem in problems if not any(w in problem for w in waiting)]
        require(not problems, f"verify found {problems}")
        pages, rescued = self.pages(), files_in(self.root / ".openkbd" / "rescued").values()
        for note, page in self._notes.items():
            homes = [page] if page.startswith(_OF_DOCUMENTS) else pages  # it follows a merge
            copies = sum(pages.get(home, b"").count(note) for home in homes)
            is_kept = copies == 1 or (not copies and any(note in file for file in rescued))
            require(is_kept, f"{page} holds {copies} copies of a person's {note}")

    def require_logged_once(self, outcomes):
        log = (self.wiki / "log.md").read_text().replace("\\", "")
        expected = [(_LOGGED_AS[o[0]], os.path.basename(o[1])) for o in effective(outcomes)]
        # Removing a duplicate changes no page, so it is logged only along with what does.
        names, optional = {}, set()
        for outcome, path, name, *_ in outcomes:
            if outcome == "removed" and names.get(path) is None:
                optional.add(("remove", os.path.basename(path)))
            names[path] = name
        sides = (_LOG_ENTRY.findall(log), expected)
        require_same(
            "log.md and the journal", *([e for e in s if e not in optional] for s in sides)
        )

    def require_whole_wiki(self):
        """Read the wiki as a person would, without recovering first."""
        pages = {
            path.removesuffix(".md"): data.decode()
            for path, data in self.pages().items()
            if b"<!-- openkbd:begin" in data or not data
        }
        for page, text in pages.items():
            require("<!-- openkbd:end -->" in text, f"{page} is cut short")
            for target in _LINK.findall(text):
                require(target in pages, f"{page} has a dangling link to {target}")
        listed = set(_LINK.findall(pages.get("index", "")))
        listed.update(_LINK.findall(pages.get("overview", "")))
        for page in pages.keys() - {"index", "overview"}:
            entry = page.replace("sources/", "summaries/")
            require(entry in listed, f"{page} is there, but the index lacks {entry}")

    def require_pages_of(self, other):
        """Compare bytes. Where a person wrote, their notes and blank lines are left out."""
        ours, theirs = self.pages(), other.pages()
        noted = {page for page in ours if any(note in ours[page] for note in self._notes)}
        for pages, page in itertools.product((ours, theirs), {*noted, *self._notes.values()}):
            lines = pages.pop(page, b"").splitlines()
            if generated := [line for line in lines if line and line not in self._notes]:
                pages[page] = generated
        differing = sorted(p for p in {*ours, *theirs} - {"log.md"} if ours.get(p) != theirs.get(p))
        require(not differing, f"{self.wiki} and {other.wiki} differ in {differing}")
        require(self.corrections() == other.corrections(), "the two corrections.toml differ")


def _outcomes(records):
    fields = ("outcome", "path", "name", "published", "reason")
    return [tuple(r[field] for field in fields) for r in records if r["type"] == "outcome"]


def effective(outcomes):
    """Return the outcomes that changed the wiki."""
    return [outcome for outcome in outcomes if outcome[0] in _LOGGED_AS]


def failed(outcomes):
    return [outcome for outcome in outcomes if outcome[0] == "failed"]


def printed_outcomes(stdout):
    """Return each (outcome, path) that a command showed, less skips that record nothing."""
    return {
        (outcome, path)
        for outcome, path, reason in _PRINTED.findall(stdout)
        if outcome != "skipped" or "duplicate" in reason
    }


def require_same(what, first, second):
    first, second = Counter(first), Counter(second)
    require(first == second, f"{what} differ: {[*first - second]} against {[*second - first]}")


def flush(path):
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def files_in(folder):
    paths = sorted(os.path.join(at, name) for at, _, names in os.walk(folder) for name in names)
    files = {}
    for path in paths:
        with open(path, "rb") as file:
            files[path.removeprefix(f"{folder}/")] = file.read()
    return files
