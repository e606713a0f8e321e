"""Building the record that every mode reads."""

import os

from openkbd.kb.names import name_candidates
from openkbd.ordering import cost
from openkbd.ordering.model import OrderInput
from openkbd.prepare.convert import format_of
from openkbd.prepare.survey import OrderingFacts

_SURVEYED = ("title", "headings", "links", "timestamp", "embedding", "entities")


def describe(
    input_index: int,
    source_path: bytes,
    size: int | None,
    *,
    file_hash: bytes | None = None,
    survey: OrderingFacts | None = None,
    error: str | None = None,
) -> OrderInput:
    """`error` says why a survey that was wanted could not be made."""
    format = format_of(os.fsdecode(source_path))
    errors = {}
    if size is None:
        errors["estimated_cost"] = "the file's size could not be read"
    elif format is None:
        errors["estimated_cost"] = "the format is not supported"
    if survey is not None:
        errors |= _absent(survey)
    elif error is not None:
        errors |= dict.fromkeys(_SURVEYED if file_hash else ("file_hash", *_SURVEYED), error)
    return OrderInput(
        input_index=input_index,
        source_path=source_path,
        file_hash=file_hash.hex() if file_hash else None,
        doc_name_candidate=next(name_candidates(source_path)),
        title=survey.title if survey else None,
        headings=survey.headings if survey else None,
        links=survey.links if survey else None,
        timestamp=survey.timestamp if survey else None,
        estimated_cost=None if size is None or format is None else cost.estimate(format, size),
        embedding=survey.embedding if survey else None,
        entities=survey.entities if survey else None,
        metadata_errors=errors,
        terms=survey.terms if survey else None,
        format=format,
        size=size,
    )


def _absent(survey: OrderingFacts) -> dict[str, str]:
    fields = {
        "title": (survey.title, "the document has no title"),
        "timestamp": (survey.timestamp, "the document states no date"),
        "embedding": (survey.embedding, "the document has no terms"),
    }
    return {field: reason for field, (value, reason) in fields.items() if not value}
