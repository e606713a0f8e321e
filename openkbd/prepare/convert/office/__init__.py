"""Office, OpenDocument, RTF and EPUB files, told apart by their content.

anydoc reads most of them, but passes over much that has meaning, and reads some that is hidden.
So each format's `prepare` first edits a copy of the file: it takes out what is hidden, and puts
the rest where anydoc will find it, with `marks` for what anydoc cannot express.
"""

import re
import struct
from importlib import import_module

import anydoc

from openkbd.prepare.convert import links, symbol_fonts
from openkbd.prepare.convert.draft import Draft
from openkbd.prepare.convert.errors import ConversionError
from openkbd.prepare.convert.office import marks, sheets
from openkbd.prepare.convert.office.blocks import Writer
from openkbd.prepare.convert.office.package import Package, over_limit
from openkbd.prepare.convert.office.reading import Reading
from openkbd.prepare.convert.syntax import paragraphs

_DAMAGED = "the document is damaged or cut short; open it and save a new copy"
_TOO_OLD = "the document is damaged, has no text or is older than Office 97; save a new copy"
_PARTLY = "the file is partly damaged, so text that it hides may be shown, and some may be missing"
_ZIP, _OLE = b"PK", b"\xd0\xcf\x11\xe0"
_WEB_PAGE = re.compile(rb"<(?:html|table)\b", re.IGNORECASE)
_BLANK = re.compile(r"(?:[\s-]|<!-- page \d+ -->)*+")


def read(data: bytes, draft: Draft) -> str:
    reading = Reading(draft)
    package = Package(data, reading.warn)
    kind = anydoc.format_from_bytes(data)
    if kind == "pdf":
        raise ConversionError("the file is really a PDF; rename it to end in .pdf")
    if kind is None and not data.startswith((_ZIP, _OLE)):
        return _read_export(data, draft)
    if kind == "epub":
        from openkbd.prepare.convert.office import epub

        return epub.read(package, draft)
    if data.startswith(_OLE):
        blocks = _read_compound(data, kind, reading)
    else:
        if kind == "rtf":
            from openkbd.prepare.convert.office import rtf

            data = rtf.prepare(data, reading)
        elif kind:
            module = "odf" if kind in ("odt", "ods", "odp") else kind
            import_module(f"{__name__}.{module}").prepare(package, reading)
            data = package.saved()
        blocks = Writer(_parse(data, kind), reading).blocks()
    blocks = list(sheets.arranged(blocks, reading))
    markdown = paragraphs([*blocks, *reading.ending(has_body=any(blocks))])
    if not markdown.isascii():
        markdown = symbol_fonts.without_private(marks.MARK.sub("", markdown))
    if _BLANK.fullmatch(markdown):
        if data.startswith(_OLE) and not draft.warnings:
            raise ConversionError(_TOO_OLD)
        return ""
    draft.stated.file = draft.stated.file or package.properties()
    draft.suggest_title(next(iter(draft.stated.file.get("title", ())), ""), markdown)
    return paragraphs([markdown, links.Unshown(markdown).listing(reading.links)])


def _read_compound(data: bytes, kind: anydoc.Format | None, reading: Reading) -> list[str]:
    from openkbd.prepare.convert.office import compound, doc, ppt, xls

    document = _parse(data, kind)  # first, since it refuses what is locked or too large
    try:
        streams = compound.Streams(data)
        reading.draft.stated.file = streams.properties()
        if kind == "ppt":
            return ppt.read(streams, reading)
        if changed := (doc if kind == "doc" else xls).prepare(streams, reading):
            del document
            document = _parse(compound.write(changed), kind)
    except (OSError, ValueError, LookupError, struct.error):
        reading.warn(_PARTLY)
        document = _parse(data, kind)
    return Writer(document, reading).blocks()


def _parse(data: bytes, kind: anydoc.Format | None) -> anydoc.Document:
    try:
        # A locked file does not show its kind, but any parser of the family sees the lock.
        return anydoc.to_document(data, kind or "docx")
    except anydoc.EncryptedError:
        raise ConversionError("the document needs a password; save an unlocked copy") from None
    except anydoc.ResourceLimitError as error:
        raise over_limit(error.limit) from None
    except anydoc.ConvertError:
        raise ConversionError(_TOO_OLD if data.startswith(_OLE) else _DAMAGED) from None


def _read_export(data: bytes, draft: Draft) -> str:
    """Many programs export a web page under the name .doc or .xls."""
    from openkbd.prepare.convert import html, mail

    if b"MIME-Version:" in data[:1000]:
        return mail.read(data, draft)
    if _WEB_PAGE.search(data, 0, 4000):
        return html.read(data, draft)
    raise ConversionError("the content is not what the extension says; rename it or save it again")
