"""CSV, JSON and notebooks."""

import base64
import json

import pytest

from openkbd.prepare.convert import ConversionError, convert
from tests.samples import png

TABLE = "| item | price |\n| --- | --- |\n| rope, tarred | 1,50 |\n"


@pytest.mark.parametrize(
    "saved",
    [
        'item,price\n"rope, tarred","1,50"\n',
        "item;price\r\nrope, tarred;1,50",
        "item\tprice\nrope, tarred\t1,50\n",
        "sep=^\nitem^price\nrope, tarred^1,50\n",
        ";item;price;\n;;;\n\n; rope, tarred ;1,50;\n",
    ],
)
def test_a_table_converts_the_same_however_it_was_saved(saved):
    assert convert(saved.encode(), "csv").markdown == TABLE


def test_a_title_above_the_header_is_a_paragraph():
    saved = b"Price list;\n\nitem;price\nrope, tarred;1,50\n"
    assert convert(saved, "csv").markdown == "Price list\n\n" + TABLE


def test_cells_cannot_break_the_table_and_none_is_lost():
    markdown = convert(b'a,b\n"x|y","one\ntwo",extra\n1,2\n', "csv").markdown
    assert markdown.splitlines()[:3:2] == ["| a | b |  |", "| x\\|y | one<br>two | extra |"]


def test_an_unclosed_quotation_mark_is_reported():
    result = convert(b'a,b\n1,"two\n3,4\n', "csv")
    assert "3,4" in result.markdown
    assert "quotation mark" in result.warnings[0]


def test_json_is_an_outline_with_values_as_written():
    data = rb'{"name": "\u001b[1mCaf\u00e9\ud800", "tags": ["a", null], "size": {"m": 1.50}}'
    assert convert(data, "json").markdown == (
        "- name: Café\n- tags:\n  - a\n  - null\n- size:\n  - m: 1.50\n"
    )


@pytest.mark.parametrize("data", [b'[{"a": 1}, {"a": 2}]', b'{"a": 1}\n{"a": 2}\n'])
def test_json_records_are_set_apart(data):
    assert convert(data, "json").markdown == "- a: 1\n\n---\n\n- a: 2\n"


def test_invalid_json_is_shown_as_it_is():
    result = convert(b'{\n"a": 1,}', "json")
    assert result.markdown == '```json\n{\n"a": 1,}\n```\n'
    assert result.warnings[0].startswith("line 2 is not valid JSON")


def test_endless_nesting_is_refused():
    with pytest.raises(ConversionError, match="nested too deeply"):
        convert(b"[" * 100_000, "json")


def test_a_notebook_keeps_prose_code_and_outputs():
    picture = {"image/png": base64.b64encode(png()).decode()}
    outputs = [{"text": ["\x1b[1m4\n"]}, {"data": picture}, {"ename": "Oops", "evalue": "no"}]
    cells = [
        {"cell_type": "markdown", "source": "![a](attachment:p)", "attachments": {"p": picture}},
        {"cell_type": "code", "source": ["x = '```'\n", "x"], "outputs": outputs},
    ]
    result = convert(json.dumps({"cells": cells}).encode(), "notebook")
    assert result.markdown.split("\n\n") == [
        "![a](openkbd-image:img_001.png)",
        "````\nx = '```'\nx\n````",
        "```text\n4\n```",
        "![](openkbd-image:img_001.png)",
        "```text\nOops: no\n```\n",
    ]


def test_a_notebook_in_format_3_is_read():
    cells = [
        {"cell_type": "heading", "level": 2, "source": "Sums"},
        {"cell_type": "code", "input": "1"},
    ]
    data = json.dumps({"worksheets": [{"cells": cells}]}).encode()
    assert convert(data, "notebook").markdown == "## Sums\n\n```\n1\n```\n"


@pytest.mark.parametrize("data", [b'{"cells": [', b"[1]", b'{"cells": [{"source": 1}]}'])
def test_a_damaged_notebook_is_refused(data):
    with pytest.raises(ConversionError, match="notebook is damaged"):
        convert(data, "notebook")


def test_json_strings_stay_text_and_empty_members_stay():
    data = b'{"# a": ["1. b", "> c", "#d", [], {}], "e": []}'
    assert convert(data, "json").markdown.split("\n") == [
        *(r"- \# a:", r"  - 1\. b", r"  - \> c", r"  - \#d", "  - []", "  - {}", "- e: []", "")
    ]


def test_a_notebook_keeps_its_formulas_and_its_text_stays_text():
    source = 'Run %%time, <b style="color: #f00">x[[1]]</b>, $ a*b $, $c==d$ and `#e`'
    outputs = [
        {"data": {"text/latex": r"\(\frac{1}{2}\)", "text/plain": "1/2"}},
        {"data": {"a/b": 1}},
    ]
    cells = [
        {"cell_type": "markdown", "source": source + "\n\n\\begin{align}\nx\n- y\n\\end{align}"},
        {"cell_type": "code", "source": "", "outputs": outputs},
    ]
    result = convert(json.dumps({"cells": cells}).encode(), "notebook")
    assert result.markdown.split("\n\n") == [
        r'Run \%%time, <b style="color: #f00">x\[[1]]</b>, $a*b$, $c==d$ and `#e`',
        r"$$\begin{align} x - y \end{align}$$",
        "$\\frac{1}{2}$\n",
    ]
    assert result.warnings == ("an output that only Jupyter can show was left out",)


def test_an_output_that_is_only_named_is_read_or_missed_aloud():
    bundles = ({"application/json": 41}, {"application/pdf": "JVBE"})
    outputs = [{"data": {"text/plain": "<object>"} | bundle} for bundle in bundles]
    cells = [{"cell_type": "code", "outputs": outputs}]
    result = convert(json.dumps({"cells": cells}).encode(), "notebook")
    assert result.markdown.startswith("```json\n41\n```")
    assert result.warnings == ("an output that only Jupyter can show was left out",)
