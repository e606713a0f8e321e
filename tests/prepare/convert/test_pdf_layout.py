"""A PDF's columns, headings, tables, figures and margins."""

import io
import random
import re
from collections import Counter
from itertools import product

import pytest
from PIL import Image

from openkbd.prepare.convert import convert
from tests.samples import pdf, pdf_picture, pdf_text
from tests.typesetting import at, block, read, rule, standard_font

PROSE = [
    "The tide comes in twice each day along this coast and",
    "the mill pond fills behind its gates while the boats are",
    "lifted from the mud and the miller waits for the ebb to",
    "turn his wheel, which it then does for about five hours.",
]
PARAGRAPH = " ".join(PROSE)
INVOICE = [
    ["Item", "Qty", "Amount"],
    ["Grafting wax", "12", "18.60"],
    ["Pruning", "2", "340.00"],
    ["", "Total", "358.60"],
]


def table(rows):
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def test_a_sentence_goes_on_in_the_next_column_past_a_footnote():
    left, note = block(50, 700, PROSE * 3 + PROSE[:2]), at(50, 520, "A note on the mill.", 8)
    right = block(320, 700, PROSE[2:] + PROSE * 2)
    assert read(left + note + right) == " ".join([PARAGRAPH] * 6) + "\n\nA note on the mill."


def test_columns_that_are_drawn_across_the_page_are_read_downwards():
    left, right = PROSE * 2, [line.replace("the", "our") for line in PROSE * 2]
    rows = enumerate(zip(left, right, strict=True))
    drawing = "".join(at(50, 700 - 12 * n, a) + at(320, 700 - 12 * n, b) for n, (a, b) in rows)
    assert read(drawing).split() == " ".join(left + right).split()


def test_a_paper_has_its_title_first_and_each_reference_apart():
    references = [
        at(72, 500, "[1] A. Lee. Tide mills of the eastern coast, and how they"),
        at(86, 488, "were worked. Harbour Press, 1961."),
        at(72, 476, "[2] B. Chan. Gates and sluices in the age of water power."),
        at(72, 464, "[3] C. Roy. On mud."),
    ]
    drawing = (
        at(200, 700, "Ann Lee and Bo Chan", 13)
        + at(72, 660, "1 Introduction", 12, "Other")
        + block(72, 640, PROSE)
        + at(72, 580, "1.1 Ponds", 10, "Other")
        + block(72, 566, PROSE[:1] + PROSE[3:])
        + at(72, 520, "References", 12, "Other")
        + "".join(references)
        + at(200, 740, "Tide Mills", 20)
    )
    blocks = read(drawing).split("\n\n")
    assert blocks[:2] == ["# Tide Mills", "Ann Lee and Bo Chan"]
    assert [b for b in blocks[2:] if b[0] == "#"] == [
        "## 1 Introduction",
        "### 1.1 Ponds",
        "## References",
    ]
    assert [b[:5] for b in blocks[-3:]] == [r"\[1\]", r"\[2\]", r"\[3\]"]
    assert blocks[-3].endswith("how they were worked. Harbour Press, 1961.")


def test_lists_and_code_keep_their_shape():
    items = at(72, 700, "• Pears") + at(90, 688, "• Early ones") + at(72, 676, "• Plums")
    code = at(72, 640, "if (ripe):", font="Other") + at(96, 628, "pick()", font="Other")
    assert read(items + code, other=standard_font("Courier")) == (
        "- Pears\n  - Early ones\n- Plums\n\n```\nif (ripe):\n    pick()\n```"
    )


@pytest.mark.parametrize("is_by_column", [False, True])
def test_totals_stay_with_their_labels_in_a_table_without_rules(is_by_column):
    cells = [(row, column) for row in range(4) for column in range(3) if INVOICE[row][column]]
    cells.sort(key=lambda cell: cell[is_by_column])
    drawing = "".join(at(72 + 150 * c, 700 - 28 * r, INVOICE[r][c]) for r, c in cells)
    assert read(drawing) == table(INVOICE)


