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

from openkbd.prepare.convert import mail, office, rtf_html
from openkbd.prepare.convert.draft import Draft
from openkbd.prepare.convert.errors import ConversionError
from openkbd.prepare.convert.msg_file import Item, Tag

_DAMAGED = "the Outlook message is damaged or cut short; save a new copy"
_CLASS = "X-Message-Class"
_WITH_FIELDS = ("ipm.appointment", "ipm.schedule", "ipm.contact", "ipm.task", "ipm.distlist")
_THREAD = {
    "Message-ID": Tag.MESSAGE_ID,
    "References": Tag.REFERENCES,
    "In-Reply-To": Tag.IN_REPLY_TO,
}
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
            return _message(Item(file))
    except (OSError, LookupError, ValueError, OverflowError, struct.error):
        raise ConversionError(_DAMAGED) from None


def _message(item: Item) -> Message:
    body, others = _body(item), []
    shown = mail.payload(body)
    resources = []
    for part in map(_attachment, item.attachments()):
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
    received = HeaderParser().parsestr(item.text(Tag.TRANSPORT_MESSAGE_HEADERS))
    message["Subject"] = item.text(Tag.SUBJECT)
    message[_CLASS] = item.text(Tag.MESSAGE_CLASS)
    for name, value in _envelope(item).items():
        message[name] = mail.header(received, name) or value
    for name, tag in _THREAD.items():
        message[name] = mail.header(received, name) or item.text(tag)
    return message


def _envelope(item: Item) -> dict[str, str]:
    recipients = item.recipients()
    sender = item.text(Tag.SENDER_NAME, Tag.SENT_REPRESENTING_NAME)
    address = item.text(Tag.SENDER_SMTP_ADDRESS, Tag.SENDER_EMAIL_ADDRESS)
    envelope = {"From": _person(sender, address)}
    for name, shown in (("To", Tag.DISPLAY_TO), ("Cc", Tag.DISPLAY_CC)):
        people = (
            _person(r.text(Tag.DISPLAY_NAME), r.text(Tag.SMTP_ADDRESS, Tag.EMAIL_ADDRESS))
            for r in recipients
            if r.number(Tag.RECIPIENT_TYPE) == _RECIPIENT_TYPES[name]
        )
        envelope[name] = ", ".join(people) or item.text(shown)
    times = (Tag.CLIENT_SUBMIT_TIME, Tag.MESSAGE_DELIVERY_TIME)
    sent = next(filter(None, map(item.time, times)), None)
    return envelope | {"Date": email.utils.format_datetime(sent) if sent else ""}


def _person(name: str, address: str) -> str:
    """Exchange has addresses of its own, which tell a reader nothing."""
    return f"{name} <{address}>".lstrip() if "@" in address and address != name else name


def _body(item: Item) -> Message:
    """Take the richest version. RTF that was made from plain text only repeats that."""
    if html := item.binary(Tag.HTML):
        return _part(f"text/html; charset={item.web_charset}", html)
    page, charset = item.encoded(Tag.HTML)
    if page:
        return _part(f"text/html; charset={charset}", page)
    (text, charset), rtf = item.encoded(Tag.BODY), b""
    with suppress(Exception):  # the library raises nothing narrower
        rtf = decompress(item.binary(Tag.RTF_COMPRESSED))
    if unwrapped := rtf_html.unwrap(rtf):
        return _part("text/html; charset=utf-8", unwrapped.encode())
    if rtf and not (text.strip() and b"\\fromtext" in rtf[:200]):
        return mail.ForeignBody(functools.partial(office.read, rtf))
    return _part(f"text/plain; charset={charset}", text)


def _attachment(item: Item) -> Message:
    if forwarded := item.forwarded():
        return _holding("message/rfc822", list(map(_message, forwarded)))
    name = item.text(Tag.ATTACH_LONG_FILENAME, Tag.ATTACH_FILENAME, Tag.DISPLAY_NAME)
    data = item.binary(Tag.ATTACH_DATA_BINARY)
    kind = item.text(Tag.ATTACH_MIME_TAG).lower() or mail.type_of(name)
    if kind == "multipart/signed":  # the whole message is in it, as it was sent
        return mail.parse(data)
    is_compound = kind.startswith(("multipart/", "message/"))
    part = _part("application/octet-stream" if is_compound else kind, data)
    part.add_header("Content-Disposition", "attachment", filename=("utf-8", "", name))
    part["Content-ID"] = item.text(Tag.ATTACH_CONTENT_ID).strip("<>")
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
