"""Outlook's messages, which are put into the form of an e-mail and read as one."""

import email.utils
import functools
import io
import struct
from contextlib import suppress
from email.message import Message
from email.parser import HeaderParser

import olefile
from compressed_rtf import decompress  # type: ignore[import-untyped]
from oxmsg.domain import constants as tags
from oxmsg.domain.encodings import encoding_from_codepage
from oxmsg.properties import Properties
from oxmsg.storage import Storage

from openkbd.prepare.convert import mail, office, rtf_html
from openkbd.prepare.convert.draft import Draft
from openkbd.prepare.convert.errors import ConversionError
from openkbd.text.decoding import decode

_DAMAGED = "the Outlook message is damaged or cut short; save a new copy"
_FORWARDED = "__substg1.0_3701000D"
# The bytes that come before the properties.
_OF_MESSAGE, _OF_FORWARDED, _OF_OTHERS = 32, 24, 8
_CLASS = "X-Message-Class"
_WITH_FIELDS = ("ipm.appointment", "ipm.schedule", "ipm.contact", "ipm.task", "ipm.distlist")
_RECIPIENT_TYPES = {"To": 1, "Cc": 2}


def read(data: bytes, draft: Draft) -> str:
    message = parse(data)
    if mail.header(message, _CLASS).lower().startswith(_WITH_FIELDS):
        draft.warnings.append("it is an appointment, contact or task, whose fields were not read")
    return mail.to_markdown(message, draft)


def parse(data: bytes) -> Message:
    if not data.startswith(olefile.MAGIC):
        if mail.header(message := mail.parse(data), "From"):  # other programs use the extension
            return message
        raise ConversionError("the file is no Outlook message; give it the extension of its format")
    try:
        with olefile.OleFileIO(io.BytesIO(data)) as file:
            return _message(_Item(Storage.from_ole(file), _OF_MESSAGE))
    except (OSError, LookupError, ValueError, OverflowError, struct.error):
        raise ConversionError(_DAMAGED) from None


class _Item:
    """A message, a recipient or an attachment. The library's own refuses any ill-encoded text."""

    def __init__(self, storage: Storage, header: int, charset: str = "") -> None:
        self.storage, self.properties = storage, Properties(storage, header)
        self.web_charset = self._charset(tags.PID_INTERNET_CODEPAGE)
        self.charset = self._charset(tags.PID_MESSAGE_CODEPAGE) or self.web_charset or charset

    def binary(self, tag: int, kind: int = tags.PTYP_BINARY) -> bytes:
        with suppress(KeyError):
            return self.storage.property_stream_bytes(tag, kind)
        return b""

    def text(self, *alternatives: int) -> str:
        for tag in alternatives:
            if wide := self.binary(tag, tags.PTYP_STRING):
                return wide.decode("utf-16-le", "replace").rstrip("\0")
            if narrow := self.binary(tag, tags.PTYP_STRING8).rstrip(b"\0"):
                return decode(narrow, self.charset)
        return ""

    def _charset(self, tag: int) -> str:
        page = self.properties.int_prop_value(tag)
        label = encoding_from_codepage(page) if page else ""
        return "big5" if page == 950 else label  # for which the library has no standard name


def _message(item: _Item) -> Message:
    body, others = _body(item), []
    shown = mail.payload(body)
    resources = []
    for storage in item.storage.iter_attachment_storages():
        part = _attachment(_Item(storage, _OF_OTHERS, item.charset))
        content_id, name = part["Content-ID"], mail.header(part, "Content-Location")
        is_shown = (
            content_id and f"cid:{content_id}".encode() in shown
        ) or f'"{name}"'.encode() in shown
        if is_shown and part.get_content_maintype() == "image":
            del part["Content-Disposition"]
            resources.append(part)
        else:
            others.append(part)
    message = _holding(
        "multipart/mixed", [_holding("multipart/related", [body, *resources]), *others]
    )
    received = HeaderParser().parsestr(item.text(tags.PID_TRANSPORT_MESSAGE_HEADERS))
    message["Subject"] = item.text(tags.PID_SUBJECT)
    message[_CLASS] = item.text(tags.PID_MESSAGE_CLASS)
    for name, value in _envelope(item).items():
        message[name] = mail.header(received, name) or value
    return message


