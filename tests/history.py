"""One random history of a knowledge base, and what must hold after each of its commands."""

import copy
import functools
import hashlib
import json
import os
import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from random import Random
from unittest import mock

from journal import RealDisk
from openkbd.catalog import merit, outline, snapshot
from openkbd.collection import clusters
from openkbd.commit import committer
from openkbd.kb.corrections import load_corrections
from openkbd.kb.layout import CORRECTIONS, RESTORING, Layout
from openkbd.kb.stored import FROM_PAGES, read_published
from openkbd.repair.verify import verify
from openkbd.wiki import index
from openkbd.wiki.block import Page
from openkbd.wiki.pages import WARNINGS, our_keys
from tests import forked, people
from tests.containers import zipped
from tests.harness import note, without_originals, write
from tests.samples import BODIES, TOPICS, png

# Few of each, so that names collide, contents repeat, and terms gain and lose their pages.
STEMS = ("log", "mill", "tide", "weir")
# Beside raw/a, each history has one of these. Containers must behave as folders do.
SECOND_FOLDERS = ("raw/b", "raw/b.zip!", "raw/b", "raw/b.zip!/in.zip!")
TEXTS = [note(number, TOPICS[number % 3], BODIES[number % 4]).encode() for number in range(8)]
# Whether these are one term, two or none depends on which other texts are there.
for _numbers, _words in {
    (1,): "The tidal stream gauge (TSG) rose. The tidal stream gauge is a worry.",
    (2, 4): "The TSG rose, and the dyke stands above the TSG.",
    (0, 5): "The tidal stream gauge fell. We log the tidal stream gauge.",
    (7,): "We asked the Tay Survey Group (TSG). The TSG agreed.",
    (0, 4): "Dr. Ada M. Quill saw the harbour wall, and the harbour wall held.",
    (1, 2): "Dr. Ada Quill saw the harbor wall, and the harbor wall held.",
    (5,): "Dr. Ada B. Quill saw it too.",
    (0, 1, 2, 3, 5, 6): "The sluice leaks, so the sluice is shut.",
    (1, 2, 4, 5, 7): "## Field Protocol",
    (4, 7): "The field protocol is short. We kept to the field protocol, as a field protocol asks.",
}.items():
    for _number in _numbers:
        TEXTS[_number] += f"\n{_words}\n".encode()
TEXTS[0] += b"\n![A chart](chart.png)\n"
for _number in (1, 2, 3):  # each cites the next by its number, wherever that lies
    TEXTS[_number] = TEXTS[_number].replace(b"# ", b"# TR %d: " % _number, 1)
    TEXTS[_number] += b"\nSee TR %d.\n" % (_number % 3 + 1)
for _number in (4, 5):
    TEXTS[_number] = (
        b"---\ndate: 202%d-03-01\ntags: [trial, t%d]\n---\n" % (_number, _number) + TEXTS[_number]
    )
for _number in (3, 6):  # near-copies
    TEXTS[_number] += b"\n```\n%s\n```\n" % b" ".join(b"%d" % n for n in range(400))
NUMBERS = {hashlib.sha256(text).digest(): number for number, text in enumerate(TEXTS)}
CHARTS = (png(3), png(5))
# What each ignore file excludes.
RULES = {
    ("raw", "a/"): r"raw/a/.*",
    ("raw", "b.zip"): r"raw/b\.zip!/.*",
    ("raw", "*.md\n!tide.md\n!log.md"): r".*/(mill|weir)\.md",
    ("raw/b", "/log.md"): r"raw/b/log\.md",
    (".", "tide*"): r".*/tide\.md",
}
STRAYS = ("", "staging/", "staging/own/", "requests/", "journal/", "digests/", "digests/overviews/")

INDEX_FRAME = {b"# Knowledge Base Index", b"## Explorations"}
THEIRS = re.compile(rb"remark-\d+")
SHARED = re.compile(rb"^(?:title:|tags:|  -)(.*)", re.MULTILINE)
SAID = re.compile(rb"In trial (\d),|for (\d) years")


def succeed(root, *arguments):
    code, stdout, stderr = forked.run("--kb-dir", root, *arguments)
    assert code == 0, f"{arguments}\n{stdout}{stderr}"
    return stdout


def files_in(folder):
    found = {}
    for parent, _, names in os.walk(folder):
        for name in names:
            with open(path := f"{parent}/{name}", "rb") as file:
                found[path.removeprefix(f"{folder}/")] = file.read()
    return found


