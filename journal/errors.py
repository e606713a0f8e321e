"""Conditions that a caller must tell apart. A plain OSError means that nothing changed."""


class JournalDamaged(Exception):
    """The log is unreadable somewhere other than in its last frame."""

    def __init__(self, segment: str, offset: int, problem: str) -> None:
        super().__init__(f"{segment} is damaged at offset {offset} ({problem})")


class JournalChanged(Exception):
    """Another program changed the log under its writer, as a checkout or a restore does."""


class NewerFormat(Exception):
    """A later release wrote this log, so this one must not touch it."""


class UnknownPosition(Exception):
    """A checkpoint names a position that this log never passed through, or has compacted."""


class LogFailed(Exception):
    """A write or flush of the log failed. Only recovery can tell what reached the disk."""

    def __init__(self, cause: OSError) -> None:
        super().__init__(str(cause))
        self.cause = cause


class DirtyRollback(Exception):
    """A transaction can be neither finished nor undone. It stays open, for recovery."""

    def __init__(self, cause: OSError) -> None:
        super().__init__(str(cause))
        self.cause = cause
