"""Members' names: relative, printable, bounded, and unique in their container."""

import posixpath
import re
from collections.abc import Iterable

from msgspec.structs import replace

from openkbd.kb.layout import INSIDE
from openkbd.kb.records import Member
from openkbd.prepare.containers import is_container
from openkbd.text.characters import clean

MAX_NAME_BYTES = 1000
_SEPARATOR = re.compile(r"[/\\]")


def safe_name(name: str) -> bytes:
    """The end of a long name says most, and holds its extension."""
    text = clean(name[-MAX_NAME_BYTES:]).replace("\n", " ").replace("\t", " ")
    text = text.encode()[-MAX_NAME_BYTES:].decode(errors="ignore")
    *folders, file = [p.encode() for p in _SEPARATOR.split(text) if p.strip(". ")] or [b"unnamed"]
    # Or the folder would read as the inside of a container.
    folders = [f + b"_" * (f[-1:] == INSIDE[:1] and is_container(f[:-1])) for f in folders]
    return b"/".join([*folders, file])


def unique(members: Iterable[Member]) -> list[Member]:
    """A namesake is told apart by its content, since its position may change."""
    named: dict[bytes, Member] = {}
    for member in members:
        if (first := named.setdefault(member.name, member)).stamp != member.stamp:
            stem, extension = posixpath.splitext(member.name)
            mark = member.hash[:4].hex() or f"{member.mark:08x}"
            name = stem + f"-{mark}".encode() + extension
            if not first.hash or first.hash != member.hash:
                named.setdefault(name, replace(member, name=name))
    return list(named.values())
