"""A slot is one document's place in a run, from discovery to its outcome."""

import enum
from concurrent.futures import Future
from typing import NamedTuple

from msgspec import Struct

from openkbd.kb.digest import NO_MODEL
from openkbd.kb.records import PLAIN, UNPLACED, DocumentOptions, Reference, Stamp
from openkbd.prepare.containers import is_archive
from openkbd.prepare.job import Result
from openkbd.protocol.events import DocumentOutcome


class Action(enum.Enum):
    INGEST = enum.auto()
    REMOVE = enum.auto()  # a person asked
    MARK_MISSING = enum.auto()  # the file is gone, and its pages stay
    RETRACT_MISSING = enum.auto()  # the file is gone, and so go its pages
    LEAVE = enum.auto()  # the watched folder no longer leads to the file, and its pages stay
    IGNORE = enum.auto()  # an ignore file excludes it, so it is forgotten
    MOVE = enum.auto()  # several documents take new paths at once


class Move(NamedTuple):
    origin: bytes
    path: bytes
    content: bytes  # the hash that is published
    stamp: Stamp | None  # None if the file may hold a later version


class Slot(Struct, eq=False):
    path: bytes
    action: Action = Action.INGEST
    stamp: Stamp | None = None  # when it was discovered
    redo: bool = False  # prepare and publish it even if its bytes are known
    handling: DocumentOptions = PLAIN
    unchanged: bool = False  # as far as its stamp tells, so it is queued only for its rank
    line: DocumentOutcome | None = None  # set if the outcome needs neither work nor a record
    output: str | None = None  # the worker's file in staging
    future: Future[Result] | None = None
    result: Result | None = None
    admitted: bool = False
    reserved: int = 0  # tokens; none if its content is in the wiki already
    digesting: Future[bytes] | None = None  # a model's digest, packed
    download: str | None = None  # its file, which waits in staging for the commit
    replaces: bytes | None = None  # the path of an earlier download that this one is a version of
    references: tuple[Reference, ...] = ()  # recorded with its outcome; the first was asked for
    has_failed_to_commit: bool = False
    is_left_to_watcher: bool = False  # it has gone; to mark it missing would settle its fate
    moves: tuple[Move, ...] = ()
    hash: bytes | None = None  # of a member when it was to be removed, if its listing cannot tell

    @property
    def is_queued(self) -> bool:
        """Whether the journal holds it as work to be done."""
        return self.line is None and self.action is Action.INGEST

    @property
    def is_archive(self) -> bool:
        """If so, it has no pages, no cost and no place in an order. Its members have those."""
        return is_archive(self.path)

    @property
    def is_unplaced(self) -> bool:
        """Whether its place in the order depends on what it and its neighbours hold."""
        rank = self.handling.rank
        return rank is not None and rank[1] == UNPLACED and not self.is_archive

    @property
    def may_cost(self) -> bool:
        """Whether it may count against a bound."""
        return self.is_queued and not (self.unchanged or self.is_archive)

    @property
    def model(self) -> str | None:
        return None if self.handling.model == NO_MODEL else self.handling.model

    @property
    def size(self) -> int:
        return self.stamp[0] if self.stamp else 0

    def is_known(self) -> bool:
        """Whether its outcome can be told without a transaction."""
        return self.line is not None and not self.references

    def is_prepared(self) -> bool:
        if self.result is None and self.future is not None and self.future.done():
            self.result = self.future.result()
            self.redo |= self.result.has_new_inputs
        return self.result is not None or not self.is_queued

    def is_ready(self) -> bool:
        return self.is_prepared() and (self.digesting is None or self.digesting.done())
