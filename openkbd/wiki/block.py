"""Sharing a page with people: ours is one marked block and a few front-matter keys.

The opening marker carries a checksum of what we wrote, so a page itself shows whether someone
edited our part of it, whichever version that was. On a page that OpenKB wrote, the block is a
*guest*: the front matter stays OpenKB's, since it describes OpenKB's prose.
"""

import re
import zlib
from typing import NamedTuple

from openkbd.wiki.escape import field

_BEGIN = re.compile(r"^<!-- openkbd:begin(?: (\w*))?( guest)? -->[ \t\r]*\n", re.MULTILINE)
_END = re.compile(r"<!-- openkbd:end -->(?:[ \t\r]*\n)?")
_FRONT = r"---[ \t\r]*\n((?:.*\n)*?)---[ \t\r]*(?:\n|\Z)(?:\r?\n)?"
_FRONT_MATTER = re.compile(rf"\A{_FRONT}")
# Ours, pushed down by a note that someone typed above it.
_SUNKEN_FRONT_MATTER = re.compile(rf"^(?=---\r?\ntype: \"){_FRONT}", re.MULTILINE)
_ENTRY = re.compile(r"^(?=[^\s-])", re.MULTILINE)


class Generated(NamedTuple):
    """Our part of a page."""

    body: str  # ends with a newline
    fields: tuple[tuple[str, object], ...] = ()
    heading: str = ""  # a new page starts with this, and ends with `footer`, outside the block
    footer: str = ""


class Page:
    """An existing page, split into our part and everyone else's."""

    def __init__(self, data: bytes | None, our_keys: tuple[str, ...]) -> None:
        self._data = data
        text = (data or b"").decode("utf-8-sig", "surrogateescape")
        begin = _BEGIN.search(text)
        end = _END.search(text, begin.end() if begin else 0)
        self.has_block = bool(begin or end)
        self._checksum = begin[1] if begin and end else None
        # With one marker gone, all the text on that side is taken as ours, and so is rescued.
        self.body = text[begin.end() if begin else 0 : end.start() if end else None]
        self._before = text[: begin.start()] if begin else text
        self._after = text[end.end() :] if end else ""
        if not self.has_block:
            self.body = ""

        front = _FRONT_MATTER.match(self._before)
        if front is None and begin:
            front = _SUNKEN_FRONT_MATTER.search(self._before)
        entries = _ENTRY.split(front[1]) if front else []
        if end and not begin:
            self._before = ""
        elif front:
            self._before = self._before[: front.start()] + self._before[front.end() :]
        keys = set(map(_key, entries))
        is_openkbs = "type" in keys and not keys.isdisjoint(("sources", "full_text"))
        self.is_guest = bool(begin[2] if begin else is_openkbs and self._before.strip())
        our_keys = () if self.is_guest else our_keys
        self._ours = "".join(entry for entry in entries if _key(entry) in our_keys)
        self._theirs = "".join(entry for entry in entries if _key(entry) not in our_keys)

    def is_edited(self) -> bool:
        """Say whether replacing our part would lose something that a person wrote."""
        if not self.has_block:
            return bool(self._ours)
        if self._checksum == _checksum(self._ours, self.body):
            return False
        return self._checksum != _checksum(_normalised(self._ours), self.body.replace("\r\n", "\n"))

    def shows(self, generated: Generated) -> bool:
        front, body = self._texts(generated)
        return self._checksum == _checksum(front, body) and not self.is_edited()

    def with_block(self, generated: Generated) -> bytes:
        front, body = self._texts(generated)
        block = marked(body, front, " guest" if self.is_guest else "")
        before, after = self._before, self._after
        if self._data is None:
            before, after = generated.heading, generated.footer
        elif before and not self.has_block:
            before += "\n" if before.endswith("\n") else "\n\n"
        return _join(front + self._theirs, before + block + after)

    def without_block(self) -> bytes | None:
        """Return what people wrote, or None if that is nothing."""
        if not self.has_block:
            return self._data
        text = self._before + self._after if self._after else self._before.removesuffix("\n")
        if text and not text.endswith("\n") and not self._after:
            text += "\n"
        return _join(self._theirs, text) if (self._theirs + text).strip() else None

    def _texts(self, generated: Generated) -> tuple[str, str]:
        fields = () if self.is_guest else generated.fields
        body = generated.body.replace("<!-- openkbd:", "&lt;!-- openkbd&#58;")
        return "".join(_line(key, value) for key, value in fields), body.replace("\r\n", "\n")


def marked(body: str, front: str = "", role: str = "") -> str:
    return f"<!-- openkbd:begin {_checksum(front, body)}{role} -->\n{body}<!-- openkbd:end -->\n"


def _line(key: str, value: object) -> str:
    # OpenKB compares this one value without parsing it.
    return f"{key}: {value if key == 'doc_type' else field(value)}\n"


def _key(entry: str) -> str:
    return entry.partition(":")[0].strip("\"' ")


def _checksum(front: str, body: str) -> str:
    lines = "".join(sorted(front.splitlines(keepends=True)))  # editors reorder keys
    return f"{zlib.crc32((lines + body).encode(errors='surrogateescape')):08x}"


def _normalised(front: str) -> str:
    """Undo an editor's reformatting, such as Obsidian's unquoted strings and block lists."""
    import yaml

    try:
        values = yaml.load(front, yaml.BaseLoader)  # every scalar is a string, even No or 1984
    except yaml.YAMLError:
        return front
    if not isinstance(values, dict):
        return front
    return "".join(_line(key, value) for key, value in values.items())


def _join(front: str, text: str) -> bytes:
    return ((f"---\n{front}---\n\n" if front else "") + text).encode(errors="surrogateescape")
