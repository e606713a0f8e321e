import re

import pytest

from openkbd.text import markdown
from openkbd.text.markdown import Link
from openkbd.text.parts import parts


def test_blocks_hold_what_a_reader_sees():
    text = (
        "Tides\n===\n\n- A *keel*\n  - `Vec<T>` &amp; [[a|b]]\n\n| c | [[d\\|e]] |\n|-|-|\n\n"
        "<p>f &lt; g</p>\n\n```\n# h\n```\n\n[i](i.md) [j](https://example.org) \ud800"
    )
    assert [block.text for block in markdown.blocks(text)] == [
        *("Tides", "A keel", "Vec<T> & b", "c\ne", "f < g", "# h", "i j \ufffd")
    ]
    assert markdown.opening_title(text) == "Tides"
    assert markdown.links(text) == [Link("a", True), Link("d", True), Link("i.md")]


def test_code_is_passed_over_wherever_it_is():
    text = "é潮 x `x` x\n\n> ~~~\n> x\n\nx\n\n    x\n\n<div>``x`\nx``</div>"
    replaced = markdown.replace_outside_code(re.compile("x"), lambda _: "y", text)
    assert replaced == "é潮 y `x` y\n\n> ~~~\n> x\n\ny\n\n    y\n\n<div>``x`\nx``</div>"


def test_code_is_found_far_into_a_long_text():
    text = "```\n" + "x = 1\n" * 400_000 + "```\nx `x`"
    found = markdown.find_outside_code(re.compile("x(?= `)|`x"), text)
    assert [match.start() for match in found] == [len(text) - 5]


@pytest.mark.parametrize(
    ("opening", "line", "kind"),
    [("~~~~\n", "``` [[a]]\n", "CodeBlock"), ("| a | b |\n|-|-|\n", "| c | d |\n", "Table")],
)
def test_a_piece_goes_on_with_what_the_last_left_open(opening, line, kind):
    pieces = [piece for _, piece in markdown.pieces([opening + line * 50], 100)]
    assert len(pieces) > 4
    assert all(block.kind.startswith(kind) for p in pieces for block in markdown.blocks(p))


def test_parts_lose_nothing_and_leave_no_heading_alone():
    text = "# Ports\n\n" + "| Oslo | 11 |\n" * 100
    found = list(parts(re.findall("(?s).{1,70}", text), 200))
    assert "".join(found) == text
    assert all(100 < len(part) <= 200 for part in found[:-1])


@pytest.mark.parametrize(
    "code", ["`[[a]]`", "`x\n[[a]]`", "~~~\n[[a]]\n~~~", "```\n\n[[a]]\n\n```"]
)
def test_code_in_a_generated_block_holds_no_links(code):
    assert markdown.generated_links(f"{code}\n\n[[b]]") == [Link("b", True)]
