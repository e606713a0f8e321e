"""Running a command that changes the knowledge base, with or without a daemon.

The command writes a durable request. It then follows the outcomes while the running owner
serves it, and keeps trying the lock, to become the owner itself.
"""

import contextlib
import time

from openkbd.errors import DISK_FULL, Blocked, Interrupted
from openkbd.protocol.requests import Request, Ticket
from openkbd.protocol.events import Listener
from openkbd.owner.owner import Means, Owner, own, serving
from openkbd.protocol.report import Follower, RunReport
from openkbd.kb import layout
from openkbd.kb.faults import explained
from openkbd.kb.lock import OwnerLock
from openkbd.stop import Stop

FOLLOW_SECONDS = 0.03
CANCEL_SECONDS = 1.5


def submit(
    kb: layout.Layout,
    request: Request,
    means: Means,
    stop: Stop,
    listener: Listener | None = None,
) -> RunReport:
    follower = Follower(kb, listener)
    try:
        with explained(kb), Ticket(kb, request) as ticket:
            _see_through(kb, ticket, request, follower, means, stop)
    except Interrupted:
        follower.cut_short("interrupted")
    except Blocked as blocked:
        follower.cut_short("blocked", str(blocked))
    return follower.report()


def _see_through(
    kb: layout.Layout,
    ticket: Ticket,
    request: Request,
    follower: Follower,
    means: Means,
    stop: Stop,
) -> None:
    def serve(owner: Owner) -> None:
        with serving(owner, means) as service:
            service.inbox.own[ticket.id] = follower
            while not follower.is_done:
                wait = service.turn()
                stop.wait(0 if follower.is_done else wait)
        stop.check()
        owner.rest()
        owner.indexer.wait(stop)

    deadline = float("inf")
    while not follower.is_done:
        lock = OwnerLock.acquire(kb, request.command)
        with lock or contextlib.nullcontext():
            is_open = ticket.is_open()
            for event in ticket.events():
                follower(event)
            if follower.is_done:
                return
            if not is_open:  # the owner ended the run, but could not write that down
                raise Blocked(DISK_FULL)
            if stop.requested and (lock or follower.run is None or time.monotonic() > deadline):
                raise Interrupted
            if lock:
                own(kb, stop, serve)
                raise Interrupted  # if that was before the run began
        if stop.requested and deadline == float("inf"):
            ticket.cancel()
            deadline = time.monotonic() + CANCEL_SECONDS
        time.sleep(FOLLOW_SECONDS)
