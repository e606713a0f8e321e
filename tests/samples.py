"""Small documents, built in code so that the tests need no binary fixtures."""

import io
import random
import struct
import textwrap
import zipfile
import zlib
from xml.sax.saxutils import escape

TOPICS = ("tidal power", "crop rotation", "salt marsh", "signal tower", "river gauge", "seed bank")
BODIES = ("Harbour Institute", "Moorland Council", "Estuary Foundation", "Lighthouse Society")

OFFICE = "http://schemas.openxmlformats.org"
RELATIONSHIPS = f"{OFFICE}/officeDocument/2006/relationships"


def png(shade=0, size=64):
    def chunk(kind, body):
        checksum = struct.pack(">I", zlib.crc32(kind + body))
        return struct.pack(">I", len(body)) + kind + body + checksum

    header = struct.pack(">IIBBBBB", size, size, 8, 0, 0, 0, 0)
    rows = (b"\0" + bytes([shade]) * size) * size
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + chunks


def noise(size):
    """A text that compresses to no fewer bytes than that."""
    return random.Random(0).randbytes(size).hex(" ")


def pdf_text(text, *, top=720, size=11):
    """Drawing operators for paragraphs of Latin text."""
    lines = [line for part in text.split("\n") for line in textwrap.wrap(part, 85) or [""]]
    shown = "".join(f"<{line.encode('cp1252').hex()}> Tj T* " for line in lines)
    return f"BT /Font {size} Tf {size + 3} TL 72 {top} Td {shown}ET "


def pdf_picture(width=612, height=792):
    """Drawing operators for a picture, by default as large as the page."""
    return f"q {width} 0 0 {height} 0 0 cm /Picture Do Q "


def pdf(drawings, *, info="", trailer="", page="", catalog="", other=None, picture=None):
    """A PDF with one page for each string of drawing operators. `page` goes in each one's entry.

    `picture` is the entries and the bytes of the image that `pdf_picture` draws. `other` is
    the entries and the Unicode map of the font /Other.
    """
    entries, pixels = picture or ("/Width 64 /Height 64 /Filter [/ASCIIHexDecode]", b"0z" * 2048)

    def stream(body, entries=""):
        return f"<< {entries} /Length {len(body)} >>\nstream\n{body}\nendstream"

    kids = " ".join(f"{5 + 2 * index} 0 R" for index in range(len(drawings)))
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R {catalog} >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(drawings)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
        stream(
            pixels.hex(),
            f"/Subtype /Image {entries} /ColorSpace /DeviceGray /BitsPerComponent 8",
        ),
    ]
    font, meanings = other or ("/Subtype /Type1 /BaseFont /Helvetica-Bold", "")
    mapped = f"/ToUnicode {5 + 2 * len(drawings)} 0 R" if meanings else ""
    fonts = f"/Other << {font} {mapped} >>"
    for drawing in drawings:
        objects.append(
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents {len(objects) + 2} 0 R"
            f" /Resources << /Font << /Font 3 0 R {fonts} >> /XObject << /Picture 4 0 R >> >>"
            f" {page} >>"
        )
        objects.append(stream(drawing))
    objects += [stream(meanings), f"<< {info} >>"]
    trailer += f" /Info {len(objects)} 0 R"
    out = io.StringIO()
    out.write("%PDF-1.4\n")
    table = f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{out.tell():010} 00000 n \n"
        out.write(f"{number} 0 obj\n{body}\nendobj\n")
    start = out.tell()
    out.write(f"{table}trailer\n<< /Size {len(objects) + 1} /Root 1 0 R {trailer} >>\n")
    out.write(f"startxref\n{start}\n%%EOF\n")
    return out.getvalue().encode("ascii")


def text_pdf(pages: list[str]) -> bytes:
    return pdf([pdf_text(page) for page in pages])


