"""The owner's indexer. It follows the commits until its input is closed, or the owner dies."""

import contextlib
import os
import resource
import select
import sys

from openkbd.kb.layout import Layout
from openkbd.search.index.access import catch_up
from openkbd.search.index.effort import memory_limit

# A longer pause would save work on summaries that gain links, but leave more to a search.
PAUSE_SECONDS = 4.0


def main(root: str, owner: str) -> None:
    def is_wanted() -> bool:
        return os.getppid() == int(owner)

    os.nice(5)  # like a worker
    with contextlib.suppress(ValueError, OverflowError):  # a lower limit is in force, or none
        resource.setrlimit(resource.RLIMIT_DATA, (memory_limit(Layout(root)),) * 2)
    is_last = False
    while is_wanted() and not is_last:
        is_last = bool(select.select([sys.stdin], [], [], PAUSE_SECONDS)[0])
        # An import rewrites shared pages over and over, so they wait for its end, or for a search.
        catch_up(Layout(root), is_wanted, documents_only=not is_last)


if __name__ == "__main__":
    main(*sys.argv[1:])
