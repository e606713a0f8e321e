"""Office, OpenDocument, RTF and EPUB files, told apart by their content."""

import anydoc

from openkbd.prepare.convert.draft import Draft
from openkbd.prepare.convert.errors import ConversionError


def read(data: bytes, draft: Draft) -> str:
    try:
        return anydoc.to_markdown_bytes(data, anydoc.format_from_bytes(data) or "docx")
    except anydoc.EncryptedError:
        raise ConversionError("the document needs a password; save an unlocked copy") from None
    except anydoc.ConvertError:
        raise ConversionError("the document is damaged; open it and save a new copy") from None
