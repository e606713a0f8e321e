"""Mailboxes. The standard library's reader needs a path, and splits at any line with "From "."""

import array
import codecs
import functools
import hashlib
import io
import itertools
import math
import random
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
_SAMPLES, _SAMPLE_BYTES = 1024, 2**15
_SAMPLED_FROM = 2**29  # bytes; a smaller mailbox is counted in well under a second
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
_BINARY = re.compile(rb"\nContent-Transfer-Encoding:[ \t]*+binary", re.IGNORECASE)
# Thunderbird only flags a message that is deleted or moved, until it compacts the mailbox.
_FLAGS = re.compile(rb"^X-Mozilla-Status: ([0-9a-fA-F]{4})", re.MULTILINE)
_EXPUNGED = 0x8


def members(file: IO[bytes], room: int) -> list[Member]:
    boundaries = _boundaries(file)
    limits.check_expansion(0, len(boundaries) - 1, room)
    found = (_member(file, start, end - start) for start, end in itertools.pairwise(boundaries))
    return list(filter(None, found))


def entries(file: IO[bytes]) -> list[Member]:
    """A message has no use for its neighbours."""
    return []


def chunks(file: IO[bytes], member: Member) -> Iterator[bytes]:
    yield _as_sent(*_read(file, member.offset, member.length))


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
    if end >= _SAMPLED_FROM:
        limits.check_count(_fewest_messages(file, end), limits.MAX_MESSAGES, "messages")
    for block in range(starts[0] if starts else 0, end, _BLOCK):
        starts.extend(_starts_in(file, block, _BLOCK))
        limits.check_count(len(starts), limits.MAX_MESSAGES, "messages")
    starts.append(end)
    return starts


def _starts_in(file: IO[bytes], offset: int, length: int) -> list[int]:
    file.seek(offset)
    found = _SEPARATOR.finditer(file.read(length + _REACH))
    return [offset + line.start() + 1 for line in found if line.start() < length]


def _fewest_messages(file: IO[bytes], size: int) -> int:
    """Estimate from one sample of each stretch, less five standard errors."""
    stretch = size // _SAMPLES
    draw = functools.partial(random.Random(0).randrange, stretch - _SAMPLE_BYTES)
    counts = [len(_starts_in(file, n * stretch + draw(), _SAMPLE_BYTES)) for n in range(_SAMPLES)]
    error = math.hypot(*(a - b for a, b in itertools.pairwise(counts))) / math.sqrt(2)
    return int((sum(counts) - 5 * error) * stretch / _SAMPLE_BYTES)


def _member(file: IO[bytes], offset: int, length: int) -> Member | None:
    """Return None for a deleted message."""
    head, body = _read(file, offset, _BLOCK if length > MAX_FILE_BYTES else length)
    if (flags := _FLAGS.search(head)) and int(flags[1], 16) & _EXPUNGED:
        return None
    name = _name(message := _as_sent(head, body))
    if length > MAX_FILE_BYTES:
        return Member(name, length, offset=offset, length=length, error=TOO_LARGE)
    content = hashlib.sha256(message).digest()
    return Member(name, len(message), content, offset=offset, length=length)


def _read(file: IO[bytes], offset: int, length: int) -> tuple[bytes, bytes]:
    file.seek(offset)
    return _split(file.read(length).partition(b"\n")[2])


def _as_sent(head: bytes, body: bytes) -> bytes:
    """Return the same bytes for a message, whichever program has stored it, and wherever."""
    message = _BOOKKEEPING.sub(b"", head) + _ESCAPED.sub(b"\n", body)
    if b"\r" in message and not (b"\0" in body or _BINARY.search(message)):
        message = message.replace(b"\r\n", b"\n")
    return message.rstrip(b"\r\n") + b"\n"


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
