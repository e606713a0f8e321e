"""E-mail, and web archives, which have the same form."""

import binascii
import codecs
import email
import email.errors
import email.policy
import email.utils
import functools
import itertools
import mimetypes
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from email.message import Message
from typing import cast

from openkbd.prepare.convert import html, text
from openkbd.prepare.convert.draft import Draft
from openkbd.prepare.convert.errors import ConversionError
from openkbd.prepare.convert.limits import MAX_MAIL_DEPTH, MAX_MAIL_PARTS
from openkbd.prepare.convert.syntax import escape, one_line, paragraphs
from openkbd.text.characters import clean

_FIELDS = ("from", "to", "cc", "date", "message-id", "in-reply-to", "list-id", "keywords")
_MOST_ANCESTORS = 25
_SIGNATURES = ("pgp-signature", "pkcs7-signature", "x-pkcs7-signature")
_BODIES = ("text/html", "text/plain", "multipart/")
_OFFICE = "application/vnd.openxmlformats-officedocument"
_OFFICE_TYPES = {
    f"{_OFFICE}.wordprocessingml.document": ".docx",
    f"{_OFFICE}.spreadsheetml.sheet": ".xlsx",
    f"{_OFFICE}.presentationml.presentation": ".pptx",
}
_ENCRYPTED = "the message is encrypted, and its text was not read; save a decrypted copy"
_ARMOURED = re.compile(r"^-----BEGIN PGP MESSAGE-----", re.MULTILINE)
# By type or by file name, since gateways lose the one or the other.
_SEALED = {
    **dict.fromkeys(("multipart/encrypted", "message.rpmsg"), _ENCRYPTED),
    **dict.fromkeys(
        ("application/pkcs7-mime", "smime.p7m"),
        "an encrypted or sealed part (S/MIME) was not read; save it from your mail program",
    ),
    **dict.fromkeys(
        ("application/ms-tnef", "application/vnd.ms-tnef", "winmail.dat"),
        "the text and files in winmail.dat were not read; save the message from Outlook as .msg",
    ),
}


class _Part(Message):
    """The parser holds each line against every part around it, so it is stopped as it goes."""

    depth = 0
    numbers: Iterator[int] | None = None  # shared by all the parts of a message

    def attach(self, payload: Message | str) -> None:
        self.numbers = self.numbers or itertools.count(1)
        if self.depth >= MAX_MAIL_DEPTH:
            limit = f"the limit of {MAX_MAIL_DEPTH} deep"
            raise ConversionError(f"the message nests parts over {limit}; save the inner ones")
        if next(self.numbers) > MAX_MAIL_PARTS:
            limit = f"the limit of {MAX_MAIL_PARTS:,} parts"
            raise ConversionError(f"the message has over {limit}; save them as files")
        if isinstance(payload, _Part):
            payload.depth, payload.numbers = self.depth + 1, self.numbers
        super().attach(payload)


class ForeignBody(Message):
    """A body in a format that e-mail does not have, with its own way to Markdown."""

    def __init__(self, read: Callable[[Draft], str]) -> None:
        super().__init__()
        self.read = read


def read(data: bytes, draft: Draft) -> str:
    return to_markdown(parse(data), draft)


def parse(data: bytes) -> Message:
    return email.message_from_bytes(data.removeprefix(codecs.BOM_UTF8).lstrip(), _Part)


def to_markdown(message: Message, draft: Draft) -> str:
    markdown = _message(message, "#", draft)
    draft.title = header(message, "Subject") or draft.title
    if not header(message, "From").lstrip('"<').startswith("Saved by"):  # a browser's archive
        draft.stated.fields = {key: value for key in _FIELDS if (value := header(message, key))}
    if thread := header(message, "References").replace("><", "> <").split():
        draft.stated.fields["references"] = tuple(thread[-_MOST_ANCESTORS:])
    return markdown


def attachments(message: Message) -> Iterator[tuple[str, bytes]]:
    """Yield each name and content. A forwarded message is part of the text, and lends its own."""
    for part in _attached(message):
        if _is_forwarded(part):
            for inner in _forwarded(part):
                yield from attachments(inner)
        else:
            yield _file_name(part), payload(part)


def _message(message: Message, heading: str, draft: Draft) -> str:
    for part in message.walk():
        if part.get_content_maintype() == "image":
            content_id = "cid:" + header(part, "Content-ID").strip("<>")
            for reference in (content_id, header(part, "Content-Location")):
                draft.images.attached[reference] = payload(part)
    subject = escape(header(message, "Subject"))
    fields = [(name, header(message, name)) for name in ("From", "To", "Cc", "Date")]
    names = (_file_name(part) for part in _attached(message) if not _is_forwarded(part))
    fields.append(("Attachments", ", ".join(names)))
    envelope = "\n".join(f"- {name}: {escape(value)}" for name, value in fields if value)
    return paragraphs([subject and f"{heading} {subject}", envelope, *_parts(message, draft)])


