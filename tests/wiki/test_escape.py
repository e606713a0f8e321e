import json
import random
import re

import pytest
import yaml

from openkbd.wiki.escape import field, link, one_line, prose

PIECES = [*"[]|<>`*_#-:\"'\\%=~$&!\n\x1b\x85\u2028 ", "[[", "]]", "---", "%%", "a", "1.", "é", "😀"]


def awkward_texts():
    chance = random.Random(1)
    return ("".join(chance.choices(PIECES, k=chance.randint(1, 10))) for _ in range(1500))


@pytest.mark.parametrize(
    ("text", "markdown"),
    [
        ("Plain, with snake_case, C# and $5.", "Plain, with snake_case, C# and $5."),
        ("Use `Vec<T>` here", "Use `Vec<T>` here"),
        ("`[[x]]`", r"\`\[\[x\]\]\`"),
        ("<b>&amp;", r"&lt;b>\&amp;"),
        ("# not a heading", r"\# not a heading"),
        ("1. not a list", r"1\. not a list"),
        ("a #tag and %%hidden%%", r"a \#tag and \%%hidden\%%"),
        ("$5, or US$ 6 ^id", r"$5, or US\$ 6 \^id"),
        (r"$5 if `$x_1<\pi$`, not $y$", r"\$5 if $x_1\lt \pi$, not \$y\$"),
        ("`$a %% b$`", "`$a %% b$`"),
        ("Press #", r"Press \#"),  # or a heading would lose it
    ],
)
def test_prose_escapes_only_what_would_be_markup(text, markdown):
    assert prose(text) == markdown


def test_prose_is_one_line_without_links():
    for text in awkward_texts():
        assert not re.search(r"\[\[|\]\]|[\n\x1b\x85\u2028]|^[#>-]", prose(text)), text


def test_no_label_can_end_its_link_or_open_a_comment():
    for text in awkward_texts():
        made = link("concepts/a", text)
        assert re.fullmatch(r"\[\[concepts/a(\|[^\[\]|<\n]+)?\]\]", made), text
        assert "%%" not in made, text


def test_a_field_reads_back_the_same_as_json_and_as_yaml():
    for text in awkward_texts():
        value = field(text)
        assert json.loads(value) == yaml.safe_load(value) == one_line(text)
        assert not re.search(r"---|\[\[|<", value), text
