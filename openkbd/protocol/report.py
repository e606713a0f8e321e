"""The report of a run, put together from its events."""

import typing

import msgspec
from msgspec import Struct

from openkbd.errors import NeedsAttention, OpenkbdError, UsageError
from openkbd.kb.layout import Layout
from openkbd.kb.records import StopReason, Verdict
from openkbd.protocol import events


class DocumentReport(Struct, frozen=True, gc=False):
    path: str
    outcome: Verdict
    name: str | None
    reason: str | None
    warnings: tuple[str, ...]  # what could not be read
    url: str | None

    @staticmethod
    def of(line: events.DocumentOutcome, layout: Layout) -> "DocumentReport":
        details = (line.outcome, line.name, line.reason, line.warnings, line.url)
        return DocumentReport(line.shown(layout), *details)


class RunReport(Struct, frozen=True):
    run: int | None  # None if it was stopped before it began
    stop_reason: StopReason
    counts: dict[Verdict, int]
    residual: dict[str, int]
    documents: list[DocumentReport]  # in commit order
    cause: str | None  # of a blocked run
    notices: list[str]
    overviews: dict[str, int]  # written, failed, and left for later
    tokens: int  # that models used
    blocked_by_bound: dict[str, int]  # of a crawl that drained


class ReportBuilder:
    """Collects events, from one owner or from several in turn, and passes the news on."""

    def __init__(self, layout: Layout, listener: events.Listener | None) -> None:
        self._layout = layout
        self._listener = listener
        self._lines: dict[bytes | str | None, events.DocumentOutcome] = {}
        self._notices: list[str] = []
        self._queued = 0
        self._writing = events.Writing(0, 0, 0)
        self._end: events.Ended | events.Refused | None = None
        self.run: int | None = None

    @property
    def is_done(self) -> bool:
        return self._end is not None

    def __call__(self, event: events.Event) -> None:
        match event:
            case events.Started():
                self.run, self._queued = event.run, event.queued
            case events.Settled():
                news = [line for line in event.lines if self._is_news(line)]
                event = msgspec.structs.replace(event, lines=news)
                self._queued = event.queued
                self._notices += event.notices
            case events.Writing():
                self._writing = event
            case events.Ended() | events.Refused():
                self._end = event
        if self._listener is not None:
            self._listener(event)

    def cut_short(self, reason: StopReason, cause: str | None = None) -> None:
        """End the run here, when no owner has said how it ended."""
        if self._end is None:
            self(events.Ended(reason, self._queued, cause))

    def report(self) -> RunReport:
        end = self._end
        assert end is not None
        if isinstance(end, events.Refused):
            errors = {error.exit_code: error for error in (UsageError, NeedsAttention)}
            raise errors.get(end.exit_code, OpenkbdError)(end.message)
        counts = dict.fromkeys(typing.get_args(Verdict), 0)
        for line in self._lines.values():
            counts[line.outcome] += 1
        documents = [DocumentReport.of(line, self._layout) for line in self._lines.values()]
        census = end.census or events.FrontierCounts({"queued": end.queued}, {})
        total, written, failed = msgspec.structs.astuple(self._writing)
        return RunReport(
            *(self.run, end.stop_reason, counts, census.residual, documents),
            cause=end.cause,
            notices=self._notices,
            blocked_by_bound=census.blocked_by_bound,
            overviews={"written": written, "failed": failed, "left": total - written - failed},
            tokens=end.tokens,
        )

    def _is_news(self, line: events.DocumentOutcome) -> bool:
        """A document has one line. It may get a second, as when a duplicate takes over."""
        if line.reason == events.UNPACKED:
            return False
        key = line.path or line.url
        if earlier := self._lines.get(key):
            if line.outcome in ("skipped", earlier.outcome):
                return False
            del self._lines[key]
        self._lines[key] = line
        return True