def packed(members, archive):
    """Return the zip at this path, given the bytes of all members by their paths."""
    names = sorted({path.removeprefix(f"{archive}!/").partition("!/")[0] for path in members})
    paths = {name: f"{archive}!/{name}" for name in names}
    return zipped(
        {name: members.get(path) or packed(members, path) for name, path in paths.items()}
    )


def texts_in(data):
    """Return the numbers of the texts that something quotes."""
    return {int(trial or int(years) - 2) for trial, years in SAID.findall(data)}


def generated_lines(page):
    """Leave out what a person added, and how their editor spelt the rest."""
    lines = re.sub(rb' # reader: .*|["\r]', b"", page).split(b"\n")
    warnings = [warning.encode() for warning in WARNINGS.values()]
    return [
        line
        for line in lines
        if line not in (b"", b"---", *warnings) and not line.startswith((b"<!--", b"# reader"))
        if not THEIRS.search(line) and not SHARED.match(line)
    ]


def shared_values(page):
    """Return what the keys hold that people write too, less their remarks."""
    values = re.findall(rb"[\w-]+", b" ".join(SHARED.findall(re.sub(rb"# reader: .*", b"", page))))
    return {value for value in values if not THEIRS.match(value)}


@functools.lru_cache(5000)
def fresh_build(documents, corrections):
    """Return the pages for the (name, text, chart) of each document, in path order."""
    with tempfile.TemporaryDirectory() as folder:
        (raw := Path(folder) / "raw").mkdir()
        for place, (name, number, chart) in enumerate(documents):
            write(raw / f"{place:02d}", {f"{name}.md": TEXTS[number]})
            write(raw / f"{place:02d}", {"chart.png": chart} if chart else {})
        write(raw.parent, {CORRECTIONS: corrections})
        succeed(folder, "add", raw)
        return files_in(f"{folder}/wiki")


class Memory:
    """What the journal has been told. It goes back in time with a restored backup."""

    def __init__(self):
        self.published = set()  # texts, ever
        self.removed = {}  # texts that must stay out: the paths that they were removed from
        self.maybe_removed = set()  # a killed command's request may be served at any time