@pytest.mark.parametrize("wall", ["0 0 1 1 re f", "/Picture Do"])
def test_a_ruled_table_keeps_wrapped_empty_and_merged_cells(wall):
    rules = [rule(72, y, 300) for y in (712, 696, 652, 636)] + [rule(172, 668, 200)]
    places = product((72, 172, 272, 372), range(636, 712, 11))
    rules += [f"q 0.4 0 0 11 {x} {y} cm {wall} Q " for x, y in places]
    cells = [
        (76, 700, ["Day"]), (176, 700, ["Task"]), (276, 700, ["Who"]),
        (76, 672, ["Monday"]), (176, 684, ["Thin the fruit in", "Top Field"]), (276, 684, ["Ada"]),
        (176, 656, ["Water"]), (276, 656, ["Ben"]),
        (76, 640, ["Friday"]), (276, 640, ["Cy"]),
    ]  # fmt: skip
    assert read("".join(rules) + "".join(block(*cell) for cell in cells)) == table(
        [
            ["Day", "Task", "Who"],
            ["Monday", "Thin the fruit in Top Field", "Ada"],
            ["Monday", "Water", "Ben"],
            ["Friday", "", "Cy"],
        ]
    )


def test_close_cells_of_one_word_are_told_apart():
    rows = [["Run", "Old", "New"], ["One", "155", "145"], ["Two", "310", "290"]]
    cells = (at(72 + 31 * c, 700 - 12 * r, rows[r][c]) for r in range(3) for c in range(3))
    assert read("".join(cells)) == table(rows)


def test_stretched_prose_is_no_table():
    lines = ["within a few hundred", "milliseconds of each and", "every one of the calls"]
    assert read("9 Tw " + block(72, 700, lines)) == " ".join(lines)


def test_a_sideways_page_is_read_upright():
    cells = (at(72 + 150 * c, 500 - 14 * r, INVOICE[r][c]) for r in range(4) for c in range(3))
    assert read("0 1 -1 0 612 0 cm " + "".join(cells)) == table(INVOICE)


def test_a_running_header_is_kept_once_and_figures_in_the_margins_always():
    totals = ["50.00"] * 4
    text = read(
        *(
            at(72, 765, f"Acme Seeds, page {page}")
            + at(72, 735, f"Invoice {1000 + page}")
            + at(72, 705, f"It is for sack number {page}.")
            + block(72, 500, PROSE)
            + at(400, 40, f"Total due: {total}")
            for page, total in enumerate(totals, 1)
        )
    )
    assert text.count("Acme Seeds") == 1
    assert re.findall(r"Invoice (\d+)", text) == ["1001", "1002", "1003", "1004"]
    assert re.findall(r"number (\d)", text) == ["1", "2", "3", "4"]
    assert re.findall(r"due: (\S+)", text) == totals


def test_a_drawing_is_one_picture_with_its_labels():
    chart = rule(100, 500, 200) + rule(100, 500, height=100) + "100 500 m 150 590 l 300 520 l S "
    labels = at(85, 595, "40", 8) + at(180, 488, "Hours", 8)
    drawing = (
        block(72, 700, PROSE) + chart + labels + at(72, 460, "Figure 1: The height of the tide.")
    )
    result = convert(pdf([drawing]), "pdf")
    assert result.markdown.split("\n\n")[1:] == [
        "![](openkbd-image:p1_img1.png)",
        "40 · Hours",
        "Figure 1: The height of the tide.\n",
    ]
    image = Image.open(io.BytesIO(result.images["p1_img1.png"]))
    assert image.convert("L").getextrema()[0] < 100
    assert 1.7 < image.width / image.height < 2


def test_a_shaded_box_of_text_is_no_figure():
    assert read("0.9 g 66 655 270 60 re f 0 g " + block(72, 700, PROSE)) == PARAGRAPH