def _envelope(item: _Item) -> dict[str, str]:
    storages = item.storage.iter_recipient_storages()
    recipients = [_Item(storage, _OF_OTHERS, item.charset) for storage in storages]
    sender = item.text(tags.PID_SENDER_NAME, tags.PID_SENT_REPRESENTING_NAME)
    address = item.text(tags.PID_SENDER_SMTP_ADDRESS, tags.PID_SENDER_EMAIL_ADDRESS)
    envelope = {"From": _person(sender, address)}
    for name, shown in (("To", tags.PID_DISPLAY_TO), ("Cc", tags.PID_DISPLAY_CC)):
        people = (
            _person(
                r.text(tags.PID_DISPLAY_NAME), r.text(tags.PID_SMTP_ADDRESS, tags.PID_EMAIL_ADDRESS)
            )
            for r in recipients
            if r.properties.int_prop_value(tags.PID_RECIPIENT_TYPE) == _RECIPIENT_TYPES[name]
        )
        envelope[name] = ", ".join(people) or item.text(shown)
    times = (tags.PID_CLIENT_SUBMIT_TIME, tags.PID_MESSAGE_DELIVERY_TIME)
    sent = next(filter(None, map(item.properties.date_prop_value, times)), None)
    return envelope | {"Date": email.utils.format_datetime(sent) if sent else ""}


def _person(name: str, address: str) -> str:
    """Exchange has addresses of its own, which tell a reader nothing."""
    return f"{name} <{address}>".lstrip() if "@" in address and address != name else name


def _body(item: _Item) -> Message:
    """Take the richest version. RTF that was made from plain text only repeats that."""
    if html := item.binary(tags.PID_HTML):
        return _part(f"text/html; charset={item.web_charset}", html)
    if page := item.text(tags.PID_BODY_HTML):
        return _part("text/html; charset=utf-8", page.encode())
    text, rtf = item.text(tags.PID_BODY), b""
    with suppress(Exception):  # the library raises nothing narrower
        rtf = decompress(item.binary(tags.PID_RTF_COMPRESSED))
    if unwrapped := rtf_html.unwrap(rtf):
        return _part("text/html; charset=utf-8", unwrapped.encode())
    if rtf and not (text.strip() and b"\\fromtext" in rtf[:200]):
        return mail.ForeignBody(functools.partial(office.read, rtf))
    return _part("text/plain; charset=utf-8", text.encode())


def _attachment(item: _Item) -> Message:
    for inner in (s for s in item.storage.storages if s.name == _FORWARDED):
        with suppress(KeyError):  # it is another program's object
            return _holding("message/rfc822", [_message(_Item(inner, _OF_FORWARDED, item.charset))])
    name = item.text(tags.PID_ATTACH_LONG_FILENAME, tags.PID_ATTACH_FILENAME, tags.PID_DISPLAY_NAME)
    data = item.binary(tags.PID_ATTACH_DATA_BINARY)
    kind = item.text(tags.PID_ATTACH_MIME_TAG).lower() or mail.type_of(name)
    if kind == "multipart/signed":  # the whole message is in it, as it was sent
        return mail.parse(data)
    is_compound = kind.startswith(("multipart/", "message/"))
    part = _part("application/octet-stream" if is_compound else kind, data)
    part.add_header("Content-Disposition", "attachment", filename=("utf-8", "", name))
    part["Content-ID"] = item.text(tags.PID_ATTACH_CONTENT_ID).strip("<>")
    part["Content-Location"] = name or "attachment"  # older versions refer to a picture so
    return part


def _part(kind: str, data: bytes) -> Message:
    part = Message()
    part["Content-Type"] = kind
    part.set_payload(data)
    return part


def _holding(kind: str, parts: list[Message]) -> Message:
    whole = Message()
    whole["Content-Type"] = kind
    whole.set_payload([*parts])
    return whole
