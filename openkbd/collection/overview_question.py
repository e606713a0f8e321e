"""A page's overview: prose from its evidence, each paragraph citing its sources."""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Struct

from openkbd.catalog.indexed import EvidenceRow
from openkbd.catalog.overviews import Overview, Paragraph
from openkbd.catalog.term_index import SharedTerm
from openkbd.llm.prompt_settings import PromptSettings
from openkbd.llm.question import BadReply, Question, plain, record, several, string

PARAGRAPHS, PARAGRAPH = 3, 900  # the latter in characters
_EVIDENCE_BYTES = 900  # from one source


class _Paragraph(Struct):
    text: str
    sources: list[int]


class _Reply(Struct):
    paragraphs: list[_Paragraph]


def overview_question(
    prompt_settings: PromptSettings, shared_term: SharedTerm, rows: Sequence[EvidenceRow]
) -> Question[Overview]:
    """`rows` is the page's evidence, strongest first."""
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
