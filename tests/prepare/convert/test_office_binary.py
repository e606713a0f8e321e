"""What the binary formats of the Office family say beside their bare words."""

import struct
from itertools import accumulate

from openkbd.prepare.convert import convert
from openkbd.prepare.convert.office.doc_file import WordFile
from tests.samples import archive, compound_file, png, relationships


def read(data):
    result = convert(data, "office")
    return result.markdown.strip().split("\n\n"), *result.warnings


def wide(text):
    return text.encode("utf-16-le")


def numbers(*values):
    return struct.pack(f"<{len(values)}I", *values)


def record(kind, *parts, instance=0):
    body = b"".join(parts)
    return struct.pack("<HHI", instance << 4, kind, len(body)) + body


def shape(*parts, **options):
    keys = {"flags": 0x3BF, "box": 0x80, "picture": 0x104}
    table = (struct.pack("<HI", keys[name], value) for name, value in options.items())
    return record(0xF004, record(0xF00B, *table, instance=len(options)), *parts)


def drawing(*shapes):
    return record(0xF002, record(0xF003, shape(), *shapes))


def test_a_word_97_letter():
    stories = [
        "105 (\x13FORMCHECKBOX\x01\x15\x05\x08\r",
        "",
        "Case 7\r",
        "",
        "\x05Why?\r",
        "",
        "Box\r",
    ]
    text, start = "".join(stories), 1024
    looks = {2: b"\x48\x2a\x01", 4: b"\x09\x6a\0\0\x6d\xf0", 18: b"\x03\x6a\0\0\0\0"}
    edges = (0, 2, 3, 4, 5, 18, 19, len(text))
    page = numbers(*(start + edge for edge in edges)) + bytes([0, 100, 0, 104, 0, 108, 0])
    page = page.ljust(200, b"\0") + b"".join(
        bytes([len(v)]) + v.ljust(7, b"\0") for v in looks.values()
    )
    tables = {
        0x1A2: struct.pack("<BI2IHIH", 2, 16, 0, len(text), 0, 2 * start | 1 << 30, 0),
        0xFA: numbers(start, start + len(text), 3),
        0x112: bytes(4) + bytes([53]) + bytes(39) + wide("Symbol\0"),
        0xF2: numbers(*[0] * 8, *[7] * 6),
        0xBA: numbers(20, 23) + bytes(30),
        0xC2: numbers(0, 6),
        0x1BA: b"\3\0" + wide("Ann"),
        0x1DA: numbers(21, 23, 9) + bytes(22),
        0x25A: numbers(0, 4) + bytes(22),
        0x22A: record(0xF000) + b"\0" + drawing(shape(record(0xF00A, numbers(9)), box=1 << 16)),
    }
    tables[0x2E2] = struct.pack("<H26xBx", 1, 1)  # a list, whose one level follows it
    box = struct.pack("<4xB19xB3x3H", 23, 4, 0x4A4F, 1, 1) + wide("\uf0fe")
    tables[0x112] += bytes([59]) + bytes(39) + wide("Wingdings\0")
    header, table = bytearray(start), b""
    struct.pack_into("<HH6xH", header, 0, 0xA5EC, 0xC1, 0x200)
    struct.pack_into("<7I", header, 0x4C, *map(len, stories))
    for entry, content in tables.items():
        struct.pack_into("<2I", header, entry, len(table), len(content))
        table += content
    main = header + text.encode().ljust(512, b"\0") + page.ljust(511, b"\0") + b"\7"
    relabelled = WordFile(bytes(main), table + box).with_ticked_bullets()
    assert (relabelled[len(table) + 4], relabelled[-2:]) == (0, wide("☑"))
    form = struct.pack("<IH4xB", 99, 6, 1 << 2 | 1)
    assert read(compound_file({"WordDocument": main, "1Table": table, "Data": form})) == (
        ["10⁵ μ☒[^1]", "Box", "---", "**Page header:** Case 7", "[^1]: **Comment by Ann:** Why?"],
    )


