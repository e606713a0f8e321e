"""A document's text stays text, in Obsidian too, with no more backslashes than that takes."""

import pytest

from openkbd.prepare.convert import convert
from openkbd.prepare.convert.syntax import escape, escape_tags

ACTING = {
    "up 5%% and %%hidden": r"up 5\%% and \%%hidden",
    "#urgent, #1a and #été": r"\#urgent, \#1a and \#été",
    "from $a to b$ or $$c$$": r"from \$a to b\$ or \$\$c\$\$",
    "$5, or US$ 6": r"\$5, or US\$ 6",
    "a ==marked== word": r"a \==marked== word",
    "the end ^ab-12": r"the end \^ab-12",
}
HARMLESS = [
    "50% of C# in #12, no. # 3",
    "$5 to $10, $5-$10, US$7 or 8 $",
    "a == b, x^2 and 2 ^ 3",
    "https://example.org/?$top=1&$k=YQ==&p=5%%#part",
]


@pytest.mark.parametrize("escaping", [escape, escape_tags])
def test_only_what_would_act_is_escaped(escaping):
    assert {text: escaping(text) for text in ACTING} == ACTING
    assert list(map(escaping, HARMLESS)) == HARMLESS


@pytest.mark.parametrize(
    ("markdown", "mended"),
    [
        ("x[[1]] and a^[b]", r"x\[[1]] and a\^[b]"),
        ("[[1]](a.html) [[b](b.html)]", r"[\[1\]](a.html) \[[b](b.html)]"),
        ("[[list] Re: a](a.html)", r"[\[list\] Re: a](a.html)"),
        ("**#tag** [a](b%%c==d)", r"**\#tag** [a](b%%c==d)"),
        ("Price ($)\n\nCost ($)", "Price ($)\n\nCost ($)"),
        ("`#a %%` \\#b\n\n```\n[[c]]\n```", "`#a %%` \\#b\n\n```\n[[c]]\n```"),
        ("# Title\n\n10<sup>n</sup> <b>", "# Title\n\n10<sup>n</sup> \\<b>"),
    ],
)
def test_a_librarys_markdown_keeps_its_own_marks(markdown, mended):
    assert escape_tags(markdown) == mended
    assert escape_tags(mended) == mended


def test_each_cell_starts_afresh():
    markdown = convert(b"a,b\nhttps://example.org,#red\n", "csv").markdown
    assert markdown.endswith("| https://example.org | \\#red |\n")
