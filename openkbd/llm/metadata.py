"""What a document says about itself, as a line of a prompt's material."""

import msgspec

from openkbd.kb.digest import Converted
from openkbd.llm.prompt_settings import METADATA_BYTES
from openkbd.text.shorten import shorten

_VALUE_CHARS = 150
_MOST_FIELDS = 50


def metadata_line(converted: Converted) -> str:
    """Return the fields that fit. As JSON with no tag, no value can pass for part of the prompt."""
    own = {"title": converted.title, "date": converted.date, "authors": converted.authors}
    fields = [*own.items(), *converted.properties.items()][:_MOST_FIELDS]
    kept: dict[str, str] = {}
    for key, value in [*fields, ("tags", converted.tags)]:
        if value and key not in kept:
            text = shorten(value if isinstance(value, str) else ", ".join(value), _VALUE_CHARS)
            if len(_line({**kept, key: text})) <= METADATA_BYTES:
                kept[key] = text
    return _line(kept).decode() if kept else ""


def _line(fields: dict[str, str]) -> bytes:
    return b"Metadata: %s\n\n" % msgspec.json.encode(fields).replace(b"<", rb"\u003c")
