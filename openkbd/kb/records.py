"""What openkbd writes in the journal.

Tags and field order are a stored format: add fields at the end, with defaults, and raise the
journal's format version when an older release must not read past them.
"""

import os
import time
from typing import Literal, NamedTuple

from msgspec import Struct

from journal import Record
from openkbd.defaults import MAX_DEPTH, MIN_DEMAND, PER_HOST_CAP

DocumentState = Literal[
    "queued", "claimed", "committed", "duplicate", "failed", "missing", "removed"
]
State = DocumentState | Literal["unpacked"]  # an archive, which its members now stand for
Verdict = Literal["added", "updated", "moved", "skipped", "failed", "removed"]
StopReason = Literal["drained", "max_docs", "token_budget", "interrupted", "blocked"]
ReferenceState = Literal["queued", "claimed", "fetched", "failed", "refused"]
Action = Literal["merge", "hide", "pin", "set"]
Order = Literal["path", "completion", "quality", "manifest", "cost"]
Stamp = tuple[int, int, int]  # size, and modification and change times in nanoseconds
Rank = tuple[int, int]  # the run and position that put a document in reading order

LARGEST = 2**63 - 1  # of the numbers that the journal and the catalog can hold
# Raise it whenever the same digests would render differently.
RENDERER_VERSION = 5
UNPLACED = -1  # the position in a rank, until all that it is ordered against has been read
OUT_OF_DATE: Stamp = (-1, 0, 0)  # no file has it

_FINE_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2_000_000_000


def stamp_of(status: os.stat_result) -> Stamp:
    """The change time also betrays an edit that restored the size and modification time."""
    modified, changed = status.st_mtime_ns, status.st_ctime_ns
    if max(abs(modified), abs(changed)) > LARGEST:  # some 292 years from 1970
        modified, changed = modified % LARGEST, changed % LARGEST
    return status.st_size, modified, changed


def trusted(stamp: Stamp, read_since_ns: int | None = None) -> Stamp:
    """Return the stamp, spoiled if the file changed as it was read, or may yet in the same tick."""
    size, modified, changed = stamp
    tick = _FINE_TICK_NS if changed % 10_000_000 else _COARSE_TICK_NS
    now = time.time_ns()
    return (size, modified, 0) if (read_since_ns or now) - tick < changed < now + tick else stamp


def today() -> str:
    return time.strftime("%Y-%m-%d")


class PageSettings(Struct, frozen=True, omit_defaults=True):
    """The settings that pages depend on."""

    min_sources: int = 2
    aliases: dict[str, str] = {}
    blocked_terms: tuple[str, ...] = ()
    renderer: int = 1


class Override(Struct, frozen=True, omit_defaults=True):
    """What a person has set for a document. None leaves what the document says."""

    title: str | None = None
    description: str | None = None
    date: str | None = None  # empty for none
    authors: tuple[str, ...] | None = None
    tags: tuple[str, ...] | None = None


class Origin(Struct, frozen=True, omit_defaults=True):
    """Where a download came from."""

    url: str
    charset: str = ""  # as the server declared it


class CrawlOptions(Struct, frozen=True):
    max_depth: int = MAX_DEPTH
    min_demand: int = MIN_DEMAND
    per_host_cap: int = PER_HOST_CAP
    allow_hosts: tuple[str, ...] = ()
    retry: bool = False


class RunOptions(Struct, frozen=True):
    """The flags of one run, with settings and defaults filled in."""

    timeout: float = 600.0
    order: Order = "path"
    max_docs: int | None = None
    token_budget: int | None = None
    compiler: str = ""
    model: str | None = None  # None if none was named, which is less than asking for "none"
    model_concurrency: int = 5
    copy: bool = False
    crawl: CrawlOptions | None = None
    ocr_pictures: bool = False
    removes_deleted: bool = False  # it is the daemon's, under `on_delete = "remove"`


