"""A model's server, as all runs share it: so many calls at a time, and a pause when it asks."""

import functools
import logging
import threading
import time
from collections.abc import Callable

from openkbd.errors import Blocked, Interrupted
from openkbd.llm.address import Address
from openkbd.llm.transport import Completion, Fault, Request, connect

FIRST_DELAY = 0.25
LONGEST_DELAY = 8.0
LONGEST_PAUSE = 3600.0
UNREACHABLE_SECONDS = 3.0  # a wrong address should not take all the patience

log = logging.getLogger(__name__)


class Rejected(Exception):
    """The server works, but not for this request."""


class Endpoint:
    def __init__(self, address: Address, width: int, timeout: float, patience: float) -> None:
        self.address = address
        self._timeout = timeout
        self._patience = patience
        self._calls = threading.Semaphore(width)
        self._connecting = threading.Lock()
        self._send: Callable[[Request], Completion] | None = None
        self._paused_until = self._quiet_until = self._last_success = 0.0

    def complete(self, request: Request, probe: Request, cancelled: threading.Event) -> Completion:
        """`probe` is a request that any working server answers. It shows whose fault a fault is."""
        with self._calls:
            try:
                return self._persist(request, cancelled)
            except Fault as fault:
                if fault.status is not None and fault.status != 429 and self._answers(probe):
                    raise Rejected(str(fault)) from None
                raise self._blockage(fault) from None

    def connect(self) -> Callable[[Request], Completion]:
        with self._connecting:
            self._send = self._send or connect(self.address, self._timeout)
            return self._send

    def _persist(self, request: Request, cancelled: threading.Event) -> Completion:
        send, delay = self.connect(), FIRST_DELAY
        failing_since: float | None = None
        while True:
            self._sit_out_pause(cancelled)
            try:
                completion = send(request)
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

    def _answers(self, probe: Request) -> bool:
        try:
            self.connect()(probe)
        except Fault:
            return False
        return True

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
