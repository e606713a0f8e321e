"""What a run tells whoever asked for it. Each is sent only once it is durable."""

from collections.abc import Callable

from msgspec import Struct

from openkbd.kb.layout import Layout
from openkbd.kb.records import StopReason, Verdict


class DocumentOutcome(Struct, frozen=True, array_like=True, gc=False):
    """One document's outcome."""

    path: bytes
    outcome: Verdict
    name: str | None = None
    reason: str | None = None
    warnings: tuple[str, ...] = ()
    url: str | None = None  # that was fetched. If it led to no file, the path is empty.

    def shown(self, layout: Layout) -> str:
        return layout.shown(self.path) if self.path else self.url or ""


class Started(Struct, frozen=True, tag=True):
    run: int
    total: int
    queued: int  # those of the total that need work


class Settled(Struct, frozen=True, tag=True):
    lines: list[DocumentOutcome]
    queued: int
    notices: list[str] = []
    found: int = 0  # members of containers, by which the run's total grows


class Writing(Struct, frozen=True, tag=True):
    """How the run's overviews stand."""

    total: int
    written: int
    failed: int


class FrontierCounts(Struct, frozen=True):
    """How a crawl left the frontier."""

    residual: dict[str, int]  # references, by state
    blocked_by_bound: dict[str, int]


class Ended(Struct, frozen=True, tag=True):
    stop_reason: StopReason
    queued: int
    cause: str | None = None  # of a blocked run
    tokens: int = 0  # that models used
    census: FrontierCounts | None = None


class Refused(Struct, frozen=True, tag=True):
    """The owner cannot serve the request."""

    message: str
    exit_code: int


Event = Started | Settled | Writing | Ended | Refused
Listener = Callable[[Event], None]

UNCHANGED = "unchanged"
UNPACKED = "unpacked"  # no report shows such a line, since the members have their own
NO_MEMBERS = "it holds no files"
GONE = "the file is gone"
LEFT = "the watched link now leads to a folder that lacks it; its pages are kept"
STAYS_REMOVED = "it was removed, and has not changed since; add the file by name to bring it back"