class DocumentOptions(Struct, frozen=True, omit_defaults=True, gc=False):
    """What a run wanted for a document. It holds for whichever run gets to the document."""

    rank: Rank | None = None
    model: str | None = None
    copy: bool = False
    adopt: bool = False  # take its text from what OpenKB stored, whatever the file now holds
    origin: Origin | None = None
    named: bool = False  # a person named this very file, which brings back one that was removed


PLAIN = DocumentOptions()


class Member(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """A file in a container. Its name is only ever part of a key, never a path on disk."""

    name: bytes
    size: int
    hash: bytes = b""  # SHA-256; empty if it was not read
    offset: int = 0  # of its packed bytes
    length: int = 0  # of its packed bytes
    weight: int = 0  # the bytes of the outermost file that it accounts for
    method: int = 0  # of compression
    mark: int = 0  # a zip's checksum and time for it
    error: str | None = None  # why it cannot be read
    is_link: bool = False

    @property
    def stamp(self) -> Stamp:
        """As with a file's, the first two parts outlast a move."""
        content = int.from_bytes(self.hash[:7])
        return self.size, self.mark or content, content

    @property
    def entry_stamp(self) -> Stamp:
        """What a zip's directory alone says of it."""
        return self.size, self.mark, 0


class Run(Record, frozen=True):
    """The provenance that all of a run's records refer to."""

    run: int
    command: str
    request: str | None
    time: float
    options: RunOptions


class RunEnded(Record, frozen=True, tag="run_ended"):
    run: int
    stop_reason: StopReason
    queued: int


class Queued(Record, frozen=True):
    run: int
    path: bytes
    position: int
    redo: bool = False  # prepare it even if its bytes are already published
    handling: DocumentOptions = PLAIN


class Claimed(Record, frozen=True):
    run: int
    path: bytes
    attempt: int


class Released(Record, frozen=True):
    """A claim goes back to the queue."""

    path: bytes
    owner_died: bool


class Outcome(Record, frozen=True):
    """How a slot ended, and all that is then true of its document."""

    run: int
    path: bytes
    outcome: Verdict
    state: State | None  # None: the document is forgotten
    reason: str | None = None
    name: str | None = None  # held only while published
    published: bytes | None = None  # SHA-256 of the version in the wiki
    hash: bytes | None = None  # SHA-256 of the version last read
    stamp: Stamp | None = None
    rank: Rank | None = None
    passing: bool = False  # a failure that the same bytes may not meet again
    moved_from: bytes | None = None
    inputs: int | None = None  # one stamp for the pictures that the published version reads
    warnings: tuple[str, ...] = ()  # of the version that it publishes, for the document's history


class Styled(Record, frozen=True):
    """Every page now follows this style."""

    style: PageSettings


class Corrected(Record, frozen=True):
    """The pages now follow this entry of `corrections.toml`. With no value, it is gone.

    The value is the term to merge into, the documents to hide in, the type to pin as, or what is
    set. True hides everywhere, and pins as any type.
    """

    action: Action
    name: str  # a term as it was written, or the key of a document's name
    value: str | bool | tuple[str, ...] | Override | None


class Listed(Record, frozen=True):
    """The index and the registry now reflect every earlier record."""


class Clustered(Record, frozen=True):
    """The topics now reflect every earlier record."""

    topics: list[tuple[str, str, int, bytes | None]]  # the key, page, size and basis of each


class Rewritten(Record, frozen=True, tag="repainted"):
    """Files that a transaction left as a person made them are now up to date."""

    files: list[str]


class Rescued(Record, frozen=True):
    """A person's edit had to make way, and a copy was kept."""

    file: str
    copy: str


class Overviewed(Record, frozen=True):
    """A term's overview was written for this evidence, or failed to be. No basis: it is gone."""

    term: str
    basis: bytes | None
    error: str | None = None


class Spent(Record, frozen=True):
    """What a run's calls to a model have used since its last such record."""

    run: int
    model: str
    day: str  # local, as YYYY-MM-DD
    calls: int
    prompt_tokens: int
    reply_tokens: int


class Reference(Record, frozen=True):
    """All that is now true of a URL in the frontier. One that is only cited has no record."""

    run: int
    url: str
    state: ReferenceState
    depth: int
    path: bytes | None = None  # the document that it led to
    reason: str | None = None
    cited_as: tuple[str, ...] = ()  # identifiers that resolve to it


class Site(Record, frozen=True):
    """The provenance of all that a run fetched from one host and port."""

    run: int
    site: str
    time: float
    user_agent: str


class Stamped(Record, frozen=True):
    """A file that a transaction wrote has this stamp, so a scan need not read it."""

    path: bytes
    stamp: Stamp


class Wrote(Record, frozen=True):
    """Fingerprints of our own content that no Intent has, such as our part of a shared page."""

    files: list[tuple[str, bytes]]


class Confirmed(Record, frozen=True):
    """A page is right as it is, though no Intent for a shared file says so."""

    file: str
    fingerprint: bytes | None  # None: there is no file


class FormerName(Record, frozen=True, tag="former_name"):
    """Who last had a name, for a journal that lacks the outcomes which would tell."""

    name: str
    path: bytes
    hash: bytes


class Closed(Record, frozen=True):
    """The base has been closed to other users. Its permissions are a person's from here on."""


class Mounted(Record, frozen=True):
    """These are now the mount points that watched documents lie below."""

    points: list[bytes]


class Root(Record, frozen=True):
    """A folder was added or watched, so the base's ignore file starts from it."""

    path: bytes  # with a final slash


class Linked(Record, frozen=True):
    """A folder is watched by way of a symbolic link, which now leads to `target`."""

    path: bytes
    target: bytes


class Unpacked(Record, frozen=True):
    """With this stamp, a container holds what it was last said to hold, but for these changes."""

    path: bytes
    stamp: Stamp
    members: list[Member] = []  # new, changed or shifted
    gone: list[bytes] = []
    converter: int = 0  # the version that listed it


class Paused(Record, frozen=True):
    """Whether the daemon takes no documents."""

    is_paused: bool


class Purging(Record, frozen=True):
    """Once the documents at these paths are removed, their words must be erased."""

    paths: list[bytes]


class Purged(Record, frozen=True):
    """Every purge is finished."""


class Standing(Record, frozen=True):
    """In a snapshot, all that is true of a document. From `settled` on, its last outcome."""

    path: bytes
    state: State
    run: int
    position: int | None
    redo: bool
    handling: DocumentOptions
    owner_deaths: int
    settled: State | None
    outcome: Verdict | None
    reason: str | None
    name: str | None
    published: bytes | None
    hash: bytes | None
    stamp: Stamp | None
    rank: Rank | None
    inputs: int | None
    passing: bool
    failures: int


class Carried(Record, frozen=True):
    """In a snapshot, what outlasts the records that told of it."""

    kept_out: list[tuple[bytes, bytes]]  # the hash of what was removed, and its path
    leads: list[tuple[str, bytes]]  # a URL or an identifier, and the document that it led to
    stale_files: list[str]


class Step(NamedTuple):
    """One outcome in a document's history. All of one document have one `story`."""

    story: int
    run: int
    path: bytes
    name: str | None
    verdict: str
    state: State | None
    reason: str | None
    moved_from: bytes | None


class Steps(Record, frozen=True):
    """In a snapshot, the history that is kept."""

    steps: list[Step]


AnyRecord = (
    Run
    | RunEnded
    | Queued
    | Claimed
    | Released
    | Outcome
    | Styled
    | Corrected
    | Listed
    | Clustered
    | Rewritten
    | Rescued
    | Overviewed
    | Spent
    | Reference
    | Site
    | Stamped
    | Wrote
    | Confirmed
    | FormerName
    | Closed
    | Mounted
    | Root
    | Linked
    | Unpacked
    | Paused
    | Purging
    | Purged
    | Standing
    | Carried
    | Steps
)
