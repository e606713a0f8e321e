"""E-mail, and web archives, which have the same form."""

import codecs
import email
import email.policy
import email.utils
from collections.abc import Iterator
from contextlib import suppress
from email.message import Message
from typing import cast

from openkbd.prepare.convert import html, text
from openkbd.prepare.convert.draft import Draft
from openkbd.prepare.convert.errors import ConversionError
from openkbd.prepare.convert.limits import MAX_MAIL_DEPTH
from openkbd.prepare.convert.syntax import escape, one_line, paragraphs
from openkbd.text.characters import clean
from openkbd.text.decoding import decode

_SIGNATURES = ("pgp-signature", "pkcs7-signature", "x-pkcs7-signature")


class _Part(Message):
    """The parser holds each line against every part around it, so it is stopped as it goes."""

    depth = 0

    def attach(self, payload: Message | str) -> None:
        if self.depth >= MAX_MAIL_DEPTH:
            limit = f"the limit of {MAX_MAIL_DEPTH} deep"
            raise ConversionError(f"the message nests parts over {limit}; save the inner ones")
        if isinstance(payload, _Part):
            payload.depth = self.depth + 1
        super().attach(payload)


def read(data: bytes, draft: Draft) -> str:
    message = email.message_from_bytes(data.removeprefix(codecs.BOM_UTF8).lstrip(), _Part)
    markdown = _message(message, "#", draft)
    draft.title = _header(message, "Subject") or draft.title
    with suppress(ValueError, OverflowError):
        sent = email.utils.parsedate_to_datetime(_header(message, "Date"))
        draft.metadata["date"] = sent.date().isoformat()
    return markdown


def _message(message: Message, heading: str, draft: Draft) -> str:
    for part in message.walk():
        if part.get_content_maintype() == "image":
            content_id = "cid:" + _header(part, "Content-ID").strip("<>")
            for reference in (content_id, _header(part, "Content-Location")):
                draft.images.attached[reference] = _payload(part)
    subject = escape(_header(message, "Subject"))
    fields = [(name, escape(_header(message, name))) for name in ("From", "To", "Cc", "Date")]
    envelope = "\n".join(f"- {name}: {value}" for name, value in fields if value)
    return paragraphs([subject and f"{heading} {subject}", envelope, *_parts(message, draft)])


def _parts(part: Message, draft: Draft) -> Iterator[str]:
    kind = part.get_content_type()
    children = cast(list[Message], part.get_payload()) if part.is_multipart() else []
    attached = part.get_content_disposition() == "attachment"
    if kind == "message/rfc822":
        yield from (_message(child, "##", draft) for child in children)
    elif kind == "multipart/alternative":  # the richest comes last
        versions = (paragraphs(_parts(child, draft)) for child in reversed(children))
        yield next(filter(None, versions), "")
    elif (is_related := kind == "multipart/related") or children:
        for child in children:
            is_resource = is_related and child is not children[0]  # which the first refers to
            if not is_resource or child.get_content_disposition() == "attachment":
                yield from _parts(child, draft)
    elif kind == "text/html" and not attached:
        yield html.to_markdown(_text(part), draft).strip()
    elif kind.startswith(("text/plain", "multipart/")) and not attached:
        yield text.to_markdown(_text(part)).strip()
    elif kind.startswith("image/"):
        yield draft.images.embed(_payload(part), _file_name(part))
    elif part.get_content_subtype() not in _SIGNATURES:
        name = _file_name(part) or kind
        draft.warnings.append(f'the attachment "{name}" was not read; add it as a file of its own')


def _header(message: Message, name: str) -> str:
    # Read as free text, since the library's parser of addresses fails on some real ones.
    value = next((value for key, value in message.raw_items() if key.lower() == name.lower()), "")
    return _readable(value)


def _file_name(part: Message) -> str:
    return _readable(part.get_filename(""))


def _readable(header: str) -> str:
    return one_line(clean(email.policy.default.header_factory("Subject", one_line(header))))


def _payload(part: Message) -> bytes:
    payload = part.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""


def _text(part: Message) -> str:
    charset = part.get_content_charset("")  # programs write "us-ascii" when they do not know
    return decode(_payload(part), "" if charset == "us-ascii" else charset)
