"""Mailboxes. The standard library's reader needs a path, and splits at any line with "From "."""

import array
import codecs
import hashlib
import io
import itertools
import re
from collections.abc import Iterator
from typing import IO

from openkbd.kb.names import name_candidates
from openkbd.kb.records import Member
from openkbd.prepare.containers import limits
from openkbd.prepare.convert import MAX_FILE_BYTES, ConversionError, mail
from openkbd.prepare.reasons import TOO_LARGE

_BLOCK = 2**20
_REACH = 1024  # more than a separator is long
_SUBJECT_CHARACTERS = 70
# Not every program escapes "From " in a body. So a line in any but the standard form must look
# much like it, and precede a header.
_SEPARATOR = re.compile(
    rb"""\nFrom\ (?:
        \S{1,300}+\ {1,9}\w{3}\ \w{3}\ [\ \d]\d\ \d\d:\d\d:\d\d\ [-+\w\ ]{4,14}\r?(?=\n)
      | (?: \S{0,300}+[ \t\r]{0,9} | (?=.{0,300}?\d{4})(?=.{0,300}?\d:\d\d).{0,400}+ )
        (?=\n(?:>From\ |[\w-]{1,200}+:)) )""",
    re.VERBOSE,
)
_HEAD = re.compile(rb"(?:[^\r\n].*+\n?)*+")
_FIELD = rb"^(%s):(.*+\n?(?:[ \t].*+\n?)*+)"
_IDENTITY = re.compile(_FIELD % b"Message-ID|Date|From|Subject", re.IGNORECASE | re.MULTILINE)
# Mail programs rewrite these as a message is read or flagged, which is no edit.
_BOOKKEEPING = re.compile(
    _FIELD % rb"(?:X-)?Status|X-Mozilla-[\w-]+|X-Keywords|X-UID|X-IMAPbase|X-Gmail-Labels"
    rb"|X-Evolution|Content-Length|Lines",
    re.IGNORECASE | re.MULTILINE,
)
_ESCAPED = re.compile(rb"\n>(?=>*+From )")


def members(file: IO[bytes], room: int) -> list[Member]:
    boundaries = _boundaries(file)
    limits.check_expansion(0, len(boundaries) - 1, room)
    return [_member(file, start, end - start) for start, end in itertools.pairwise(boundaries)]


def entries(file: IO[bytes]) -> list[Member]:
    """A message has no use for its neighbours."""
    return []


def chunks(file: IO[bytes], member: Member) -> Iterator[bytes]:
    yield _message(file, member.offset, member.length)


def _boundaries(file: IO[bytes]) -> "array.array[int]":
    """Return where each message starts, and then where the last one ends."""
    end, starts = file.seek(0, io.SEEK_END), array.array("q")
    file.seek(0)
    opening = file.read(_REACH)
    if text := opening.removeprefix(codecs.BOM_UTF8).lstrip():
        if not text.startswith(b"From "):
            advice = "if it is one message, rename it to end in .eml"
            raise ConversionError(f'it is no mailbox, as it does not begin with "From "; {advice}')
        starts.append(len(opening) - len(text))
    for block in range(starts[0] if starts else 0, end, _BLOCK):
        file.seek(block)
        found = _SEPARATOR.finditer(file.read(_BLOCK + _REACH))
        starts.extend(block + line.start() + 1 for line in found if line.start() < _BLOCK)
        limits.check_count(len(starts), limits.MAX_MESSAGES, "messages")
    starts.append(end)
    return starts


def _member(file: IO[bytes], offset: int, length: int) -> Member:
    if length > MAX_FILE_BYTES:
        name = _name(_message(file, offset, _BLOCK))
        return Member(name, length, offset=offset, length=length, error=TOO_LARGE)
    message = _message(file, offset, length)
    content = hashlib.sha256(message).digest()
    return Member(_name(message), len(message), content, offset=offset, length=length)


def _message(file: IO[bytes], offset: int, length: int) -> bytes:
    """Return the same bytes for a message, wherever in a mailbox it stands."""
    file.seek(offset)
    head, body = _split(file.read(length).partition(b"\n")[2])
    return (_BOOKKEEPING.sub(b"", head) + _ESCAPED.sub(b"\n", body)).rstrip(b"\r\n") + b"\n"


def _split(message: bytes) -> tuple[bytes, bytes]:
    end = found.end() if (found := _HEAD.match(message)) else 0
    return message[:end], message[end:]


def _name(message: bytes) -> bytes:
    """The folder tells messages apart, so that the file's name, and its page's, can be plain."""
    fields = {key.lower(): value.strip() for key, value in _IDENTITY.findall(_split(message)[0])}
    identity = b"\n".join(sorted(fields.values())) if fields.get(b"message-id") else message
    date, subject = (
        fields.get(k, b"")[:_REACH].decode("ascii", "surrogateescape")
        for k in (b"date", b"subject")
    )
    words = mail.readable(subject)[:_SUBJECT_CHARACTERS].replace("/", " ") or "no subject"
    folder = f"{mail.day(date) or 'undated'}-{hashlib.sha256(identity).hexdigest()[:8]}"
    stem = next(name_candidates(f"-{words}.eml".encode()))
    return f"{folder}/{stem}.eml".encode()
