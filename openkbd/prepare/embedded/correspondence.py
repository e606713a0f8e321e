"""A letter or e-mail in its parts: what its sender says, and the rest."""

import re
from itertools import groupby
from typing import NamedTuple

from openkbd.kb.digest import Converted
from openkbd.prepare.embedded.words import DOCUMENTS
from openkbd.prepare.metadata.fields import subject, values

_HEAD_CHARS = 2500  # of addresses before a letter's greeting, and of what follows its closing
_MOST_CHARS = 200_000
_NAME_CHARS = 60
_GREETINGS = "|".join(sorted(DOCUMENTS["greetings"], key=lambda words: (-len(words), words)))
_GREETING = re.compile(
    rf"""\n[ *_#]*+(?i:{_GREETINGS.replace(" ", r"[ ]")})\b
        (?P<name>(?:[ ](?:[^\s,:!]+)){{0,7}}?)[*_]*(?:[,:!][*_]*[ ]*|[ ][-–—][ ]|[ ]*$)""",
    re.VERBOSE | re.MULTILINE,
)
_QUOTED = re.compile(r" *(?:[A-Z]\w{0,20})?(?:\\?> ?)+")
_ATTRIBUTION = re.compile(r"(?:[\d@].*|wrote|writes|schrieb.*) ?:\W*$")  # if a quotation follows
_HISTORY = re.compile(
    r"""\W*(?:(?:Original|Forwarded|Begin\ forwarded)\ [Mm]essage|Forwarded\ by\ .*
          | (?:Ursprüngliche|Weitergeleitete)\ Nachricht)\W*$
      | [*_]*(?:From|Von|De):[*_]*\ """,
    re.VERBOSE,
)
_FIELD = re.compile(r"[-*_ ]*([\w-]{2,12}):")
_FORWARD = re.compile(r"(?:fwd?|wg|tr):", re.IGNORECASE)
_SIGNATURE = re.compile(r"\\?-\\?- ?\\?$")
_PICTURES = ("image", "signature", "logo")  # what is left of one that could not be shown
_MARKUP = re.compile(r"[*_\\#]|<br>")


class Letter(NamedTuple):
    parts: list[tuple[str, bool]]  # Markdown, and whether it is the sender's own message
    greeted: str
    signed: str


def read_letter(converted: Converted) -> Letter | None:
    """A header with a sender makes one, and so do a greeting and a closing."""
    text, has_header = f"\n{converted.markdown}", _has_header(converted)
    if len(text) > _MOST_CHARS:
        return None
    greeting = _GREETING.search(text, 0, _HEAD_CHARS)
    if greeting and not _opens(text[: greeting.start()], has_header=has_header):
        greeting = None
    if not (has_header or greeting):
        return None
    head, body = (
        (text[: greeting.end()], text[greeting.end() :].lstrip()) if greeting else ("", text)
    )
    if greeting and not body.startswith(("http", "www.")):
        body = body[:1].upper() + body[1:]  # after a greeting, a sentence may start small
    lines, signed = _sort(body.split("\n"), is_forward=bool(_FORWARD.match(converted.title)))
    rest = sum(len(line) for line, is_own in lines if not is_own)
    if not has_header and (signed is None or rest > max(_HEAD_CHARS, len(body) / 2)):
        return None
    groups = groupby([(head, False), *lines], key=lambda line: line[1])
    parts = [("\n".join(line for line, _ in group), is_own) for is_own, group in groups]
    return Letter(parts, _plain(greeting["name"]) if greeting else "", signed or "")


def sender_of(converted: Converted) -> str:
    return ", ".join(_field(converted, "from", "von", "de"))


def recipients_of(converted: Converted) -> tuple[str, ...]:
    return _field(converted, "to", "an", "à")


def _field(converted: Converted, *keys: str) -> tuple[str, ...]:
    return next((values(converted.properties[k]) for k in keys if k in converted.properties), ())


def _has_header(converted: Converted) -> bool:
    """A journey has a "from" too."""
    sender = sender_of(converted) if converted.properties else ""
    is_message = "message-id" in converted.properties or subject(converted.properties)
    return "@" in sender or bool(sender and is_message)


def _opens(before: str, *, has_header: bool) -> bool:
    """A greeting after prose belongs to a letter that is only quoted."""
    lines = [line for line in before.split("\n") if line and not _FIELD.match(line)]
    if has_header and any(_HISTORY.match(line) or _QUOTED.match(line) for line in lines):
        return False
    return not any(len(line.split()) > 6 and line.endswith((".", "?", ":")) for line in lines)


def _sort(lines: list[str], *, is_forward: bool) -> tuple[list[tuple[str, bool]], str | None]:
    """Say of each line whether it is the message, and return the name below the closing."""
    found: list[tuple[str, bool]] = []
    signed: str | None = None
    is_open, has_begun = True, False
    for at, line in enumerate(lines):
        if is_forward and (quoted := _QUOTED.match(line)):
            line = line[quoted.end() :]
        field = _FIELD.match(line)
        is_own = False
        if _HISTORY.match(line) and (has_begun or not field):
            is_open = is_forward  # what is forwarded is the message
        elif _ATTRIBUTION.search(line[-200:]) and any(map(_QUOTED.match, lines[at + 1 : at + 4])):
            if found and found[-1][0].startswith(("On ", "Am ", "Le ")):  # it was wrapped
                found[-1] = found[-1][0], False
        elif is_open and has_begun and (name := _closes(line, lines[at + 1 : at + 9])) is not None:
            is_open, signed = False, signed or name
        elif not (_QUOTED.match(line) or (field and field[1].lower() in DOCUMENTS["fields"])):
            is_greeting = _GREETING.fullmatch(f"\n{line.rstrip()}")
            is_own = (is_open and not is_greeting) or line.startswith(("PS", "P.S"))
            has_begun |= is_own and line[:1] not in "#"
        found.append((line, is_own))
    return found, signed


def _closes(line: str, following: list[str]) -> str | None:
    """If the line is a closing, return the name that goes with it."""
    if _SIGNATURE.match(line):
        return ""
    words = _plain(line[: 2 * _NAME_CHARS]).split()
    for length in (4, 3, 2, 1):
        if " ".join(words[:length]).lower().rstrip(",.!") in DOCUMENTS["closings"]:
            beside = " ".join(words[length:])
            below = (_plain(line) for line in following if not line.startswith("!["))
            below = (text for text in below if text and text.lower() not in _PICTURES)
            name = beside or next(below, "")
            if beside and not (_is_name(beside) and (length > 1 or words[0].endswith(","))):
                return None
            # "Thanks." before a sentence closes nothing.
            return name if _is_name(name) else "" if length > 1 or len(name.split()) < 4 else None
    return None


def _is_name(text: str) -> bool:
    words = text.split()
    is_short = 0 < len(words) < 7 and len(text) <= _NAME_CHARS
    return is_short and words[0][0].isupper() and words[-1][0].isupper() and text[-1] not in "?!:"


def _plain(markdown: str) -> str:
    return " ".join(_MARKUP.sub(" ", markdown).split())
