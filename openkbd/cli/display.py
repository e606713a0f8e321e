"""Showing a run as it goes: a live bar on a terminal, plain lines elsewhere."""

import contextlib
import logging
import os
import time

from openkbd.cli.messages import Messages
from openkbd.cli.output import OutputFailed, duration, say, short_path, show, show_json
from openkbd.kb.layout import Layout, page_file
from openkbd.protocol.events import (
    UNCHANGED,
    UNPACKED,
    DocumentOutcome,
    Ended,
    Event,
    Settled,
    Started,
    Writing,
)
from openkbd.protocol.report import DocumentReport, RunReport

_BAR_WIDTH = 24


class Display:
    """A listener for the events of one run, or of all the runs of a daemon."""

    def __init__(self, layout: Layout, *, as_json: bool, is_daemon: bool = False) -> None:
        self._layout = layout
        self._as_json = as_json
        self._is_daemon = is_daemon
        self._messages = Messages()
        self._here = os.getcwd()
        self._runs = self._total = self._done = 0
        self._started = 0.0

    def __call__(self, event: Event) -> None:
        self._messages.set_status("")
        match event:
            case Started():
                if not (self._is_daemon and self._runs):
                    self._runs, self._total, self._done, self._started = 0, 0, 0, time.monotonic()
                self._runs += 1
                self._total += event.total
            case Settled():
                lines = [line for line in event.lines if line.reason != UNPACKED]
                self._done, self._total = self._done + len(lines), self._total + event.found
                with contextlib.suppress(OutputFailed):  # a full log file must not stop the work
                    self._show_lines(lines)
                for notice in event.notices:
                    logging.getLogger("openkbd").warning("%s", notice)
            case Writing():
                self._messages.set_status(f"Writing overviews: {event.written:,}/{event.total:,}")
            case Ended():
                self._runs = max(0, self._runs - 1)
        if self._runs and self._done < self._total:
            self._messages.set_status(self._bar())

    def close(self) -> None:
        self._messages.set_status("")

    def finish(self, report: RunReport, done: str) -> None:
        """`done` names any work that the report does not count."""
        if self._as_json:
            show_json(report)
        else:
            show(_summary(report, done))
            if _is_crawl(report):
                show(frontier_counts_line(report.residual, report.blocked_by_bound))
            if report.counts["added"] and report.run is not None:
                front = self._layout.path(page_file(self._layout.front_page()))
                say(f"The wiki starts at {short_path(str(front), self._here)}")
        if report.cause:
            say(f"error: {report.cause}")

    def _show_lines(self, lines: list[DocumentOutcome]) -> None:
        if self._is_daemon and self._as_json:
            show_json(*(DocumentReport.of(line, self._layout) for line in lines))
            return
        # With the bar to show progress, only what needs a look is spelled out.
        is_brief = self._messages.is_terminal and self._total > 20 and not self._is_daemon
        texts = [
            text
            for line in lines
            if line.reason != UNCHANGED and (line.reason or line.warnings or not is_brief)
            for text in self._describe(line)
        ]
        (say if self._as_json else show)(*texts)

    def _describe(self, line: DocumentOutcome) -> list[str]:
        path = short_path(line.url or line.shown(self._layout), self._here)
        head = f"{line.outcome:<8}{path}" + (f": {line.reason}" if line.reason else "")
        return [head, *(f"{'':<8}warning: {warning}" for warning in line.warnings)]

    def _bar(self) -> str:
        filled = _BAR_WIDTH * self._done // self._total
        text = f"[{'#' * filled:-<{_BAR_WIDTH}}] {self._done:,}/{self._total:,}"
        if self._done and (elapsed := time.monotonic() - self._started) > 1:
            rate = self._done / elapsed
            text += f"  {rate:,.1f}/s  {duration((self._total - self._done) / rate)} left"
        return text


def frontier_counts_line(residual: dict[str, int], blocked_by_bound: dict[str, int]) -> str:
    states = ", ".join(f"{number:,} {state}" for state, number in residual.items() if number)
    held = [f"{n:,} by --{bound.replace('_', '-')}" for bound, n in blocked_by_bound.items() if n]
    return f"References: {states or 'none'}." + (f" Held back: {', '.join(held)}." if held else "")


def _is_crawl(report: RunReport) -> bool:
    return "fetched" in report.residual


def _summary(report: RunReport, done: str) -> str:
    unchanged = sum(document.reason == UNCHANGED for document in report.documents)
    numbers: dict[str, int] = {str(kind): number for kind, number in report.counts.items()}
    numbers |= {"skipped": numbers["skipped"] - unchanged, UNCHANGED: unchanged}
    numbers |= {f"overviews {how}": number for how, number in report.overviews.items()}
    numbers["tokens"] = report.tokens
    counts = ", ".join(f"{number:,} {kind}" for kind, number in numbers.items() if number)
    if report.stop_reason == "drained" and report.run is None:
        return f"Nothing was changed. The plan: {counts or 'nothing to do'}."
    if report.stop_reason == "drained":
        return f"Done: {', '.join(filter(None, (done, counts))) or 'nothing to do'}."
    how = {"interrupted": "Interrupted", "blocked": "Blocked"}.get(
        report.stop_reason, f"Stopped at --{report.stop_reason.replace('_', '-')}"
    )
    queued = report.residual["queued"]
    command = "crawl" if _is_crawl(report) else "resume"
    rest = f"; {queued:,} still queued for `openkbd {command}`" if queued else ""
    return f"{how}: {counts or 'nothing done'}{rest}."
