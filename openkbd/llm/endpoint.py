"""A model's server, as all runs share it: so many calls at a time, and a pause when it asks."""

import functools
import logging
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from openkbd.errors import Blocked, Interrupted
from openkbd.llm.address import Address
from openkbd.llm.dialect import dialects
from openkbd.llm.transport import Completion, Fault, Request, connect

FIRST_DELAY = 0.25
LONGEST_DELAY = 8.0
LONGEST_PAUSE = 3600.0
UNREACHABLE_SECONDS = 3.0  # a wrong address should not take all the patience

log = logging.getLogger(__name__)


class Rejected(Exception):
    """The server works, but not for this request."""

    def __init__(self, fault: Fault, probed: Completion) -> None:
        super().__init__(str(fault))
        self.probed = probed  # the answer that showed it, which was paid for


class Allowance(NamedTuple):
    """What a budget lets one call have."""

    reply_tokens: int
    on_timeout: Callable[[], None]  # it raises if the call may not be made again


class Endpoint:
    def __init__(self, address: Address, width: int, timeout: float, patience: float) -> None:
        self.address = address
        self._timeout = timeout
        self._patience = patience
        self._calls = threading.Semaphore(width)
        self._connecting = threading.Lock()
        self._send: Callable[[Request], Completion] | None = None
        self._dialects = dialects(address)
        self._paused_until = self._quiet_until = self._last_success = 0.0

    def complete(
        self,
        request: Request,
        probe: Request,
        allowance: Allowance | None,
        cancelled: threading.Event,
    ) -> Completion:
        """`probe` is a request that any working server answers. It shows whose fault a fault is."""
        with self._calls:
            try:
                return self._persist(request, allowance, cancelled)
            except Fault as fault:
                if fault.status not in (None, 429) and (probed := self._probe(probe, allowance)):
                    raise Rejected(fault, probed) from None
                raise self._blockage(fault) from None

    def connect(self) -> Callable[[Request], Completion]:
        with self._connecting:
            self._send = self._send or connect(self.address, self._timeout)
            return self._send

    def _post(self, request: Request, allowance: Allowance | None) -> Completion:
        """Try each form that the server may take, and keep to the one that it took."""
        send, known = self.connect(), self._dialects
        refusals: list[tuple[Request, Fault]] = []
        for dialect in known:
            body = dialect.body(request, allowance.reply_tokens if allowance else None)
            if any(body == refused for refused, _ in refusals):
                continue
            try:
                completion = send(body)
            except Fault as fault:
                if fault.status == 408 and allowance:
                    allowance.on_timeout()
                if fault.status not in (400, 422):
                    raise
                refusals.append((body, fault))
            else:
                self._dialects = [dialect, *(other for other in known if other != dialect)]
                return completion
        raise refusals[0][1]

    def _persist(
        self, request: Request, allowance: Allowance | None, cancelled: threading.Event
    ) -> Completion:
        delay = FIRST_DELAY
        failing_since: float | None = None
        while True:
            self._sit_out_pause(cancelled)
            try:
                completion = self._post(request, allowance)
            except Fault as fault:
                now, is_first = time.monotonic(), failing_since is None
                failing_since = failing_since or now
                wait = min(LONGEST_PAUSE, max(delay, fault.retry_after or 0))
                if fault.status == 429 or fault.retry_after:
                    self._paused_until = max(self._paused_until, now + wait)
                    failing_since = max(failing_since, self._last_success)  # others get through
                is_lasting = not is_first and now - failing_since >= self._patience_with(fault)
                if is_lasting or not _may_pass(fault):
                    raise
                self._mention(fault)
                if not fault.retry_after:
                    cancelled.wait(wait)
                delay = min(LONGEST_DELAY, 2 * delay)
            else:
                self._last_success = time.monotonic()
                return completion

    def _sit_out_pause(self, cancelled: threading.Event) -> None:
        while (left := self._paused_until - time.monotonic()) > 0 and not cancelled.is_set():
            if left > max(self._patience, LONGEST_DELAY):
                raise Fault(f"it asks for a pause of {left:.0f} s", 429)
            cancelled.wait(left)
        if cancelled.is_set():
            raise Interrupted

    def _patience_with(self, fault: Fault) -> float:
        return self._patience if fault.status else min(self._patience, UNREACHABLE_SECONDS)

    def _probe(self, probe: Request, allowance: Allowance | None) -> Completion | None:
        try:
            return self._post(probe, allowance)
        except Fault:
            return None

    def _mention(self, fault: Fault) -> None:
        if fault.status and time.monotonic() >= self._quiet_until:
            self._quiet_until = time.monotonic() + 60
            log.info("%s is busy (%s); waiting for it", self.address.server, fault)

    def _blockage(self, fault: Fault) -> Blocked:
        server = self.address.server
        if fault.status is None:
            return Blocked(f"cannot reach the model at {server} ({fault}); check that it is up")
        if _may_pass(fault):
            return Blocked(f"the model at {server} is unavailable ({fault}); try again later")
        return Blocked(f"{server} refuses every request ({fault}); check the model and the key")


def _may_pass(fault: Fault) -> bool:
    return fault.status in (None, 408, 409, 429) or (fault.status or 0) >= 500


shared_endpoint = functools.lru_cache(maxsize=8)(Endpoint)
