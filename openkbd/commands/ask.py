"""`ask`: the passages that answer a question, and an answer from them."""

import logging
import sqlite3

from msgspec import Struct
from msgspec.structs import replace

from openkbd.catalog.metadata import Filters
from openkbd.commands.read import chosen_documents, originals
from openkbd.defaults import ASK_LIMIT, LONGEST_QUESTION, MOST_PASSAGES
from openkbd.errors import UsageError
from openkbd.kb.layout import Layout
from openkbd.kb.settings import load_settings
from openkbd.search import find
from openkbd.search.answers.documents import Documents
from openkbd.search.answers.question import read_question
from openkbd.search.answers.quote import best_quote
from openkbd.search.answers.ranking import best_passages
from openkbd.search.answers.scoring import Candidate
from openkbd.search.index.access import consult
from openkbd.search.index.vocabulary import Vocabulary
from openkbd.search.places import Place
from openkbd.search.struck import with_struck
from openkbd.search.vectors.compare import NotReady, likeness
from openkbd.text.shorten import shorten

LONGEST_PASSAGE = 1500  # characters

log = logging.getLogger(__name__)


class Passage(Struct, frozen=True):
    document: str  # its name
    page: str  # a file, relative to wiki/
    path: str | None  # of the original
    title: str
    heading: str | None
    page_number: int | None  # in the original
    text: str
    score: float

    def place(self) -> str:
        return Place(0, self.heading, self.page_number).label()


class Answer(Struct, frozen=True):
    text: str
    citations: list[int]  # indexes of passages


class Answered(Struct, frozen=True):
    question: str
    answer: Answer | None  # None if the documents do not hold one
    passages: list[Passage]  # best first


class Asked(Struct, frozen=True):
    result: Answered
    warnings: list[str]

    def logged(self) -> Answered:
        """Return the result, for a caller whose warnings go to the log."""
        for warning in self.warnings:
            log.warning("%s", warning)
        return self.result


def ask(
    layout: Layout,
    question: str,
    *,
    limit: int = ASK_LIMIT,
    filters: Filters | None = None,
    model: str | None = None,
    token_budget: int | None = None,
) -> Asked:
    """Only a `model` that is named here is called, never that of the settings."""
    question = " ".join(question.encode(errors="replace").decode().split())
    if not 0 < len(question) <= LONGEST_QUESTION:
        raise UsageError(f"ask a question of 1 to {LONGEST_QUESTION:,} characters")
    if not 1 <= limit <= MOST_PASSAGES:
        raise UsageError(f"the limit is {limit}; ask for 1 to {MOST_PASSAGES} passages")
    settings = load_settings(layout, model=model)
    names, warnings = chosen_documents(layout, filters)
    found = consult(
        layout, lambda db: _find(layout, db, question, limit, names, settings.embeddings)
    )
    paths = originals(layout, {passage.document for passage in found.result.passages})
    passages = [replace(each, path=paths.get(each.document)) for each in found.result.passages]
    answer = found.result.answer
    if model and settings.has_model and passages:
        from openkbd.commands.prose import write_answer  # its client loads slowly
        from openkbd.llm.answer import Evidence

        evidence = [
            Evidence(f"{each.title} {each.place()}".strip(), each.text) for each in passages
        ]
        prose = write_answer(layout, settings, question, evidence, token_budget)
        answer = Answer(*prose) if prose.text else None
    return Asked(Answered(question, answer, passages), found.warnings + warnings)


def _find(
    layout: Layout,
    db: sqlite3.Connection,
    text: str,
    limit: int,
    names: list[str] | None,
    embeddings: str | None,
) -> Asked:
    vocabulary, warnings = Vocabulary(db), find.warnings(db)
    documents = Documents(vocabulary, None if names is None else find.pages_named(db, names))
    question = read_question(vocabulary, text)
    try:
        alike = likeness(layout, embeddings, documents, text) if embeddings else None
    except NotReady as reason:
        alike = None
        warnings.append(f"this went by words alone, since {reason}")
    found = best_passages(documents, question, limit, alike) if question.words else []
    quote = best_quote(question, found)
    answer = Answer(quote.text, [quote.passage]) if quote else None
    return Asked(Answered(text, answer, list(map(_passage, found))), warnings)


def _passage(candidate: Candidate) -> Passage:
    text, passage = candidate.text, candidate.passage
    return Passage(
        document=text.page.partition("/")[2],
        page=f"{text.page}.md",
        path=None,
        title=text.title,
        heading=passage.heading,
        page_number=passage.page_number,
        text=shorten(with_struck(passage.text), LONGEST_PASSAGE),
        score=round(candidate.score, 3),
    )
