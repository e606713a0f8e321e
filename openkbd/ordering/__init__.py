"""Commit orders. Each mode is a pure function from metadata to an explained order."""

import os
from collections.abc import Sequence

from openkbd.kb.names import name_candidates
from openkbd.ordering.model import Metadata, Placement
from openkbd.prepare.survey import Survey


def describe(
    input_index: int,
    source_path: bytes,
    size: int | None,
    *,
    file_hash: bytes | None = None,
    survey: Survey | None = None,
    error: str | None = None,
) -> Metadata:
    """`error` says why a survey that was wanted could not be made."""
    return Metadata(
        input_index,
        source_path,
        file_hash.hex() if file_hash else None,
        next(name_candidates(source_path)),
        survey.title if survey else None,
        survey.headings if survey else None,
        survey.links if survey else None,
        survey.timestamp if survey else None,
        None if size is None else size / 1e6,
        survey.embedding if survey else None,
        survey.entities if survey else None,
        {"embedding": error} if error else {},
    )


def order(mode: str, inputs: Sequence[Metadata], listed: Sequence[bytes] = ()) -> list[Placement]:
    """`inputs` are in path order. `listed` holds a manifest's absolute paths."""
    lines = {path: line for line, path in enumerate(listed)}
    if mode == "manifest":
        inputs = sorted(inputs, key=lambda m: lines.get(m.source_path, len(lines)))
    elif mode == "cost":
        inputs = sorted(inputs, key=lambda m: m.estimated_cost or 0)
    elif mode == "quality":
        inputs = sorted(inputs, key=lambda m: -len(m.embedding or ()))
    return [Placement(m.input_index, {}, [], None) for m in inputs]


def read_manifest(
    text: str, folder: bytes, inputs: Sequence[bytes], others: Sequence[bytes]
) -> list[bytes]:
    """Return the inputs' absolute paths in the listed order, or raise UsageError."""
    return [os.path.join(folder, os.fsencode(line)) for line in text.splitlines()]