class History:
    def __init__(self, seed, folder):
        self.random = Random(seed)
        self.root = folder / "kb"
        self.wiki, self.state = self.root / "wiki", self.root / ".openkbd"
        self.kb = Layout(self.root)
        self.steps = []  # to show with a failure
        self.seen = Counter()
        folders = ("raw/a", SECOND_FOLDERS[seed % len(SECOND_FOLDERS)])
        self.paths = [f"{folder}/{stem}.md" for folder in folders for stem in STEMS]
        self.packed = {}  # the bytes of each member, by path
        self.archives = {}  # path: its row in the catalog
        self.files = {}  # path: the number of its text
        self.rule = None
        self.targets = set()  # of any `remove`
        self.unserved = set()  # of a killed one
        self.documents = {}  # path: its row in the catalog
        self.memory = Memory()
        self.may_purge = False  # rescued copies go with a purged document, edits and all
        self.may_lack_proofs = False  # of older pages, which a snapshot drops
        self.backup = None
        self.corrections = []  # as the journal has them
        self.ever_set = set()  # names
        self.remarks = 0
        self.given_up = set()  # remarks that were rescued, and then deleted with the state
        self.older_pages = []  # as editors still have them open
        self.annotated = set()  # pages that are no longer byte for byte ours
        self.spoiled = set()  # pages that `verify` may complain of
        self.own = set()  # files that nothing could tell from a person's own
        self.mixed = set()  # names whose source and summary disagreed at a salvage
        self.is_out_of_step = False  # since a restore, until a salvage and a rebuild

    # So that a handful of documents have topics, and words that are everywhere.
    @mock.patch.object(merit, "_MANY", 3)
    @mock.patch.object(outline, "FEWEST_FOR_TOPICS", 3)
    @mock.patch.multiple(clusters, SMALLEST_CLUSTER=2, LEAST_MODULARITY=0)
    # And so that an index has parts, and is often written after the commits, as a large one is.
    @mock.patch.object(index, "PART_SIZE", 4)
    @mock.patch.object(committer, "SMALL_COLLECTION", 3)
    def run(self, length):
        self.files = {self.random.choice(self.paths): self.random.randrange(8) for _ in range(5)}
        for path, number in self.files.items():
            self.save(path, TEXTS[number])
        succeed(self.root, "add", self.root / "raw")
        self.look()
        self.memory.published.update(self.files.values())
        self.fresh = files_in(self.wiki)
        actions = {
            self.add: 6,
            self.add_one: 2,
            self.remove: 4,
            self.resume: 1,
            self.rebuild: 2,
            self.correct: 4,
            self.rotate: 2,
            self.watch: 2,
            self.restore: 1.5,
            self.lose_state: 1,
            self.compact: 2,
            self.back_up: 1,
        }
        for action in self.random.choices(list(actions), list(actions.values()), k=length):
            if self.backup is None or self.random.random() < 0.15:
                self.backup = (files_in(self.state), copy.deepcopy(self.memory))
            self.tamper()
            self.edit_corrections()
            action()

    # Commands.

    def add(self):
        self.edit_files()
        if self.command("add", self.root / "raw"):
            self.assert_ingested(self.files)
            for path, document in self.documents.items():
                assert document.state == "removed" or not self.is_ignored(path), path
                assert path in self.files or document.state in ("missing", "removed"), path

    def add_one(self):
        self.edit_files()
        if path := self.pick(self.files):
            self.memory.removed.pop(self.files[path], None)
            if self.command("add", self.root / path) and not self.is_ignored(path):
                assert self.documents[path].state != "removed"
                self.assert_ingested([path])

    def remove(self):
        self.edit_files()
        if not (targets := {self.pick(self.documents) for _ in range(2)} - {None}):
            return
        named = targets
        if (archive := self.pick(self.archives)) and self.random.random() < 0.3:
            named = {archive}
            targets = {path for path in self.documents if path.startswith(f"{archive}!/")}
        self.targets |= targets
        before = {path: NUMBERS.get(self.documents[path].published) for path in targets}
        for path in targets:
            texts = (self.files.get(path), before[path], NUMBERS.get(self.documents[path].hash))
            self.memory.maybe_removed.update(texts)
        purge = ["--purge"] * (self.random.random() < 0.4)
        self.may_purge |= bool(purge)
        self.may_lack_proofs |= bool(purge)
        if self.command("remove", *purge, *(self.root / target for target in sorted(named))):
            self.may_purge = self.may_purge and bool(self.unserved)
            assert not any(self.documents[path].name for path in targets & self.documents.keys())
            waiting = {self.files.get(path) for path, d in self.documents.items() if d.pending}
            for path, number in before.items():
                if number not in {None, *self.shown().values(), *waiting}:
                    self.memory.removed.setdefault(number, set()).add(path)
        else:
            self.unserved |= targets

    def resume(self):
        self.edit_files()
        if self.command("resume"):
            assert not any(document.pending for document in self.documents.values())

    def rebuild(self):
        if self.command("rebuild"):
            strays = (p for p in self.problems if "no document accounts for, so it is never" in p)
            left = (
                set(self.problems) - set(strays) - set(filter(self.is_about_state, self.problems))
            )
            assert not left or self.has_lost_digests(), left

    def correct(self):
        documents = [d for d in self.documents.values() if self.text_of(d) is not None]
        if not documents:
            return
        choice, document = self.random.choice, self.random.choice(documents)
        numbers = (self.text_of(document), self.text_of(choice(documents)))
        term, other = (choice([TOPICS[number % 3], BODIES[number % 4]]) for number in numbers)
        field = choice([["--title", "A new title"], ["--date", "1999"], ["--tag", "mine"]])
        arguments = choice(
            [
                ["merge", term, other],
                ["merge", other, term],
                ["hide", term, *choice([[], ["--in", document.name]])],
                ["pin", choice([term, "years"]), *choice([[], ["--type", "place"]])],
                ["set", document.name, *field],
            ]
        )
        self.ever_set.update([document.name] * (arguments[0] == "set"))
        if self.command(*arguments):
            assert arguments[0] in {entry.action for entry in self.corrections}

    def watch(self):
        """The daemon mends the stale pages whose blocks are intact."""
        (self.root / "inbox").mkdir(exist_ok=True)
        if self.command("watch", self.root / "inbox") and not self.is_out_of_step:
            of_pages = (p for p in self.problems if not self.is_about_state(p))
            spoilt = [p.split()[0] for p in of_pages if p.startswith("wiki/")]
            for file in (file for file in spoilt if (self.root / file).exists()):
                page = Page((self.root / file).read_bytes(), our_keys(file[5:-3]))
                is_intact = page.has_block and None not in page.parts
                if is_intact and not (self.may_lack_proofs and self.lacks_proof(file, page)):
                    assert page.has_conflict or "kept-" in file or self.dangles(file), file

    def lacks_proof(self, file, page):
        return not snapshot.read(
            self.kb, lambda view: all(view.catalog.written.holds(file, p) for p in page.parts)
        )

    def compact(self):
        """The snapshot alone says all that the journal said."""
        self.may_lack_proofs = True
        if self.command("compact"):
            before = (self.documents, self.archives, self.corrections)
            (self.state / "catalog.db").unlink()
            self.command("recover", may_crash=False)
            assert (self.documents, self.archives, self.corrections) == before

    def back_up(self):
        file, copy = self.root.with_name("backup"), self.root.with_name("copy")
        if self.corrections != load_corrections(self.kb):  # only an owner follows an edit
            self.command("recover", may_crash=False)
        if self.command("backup", file):
            restore = ("--kb-dir", copy, "restore", file)
            forked.run(*restore, die_at=self.random.randint(1, 200))
            if not (copy / ".openkbd").exists() or (copy / RESTORING).exists():
                succeed(*restore[1:])
            succeed(copy, "recover")
            assert files_in(copy / "wiki") == files_in(self.wiki)
            assert files_in(copy / "raw") == files_in(self.root / "raw")
            documents = snapshot.read(Layout(copy), lambda view: list(view.catalog.documents))
            assert {d.path.decode(): d for d in documents} == self.documents | self.archives
            shutil.rmtree(copy)

    def dangles(self, file):
        return all("dangling" in problem for problem in self.problems if problem.startswith(file))

    def rotate(self):
        """Documents keep their names, and so their notes, when their files trade places."""
        if not self.command("add", self.root / "raw", may_crash=False):
            return
        committed = [p for p, d in self.documents.items() if d.state == "committed"]
        paths = self.random.sample(committed, min(len(committed), self.random.randint(2, 3)))
        free = [path for path in self.paths if path not in self.files and not self.is_ignored(path)]
        free = [path for path in free if path not in self.documents]
        if len(paths) < 2:
            return
        names = {self.files[path]: self.documents[path].name for path in paths}
        end = self.pick(free) if free and self.random.random() < 0.5 else "raw/spare"
        for source, target in zip(paths, [end, *paths], strict=False):
            self.move(source, target)
        if end == "raw/spare":
            self.move(end, paths[-1])
        # Only a file's time tells a swap from two edits, and packing it changes that.
        is_untold = end == "raw/spare" and sorted("!/" in path for path in paths) == [False, True]
        if self.command("add", self.root / "raw") and not is_untold:
            shown = {number: self.documents[path].name for path, number in self.shown().items()}
            assert names.items() <= shown.items()

    def restore(self):
        """A backup of the state alone, which is older than the wiki."""
        self.note("restore")
        files, memory = self.backup
        self.delete_state("")
        write(self.state, files)
        self.memory, self.is_out_of_step = copy.deepcopy(memory), True
        for number in self.shown().values():  # named back since, so a salvage keeps its pages
            self.memory.removed.pop(number, None)
        self.give_up_on_stripped_pages()
        self.look()
        self.command(*self.random.choice([["rebuild"], ["recover"], ["add", self.root / "raw"]]))
        if self.random.random() < 0.5:
            self.command("recover", "--salvage", may_crash=False)

    def lose_state(self):
        before = self.documents
        lost = self.random.choice(["catalog.db", "journal", ""])
        self.note("lose", lost)
        if lost == "catalog.db":
            (self.state / lost).unlink(missing_ok=True)
            self.command("recover", may_crash=False)
            assert self.documents == before
            return
        self.delete_state(lost)
        pages = files_in(self.wiki)
        if any(people.MARKER.search(pages[page]) for page in pages if page.startswith("sources/")):
            assert forked.run("--kb-dir", self.root, "add", self.root / "raw")[0] == 3
            assert files_in(self.wiki) == pages
        if not lost:
            self.memory, self.is_out_of_step, self.documents = Memory(), True, {}
            self.give_up_on_stripped_pages()
        self.command("recover", "--salvage")

    def delete_state(self, part):
        if not part:
            self.given_up.update(
                THEIRS.findall(b"".join(files_in(self.state / "rescued").values()))
            )
        shutil.rmtree(self.state / part)

    def command(self, *arguments, may_crash=True):
        """Run it, recover if it is killed, and check the result. Say whether it finished."""
        before, documents = self.everything(), self.documents
        die_at = self.random.randint(1, 70) if may_crash and self.random.random() < 0.4 else None
        code, said = self.attempt(*arguments, die_at=die_at)
        self.memory.published.update(self.files.values() if code == forked.KILLED else ())
        if code == forked.KILLED:
            self.assert_nothing_is_lost(before)
            steps, earlier = len(self.steps), before
            self.tamper(is_mid_crash=True)
            self.edit_corrections()
            before = self.everything()
            # A rollback takes back its rescue of a page, though the person has deleted that since.
            if any(step.startswith(("delete_page", "save_stale")) for step in self.steps[steps:]):
                before = {f: d for f, d in before.items() if f in earlier or "/rescued/" not in f}
            salvage = ["--salvage"] * ("--salvage" in arguments)
            if salvage and self.is_out_of_step:
                self.note_mixed_pages()
                self.give_up_on_stripped_pages()
            for _ in range(self.random.choice([0, 0, 1, 2])):
                self.attempt("recover", *salvage, *self.flags(), die_at=self.random.randint(1, 30))
            report = json.loads(succeed(self.root, "recover", "--json", *salvage, *self.flags()))
            self.seen.update(w for w in ("replayed", "rolled_back", "kept") if report[w])
        self.look()
        after = self.assert_nothing_is_lost(before)
        for file in after.keys() - before.keys() if code == 0 else ():
            if file.startswith(".openkbd/rescued/"):
                assert file.split("/")[2] in said, f"{file} came with no notice"
                self.seen["rescues"] += 1
        if arguments[0] != "remove" and "--salvage" not in arguments:
            self.assert_no_document_is_lost(documents)
        self.assert_removed_stay_out(documents)
        self.assert_wiki_is_fresh()
        if code == 0 and arguments[0] in ("add", "remove", "resume", "rebuild"):
            assert not self.topics_are_due()
        return code == 0

    def attempt(self, *arguments, die_at):
        self.note(*arguments, die_at)
        if "--salvage" in arguments and self.is_out_of_step:
            self.note_mixed_pages()
        code, stdout, stderr = forked.run("--kb-dir", self.root, *arguments, die_at=die_at)
        needs_salvage = code in (1, 3) and "--salvage" in stdout + stderr and self.is_out_of_step
        is_unknown = code == 2 and "no document" in stderr and self.is_out_of_step
        assert code in (0, forked.KILLED) or needs_salvage or is_unknown, (
            f"{arguments}\n{stdout}{stderr}"
        )
        assert "Traceback" not in stderr, stderr
        self.seen[f"{arguments[0]} {'killed' if code else 'finished'}"] += 1
        return code, stdout + stderr

    def flags(self):
        return self.random.choice([[], ["--rollback"]])

    # What people do.

    def edit_files(self):
        for _ in range(self.random.randint(0, 3)):
            kind = self.random.choice(["write"] * 3 + ["move", "copy", "delete", "chart", "ignore"])
            source, target = self.pick(self.files), self.random.choice(self.paths)
            if kind == "chart":
                self.note(kind, target)
                self.save(f"{os.path.dirname(target)}/chart.png", self.random.choice(CHARTS))
            elif kind == "ignore":
                self.change_rule()
            elif kind == "write" or source is None or kind == "copy":
                number = (
                    self.files[source] if source and kind == "copy" else self.random.randrange(8)
                )
                self.note("write", target, number)
                self.files[target] = number
                self.save(target, TEXTS[number])
            elif kind == "move":
                self.move(source, target)
            else:
                self.note(kind, source)
                self.save(source, None)
                del self.files[source]

    def edit_corrections(self):
        """Put a comment in place of an entry."""
        lines = (self.read(CORRECTIONS) or b"").splitlines(keepends=True)
        if self.random.random() < 0.25 and (entry := self.pick(x for x in lines if b" = " in x)):
            self.note("undo", entry)
            self.remarks += 1
            lines[lines.index(entry)] = b"# remark-%d\n" % self.remarks
            write(self.root, {CORRECTIONS: b"".join(lines)})

    def move(self, source, target):
        self.note("move", source, target)
        if "!/" in source + target:
            self.save(source, None)
            self.save(target, TEXTS[self.files[source]])
        else:
            (self.root / target).parent.mkdir(exist_ok=True)
            (self.root / source).replace(self.root / target)
        self.files[target] = self.files.pop(source)

    def save(self, path, data):
        """Write a file or a member. With no data, delete it."""
        if "!/" in path:
            self.packed = {p: d for p, d in (self.packed | {path: data}).items() if d}
            path = path.partition("!/")[0]
            data = packed(self.packed, path) if self.packed else None
        if data:
            write(self.root, {path: data})
        else:
            (self.root / path).unlink()

    def read(self, path):
        file = self.root / path
        return file.read_bytes() if file.exists() else self.packed.get(path)

    def change_rule(self):
        if self.rule:
            (self.root / self.rule[0] / ".openkbdignore").unlink()
        self.rule = None if self.rule else self.pick(RULES)
        self.note("ignore", self.rule)
        if self.rule:
            write(self.root / self.rule[0], {".openkbdignore": self.rule[1]})

    def tamper(self, *, is_mid_crash=False):
        for _ in range(self.random.choice([0, 0, 1, 2, 3])):
            pages = {p: d for p, d in files_in(self.wiki).items() if b"openkbd:begin" in d}
            if (page := self.pick(pages)) is None:
                return
            self.remarks += 1
            line = b"reader: remark-%d\n" % self.remarks
            others = [self.copy_page, self.move_page, self.delete_page, self.save_stale_page]
            others += [self.write_own_page] + [self.add_stray, self.copy_digest] * (
                not is_mid_crash
            )
            action = self.random.choice([*people.HARMLESS, *people.SPOILING, *others])
            self.note(action.__name__, page, self.remarks)
            self.seen[action.__name__] += 1
            self.older_pages.append((page, pages[page]))
            if action in others:
                action(page, line)
                continue
            write(self.wiki, {page: action(pages[page], line)})
            self.annotated.add(page)
            if action in people.SPOILING:
                self.spoiled.add(page)
            if action is people.strip_markers and (is_mid_crash or not self.is_generated(page)):
                self.own.add(page)  # as `verify` advises, to keep it

    def copy_page(self, page, _line):
        folder = self.random.choice([os.path.dirname(page), "notes", "notes/old"])
        target = os.path.join(folder, f"kept-{self.remarks}.md")
        write(self.wiki, {target: (self.wiki / page).read_bytes()})
        self.spoiled.add(target)

    def move_page(self, page, line):
        self.copy_page(page, line)
        self.delete_page(page, line)

    def delete_page(self, page, _line):
        (self.wiki / page).unlink()
        self.spoiled.add(page)

    def save_stale_page(self, _page, _line):
        page, data = self.random.choice(self.older_pages)
        write(self.wiki, {page: data})
        self.spoiled.add(page)
        self.annotated.add(page)

    def write_own_page(self, _page, line):
        text = b"A block ends with `" + people.END.strip() + b"`.\n" + people.END + line
        write(self.wiki, {f"concepts/own-{self.remarks}.md": text})
        self.own.add(f"concepts/own-{self.remarks}.md")

    def add_stray(self, _page, line):
        ending = self.random.choice([".txt", ".digest", ".overview", ".request", ".log"])
        write(self.state, {f"{self.random.choice(STRAYS)}own-{self.remarks}{ending}": line})

    def copy_digest(self, _page, _line):
        if digest := self.pick((self.state / "digests").glob("*.digest")):
            shutil.copy(digest, digest.with_stem(f"{digest.stem} 2"))

    # What must hold.

    def look(self):
        rows, self.corrections = snapshot.read(
            self.kb, lambda view: (list(view.catalog.documents), view.catalog.corrections.entries())
        )
        self.documents = {row.path.decode(): row for row in rows if not row.path.endswith(b".zip")}
        self.archives = {row.path.decode(): row for row in rows if row.path.endswith(b".zip")}

    def shown(self):
        """Return the text of each document that has pages, by path."""
        return {p: self.text_of(d) for p, d in sorted(self.documents.items()) if d.name}

    def text_of(self, document):
        return NUMBERS.get(document.published)

    def everything(self):
        files = files_in(self.root)
        derived = re.compile(
            r"\.openkbd/(catalog\.db|journal/\d+\.log|staging/[\d-]+)|raw/|\.openkb/"
        )
        return {file: data for file, data in files.items() if not derived.match(file)}

    def assert_nothing_is_lost(self, before):
        after = self.everything()
        # Until recovery, what a transaction has displaced waits in staging.
        staged = files_in(self.state / "staging")
        everywhere = b"".join([*after.values(), *staged.values()])
        remarks = set(THEIRS.findall(everywhere)) | self.given_up
        in_wiki = b"".join(data for file, data in after.items() if file.startswith("wiki/"))
        for file, data in before.items():
            page = file.removeprefix("wiki/")
            if self.may_purge and ("/rescued/" in file or page in self.spoiled):
                continue
            assert set(THEIRS.findall(data)) <= remarks, f"{file} has lost a person's words"
            if re.search(r"(kept|own)-\d+\.md", file) and page != file:
                assert after.get(file) == data, f"{file} is a person's, but was changed"
            if page.startswith("sources/") and page.endswith(".md"):
                unknown = texts_in(data) - self.memory.published
                assert unknown <= texts_in(everywhere), f"{file} was not ours to delete"
            is_whole = page != file and page not in self.spoiled and not self.is_out_of_step
            if is_whole and not staged:
                assert set(THEIRS.findall(data)) <= set(THEIRS.findall(in_wiki)), file
        originals = {
            f"raw/{p}": d for p, d in files_in(self.root / "raw").items() if p[-3:] == ".md"
        }
        originals |= {path: data for path, data in self.packed.items() if path[-3:] == ".md"}
        assert originals == {path: TEXTS[number] for path, number in self.files.items()}
        return after

    def assert_no_document_is_lost(self, before):
        """Only a new version, a move or a rule ends a document's pages."""
        shown = self.shown()
        for path, document in before.items():
            number = self.text_of(document)
            if document.name and self.files.get(path, number) == number and not self.rule:
                is_removed = path in self.targets and number in self.memory.maybe_removed
                assert path in shown or number in shown.values() or is_removed, f"{path} was lost"

    def assert_removed_stay_out(self, before):
        for path, number in self.shown().items():
            removed_from = self.memory.removed.pop(number, None)
            has_undone_an_edit = (
                path in (removed_from or ()) and path in before and before[path].name
            )
            is_named = path in before and before[path].pending and before[path].handling.named
            assert removed_from is None or has_undone_an_edit or is_named, f"{path} came back"
            self.memory.published.add(number)

    def assert_ingested(self, paths):
        shut = tuple(f"{path}!/" for path, row in self.archives.items() if row.settled == "removed")
        for path in (path for path in paths if not self.is_ignored(path)):
            if path.startswith(shut) and path not in self.shown():
                continue
            document, number = self.documents[path], self.files[path]
            assert NUMBERS[document.hash] == number
            if document.state == "removed":
                is_late = path in self.unserved  # it takes whatever the file holds by then
                assert number in self.memory.maybe_removed or is_late, f"{path} was never removed"
                self.memory.maybe_removed.add(number)
                continue
            # A killed command's request may have left it queued, for a look at its pictures.
            assert document.settled in ("committed", "duplicate")
            assert number in self.shown().values()
            if number == 0 and document.state == "committed" and not self.is_out_of_step:
                assert self.chart_of(document) == self.chart_for(path)

    def assert_wiki_is_fresh(self):
        """Each file is that of a fresh build, or `verify` names it and a person is to blame."""
        assert "claimed" not in {document.state for document in self.documents.values()}
        self.problems = verify(self.kb).problems
        named = {p.split()[0].removeprefix("wiki/") for p in self.problems if p.startswith("wiki/")}
        for problem in self.problems if not self.is_out_of_step else ():
            files = re.findall(r"wiki/(\S+\.md)|dangling link to (\S+);", problem)
            blamed = {page or f"{target}.md" for page, target in files} & self.spoiled
            assert blamed or self.is_about_state(problem), problem
        if self.has_lost_digests() or None in self.shown().values() or self.awaits_its_original():
            return
        if self.is_out_of_step and any("chart.png is missing" in p for p in self.problems):
            return  # a restored digest shows a picture that is gone, as no fresh build can
        if self.corrections != load_corrections(self.kb):
            assert self.is_out_of_step, "the file and the journal have other corrections"
            return
        published = ((self.documents[path], number) for path, number in self.shown().items())
        documents = tuple((d.name, number, self.chart_of(d)) for d, number in published)
        fresh = fresh_build(documents, self.read(CORRECTIONS) or b"")
        pages, self.fresh = files_in(self.wiki), fresh
        missing = {d.name for d in self.documents.values() if d.settled == "missing"}
        for path, document in self.documents.items():
            if document.name and (page := f"summaries/{document.name}.md") not in named | self.own:
                assert f"](../../{path.partition('!')[0]})".encode() in pages[page], page
        pages, fresh = without_originals(pages), without_originals(fresh)  # it has other folders
        outlines = {page for page in {*pages, *fresh} if page.startswith(("topics/", "overview."))}
        lagging = outlines if self.topics_are_due() else set()
        self.seen["topics compared"] += len(outlines - lagging - {"overview.md"})
        if not snapshot.read(self.kb, lambda view: view.catalog.listed):
            lagging |= {
                p for p in {*pages, *fresh} if p.startswith(("index.", "index/", "overview."))
            }
        for page in {*pages, *fresh} - named - self.own - lagging - {"log.md"}:
            ours, theirs = pages.get(page, b""), fresh.get(page, b"")
            folder, name = os.path.split(page.removesuffix(".md"))
            is_warned = bool(theirs) and folder in ("sources", "summaries") and name in missing
            assert (WARNINGS["missing"].encode() in ours) == is_warned, page
            if folder.startswith("sources/images") and not theirs and self.is_out_of_step:
                continue
            if page in self.annotated | self.spoiled or is_warned or THEIRS.search(ours):
                if page not in self.spoiled:
                    assert shared_values(ours) <= shared_values(theirs), page
                    assert people.front_matter(ours).count(b"tags:") <= 1, page
                ours, theirs = generated_lines(ours), generated_lines(theirs)
            if page == "index.md" and page in self.spoiled:  # its heading is a person's to change
                ours, theirs = (sorted({*lines} - INDEX_FRAME) for lines in (ours, theirs))
            assert ours == theirs, page
        self.seen["wikis compared"] += 1

    def topics_are_due(self):
        return snapshot.read(self.kb, lambda view: view.catalog.outline.is_due)

    def chart_of(self, document):
        chart = self.wiki / f"sources/images/{document.name}/chart.png"
        is_shown = self.text_of(document) == 0 and self.has_chart(document)
        return chart.read_bytes() if is_shown and chart.exists() else None

    def chart_for(self, path):
        """Without one beside it, a file shows the only other one in raw/."""
        beside = self.read(f"{os.path.dirname(path)}/chart.png")
        others = (p for p in ("raw/a/chart.png", "raw/b/chart.png") if not self.is_ignored(p))
        return (
            beside if beside or "!/" in path else next(filter(None, map(self.read, others)), None)
        )

    def has_chart(self, document):
        return bool(read_published(RealDisk(self.root), document.name).content.images)

    def has_lost_digests(self):
        return any(re.search(r"\.digest is (missing|not the version)", p) for p in self.problems)

    def is_about_state(self, problem):
        is_stray = re.search(r"(own-\d+| 2)\.digest is not in the journal|stray file", problem)
        return bool(is_stray or (self.rule and "excludes it" in problem))

    def is_generated(self, page):
        return page in self.fresh

    def give_up_on_stripped_pages(self):
        """With neither markers nor a journal that knows them, they are anyone's, and get listed."""
        pages = files_in(self.wiki)
        if stripped := {p for p in self.spoiled & pages.keys() if b"openkbd:begin" not in pages[p]}:
            self.own |= stripped | {"index.md"}

    def note_mixed_pages(self):
        """If its two pages and its entry are not of one version, nothing says what is current."""
        pages = files_in(self.wiki)
        # What was set has taken the place of what the document says.
        self.mixed |= self.ever_set
        for key, entry in json.loads((self.root / ".openkb/hashes.json").read_bytes()).items():
            source = pages.get(f"sources/{entry['doc_name']}.md", b"")
            if texts_in(source) - {NUMBERS.get(bytes.fromhex(key))}:
                self.mixed.add(entry["doc_name"])
        for page in (page for page in pages if page.startswith("sources/")):
            if texts_in(pages[page]) != texts_in(pages.get(f"summaries/{page[8:]}", b"")):
                self.mixed.add(page[8:-3])

    def awaits_its_original(self):
        names = self.mixed & {document.name for document in self.documents.values()}
        digests = (read_published(RealDisk(self.root), name) for name in names)
        return any(digest.content.converter == FROM_PAGES for digest in digests)

    def is_ignored(self, path):
        return bool(self.rule and re.fullmatch(RULES[self.rule], path))

    def pick(self, items):
        return self.random.choice(items) if (items := sorted(items)) else None

    def note(self, *words):
        self.steps.append(" ".join(map(str, words)).replace(f"{self.root}/", ""))
