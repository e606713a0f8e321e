"""Journal records as `openkbd log` shows them."""

import time
from typing import Any

import msgspec

from journal import Intent
from journal.reader import Entry
from openkbd.kb.layout import Layout
from openkbd.kb.records import (
    Carried,
    Clustered,
    Corrected,
    Mounted,
    Purging,
    Steps,
    Unpacked,
    Wrote,
)

_PATHS = ("path", "moved_from", "target")
_DETAILS = (
    "seq",
    "type",
    "stamp",
    "published",
    "hash",
    "request",
    "position",
    "options",
    "handling",
    "inputs",
)


def as_object(entry: Entry, layout: Layout) -> dict[str, Any]:
    record = entry.record
    fields = msgspec.structs.asdict(record)
    if isinstance(record, Intent):
        fields = {"files": [c.path for c in record.changes] + [a.path for a in record.additions]}
    elif isinstance(record, Wrote):
        fields = {"files": [file for file, _ in record.files]}
    elif isinstance(record, Corrected):
        fields["value"] = msgspec.to_builtins(record.value)
    elif isinstance(record, Clustered):
        fields = {"topics": len(record.topics)}
    elif isinstance(record, Mounted):
        fields = {"points": [layout.shown(point) for point in record.points]}
    elif isinstance(record, Unpacked):
        fields |= {"members": len(record.members), "gone": len(record.gone)}
    elif isinstance(record, Carried | Steps | Purging):
        fields = {name: len(value) for name, value in fields.items()}
    for name, value in fields.items():
        if isinstance(value, bytes):
            fields[name] = layout.shown(value) if name in _PATHS else value.hex()
    return {"seq": entry.seq, "type": record.__struct_config__.tag, **fields}


def as_text(fields: dict[str, Any]) -> str:
    words = []
    for name, value in fields.items():
        if name == "time":
            words.append(time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(value)))
        elif name == "files":
            words.append(f"{len(value)} files")
        elif name == "warnings":
            words += (f"warning: {warning}" for warning in value)
        elif value and name not in _DETAILS:
            words.append(str(value) if name in ("path", "outcome") else f"{name}={value}")
    return f"{fields['seq']:>7}  {fields['type']:<10} {'  '.join(words)}".rstrip()