def _parts(part: Message, draft: Draft) -> Iterator[str]:
    kind, children = part.get_content_type(), _children(part)
    if warning := _unread(part):
        draft.warnings.append(warning)
    if _is_forwarded(part):
        yield from (_message(child, "##", draft) for child in _forwarded(part))
    elif kind == "multipart/alternative" and children:  # the richest comes last
        versions = (paragraphs(_parts(child, draft)) for child in reversed(children))
        yield next(filter(None, versions), "")
    elif children:
        for child in children:
            yield from _parts(child, draft)
    elif kind.startswith("image/") and kind != "image/tiff":  # a scan is a document
        yield draft.images.embed(payload(part), _given_name(part))
    elif not _is_body(part):
        return
    elif kind == "text/html":
        yield html.to_markdown(_text(part, draft), draft).strip()
    elif isinstance(part, ForeignBody):
        yield part.read(draft).strip()
    else:
        if _ARMOURED.search(body := _text(part, draft)):
            draft.warnings.append(_ENCRYPTED)
        yield text.to_markdown(body).strip()


def _unread(part: Message) -> str | None:
    """Say what the page will lack because of this part."""
    if any(isinstance(d, email.errors.CloseBoundaryNotFoundDefect) for d in part.defects):
        return "the message is cut short, so its last part may be too; save a new copy"
    name = "" if _is_body(part) else _given_name(part).lower()
    return _SEALED.get(part.get_content_type().replace("/x-", "/")) or _SEALED.get(name)


def _attached(part: Message) -> Iterator[Message]:
    """Yield the files and the forwarded messages."""
    if _is_forwarded(part):
        yield part
    elif part.is_multipart():
        for child in _children(part):
            yield from _attached(child)
    elif not _is_body(part) and part.get_content_subtype() not in _SIGNATURES:
        yield part


def _children(part: Message) -> list[Message]:
    """Leave out the pictures and styles that the first of some related parts refers to."""
    children = cast(list[Message], part.get_payload()) if part.is_multipart() else []
    if part.get_content_type() != "multipart/related":
        return children
    return children[:1] + [
        child
        for child in children[1:]
        if child.get_content_disposition() == "attachment"
        or (_given_name(child) and child.get_content_maintype() not in ("image", "text"))
    ]


def _is_body(part: Message) -> bool:
    is_file = part.get_content_disposition() == "attachment"
    return part.get_content_type().startswith(_BODIES) and not is_file


def _is_forwarded(part: Message) -> bool:
    return part.get_content_type() in ("message/rfc822", "message/global")


def _forwarded(part: Message) -> Iterator[Message]:
    """Some programs encode one in base64, which the parser takes for a body with no header."""
    for child in _children(part):
        if header(part, "Content-Transfer-Encoding").lower() == "base64" and not child.keys():
            with suppress(binascii.Error):
                child = parse(binascii.a2b_base64(payload(child) + b"=="))
        yield child


def header(message: Message, name: str) -> str:
    # Read as free text, since the library's parser of addresses fails on some real ones.
    value = next((value for key, value in message.raw_items() if key.lower() == name.lower()), "")
    return readable(value)


def readable(value: str) -> str:
    if "=?" in value or not value.isascii():
        with suppress(UnicodeError):  # then it shows as it was sent
            value = email.policy.default.header_factory("Subject", one_line(value))
    return one_line(clean(value))


def day(date: str) -> str | None:
    with suppress(ValueError, OverflowError):
        return email.utils.parsedate_to_datetime(date).date().isoformat()
    return None


def payload(part: Message) -> bytes:
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


def type_of(file_name: str) -> str:
    return _types().guess_type(f"/{file_name}")[0] or "application/octet-stream"


def _given_name(part: Message) -> str:
    with suppress(UnicodeError, TypeError):  # as the library fails on an ill-encoded one
        return readable(part.get_filename(""))
    return ""


def _file_name(part: Message) -> str:
    """The extension decides how it is read, so the type makes up for a missing one."""
    name, kind = _given_name(part) or "attachment", part.get_content_type()
    extension = name.rpartition(".")[2]
    if (extension != name and extension.isalnum()) or kind == "application/octet-stream":
        return name
    return name + (_OFFICE_TYPES.get(kind) or _types().guess_extension(kind) or "")


@functools.cache
def _types() -> mimetypes.MimeTypes:
    """Python's own table, and not the machine's."""
    return mimetypes.MimeTypes()


def _text(part: Message, draft: Draft) -> str:
    charset = part.get_content_charset("")  # programs write "us-ascii" when they do not know
    return draft.decode(payload(part), "" if charset == "us-ascii" else charset)
