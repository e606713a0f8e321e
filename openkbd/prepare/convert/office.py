"""Office, OpenDocument, RTF and EPUB files, told apart by their content."""

import re

import anydoc

from openkbd.prepare.convert import links
from openkbd.prepare.convert.blocks import Writer
from openkbd.prepare.convert.draft import Draft
from openkbd.prepare.convert.errors import ConversionError
from openkbd.prepare.convert.hidden.office import without_hidden
from openkbd.prepare.convert.omissions import omissions
from openkbd.prepare.convert.package import Package
from openkbd.prepare.convert.syntax import paragraphs

_DAMAGED = "the document is damaged or cut short; open it and save a new copy"
_TOO_OLD = "the document is damaged, has no text or is older than Office 97; save a new copy"
_ZIP, _OLE = b"PK", b"\xd0\xcf\x11\xe0"
_LIMITS = {  # anydoc's own, which cannot be set
    "max_xml_nodes": "a sheet or text, 2 million XML nodes (about 650,000 cells)",
    "max_entry_bytes": "one unpacked part, 128 MiB",
}
_WEB_PAGE = re.compile(rb"<(?:html|table)\b", re.IGNORECASE)


def read(data: bytes, draft: Draft) -> str:
    package = Package(data)
    kind = anydoc.format_from_bytes(data)
    if kind == "pdf":
        raise ConversionError("the file is really a PDF; rename it to end in .pdf")
    if kind is None and not data.startswith((_ZIP, _OLE)):
        return _read_export(data, draft)
    document = _parse(package, kind)  # first, since it refuses what is locked or too large
    hidden: list[str] = []
    if (shown := without_hidden(package, kind or "docx", hidden)) is not package:
        del document
        document = _parse(shown, kind)
    draft.warnings += hidden
    markdown = Writer(document, draft).markdown()
    if not (markdown or hidden) and data.startswith(_OLE):
        raise ConversionError(_TOO_OLD)
    draft.suggest_title(package.title(), markdown)
    draft.warnings += (left_out := list(omissions(shown)))
    is_xls = kind == "xlsx" and data.startswith(_OLE)
    listing = links.Unshown(markdown).listing(
        links.in_xls(data) if is_xls else links.in_package(shown)
    )
    is_binary = is_xls or "xl/workbook.bin" in package.names
    if listing and is_binary and any("hidden" in warning for warning in left_out):
        draft.warnings.append("the links of cells were left out, since some may be hidden")
        return markdown
    return paragraphs([markdown, listing])


def _parse(package: Package, kind: anydoc.Format | None) -> anydoc.Document:
    try:
        # A locked file does not show its kind, but any parser of the family sees the lock.
        return anydoc.to_document(package.data, kind or "docx")
    except anydoc.EncryptedError:
        raise ConversionError("the document needs a password; save an unlocked copy") from None
    except anydoc.ResourceLimitError as error:
        limit = _LIMITS.get(error.limit, "size or nesting")
        advice = "split it, or save a large sheet as CSV"
        raise ConversionError(f"the document is over the limit on {limit}; {advice}") from None
    except anydoc.ConvertError:
        raise ConversionError(_TOO_OLD if package.data.startswith(_OLE) else _DAMAGED) from None


def _read_export(data: bytes, draft: Draft) -> str:
    """Many programs export a web page under the name .doc or .xls."""
    from openkbd.prepare.convert import html, mail

    if b"MIME-Version:" in data[:1000]:
        return mail.read(data, draft)
    if _WEB_PAGE.search(data, 0, 4000):
        return html.read(data, draft)
    raise ConversionError("the content is not what the extension says; rename it or save it again")
