"""Building the record that every mode reads."""

import os

from msgspec.structs import asdict

from openkbd.kb.names import name_candidates
from openkbd.ordering.model import OrderInput
from openkbd.prepare.convert import format_of
from openkbd.prepare.survey import OrderingFacts

_SURVEYED = ("title", "headings", "links", "timestamp", "embedding", "entities")
_WHY_ABSENT = {
    "title": "the document has no title",
    "timestamp": "the document states no date",
    "embedding": "the document has no terms",
}
# Microseconds of one core to convert and digest: for a file, and for each of its bytes.
# The bytes of PDFs, office files, mail and notebooks are largely fonts and pictures.
_TEXT_RATE = (1000, 1.4)
_RATES = {
    "html": (1000, 1.1),
    "mail": (3000, 0.5),
    "notebook": (1000, 0.2),
    "office": (4000, 0.15),
    "pdf": (5000, 0.35),
}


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
    cost, errors = None, {}
    if size is None:
        errors["estimated_cost"] = "the file's size could not be read"
    elif format is None:
        errors["estimated_cost"] = "the format is not supported"
    else:
        cost = _estimate(format, size)
    facts = asdict(survey) if survey else {}
    if facts:
        errors |= {field: reason for field, reason in _WHY_ABSENT.items() if not facts[field]}
    elif error is not None:
        errors |= dict.fromkeys(_SURVEYED if file_hash else ("file_hash", *_SURVEYED), error)
    return OrderInput(
        input_index=input_index,
        source_path=source_path,
        file_hash=file_hash.hex() if file_hash else None,
        doc_name_candidate=next(name_candidates(source_path)),
        estimated_cost=cost,
        metadata_errors=errors,
        format=format,
        size=size,
        **facts,
    )


def _estimate(format: str, size: int) -> float:
    """Return the seconds that a file is likely to take. Only their ratios matter."""
    each_file, each_byte = _RATES.get(format, _TEXT_RATE)
    return round((each_file + each_byte * size) / 1e6, 8)
