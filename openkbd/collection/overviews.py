"""A model's overview for each page whose evidence has changed."""

import functools
import time
from collections import deque
from concurrent.futures import Future
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from openkbd.catalog.catalog import Catalog
from openkbd.catalog.indexed import EvidenceRow
from openkbd.catalog.overviews import Overview, Paragraph, read_overview
from openkbd.catalog.term_index import TermIndex
from openkbd.catalog.topics import MODEL_SOURCES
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
from openkbd.text.tokens import cut_to

AHEAD = 256  # asked for and not yet published
LINGER_SECONDS = 2.0  # for others to share the transaction
PARAGRAPHS, PARAGRAPH = 3, 900  # the latter in characters
_EVIDENCE_BYTES = 900  # from one source


class _Source(NamedTuple):
    name: str
    fingerprint: int
    text: str


class _Subject(NamedTuple):
    """A term or a topic."""

    key: str
    page: str
    label: str
    basis: bytes
    sources: list[_Source]  # strongest first


class _Candidate(NamedTuple):
    subject: _Subject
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
        return catalog.has_due_overviews()

    def compute(self) -> None:
        term_index = TermIndex(self._ledger.catalog)
        while self._due and len(self._asked) < AHEAD:
            self._stop.check()
            self._ask(self._due.popleft(), term_index)

    def publish(self) -> bool:
        if self._asked and (self._asked[-1].future.done() or time.monotonic() >= self._next_commit):
            self._commit()
        return not (self._asked or self._due)

    def _subject(self, key: str, term_index: TermIndex) -> _Subject | None:
        if (topic := self._committer.renderer.outline.find(key)) and topic.basis:
            digests = filter(None, map(term_index.indexed, topic.leading[:MODEL_SOURCES]))
            sources = [
                _Source(d.name, d.fingerprint, f"{d.title}: {d.digest.abstract or d.description}")
                for d in digests
            ]
            return _Subject(key, topic.page, topic.title, topic.basis, sources) if sources else None
        if (term := term_index.shared_term(key)) and term.basis:
            sources = [_Source(r.name, r.fingerprint, _evidence(r)) for r in term_index.rows(key)]
            return _Subject(key, term.page, term.label, term.basis, sources)
        return None

    def _ask(self, key: str, term_index: TermIndex) -> None:
        """Tokens are reserved here, in order, so that timing has no say in where a budget ends."""
        if (subject := self._subject(key, term_index)) is None:
            return
        model, budget = self._run.model, self._run.budget
        stored = read_overview(self._ledger.disk, key)
        if stored and stored.basis == subject.basis:  # a salvaged journal does not know of it
            future: Future[Overview] = Future()
            future.set_result(stored)
        else:
            question = _question(model.prompt_settings, subject)
            if not budget.reserve(question.tokens):
                self._give_up()
                return
            pay = TaskBudget(budget, question.tokens).pay
            future = model.tasks.submit(functools.partial(model.ask, question, pay))
        future.add_done_callback(self._stop.wake)
        self._asked.append(_Candidate(subject, future))

    def _commit(self) -> None:
        written: dict[str, Overview] = {}
        failures: list[str] = []
        try:
            while self._asked and self._asked[0].future.done():
                subject, future = self._asked.popleft()
                try:
                    written[subject.key] = future.result()
                except OverBudget:
                    self._give_up()
                except ModelFailed as failure:
                    failed = Overviewed(subject.key, subject.basis, str(failure))
                    self._ledger.note([failed])
                    failures.append(f"{subject.page} has no new overview: {failure}")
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


def _question(prompt_settings: PromptSettings, subject: _Subject) -> Question[Overview]:
    """Ask for paragraphs that cite their sources."""
    # Models attend least to the middle of a prompt, so the weakest evidence goes there.
    rows = [*subject.sources[0::2], *reversed(subject.sources[1::2])]
    share = prompt_settings.room // len(rows) - 8
    texts = (row.text.encode()[:_EVIDENCE_BYTES].decode(errors="ignore") for row in rows)
    texts = (cut_to(text, share) for text in texts)
    material = "\n".join(f"[{n}] {text}" for n, text in enumerate(texts, 1))
    task = (
        f"Write the overview of a page on this subject: {subject.label}. Use the numbered "
        f"sources below. In up to {PARAGRAPHS} `paragraphs`, say what it is, what is known of it, "
        "and where they disagree. Give each its `text`, and the numbers of its `sources`."
    )
    reminder = f"Now write the overview of {subject.label}, as JSON."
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
        return Overview(prompt_settings.model, subject.basis, sources, tuple(paragraphs.values()))

    return Question(prompt_settings, task, material, reminder, schema, read)


def _evidence(row: EvidenceRow) -> str:
    return " ".join(quote.text for quote in row.mention.quotes) or row.description
