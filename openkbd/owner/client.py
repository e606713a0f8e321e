"""Running a command that changes the knowledge base, with or without a daemon.

The command writes a durable request. It then follows the outcomes while the running owner
serves it, and keeps trying the lock, to become the owner itself.
"""

import contextlib
import time

from openkbd.errors import DISK_FULL, Blocked, Interrupted
from openkbd.kb.faults import translate_errors
from openkbd.kb.layout import Layout
from openkbd.kb.lock import OwnerLock
from openkbd.owner.owner import Owner
from openkbd.prepare.job import Executor
from openkbd.protocol.events import Listener
from openkbd.protocol.report import ReportBuilder, RunReport
from openkbd.protocol.requests import Request, SentRequest
from openkbd.stop import Stop

FOLLOW_SECONDS = 0.03
CANCEL_SECONDS = 1.5


def submit(
    layout: Layout,
    request: Request,
    executor: Executor,
    stop: Stop,
    listener: Listener | None = None,
) -> RunReport:
    builder = ReportBuilder(layout, listener)
    try:
        with translate_errors(layout), SentRequest(layout, request) as sent:
            _see_through(layout, sent, builder, executor, stop)
    except Interrupted:
        builder.cut_short("interrupted")
    except Blocked as blocked:
        builder.cut_short("blocked", str(blocked))
    return builder.report()


def _see_through(
    layout: Layout, sent: SentRequest, builder: ReportBuilder, executor: Executor, stop: Stop
) -> None:
    deadline = float("inf")
    while not builder.is_done:
        lock = OwnerLock.acquire(layout, sent.command)
        with lock or contextlib.nullcontext():
            is_open = sent.is_open()
            for event in sent.events():
                builder(event)
            if builder.is_done:
                return
            if not is_open:  # the owner ended the run, but could not write that down
                raise Blocked(DISK_FULL)
            if stop.requested and (lock or builder.run is None or time.monotonic() > deadline):
                raise Interrupted
            if lock:
                stop.heartbeats.append(lock.pulse.beat)
                Owner.run(layout, stop, lambda o: o.serve_request(sent.id, builder), executor)
                raise Interrupted  # if that was before the run began
        if stop.requested and deadline == float("inf"):
            sent.cancel()
            deadline = time.monotonic() + CANCEL_SECONDS
        time.sleep(FOLLOW_SECONDS)
