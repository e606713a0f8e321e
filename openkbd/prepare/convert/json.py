"""JSON and JSON Lines, as an outline in which the strings read as prose."""

import json
import re
from collections.abc import Iterator

from openkbd.prepare.convert.draft import Draft
from openkbd.prepare.convert.limits import MAX_JSON_DEPTH
from openkbd.prepare.convert.syntax import escape, escape_line_starts, fence, one_line
from openkbd.text.characters import clean

_NEXT_VALUE = re.compile(r"\S")
# Numbers stay as written. Objects are tuples of pairs, so that a repeated key loses nothing.
_DECODER = json.JSONDecoder(
    object_pairs_hook=tuple, parse_float=str, parse_int=str, parse_constant=str, strict=False
)


class _TooDeep(Exception):
    """An outline would be mostly indentation."""


def read(data: bytes, draft: Draft) -> str:
    text = draft.decode(data)
    values, position = [], 0
    try:
        while start := _NEXT_VALUE.search(text, position):
            value, position = _DECODER.raw_decode(text, start.start())
            values.append(value)
        records = values[0] if len(values) == 1 and isinstance(values[0], list) else values
        return "\n\n---\n\n".join("\n".join(_outline(record, "")) for record in records)
    except json.JSONDecodeError as error:
        draft.warnings.append(f"line {error.lineno} is not valid JSON; the file is shown as it is")
    except _TooDeep:
        draft.warnings.append(f"it is nested over {MAX_JSON_DEPTH} deep, so it is shown as it is")
    return fence(text, "json")


def _outline(value: object, indent: str) -> Iterator[str]:
    if len(indent) >= 2 * MAX_JSON_DEPTH:
        raise _TooDeep
    if isinstance(value, tuple):
        members = ((f"- {_opening(key)}:", member) for key, member in value)
    elif isinstance(value, list):
        members = (("-", member) for member in value)
    else:
        yield _opening(value)
        return
    for label, member in members:
        if not (member and isinstance(member, tuple | list)):
            shown = _opening(member) if label == "-" else _scalar(member)
            yield f"{indent}{label} {shown}".rstrip()
        elif label != "-":
            yield indent + label
            yield from _outline(member, indent + "  ")
        else:  # an item has no label, so its first member shares its line
            lines = _outline(member, indent + "  ")
            yield f"{indent}- {next(lines, '').lstrip()}"
            yield from lines


def _scalar(value: object) -> str:
    if isinstance(value, str):
        return escape(one_line(clean(value)))
    return "{}" if value == () else json.dumps(value)


def _opening(value: object) -> str:
    """A scalar that starts its line."""
    text = _scalar(value)
    return text if text[:1].isalpha() else escape_line_starts(text)
