"""A model's overview for each page whose evidence has changed."""

import functools
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from openkbd.catalog.catalog import Catalog
from openkbd.catalog.indexed import EvidenceRow
from openkbd.catalog.overviews import Overview, Paragraph, read_overview
from openkbd.catalog.term_index import SharedTerm, TermIndex
from openkbd.collection.job import ModelJob, PayingRun
from openkbd.commit.committer import Committer
from openkbd.commit.ledger import Ledger
from openkbd.kb.records import Overviewed
from openkbd.llm.budget import OverBudget, TaskBudget
from openkbd.llm.model import ModelFailed
from openkbd.llm.prompt_settings import PromptSettings
from openkbd.llm.question import BadReply, Question, plain, record, several, string
from openkbd.protocol.events import Settled, Writing
from openkbd.stop import Stop

AHEAD = 256  # asked for and not yet published
LINGER_SECONDS = 2.0  # for others to share the transaction
PARAGRAPHS, PARAGRAPH = 3, 900  # the latter in characters
_EVIDENCE_BYTES = 900  # from one source


class _Candidate(NamedTuple):
    shared_term: SharedTerm
    future: Future[Overview]


class Overviews(ModelJob):
    def __init__(self, ledger: Ledger, committer: Committer, stop: Stop, run: PayingRun) -> None:
        super().__init__(ledger, committer, stop, run)
        self._due = deque(term for term, _, _ in ledger.catalog.due_overviews())
        self._asked: deque[_Candidate] = deque()
        self._next_commit = time.monotonic() + LINGER_SECONDS
        self._total, self._written, self._failed = len(self._due), 0, 0
        self._report([])

    @staticmethod
    def is_due(catalog: Catalog) -> bool:
        return bool(catalog.due_overviews())

    def compute(self) -> None:
        term_index = TermIndex(self._ledger.catalog)
        while self._due and len(self._asked) < AHEAD:
            self._stop.check()
            self._ask(self._due.popleft(), term_index)

    def publish(self) -> bool:
        if self._asked and (self._asked[-1].future.done() or time.monotonic() >= self._next_commit):
            self._commit()
        return not (self._asked or self._due)

    def _ask(self, term: str, term_index: TermIndex) -> None:
        """Tokens are reserved here, in order, so that timing has no say in where a budget ends."""
        if (shared_term := term_index.shared_term(term)) is None or shared_term.basis is None:
            return
        model, budget = self._run.model, self._run.budget
        stored = read_overview(self._ledger.disk, term)
        if stored and stored.basis == shared_term.basis:  # a salvaged journal does not know of it
            future: Future[Overview] = Future()
            future.set_result(stored)
        else:
            question = _question(model.prompt_settings, shared_term, term_index.rows(term))
            if not budget.reserve(question.tokens):
                self._give_up()
                return
            pay = TaskBudget(budget, question.tokens).pay
            future = model.tasks.submit(functools.partial(model.ask, question, pay))
        future.add_done_callback(self._stop.wake)
        self._asked.append(_Candidate(shared_term, future))

    def _commit(self) -> None:
        written: dict[str, Overview] = {}
        failures: list[str] = []
        try:
            while self._asked and self._asked[0].future.done():
                shared_term, future = self._asked.popleft()
                try:
                    written[shared_term.term] = future.result()
                except OverBudget:
                    self._give_up()
                except ModelFailed as failure:
                    failed = Overviewed(shared_term.term, shared_term.basis, str(failure))
                    self._ledger.note([failed])
                    failures.append(f"{shared_term.page} has no new overview: {failure}")
        finally:
            if written or failures:
                self._ledger.note(self._run.take_spending())
                self._written += self._committer.publish_overviews(written)
                self._failed += len(failures)
                self._report(failures + self._committer.take_notices())
                self._next_commit = time.monotonic() + LINGER_SECONDS
                self._stop.wake()

    def _give_up(self) -> None:
        self._due.clear()
        self.is_over_budget = True

    def _report(self, notices: list[str]) -> None:
        if notices:
            self._run.listener(Settled([], self._run.queued, notices))
        self._run.listener(Writing(self._total, self._written, self._failed))


class _Paragraph(Struct):
    text: str
    sources: list[int]


class _Reply(Struct):
    paragraphs: list[_Paragraph]


def _question(
    prompt_settings: PromptSettings, shared_term: SharedTerm, rows: Sequence[EvidenceRow]
) -> Question[Overview]:
    """Ask for paragraphs that cite their sources. `rows` is the evidence, strongest first."""
    assert shared_term.basis is not None
    basis = shared_term.basis
    # Models attend least to the middle of a prompt, so the weakest evidence goes there.
    rows = [*rows[0::2], *reversed(rows[1::2])]
    share = min(_EVIDENCE_BYTES, prompt_settings.room // len(rows) - 8)
    material = "\n".join(f"[{n}] {_evidence(row, share)}" for n, row in enumerate(rows, 1))
    task = (
        f"Write the overview of a page on this subject: {shared_term.label}. Use the numbered "
        f"sources below. In up to {PARAGRAPHS} `paragraphs`, say what it is, what is known of it, "
        "and where they disagree. Give each its `text`, and the numbers of its `sources`."
    )
    reminder = f"Now write the overview of {shared_term.label}, as JSON."
    number = {"type": "integer", "minimum": 1, "maximum": len(rows)}
    paragraph = record(text=string(PARAGRAPH), sources=several(number, len(rows)) | {"minItems": 1})
    schema = record(paragraphs=several(paragraph, PARAGRAPHS) | {"minItems": 1})

    def read(value: Any) -> Overview:
        paragraphs: dict[str, Paragraph] = {}
        for said in msgspec.convert(value, _Reply).paragraphs[:PARAGRAPHS]:
            cited = sorted({rows[n - 1].name for n in said.sources if 1 <= n <= len(rows)})
            if text := plain(said.text, PARAGRAPH):
                if not cited:
                    raise BadReply("had a paragraph that cites none of the sources")
                paragraphs.setdefault(text, Paragraph(text, tuple(cited)))
        if not paragraphs:
            raise BadReply("had no text")
        sources = {row.name: row.fingerprint for row in rows}
        return Overview(prompt_settings.model, basis, sources, tuple(paragraphs.values()))

    return Question(prompt_settings, task, material, reminder, schema, read)


def _evidence(row: EvidenceRow, size: int) -> str:
    text = " ".join(quote.text for quote in row.mention.quotes) or row.description
    return text.encode()[:size].decode(errors="ignore")
