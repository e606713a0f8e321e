"""JSON and JSON Lines, as an outline in which the strings read as prose."""

import json
import re
from collections.abc import Iterator

from openkbd.prepare.convert.draft import Draft
from openkbd.prepare.convert.limits import MAX_JSON_DEPTH
from openkbd.prepare.convert.syntax import escape, fence, one_line
from openkbd.text.characters import clean
from openkbd.text.decoding import decode

_NEXT_VALUE = re.compile(r"\S")
# Numbers stay as written. Objects are tuples of pairs, so that a repeated key loses nothing.
_DECODER = json.JSONDecoder(
    object_pairs_hook=tuple, parse_float=str, parse_int=str, parse_constant=str, strict=False
)


class _TooDeep(Exception):
    """An outline would be mostly indentation."""


def read(data: bytes, draft: Draft) -> str:
    text = decode(data)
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
        members = ((f"- {_scalar(key)}:", member) for key, member in value)
    elif isinstance(value, list):
        members = (("-", member) for member in value)
    else:
        yield _scalar(value)
        return
    for label, member in members:
        if not isinstance(member, tuple | list):
            yield f"{indent}{label} {_scalar(member)}".rstrip()
        elif label != "-":
            yield indent + label
            yield from _outline(member, indent + "  ")
        elif member:  # an item has no label, so its first member shares its line
            lines = _outline(member, indent + "  ")
            yield f"{indent}- {next(lines, '').lstrip()}"
            yield from lines


def _scalar(value: object) -> str:
    return escape(one_line(clean(value))) if isinstance(value, str) else json.dumps(value)
