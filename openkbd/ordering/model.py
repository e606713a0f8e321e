"""What a mode is given, and what it answers."""

from msgspec import Struct


class OrderInput(Struct, frozen=True):
    """Advice about one input. A field is None if it was not computed, or could not be had."""

    input_index: int  # its place in path order
    source_path: bytes  # absolute
    file_hash: str | None
    doc_name_candidate: str
    estimated_cost: float | None  # seconds of one core
    metadata_errors: dict[str, str]  # why a field that was wanted could not be had
    format: str | None
    size: int | None  # bytes
    title: str | None = None
    headings: tuple[str, ...] | None = None
    links: tuple[str, ...] | None = None
    handles: tuple[str, ...] | None = None
    timestamp: str | None = None
    embedding: dict[str, float] | None = None
    entities: tuple[str, ...] | None = None
    terms: tuple[str, ...] | None = None  # the keys of what it could give a page to


class Placement(Struct, frozen=True):
    """One input's place in an order, explained."""

    input_index: int
    scores: dict[str, float | int | str]  # the mode's scoring inputs
    unavailable: list[str]  # fields that the mode wanted and did not have
    tie_break: str | None  # what put it after the one before; None for the first
