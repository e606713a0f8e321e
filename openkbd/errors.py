"""Errors that a person can act on. Each is one sentence: the cause, then what to do."""

import errno
import sys
from collections.abc import Sequence


class OpenkbdError(Exception):
    """The base of every error that openkbd raises on purpose."""

    exit_code = 1

    def __init__(self, *args: object, details: Sequence[str] = ()) -> None:
        super().__init__(*args)
        self.details = details  # lines to list below the sentence


class UsageError(OpenkbdError):
    """Bad arguments, settings or manifest. Nothing changed."""

    exit_code = 2


class Blocked(OpenkbdError):
    """No document is at fault, so the work stays queued until the cause has passed."""


class NeedsAttention(OpenkbdError):
    """Nothing more is written to the knowledge base until a person steps in."""

    exit_code = 3


class Interrupted(Exception):
    """Unwinds long work, at a point where nothing has changed, after a request to stop."""


DISK_FULL = "the disk is full; free some space, and the work can go on"


def is_disk_full(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT)


def describe(error: OSError) -> str:
    """Return the cause in lower case, without Python's decoration."""
    cause = error.strerror or str(error)
    return cause[:1].lower() + cause[1:]


def missing_extra(purpose: str, extra: str) -> UsageError:
    """Under pipx or `scripts/run`, the pip on the path would install it somewhere else."""
    import shlex

    command = f'{shlex.quote(sys.executable)} -m pip install ".[{extra}]"'
    advice = f"run `{command}` in a copy of the openkbd repository"
    return UsageError(f"{purpose} needs the {extra} extra; {advice}")