def scanned_pdf() -> bytes:
    """One page that holds only a picture, in which real OCR finds no words."""
    return pdf([pdf_picture()])


def hocr(*lines, confidence=95):
    """What tesseract prints for lines of text."""
    found = ""
    for row, line in enumerate(lines):
        words, left, top = "", 200, 300 + 40 * row
        for word in line.split():
            box = f"bbox {left} {top} {(left := left + 15 * len(word))} {top + 30}"
            words += f'<span class="ocrx_word" title="{box}; x_wconf {confidence}">{word}</span>'
            left += 12
        found += f'<span title="bbox 200 {top} {left} {top + 30}">{words}</span>'
    return f"<html>{found}</html>"


def encrypted_pdf() -> bytes:
    """A PDF that the empty password does not open."""
    lock = f"/Filter /Standard /V 1 /R 2 /P -4 /O <{'11' * 32}> /U <{'22' * 32}>"
    return pdf([pdf_text("Secret")], trailer=f"/Encrypt << {lock} >> /ID [<00> <00>]")


def archive(parts):
    """A ZIP file that has the same bytes whenever it is built."""
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as package:
        for name, content in parts.items():
            package.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return out.getvalue()


def relationships(*links):
    """A part that relates to each (kind, target), with the ids r1, r2 and so on."""
    entries = "".join(
        f'<Relationship Id="r{number}" Type="{RELATIONSHIPS}/{kind}" Target="{target}"/>'
        for number, (kind, target) in enumerate(links, 1)
    )
    return f'<Relationships xmlns="{OFFICE}/package/2006/relationships">{entries}</Relationships>'


def office_package(main, content_type, parts):
    types = (
        f'<Types xmlns="{OFFICE}/package/2006/content-types">'
        '<Default Extension="png" ContentType="image/png"/>'
        f'<Override PartName="/{main}" '
        f'ContentType="application/vnd.openxmlformats-officedocument.{content_type}.main+xml"/>'
        "</Types>"
    )
    root = relationships(("officeDocument", main))
    return archive({"[Content_Types].xml": types, "_rels/.rels": root, **parts})


def word_paragraph(text):
    return f'<w:p><w:r><w:t xml:space="preserve">{escape(text)}</w:t></w:r></w:p>'


WORD_PICTURE = (
    '<w:p><w:r><w:drawing><wp:inline><wp:docPr id="1" name="Picture" descr="A dark square"/>'
    f'<a:graphic><a:graphicData uri="{OFFICE}/drawingml/2006/picture"><pic:pic><pic:blipFill>'
    '<a:blip r:embed="r1"/></pic:blipFill></pic:pic></a:graphicData></a:graphic>'
    "</wp:inline></w:drawing></w:r></w:p>"
)


def word_document(body, parts=None):
    """A Word file around the XML of its body. `parts` adds to its parts, or replaces them."""
    document = (
        f'<w:document xmlns:w="{OFFICE}/wordprocessingml/2006/main" xmlns:r="{RELATIONSHIPS}"'
        f' xmlns:wp="{OFFICE}/drawingml/2006/wordprocessingDrawing"'
        f' xmlns:a="{OFFICE}/drawingml/2006/main" xmlns:pic="{OFFICE}/drawingml/2006/picture">'
        f"<w:body>{body}</w:body></w:document>"
    )
    standard = {
        "word/document.xml": document,
        "word/_rels/document.xml.rels": relationships(("image", "media/image1.png")),
        "word/media/image1.png": png(),
    }
    return office_package(
        "word/document.xml", "wordprocessingml.document", standard | (parts or {})
    )


def docx(paragraphs, image=False) -> bytes:
    return word_document("".join(map(word_paragraph, paragraphs)) + WORD_PICTURE * image)


