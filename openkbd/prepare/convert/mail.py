"""E-mail."""

import email
import email.policy

from openkbd.prepare.convert.draft import Draft
from openkbd.prepare.convert.html import to_markdown


def read(data: bytes, draft: Draft) -> str:
    message = email.message_from_bytes(data, policy=email.policy.default)
    draft.title = message.get("subject", "")
    body = message.get_body(("html", "plain"))
    if body is None:
        return ""
    text: str = body.get_content()
    return to_markdown(text, draft) if body.get_content_subtype() == "html" else text
