"""Members' names: relative, printable, bounded, and unique in their container."""

import posixpath
import re
from collections.abc import Iterable
from contextlib import suppress

from msgspec.structs import replace

from openkbd.kb.layout import INSIDE
from openkbd.kb.records import Member
from openkbd.prepare.containers import is_container
from openkbd.text.characters import clean
from openkbd.text.decoding import NotText, decode

MAX_NAME_BYTES = 1000
_NO_LETTER = re.compile(rb"[\xb0-\xe0\xe2-\xff]")  # in code page 437
_SEPARATOR = re.compile(r"[/\\]")


def safe_name(name: str) -> bytes:
    """The end of a long name says most, and holds its extension."""
    text = clean(name[-MAX_NAME_BYTES:]).replace("\n", " ").replace("\t", " ")
    text = text.encode()[-MAX_NAME_BYTES:].decode(errors="ignore")
    *folders, file = [p.encode() for p in _SEPARATOR.split(text) if p.strip(". ")] or [b"unnamed"]
    # Or the folder would read as the inside of a container.
    folders = [f + b"_" * (f[-1:] == INSIDE[:1] and is_container(f[:-1])) for f in folders]
    return b"/".join([*folders, file])


def zip_names(as_cp437: list[str]) -> list[str]:
    """The format knows that code page and UTF-8, but programs write in their machine's own."""
    names, foreign = dict(enumerate(as_cp437)), {}
    for index, name in enumerate(as_cp437):
        try:
            names[index] = name.encode("cp437").decode()
        except UnicodeError:
            foreign[index] = name.replace("\n", " ").encode("cp437")
    if _NO_LETTER.search(joined := b"\n".join(foreign.values())):
        with suppress(NotText):
            if len(guessed := decode(joined).split("\n")) == len(foreign):
                names |= {
                    i: n for i, n in zip(foreign, guessed, strict=True) if _is_like(n, names[i])
                }
    return list(names.values())


def _is_like(guess: str, name: str) -> bool:
    return guess[-1:] == "/" or posixpath.splitext(guess)[1] == posixpath.splitext(name)[1]


def unique(members: Iterable[Member]) -> list[Member]:
    """A namesake is told apart by its content, since its position may change."""
    named: dict[bytes, Member] = {}
    for member in members:
        if (first := named.setdefault(member.name, member)).stamp != member.stamp:
            stem, extension = posixpath.splitext(member.name)
            mark = member.hash[:4].hex() or f"{member.mark:08x}"
            name = stem + f"~{mark}".encode() + extension
            if not first.hash or first.hash != member.hash:
                named.setdefault(name, replace(member, name=name))
    return list(named.values())
