"""Sharing a page with people: ours is one marked block and a few front-matter keys.

The opening marker carries a checksum, by which an editor's reformatting is told from an edit. It
does not show whose the block is: only the journal does. On a page that OpenKB wrote, the block is
a *guest*: the front matter stays OpenKB's, since it describes OpenKB's prose. Some keys are
shared with people, as `properties.py` tells.
"""

import re
import zlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

from openkbd.wiki import front_matter, properties
from openkbd.wiki.front_matter import key_of
from openkbd.wiki.properties import OURS, THEIRS, Properties

_MOST_NESTED_CONFLICTS = 8
_MARK = "<!-- openkbd:"
_BEGIN = re.compile(rf"^[ \t]*{_MARK}begin ([0-9a-f]{{8}})( guest)? -->[ \t\r]*\n", re.MULTILINE)
_END = re.compile(rf"{_MARK}end -->(?:[ \t\r]*\n)?")
_CONFLICT_MARK = re.compile(r"^(?:(<{7}|\|{7}|>{7})(?: .*)?|={7}\r?)(?:\n|\Z)", re.MULTILINE)
_BLANK_LINES = re.compile(r"\A(?:[ \t]*\n)+")


class Generated(NamedTuple):
    """Our part of a page."""

    body: str  # ends with a newline
    fields: tuple[tuple[str, object], ...] = ()
    heading: str = ""  # a new page starts with this, and ends with `footer`, outside the block
    footer: str = ""
    properties: Properties = {}


class Page:
    """An existing page, split into what looks generated and everything else.

    `is_remnant` is asked about a text that has no block: is it generated text without markers?
    """

    def __init__(
        self,
        data: bytes | None,
        our_keys: tuple[str, ...] = (),
        is_remnant: Callable[[str], bool] = lambda text: False,
    ) -> None:
        self.data = data
        whole = (data or b"").decode("utf-8-sig", "surrogateescape")
        resolved = whole
        for _ in range(min(whole.count("<<<<<<<"), _MOST_NESTED_CONFLICTS)):
            shared = (key for record in properties.recorded(OURS, whole) for key in record)
            resolved = _with_one_side(resolved, (*our_keys, *shared))
        top, text = front_matter.take_top(resolved)
        gaps, blocks = _split(text)
        self._is_bare = data is None  # so it needs its heading and footer
        if not blocks and data and is_remnant(text):
            self._is_bare = True
            end = _END.search(text)
            gaps = ["", text[end.end() :] if end else ""]
            blocks = [_Block(None, "", text[: end.start()] if end else text)]
        self.has_block = bool(blocks)
        self.body = ""  # of the first block, less any reformatting
        self.properties: Properties = {}  # as the first block records them
        self.is_guest = bool(
            blocks[0].role if blocks else front_matter.is_generated(top) and text.strip()
        )
        self._keys = () if self.is_guest else our_keys
        self._theirs: list[str] = []

        # Each block as the page that it would be alone. None stands for text that was edited.
        self.parts: list[bytes | None] = []
        entries = top
        for number, block in enumerate(blocks):
            if self._keys and "---" in gaps[number]:
                sunken, gaps[number] = front_matter.take_sunken(gaps[number])
                entries = (sunken or entries) if number else top + sunken
            self.parts.append(self._part(block, entries))
        if not blocks:
            self._theirs = [entry for entry in top if key_of(entry) not in self._keys]
        if resolved != whole or (not blocks and self._theirs != top):
            self.parts.append(None)
        if self._keys:
            self._theirs = properties.without_ours(self._theirs, "".join(b.body for b in blocks))
        # If the record went with the block, values that equal ours are most likely ours.
        self._has_lost_record = None in self.parts and not self.properties
        self._before, self._after = gaps[0], "".join(gaps[1:])

    @property
    def has_conflict(self) -> bool:
        """Whether a merge left its markers in what people wrote, which only they can settle."""
        return any(_conflicts("".join([*self._theirs, self._before, self._after])))

    def shows(self, generated: Generated) -> bool:
        return self.parts == [self.alone(generated)]

    def alone(self, generated: Generated) -> bytes:
        """Return the page that `generated` would be here, had nobody written anything."""
        return _join(*self._texts(generated, []))

    def with_block(self, generated: Generated) -> bytes:
        front, block = self._texts(generated, self._theirs)
        before, after = self._before, self._after
        if self._is_bare and not (before or after):
            before, after = generated.heading, generated.footer
        elif before and not self.has_block:
            before += "\n" if before.endswith("\n") else "\n\n"
        return _join(front, before + block + after)

    def without_block(self) -> bytes | None:
        """Return what people wrote, or None if that is nothing."""
        if not self.has_block:
            return self.data
        front = "".join(self._theirs)
        text = self._before + self._after if self._after else self._before.removesuffix("\n")
        if text and not text.endswith("\n") and not self._after:
            text += "\n"
        return _join(front, text) if (front + text).strip() else None

    def take_notes(self, other: "Page") -> None:
        """Add what people wrote on another page."""
        self._theirs += (entry for entry in other._theirs if entry not in self._theirs)
        self._before += other._before
        if self._before and not self._before.endswith("\n"):
            self._before += "\n"
        self._after += other._after

    def _part(self, block: "_Block", entries: list[str]) -> bytes | None:
        """Also set aside the entries, and the comments in ours, that people wrote."""
        ours = sorted((e for e in entries if key_of(e) in self._keys), key=self._position)
        block = block._replace(body=properties.without_comment(THEIRS, block.body))
        front, body = "".join(ours), block.body
        comments: dict[str, str] = {}
        if not (is_intact := block.checksum == _checksum(front, body)):
            forms = {entry: front_matter.normalised(entry) for entry in ours}
            comments = {entry: form[1] for entry, form in forms.items()}
            front = "".join(dict.fromkeys(form[0] for form in forms.values()))
            body = _as_written(block, front)
            is_intact = block.checksum == _checksum(front, body)
        theirs = [comments.get(e, "") if e in ours else e for e in entries]
        self._theirs += [entry for entry in theirs if entry and entry not in self._theirs]
        record = next(properties.recorded(OURS, body), {})
        if not self.body:
            self.body, self.properties = properties.without_comment(OURS, body), record
        front += "".join(properties.lines(record))
        return _join(front, _between_markers(block._replace(body=body))) if is_intact else None

    def _position(self, entry: str) -> int:
        return self._keys.index(key_of(entry))

    def _texts(self, generated: Generated, theirs: list[str]) -> tuple[str, str]:
        """Return the front matter and the block."""
        fields, shared = ((), {}) if self.is_guest else (generated.fields, generated.properties)
        front = "".join(front_matter.line(key, value) for key, value in fields)
        body = generated.body.replace(_MARK, "&lt;!-- openkbd&#58;").replace("\r\n", "\n")
        if shared:
            body += "\n" + properties.comment(OURS, shared)
        entries, claimed = properties.merged(shared, theirs)
        claim = "" if self._has_lost_record else properties.comment(THEIRS, claimed)
        block = _Block(_checksum(front, body), " guest" * self.is_guest, body + claim)
        return front + "".join(entries), _between_markers(block)