def test_a_picture_keeps_its_resolution_and_shows_once():
    result = convert(pdf([pdf_text("A logo follows.") + pdf_picture(40, 40)] * 2), "pdf")
    assert result.markdown.count("![](openkbd-image:p1_img1.png)") == 1
    assert Image.open(io.BytesIO(result.images["p1_img1.png"])).size == (64, 64)


def test_a_photograph_is_copied_as_it_is():
    Image.linear_gradient("L").save(out := io.BytesIO(), "JPEG")
    picture = "/Width 256 /Height 256 /Filter [/ASCIIHexDecode /DCTDecode]", out.getvalue()
    result = convert(pdf([pdf_text("The mill.") + pdf_picture(99, 99)], picture=picture), "pdf")
    assert result.images == {"p1_img1.jpg": out.getvalue()}


@pytest.mark.parametrize("is_scan", [False, True])
def test_strips_are_one_picture_and_none_if_they_are_a_scan_of_the_text(is_scan):
    strips = "".join(f"q 200 0 0 30 72 {y} cm /Picture Do Q " for y in range(500, 650, 30))
    text = "3 Tr " + block(72, 620, PROSE) if is_scan else block(72, 750, PROSE)
    paper = "/Width 64 /Height 64 /Filter /ASCIIHexDecode", b"\xf0" * 4096
    result = convert(pdf([strips + text], picture=paper), "pdf")
    assert PARAGRAPH in result.markdown
    assert (len(result.images), result.warnings) == (0 if is_scan else 1, ())


@pytest.mark.parametrize("seed", range(20))
def test_no_layout_loses_or_repeats_a_word(seed):
    chance = random.Random(seed)
    drawings, words = [], []
    for y in range(760, 40, -chance.choice([13, 16, 30])):
        x = chance.choice([50, 50, 70, 200])
        while x < 500 and chance.random() < 0.85:
            words.append(f"{chance.choice('wW')}{len(words)}x")
            size, font = chance.choice([7, 10, 10, 10, 12]), chance.choice(["Font"] * 4 + ["Other"])
            drawings.append(at(x, y + chance.choice([0] * 9 + [3]), words[-1], size, font))
            x += chance.choice([40, 40, 40, 90])
    for _ in range(chance.choice([0, 5, 30])):
        x, y = chance.randrange(45, 500, 40), chance.randrange(40, 700, 26)
        shapes = rule(x, y, 160), f"{x} {y} 80 52 re S ", f"{x} {y} m {x + 60} {y + 40} l S "
        drawings.append(chance.choice(shapes))
    if seed % 2:
        chance.shuffle(drawings)
    text = read("".join(drawings))
    found = Counter(re.findall(r"[wW]\d+x", text))
    assert set(found) == set(words)
    in_tables = "".join(re.findall(r"(?m)^\|.*", text))  # where a merged cell's label is repeated
    assert [word for word in words if found[word] > 1 and word not in in_tables] == []


def set_out(rows, top=700, step=14, xs=(72, 222, 372, 472), header="Font"):
    return "".join(
        at(x, top - step * number, text, font="Font" if number else header)
        for number, row in enumerate(rows)
        for x, text in zip(xs, row, strict=False)
    )


def test_a_table_that_goes_on_keeps_its_header_and_its_empty_column():
    header = ["Details", "Paid out", "Paid in", "Balance"]
    first = [header, ["Rent", "90.00", "", "10.00"], ["Wages", "", "50.00", "60.00"]]
    rest = [["Water", "5.00", "", "55.00"], ["Bread", "2.00", "", "53.00"]]
    assert read(set_out(first), set_out(rest)).endswith(table([header, *rest]))
    assert read(set_out(first), set_out(INVOICE)).endswith("-->\n" + table(INVOICE))
    assert read(set_out([["Fees", "", "", "none"], *first[1:]]), set_out(rest)).count("Fees") == 1


