"""Transactions to interrupt, and what must be true after recovery."""

from typing import NamedTuple

from journal import Abort, Commit, Record, Store
from journal.disk import folders_above, make_folders_for
from journal.records import Ending
from tests.journal.simulated import SimulatedDisk

HOME = "state"
STAGING, RESCUED, JOURNAL = (f"{HOME}/{name}" for name in ("staging", "rescued", "journal"))


class Note(Record, frozen=True):
    text: str


EARLIER, DURING, LATER = Note("earlier"), Note("during"), Note("later")


class Scenario(NamedTuple):
    """Pages (.md) are shared with people. The log is appended to."""

    before: dict
    changes: dict
    addition: bytes = b""
    segment_size: int = 2**20

    @property
    def after(self):
        files = self.before | self.changes
        if self.addition:
            files[LOG] = files.get(LOG, b"") + self.addition
        return {path: data for path, data in files.items() if data is not None}

    def store(self, disk):
        return Store(disk, HOME, Note, folders=["wiki"], segment_size=self.segment_size)

    def prepare(self, disk):
        """Return a store, ready to write, on a disk that durably holds the files."""
        store = self.store(disk)
        store.create()
        make_folders_for(disk, self.before)
        for path, data in self.before.items():
            disk.create(path, data)
        store.recover()
        store.append([EARLIER])
        for path in ["..", *folders_above(self.before), *self.before]:
            disk.flush(path)
        return store

    def start(self, **abilities):
        return self.prepare(SimulatedDisk(**abilities))

    def commit(self, store):
        with store.transaction() as transaction:
            for path, new in self.changes.items():
                old = self.before.get(path)
                transaction.put(path, new, old=old, shared=path.endswith(".md"))
            if self.addition:
                transaction.append(LOG, self.addition)
        return store.commit(transaction, [DURING])


LOG = "wiki/log.md"
SCENARIOS = {
    "replace": Scenario(
        {"wiki/page.md": b"old page", "data/file": b"old file"},
        {"wiki/page.md": b"new page", "data/file": b"new file"},
    ),
    "folders": Scenario(
        {"wiki/emptied/last.md": b"last page"},
        {"wiki/emptied/last.md": None, "wiki/new/deep/first": b"first file"},
    ),
    "append": Scenario(
        {LOG: b"# Log\n", "wiki/file": b"old file"}, {"wiki/file": None}, b"an entry\n"
    ),
    "rollover": Scenario({}, {"wiki/page.md": b"new page"}, b"first entry\n", segment_size=1),
}
WHOLE = Scenario(
    before={path: data for s in SCENARIOS.values() for path, data in s.before.items()},
    changes={path: data for s in SCENARIOS.values() for path, data in s.changes.items()},
    addition=b"an entry\n",
)


def tree(image):
    """Return the files and folders that transactions govern."""
    return {p: data for p, data in image.items() if p and not p.startswith(HOME) and p != "wiki"}


def with_folders(files):
    return tree(dict.fromkeys(folders_above(files)) | files)


def files_in(image):
    return {path: data for path, data in tree(image).items() if data is not None}


def below(folder, image):
    return {path: data for path, data in image.items() if path.startswith(f"{folder}/")}


class History(NamedTuple):
    notes: list
    ending: Ending | None

    @classmethod
    def read(cls, store):
        reader = store.reader()
        records = [entry.record for entry in reader.entries()]
        assert not reader.open_transaction
        assert not reader.torn_tail
        endings = [record for record in records if isinstance(record, Commit | Abort)]
        assert len(endings) <= 1
        history = cls([r for r in records if isinstance(r, Note)], *endings or [None])
        assert history.notes[0] == EARLIER
        assert history.notes.count(DURING) == isinstance(history.ending, Commit)
        return history

    @property
    def committed(self):
        return DURING in self.notes
