"""Text as people save it, and the conventions that hold for every format."""

import subprocess
import sys
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import openkbd.prepare.convert as converters
from openkbd.prepare.convert import ConversionError, convert, format_of

NOTE = "# Le café\n\nLe café où nous étions hier a fermé à cause de la grève.\n"
EXTENSIONS = ["md", "txt", "rst", "json", "csv", "html", "eml", "ipynb", "pdf", "docx"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [("a.MD", "markdown"), ("a.b.Pdf", "pdf"), ("a.exe", None), ("md", None), ("a.md~", None)],
)
def test_the_extension_decides_the_format(name, expected):
    assert format_of(name) == expected


def test_importing_loads_no_converter_library():
    program = "import sys, openkbd.prepare.convert; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    libraries = {
        "anydoc",
        "chardet",
        "docutils",
        "html_to_markdown",
        "PIL",
        "pypdfium2",
        "yaml",
    }
    assert not libraries & set(loaded)


@pytest.mark.parametrize(
    "saved",
    [
        *(NOTE.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")),
        NOTE.replace("\n", "\r\n").encode(),
        NOTE.replace("\n", "\r").encode(),
        unicodedata.normalize("NFD", NOTE).encode(),
        f"\n\n{NOTE}\n\x1a".encode(),
    ],
)
def test_a_note_converts_the_same_however_it_was_saved(saved):
    assert convert(saved, "markdown").markdown == NOTE


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("├── a\n│   └── b\n", "utf-8"),
        ("5 € ± ½\n", "utf-8"),
        ("BMI is a ratio.\n", "utf-8"),
        ("Type ~{abcd~} here.\n", "utf-8"),
        ("# Coding: latin-1\ncafé\n", "utf-8"),
        ("It’s a “good” plan – we said. The price is £5.\n", "cp1252"),
        (
            "Name;Straße;Betrag\nMüller;Hauptstraße 5;1.234,50 €\nKöhler;Am Bach 2;-12,00 €\n",
            "cp1252",
        ),
        ("Вчера мы обсуждали новый план работы.\n", "cp1251"),
        ("今日は会議で新しい計画について話しました。\n", "shift_jis"),
        ("今日は会議で新しい計画について話しました。\n", "iso2022_jp"),
        ("我们昨天讨论了新的工作计划。\n", "gbk"),
    ],
)
def test_common_encodings_are_recognised(text, encoding):
    assert convert(text.encode(encoding), "text").markdown == text


def test_the_first_accent_may_come_late_in_a_file():
    assert convert(b"word " * 100_000 + "café".encode(), "text").markdown.endswith(" café\n")


def test_terminal_escapes_and_controls_are_removed():
    log = "\x1b[31mred\x1b[0m \x1b]0;title\x07text\u202e\x0cnext"
    assert convert(log.encode(), "text").markdown == "red text\nnext\n"


@pytest.mark.parametrize("format", ["text", "markdown", "csv", "html", "rst"])
def test_a_doubtful_encoding_is_named(format):
    (warning,) = convert(NOTE.encode() + b"\x92", format).warnings[:1]
    assert warning.startswith("the encoding was guessed as ")
    assert not convert(NOTE.encode("utf-16"), format).warnings
    assert not convert(NOTE.encode("cp1252"), format).warnings


@pytest.mark.parametrize(
    ("text", "markdown"),
    [
        ("if a < b use <div> or <sup>", r"if a < b use \<div> or \<sup>"),
        ("2*3*4 in __init__", r"2\*3\*4 in \_\_init\_\_"),
        ("x[[1]], f[0](y), ![a] and [^b]", r"x\[[1]], f[0]\(y), !\[a] and [\^b]"),
        ("`a' and `b', ~~c~~, &lt; C:\\*", r"\`a' and \`b', \~\~c\~\~, \&lt; C:\\*"),
        ("#tag $a$ ==b== %%c ^d", r"\#tag \$a\$ \==b== \%%c \^d"),
        ("[1]: https://example.org", r"[1]\: https://example.org"),
        ("+ added\n# a comment", "\\+ added\n\\# a comment"),
        ("1. a\n2. b\n\n7. c\n\nThen\n\n1. d", "1. a\n2. b\n\n7\\. c\n\nThen\n\n1. d"),
        ("Run\n\n    a*b*c\n    d\n\n\t2*3*4", "Run\n\n```\n    a*b*c\n    d\n```\n\n2\\*3\\*4"),
        ("> 5 mg is toxic\n\n1990. It began.", "\\> 5 mg is toxic\n\n1990\\. It began."),
        ("> Come at\n> 5 today", None),
        ("a|b\n-|-\n1|2|3", "a\\|b\n-\\|-\n1\\|2\\|3"),
        ("a | b\n--|--\n1 | 2", None),
        ("Title\n~~~\nText", "Title\n\\~\\~\\~\nText"),
        ("# Title\n\nPart\n====\n\n* a_b, 2 * 3, 5$ [1]\n\n- price*\n\n***\n\n    code", None),
        ("Call `a*b*c` or\n```c\nx = *a**b; #c\n```", None),
    ],
)
def test_plain_text_is_escaped_only_where_a_sign_would_act(text, markdown):
    assert convert(text.encode(), "text").markdown == (markdown or text) + "\n"


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"", "is empty"), (b" \r\n\t", "no text"), (bytes(range(256)) * 4, "binary data")],
)
def test_a_file_without_text_is_refused_with_the_cause(data, cause):
    with pytest.raises(ConversionError, match=cause) as refusal:
        convert(data, "markdown")
    assert not refusal.value.passing


def test_a_file_over_the_size_limit_is_refused(monkeypatch):
    monkeypatch.setattr(converters, "MAX_FILE_BYTES", 10)
    with pytest.raises(ConversionError, match="over the limit"):
        convert(b"eleven long", "text")


PIECES = [
    "---\n",
    "a: b\n",
    "![",
    "](",
    ")",
    "<p>",
    "&#27;",
    '"',
    ",",
    "`",
    "\r",
    "\x1b",
    "e\u0301",
]


@pytest.mark.parametrize("extension", EXTENSIONS)
@settings(max_examples=40, deadline=None)
@given(st.binary() | st.lists(st.sampled_from(PIECES) | st.text()).map("".join).map(str.encode))
def test_any_bytes_give_clean_markdown_or_a_reason(extension, data):
    try:
        text = convert(data, format_of(f"a.{extension}")).markdown
    except ConversionError as error:
        text = str(error)
    assert unicodedata.is_normalized("NFC", text)
    assert not text.startswith("---")
    assert {c for c in text if unicodedata.category(c) in ("Cc", "Cs")} <= {"\n", "\t"}
