"""The properties in an Outlook file, as [MS-OXMSG] lays them out."""

import datetime
import enum
import struct
from contextlib import suppress
from typing import Any

from olefile.olefile import OleFileIO

from openkbd.text.decoding import decode

_TABLE = "__properties_version1.0"
_FORWARDED = "__substg1.0_3701000d"
_ROW = struct.Struct("<2H4xQ")  # type, tag, and the value if it is of a fixed size
_INTEGER, _NARROW, _WIDE, _TIME, _BINARY = 0x3, 0x1E, 0x1F, 0x40, 0x102
# The bytes of a table that come before its rows.
_OF_MESSAGE, _OF_FORWARDED, _OF_OTHERS = 32, 24, 8
_EPOCH = datetime.datetime(1601, 1, 1, tzinfo=datetime.UTC)
# The code pages that have no label of the form windows-N. The text of an unknown one is guessed at.
_CHARSETS = {866: "ibm866", 932: "shift_jis", 936: "gbk", 949: "euc-kr", 950: "big5"}
_CHARSETS |= {10000: "macintosh", 20866: "koi8-r", 21866: "koi8-u", 54936: "gb18030"}
_CHARSETS |= {20932: "euc-jp", 51932: "euc-jp", 51949: "euc-kr", 38598: "iso-8859-8"}
_CHARSETS |= {1200: "utf-16le", 65001: "utf-8"} | dict.fromkeys(range(50220, 50223), "iso-2022-jp")
_CHARSETS |= {28590 + n: f"iso-8859-{n}" for n in range(1, 16)}


class Tag(enum.IntEnum):
    MESSAGE_CLASS = 0x001A
    SUBJECT = 0x0037
    CLIENT_SUBMIT_TIME = 0x0039
    SENT_REPRESENTING_NAME = 0x0042
    TRANSPORT_MESSAGE_HEADERS = 0x007D
    RECIPIENT_TYPE = 0x0C15
    SENDER_NAME = 0x0C1A
    SENDER_EMAIL_ADDRESS = 0x0C1F
    DISPLAY_CC = 0x0E03
    DISPLAY_TO = 0x0E04
    MESSAGE_DELIVERY_TIME = 0x0E06
    BODY = 0x1000
    RTF_COMPRESSED = 0x1009
    HTML = 0x1013
    MESSAGE_ID = 0x1035
    REFERENCES = 0x1039
    IN_REPLY_TO = 0x1042
    DISPLAY_NAME = 0x3001
    EMAIL_ADDRESS = 0x3003
    ATTACH_DATA_BINARY = 0x3701
    ATTACH_FILENAME = 0x3704
    ATTACH_LONG_FILENAME = 0x3707
    ATTACH_MIME_TAG = 0x370E
    ATTACH_CONTENT_ID = 0x3712
    SMTP_ADDRESS = 0x39FE
    INTERNET_CODEPAGE = 0x3FDE
    MESSAGE_CODEPAGE = 0x3FFD
    SENDER_SMTP_ADDRESS = 0x5D01


class Item:
    """A message, a recipient or an attachment. A message with no properties raises KeyError."""

    def __init__(
        self,
        file: "OleFileIO[str]",
        storage: Any = None,  # olefile's stubs do not describe its entries
        header: int = _OF_MESSAGE,
        outer: "Item | None" = None,
    ) -> None:
        self._file = file
        self._path: list[str] = [*outer._path, storage.name] if outer and storage else []
        storage = storage or file.root
        self._entries = {entry.name.lower(): entry for entry in storage.kids}
        is_empty = not any(name.startswith((_TABLE, "__substg1.0_")) for name in self._entries)
        if is_empty and header != _OF_OTHERS:
            raise KeyError(_TABLE)
        table = self._stream(_TABLE)[header:]
        rows = _ROW.iter_unpack(table[: len(table) - len(table) % _ROW.size])
        self._fixed: dict[tuple[int, int], int] = {(tag, kind): value for kind, tag, value in rows}
        self.web_charset = self._charset(Tag.INTERNET_CODEPAGE)
        own = self._charset(Tag.MESSAGE_CODEPAGE) or self.web_charset
        self.charset: str = own or (outer.charset if outer else "")

    def recipients(self) -> list["Item"]:
        return self._inner("__recip_version1.0_#", _OF_OTHERS)

    def attachments(self) -> list["Item"]:
        return self._inner("__attach_version1.0_#", _OF_OTHERS)

    def forwarded(self) -> list["Item"]:
        """Return the message that an attachment is, if it is one."""
        with suppress(KeyError):  # it is another program's object
            return self._inner(_FORWARDED, _OF_FORWARDED)
        return []

    def number(self, tag: Tag) -> int:
        return self._fixed.get((tag, _INTEGER), 0) & 0xFFFFFFFF

    def time(self, tag: Tag) -> datetime.datetime | None:
        with suppress(OverflowError):
            if ticks := self._fixed.get((tag, _TIME)):
                return _EPOCH + datetime.timedelta(seconds=ticks // 10**7)
        return None

    def binary(self, tag: Tag, kind: int = _BINARY) -> bytes:
        return self._stream(f"__substg1.0_{tag:04x}{kind:04x}")

    def encoded(self, tag: Tag) -> tuple[bytes, str]:
        """Return a text and its charset."""
        if wide := self.binary(tag, _WIDE):
            return wide.decode("utf-16-le", "replace").rstrip("\0").encode(), "utf-8"
        return self.binary(tag, _NARROW).rstrip(b"\0"), self.charset

    def text(self, *alternatives: Tag) -> str:
        return next(filter(None, (decode(*self.encoded(tag)) for tag in alternatives)), "")

    def _stream(self, name: str) -> bytes:
        return self._file.openstream([*self._path, name]).read() if name in self._entries else b""

    def _inner(self, prefix: str, header: int) -> list["Item"]:
        storages = (
            self._entries[name] for name in sorted(self._entries) if name.startswith(prefix)
        )
        return [Item(self._file, storage, header, self) for storage in storages]

    def _charset(self, tag: Tag) -> str:
        return _CHARSETS.get(page, f"windows-{page}") if (page := self.number(tag)) else ""