class _Block(NamedTuple):
    checksum: str | None  # None if a marker is gone
    role: str
    body: str


def marked(body: str, front: str = "", role: str = "") -> str:
    return _between_markers(_Block(_checksum(front, body), role, body))


def _between_markers(block: _Block) -> str:
    return f"{_MARK}begin {block.checksum}{block.role} -->\n{block.body}{_MARK}end -->\n"


def _split(text: str) -> tuple[list[str], list[_Block]]:
    """Return the texts before, between and after the blocks, and the blocks."""
    gaps, blocks, start = [], [], 0
    while begin := _BEGIN.search(text, start):
        gaps.append(text[start : begin.start()])
        end = _END.search(text, begin.end())
        body = text[begin.end() : end.start() if end else None]
        blocks.append(_Block(begin[1] if end else None, begin[2] or "", body))
        start = end.end() if end else len(text)
    return [*gaps, text[start:]], blocks


def _as_written(block: _Block, front: str) -> str:
    """Undo a change of line ends, and the blank lines that formatters put beside comments."""
    body = block.body.replace("\r\n", "\n")
    bare = _BLANK_LINES.sub("", body).rstrip() + "\n"
    forms = (body, bare, f"\n{bare}")
    return next((form for form in forms if _checksum(front, form) == block.checksum), body)


def _with_one_side(text: str, our_keys: tuple[str, ...]) -> str:
    """Keep the first side of each merge conflict that takes in a marker or one of our keys."""
    kept: list[str] = []
    start = 0
    for opening, middle, closing in _conflicts(text):
        lines = text[opening.end() : closing.start()].split("\n")
        if any(line.startswith(_MARK) or key_of(line) in our_keys for line in lines):
            kept += (text[start : opening.start()], text[opening.end() : middle.start()])
            start = closing.end()
    return "".join(kept) + text[start:]


def _conflicts(text: str) -> Iterator[tuple[re.Match[str], re.Match[str], re.Match[str]]]:
    """Yield the marks that open a conflict, end its first side, and close it."""
    opening = middle = None
    for mark in _CONFLICT_MARK.finditer(text):
        if mark[1] == "<" * 7:
            opening, middle = mark, None
        elif mark[1] != ">" * 7:
            middle = middle or mark
        elif opening and middle:
            yield opening, middle, mark
            opening = None


def _checksum(front: str, body: str) -> str:
    lines = "".join(sorted(front.splitlines(keepends=True)))  # editors reorder keys
    return f"{zlib.crc32((lines + body).encode(errors='surrogateescape')):08x}"


def _join(front: str, text: str) -> bytes:
    return ((f"---\n{front}---\n\n" if front else "") + text).encode(errors="surrogateescape")