def test_powerpoint_97_slides():
    def text(words, kind=4):
        return record(0xF9F, numbers(kind)) + record(0xFA8, words)

    def box(top, *content, **options):
        anchor = record(0xF010, struct.pack("<4h", top, 0, 9, top + 1))
        return shape(anchor, record(0xF00D, *content), **options)

    def page(*shapes):
        return record(0x40C, drawing(*shapes))

    def entry(key, slide_id):
        return record(0x3F3, numbers(key, 0, 0, slide_id, 0))

    raised = record(0xFA1, struct.pack("<IHI2H4Ih", 4, 0, 0x81, 1, 0x2612, 2, 0, 2, 0x80000, 30))
    numbered = record(0xFAC, numbers(0x3000000, 1))
    slides = record(0xFF0, entry(2, 256), text(b"secret"), entry(3, 257), text(b"Rope", 0))
    notes = record(0xFF0, entry(4, 300), entry(5, 301), instance=2)
    store = record(0x40B, record(0xF000, record(0xF001, record(0xF007, bytes(36)))))
    shapes = [box(7, picture=1), box(5, text(b"105"), raised), box(2, text(b"First"), numbered)]
    shapes += [box(1, text(b"secret"), flags=0x20002), box(9, record(0xF9E, numbers(0)))]
    objects = [
        record(0x3E8, slides, notes, store),
        record(0x3EE, record(0x3F9, struct.pack("<10xH4x", 4)), page(box(0, text(b"secret")))),
        record(0x3EE, page(*shapes)),
        record(0x3F0, record(0x3F1, numbers(256, 0)), page(box(0, text(b"secret")))),
        record(0x3F0, record(0x3F1, numbers(257, 0)), page(box(0, text(b"Smile")))),
    ]
    *places, end = accumulate(map(len, objects), initial=0)
    listing = record(0x1772, numbers(5 << 20 | 1, *places))
    streams = {
        "PowerPoint Document": b"".join(
            [*objects, listing, record(0xFF5, numbers(0, 0, 0, end, 1))]
        ),
        "Current User": record(0xFF6, numbers(20, 0xE391C05F, end + len(listing))),
        "Pictures": record(0xF01E, bytes(17), png()),
    }
    shown = ["<!-- page 2 -->", "## Rope", "First", "- ☒ 10⁵", "![](openkbd-image:img_001.png)"]
    assert read(compound_file(streams)) == (
        [*shown, "> **Speaker's notes:** Smile"],
        "numbered lists are shown with bullets",
        "the hidden slide 1 was left out",
        "hidden shapes were left out",
    )


WORKBOOK = (
    [
        "| 10⁵[^1] | ~~-40~~ |\n| --- | --- |",
        *("---", "**Page header:** Case 7", "[^1]: **Comment by Ann:** Why?"),
    ],
    "hidden rows or columns were left out",
    'the hidden sheet "Pay" was left out',
)


def test_an_excel_97_workbook():
    def row(kind, layout="", *values):
        return struct.pack(f"<HH{layout}", kind, struct.calcsize(f"<{layout}"), *values)

    def note(number, text):
        drawn = row(0x5D, "4H14x", 0x15, 18, 0x19, number) + row(0x1B6, "10xH6x", len(text))
        owner = row(0x1C, "5Hx3s", number, 0, 0, number, 3, b"Ann")
        return drawn + row(0x3C, f"x{len(text)}s", text) + owner

    def book(start):
        fonts = (row(0x31, "2xH4xH6x", *font) for font in ((0, 0), (8, 0), (0, 1)))
        strings = row(0xFC, "2IHBH2s", 1, 1, 3, 8, 1, b"10") + row(
            0x3C, "B2s2H", 1, wide("5"), 2, 2
        )
        sheets = (row(0x85, "IBxBx3s", start, *sheet) for sheet in ((0, 3, b"One"), (1, 3, b"Pay")))
        styles = row(0xE0, "2H", 0, 0) + row(0xE0, "2H", 1, 170)
        styles = row(0x41E, "2Hx8s", 170, 8, b"0;[Red]0") + styles
        return b"".join([row(0x809, "2H", 0x600, 5), *fonts, styles, *sheets, strings, row(0xA)])

    sheet = row(0x809, "2H", 0x600, 0x10) + row(0x14, "Hx8s", 8, b"&CCase 7")
    sheet += row(0x208, "H10xI", 1, 0x20) + row(0xFD, "3HI", 0, 0, 0, 0)
    sheet += row(0x203, "3Hd", 0, 1, 1, -40) + note(0, b"Why?") + note(1, b"secret") + row(0xA)
    assert read(compound_file({"Workbook": book(len(book(0))) + sheet})) == WORKBOOK


def test_a_binary_workbook():
    def row(kind, *parts):
        body = b"".join(parts)
        return (
            bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7])
            + bytes([len(body)])
            + body
        )

    def string(text):
        return numbers(len(text)) + wide(text)

    def note(number, text):
        return row(635, numbers(0, number, number, 0, 0)) + row(637, b"\0", string(text))

    fonts = (row(43, struct.pack("<2xH2xH17x", *font)) for font in ((0, 0), (8, 0), (0, 1)))
    styles = (row(47, struct.pack("<3H", 0, 170 * font, font)) for font in (0, 1))
    cells = row(0, bytes(12)) + row(7, numbers(0, 0, 0)) + row(5, struct.pack("<2Id", 1, 1, -40))
    parts = {
        "xl/workbook.bin": row(156, numbers(0, 1), string("r1"), string("One"))
        + row(156, numbers(2, 2), string("r1"), string("Pay")),
        "xl/_rels/workbook.bin.rels": relationships(("worksheet", "s.bin")),
        "xl/styles.bin": b"".join(
            [row(44, b"\xaa\0", string("0;[Red]0")), *fonts, row(617), *styles]
        ),
        "xl/sharedStrings.bin": row(19, b"\1", string("105"), struct.pack("<I2H", 1, 2, 2)),
        "xl/s.bin": cells
        + row(0, struct.pack("<I7xB", 1, 0x10))
        + row(479, bytes(2), string("Case 7")),
        "xl/_rels/s.bin.rels": relationships(("comments", "c.bin")),
        "xl/c.bin": row(632, string("Ann")) + note(0, "Why?") + note(1, "secret"),
    }
    assert read(archive(parts)) == WORKBOOK