def xlsx(sheets, hidden=()):
    """A workbook from {sheet name: rows of text}."""
    namespace = f'xmlns="{OFFICE}/spreadsheetml/2006/main"'
    parts, listed = {}, ""
    for number, (name, rows) in enumerate(sheets.items(), 1):
        state = "hidden" if name in hidden else "visible"
        listed += f'<sheet name="{name}" sheetId="{number}" state="{state}" r:id="r{number}"/>'
        cell = '<c t="inlineStr"><is><t>{}</t></is></c>'
        data = "".join(f"<row>{''.join(cell.format(escape(v)) for v in row)}</row>" for row in rows)
        sheet = f"<worksheet {namespace}><sheetData>{data}</sheetData></worksheet>"
        parts[f"xl/worksheets/sheet{number}.xml"] = sheet
    links = [("worksheet", name.removeprefix("xl/")) for name in parts]
    parts["xl/_rels/workbook.xml.rels"] = relationships(*links)
    parts["xl/workbook.xml"] = (
        f'<workbook {namespace} xmlns:r="{RELATIONSHIPS}"><sheets>{listed}</sheets></workbook>'
    )
    return office_package("xl/workbook.xml", "spreadsheetml.sheet", parts)


def open_document(kind, body, styles="", shared_styles=""):
    """An OpenDocument `text`, `spreadsheet` or `presentation` around the XML of its body."""
    names = {name: name for name in ("office", "table", "text", "style", "presentation")}
    spaces = 'xmlns:xlink="http://www.w3.org/1999/xlink"' + "".join(
        f' xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for prefix, name in (names | {"draw": "drawing"}).items()
    )
    return archive(
        {
            "mimetype": f"application/vnd.oasis.opendocument.{kind}",
            "content.xml": f"<office:document-content {spaces}><office:automatic-styles>{styles}"
            f"</office:automatic-styles><office:body><office:{kind}>{body}</office:{kind}>"
            "</office:body></office:document-content>",
            "styles.xml": f"<office:document-styles {spaces}><office:styles>{shared_styles}"
            "</office:styles></office:document-styles>",
        }
    )


def epub(body, css=""):
    """A book of one chapter."""
    return archive(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container><rootfiles><rootfile full-path="book.opf"/>'
            "</rootfiles></container>",
            "book.opf": '<package><manifest><item id="a" href="text/a.xhtml" media-type='
            '"application/xhtml+xml"/></manifest><spine><itemref idref="a"/></spine></package>',
            "text/a.xhtml": '<html xmlns="http://www.w3.org/1999/xhtml"><head><title/><link '
            f'rel="stylesheet" href="../a.css"/></head><body>{body}</body></html>',
            "a.css": css,
        }
    )


def compound_file(streams):
    """The container of Office 97's files, for up to three streams of up to 4,096 bytes."""
    end, free, sectors = 0xFFFFFFFE, 0xFFFFFFFF, 8

    def entry(name, kind, right, child, start, size):
        spelt = f"{name}\0".encode("utf-16-le")
        return struct.pack(
            "<64sHBB3I36xIQ", spelt, len(spelt), kind, 1, free, right, child, start, size
        )

    names = sorted(streams, key=lambda name: (len(name), name.upper()))
    chains, directory = [0xFFFFFFFD, end], entry("Root Entry", 5, free, 1, end, 0)
    for number, name in enumerate(names, 1):
        right = number + 1 if number < len(names) else free
        directory += entry(name, 2, right, free, len(chains), 512 * sectors)
        chains += [*range(len(chains) + 1, len(chains) + sectors), end]
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack(
        "<16x5H10x9I", 0x3E, 3, 0xFFFE, 9, 6, 1, 1, 0, 4096, end, 0, end, 0, 0
    )
    table = struct.pack(f"<{len(chains)}I", *chains)
    unused = struct.pack("<68x3I48x", free, free, free) * (3 - len(names))
    contents = b"".join(streams[name].ljust(512 * sectors, b"\0") for name in names)
    return header.ljust(512, b"\xff") + table.ljust(512, b"\xff") + directory + unused + contents