def test_a_table_close_below_another_is_its_own():
    taxes = [["Rate", "Net", "Tax"], ["20%", "100.00", "20.00"], ["5%", "10.00", "0.50"]]
    assert read(set_out(INVOICE) + set_out(taxes, 630)) == f"{table(INVOICE)}\n\n{table(taxes)}"
    paid = ["Paid", "by", "card"]
    assert read(set_out(INVOICE) + set_out([paid], 634) + set_out(taxes, 590)).startswith(
        table([*INVOICE, paid])
    )


@pytest.mark.parametrize(
    ("rows", "xs"),
    [
        ([["Method", "Paid"], ["Card", "10.00"], ["Cash", "20.00"]], (72, 111.5)),
        ([["Call", "X", "Y"], ["Open", "26.1", "16.3"], ["Drop", "7", "5"]], (72, 150, 173)),
    ],
    ids=["header", "numbers"],
)
def test_cells_that_nearly_touch_stay_in_their_columns(rows, xs):
    assert read(set_out(rows, xs=xs)) == table(rows)


def test_centred_words_beside_labels_are_a_table():
    rows = [
        ["", "o", "ooo"],
        ["Backups", "", "o"],
        ["Mail", "ooo", "ooooo"],
        ["Audit log", "", "o"],
    ]
    drawing = "".join(
        at(72 + 150 * c - 2.78 * len(text) * bool(c), 700 - 20 * r, text)
        for r, row in enumerate(rows)
        for c, text in enumerate(row)
    )
    assert read(drawing) == table(rows)


def test_a_range_that_wraps_in_a_cell_is_one_row():
    rules = [rule(72, y, 200) for y in (712, 696, 668)] + [
        rule(x, 668, 0, 44) for x in (72, 172, 272)
    ]
    cells = at(76, 700, "Size") + at(176, 700, "Use")
    cells += block(76, 684, ["1000-", "5000"]) + block(176, 684, ["Large", "Boats"])
    assert read("".join(rules) + cells) == table([["Size", "Use"], ["1000-5000", "Large Boats"]])


def test_shaded_rows_with_empty_cells_are_no_figure():
    rows = [["Day", "", "", "Sum"], *([f"{day} May", "", "", f"{day}.00"] for day in range(1, 5))]
    shading = "".join(
        f"{70 + 130 * c} {682 - 14 * r} 130 14 re f " for r in range(4) for c in range(4)
    )
    assert read(f"0.9 g {shading}0 g {set_out(rows)}") == table([row[::3] for row in rows])


def test_a_numbered_heading_may_open_its_paragraph():
    drawing = (
        at(72, 700, "4 Terms", 12, "Other")
        + block(72, 680, ["4.1 Late Payment. The tide comes in twice each day and", *PROSE[1:]])
        + block(72, 600, ["4.2 The tenant pays. The tide comes in twice a day and", *PROSE[1:]])
        + block(72, 520, ["7.5 Million Eels. The tide comes in twice each day and", *PROSE[1:]])
    )
    text = read(drawing)
    assert re.findall("#.*", text) == ["# 4 Terms", "## 4.1 Late Payment"]
    assert "Payment\n\nThe tide comes in" in text


def test_a_figure_in_a_scan_needs_no_caption():
    scan = Image.new("L", (153, 198), "white")
    scan.paste(Image.effect_mandelbrot((40, 30), (-2, -1, 1, 1), 9).convert("1"), (50, 90))
    picture = "/Width 153 /Height 198 /Filter /ASCIIHexDecode", scan.tobytes()
    result = convert(pdf([pdf_picture() + "3 Tr " + block(72, 700, PROSE)], picture=picture), "pdf")
    (image,) = (Image.open(io.BytesIO(data)) for data in result.images.values())
    assert 1.1 < image.width / image.height < 1.6
