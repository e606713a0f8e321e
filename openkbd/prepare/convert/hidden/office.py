"""An Office, OpenDocument, RTF or EPUB file, without what it hides."""

import io
import struct

from openkbd.prepare.convert import hidden
from openkbd.prepare.convert.hidden import doc, excel, opendocument, powerpoint, ppt, rtf, word
from openkbd.prepare.convert.hidden.parts import Parts
from openkbd.prepare.convert.package import Package

_UNKNOWN = "the file is partly damaged, so text that it hides may be shown"


def without_hidden(package: Package, kind: str, warnings: list[str]) -> Package:
    """Return the same package if nothing had to change."""
    parts, data = Parts(package), package.data
    match kind:
        case "docx":
            warnings += word.strip(parts)
            word.show_hyphens(parts)
        case "pptx":
            warnings += powerpoint.strip(parts)
        case "odt" | "ods" | "odp":
            warnings += opendocument.strip(parts)
        case "xlsx" if "xl/workbook.xml" in package.names:
            excel.strip_links(parts)
        case "epub":
            from openkbd.prepare.convert.hidden import epub  # it loads an HTML parser

            epub.strip(parts, warnings)
        case "rtf":
            data = rtf.strip(data, warnings)
        case "doc" | "ppt":
            try:
                data = _strip_streams(data, kind, warnings)
            except (OSError, ValueError, LookupError, struct.error):
                warnings.append(_UNKNOWN)
    if parts.changed:
        data = package.with_parts(parts.changed)
    return package if data == package.data else Package(data)


def _strip_streams(data: bytes, kind: str, warnings: list[str]) -> bytes:
    import olefile

    file = io.BytesIO(data)
    with olefile.OleFileIO(file) as container:
        name = "WordDocument" if kind == "doc" else "PowerPoint Document"
        old = container.openstream(name).read()
        if kind == "doc":
            new, has_words = doc.strip(old, container.openstream(doc.table_stream(old)).read())
            found = [hidden.HIDDEN_TEXT] * has_words
        else:
            new, numbers = ppt.strip(old, container.openstream("Current User").read())
            found = [hidden.HIDDEN_SLIDE.format(number) for number in numbers]
        if new != old:
            container.write_stream(name, new)
        warnings += found
        return file.getvalue()
