"""Run openkbd's command line, noting when each document is prepared and when it is committed.

Usage: probe.py EVENTS_FILE streaming|collect-all ARGUMENT...
"""

import json
import os
import sys
import time

from openkbd.cli import main
from openkbd.commit.committer import Committer
from openkbd.ingest import batcher, in_flight
from openkbd.workers.pool import ProcessPool

prepared = []  # path, time, bytes in staging
commits = []  # paths, start, end


def after(method, note):
    def noted(self, *arguments, **options):
        start = time.monotonic()
        result = method(self, *arguments, **options)
        note(start, result, *arguments)
        return result

    return noted


def note_job(_start, future, job, *_):
    def done(_):
        inline = b"" if future.cancelled() else future.result().inline
        size = os.path.getsize(job.output) if os.path.exists(job.output) else len(inline)
        prepared.append((os.fsdecode(job.path), time.monotonic(), size))

    future.add_done_callback(done)


def note_commit(start, effects, *arguments):
    group = arguments[1]
    paths = [os.fsdecode(slot.path) for slot in group[: effects.decided] if slot.is_queued]
    if paths:
        commits.append((paths, start, time.monotonic()))


def collect_all():
    """Make the baseline: nothing is committed until everything is prepared."""
    next_group = batcher.CommitBatcher.next_group

    def when_all_are_ready(self, *, more_coming):
        if more_coming:
            return []
        self.target = batcher.MAX_GROUP
        return next_group(self, more_coming=False)

    in_flight.LOOK_AHEAD = in_flight.LOOK_AHEAD_BYTES = sys.maxsize
    batcher.CommitBatcher.next_group = when_all_are_ready


if __name__ == "__main__":
    events_file, style, *sys.argv[1:] = sys.argv[1:]
    ProcessPool.submit = after(ProcessPool.submit, note_job)
    Committer.commit = after(Committer.commit, note_commit)
    if style == "collect-all":
        collect_all()
    try:
        main()
    finally:
        with open(events_file, "w") as file:
            json.dump({"prepared": prepared, "commits": commits}, file)
