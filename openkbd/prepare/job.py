"""What passes between the owner and whatever prepares documents for it."""

from collections.abc import Iterable
from concurrent.futures import Future
from pathlib import Path
from typing import Literal, Protocol

import msgspec
from msgspec import Struct

from openkbd.errors import DISK_FULL, describe, is_disk_full
from openkbd.kb.records import Member, Origin, Stamp
from openkbd.kb.stored import Content
from openkbd.prepare.survey import OrderingFacts

# A file in staging would be flushed with the next commit, only to be deleted.
INLINE_BYTES = 12_000


class OpenkbText(Struct, frozen=True):
    """A text that OpenKB stored, which stands in for converting the file with this hash."""

    base: bytes
    name: str
    hash: bytes
    is_wanted_anyway: bool  # even if the file has changed or gone


class Job(Struct, frozen=True):
    path: bytes
    output: str | None  # the one file that the worker may write, in staging
    timeout: float
    known: list[bytes] = []  # hashes that need no conversion
    stored: tuple[bytes, str] | None = None  # a base and a name, whose text may stand in for it
    survey: bool = False
    digest: bool = True  # unless a model will
    copy: bool = False  # stage the file's own bytes too
    openkb_text: OpenkbText | None = None
    origin: Origin | None = None
    is_remote: bool = False  # the file is a copy, far from its neighbours
    ignoring: tuple[bytes, bytes | None] | None = None  # a base, and the root above the file
    recheck: bytes | None = None  # a known hash, of a document whose pictures may have changed
    file: bytes | None = None  # the outermost container, if `path` is a member's
    way: list[Member] = []  # from there to the member, as last listed
    stop_after: Literal["listing", "extracting"] | None = None  # the latter writes its own bytes
    pictures_since_ns: int = 0  # a list of the root's pictures is stale if it is older
    size: int = 0  # of its file when that was last seen, if known


class Result(Struct, frozen=True):
    """With neither `staged` nor an error, the bytes were known."""

    hash: bytes | None = None
    stamp: Stamp | None = None
    staged: bool = False
    is_from_store: bool = False  # the published text was digested again, and its images stay
    is_adopted: bool = False  # the text is the job's OpenKB text
    error: str | None = None
    passing: bool = False  # the same bytes may fare better later
    blocked: bool = False  # the error is the machine's, not the document's
    needs_neighbours: bool = False  # so a remote job was not done
    tokens: int = 0  # of its text, estimated
    survey: OrderingFacts | None = None
    inputs: int | None = None  # the stamp of the other files that it read
    has_new_inputs: bool = False  # its own bytes are known, yet it converts differently now
    members: list[Member] | None = None  # of a container, even if its own text has failed
    has_left: bool = False  # it is a member that its container no longer holds
    inline: bytes = b""  # a small output, in place of the file


class Prepared(Struct, frozen=True):
    """The content of a job's output file."""

    content: Content
    images: dict[str, bytes]
    original: bytes | None = None


def read_prepared(output: str, result: Result) -> Prepared:
    try:
        return msgspec.msgpack.decode(result.inline or Path(output).read_bytes(), type=Prepared)
    except msgspec.DecodeError:
        raise OSError("its prepared copy in staging was damaged") from None


def write_prepared(output: str, prepared: bytes, result: Result) -> Result:
    """Return `result`, or why the job's output could not be written."""
    # A surveyed document waits for all the others of its run, which memory could not hold.
    if result.staged and result.survey is None and len(prepared) <= INLINE_BYTES:
        return msgspec.structs.replace(result, inline=prepared)
    try:
        with open(output, "wb") as file:
            file.write(prepared)
    except OSError as error:
        reason = DISK_FULL if is_disk_full(error) else f"cannot write to staging: {describe(error)}"
        return Result(error=reason, blocked=True)
    return result


class Executor(Protocol):
    """Runs jobs. Whatever goes wrong with one, its future gives a Result."""

    @property
    def width(self) -> int:
        """How many jobs can run at once."""

    def submit(self, job: Job, lane: int) -> Future[Result]:
        """Jobs of one lane start in order, and lanes take turns."""

    def cancel(self, futures: Iterable[Future[Result]]) -> None:
        """Return once none of these jobs can write anything more."""

    def warm_up(self, count: int = 1) -> None:
        """Get ready for jobs that are likely to come."""

    def close(self) -> None: ...
