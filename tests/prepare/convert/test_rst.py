import pytest

from openkbd.prepare.convert import convert
from openkbd.prepare.convert.limits import MAX_RST_BLOCK, MAX_RST_CHARACTERS, MAX_RST_LINES
from openkbd.prepare.convert.neighbours import FolderPictures
from tests.samples import png


@pytest.mark.parametrize(
    ("source", "markdown"),
    [
        (
            "=====\nKnots\n=====\n\nReef\n====\nText\n\nBend\n====",
            "# Knots\n\n## Reef\n\nText\n\n## Bend",
        ),
        ("Call ``tie()`` or :func:`~rope.cut`.", "Call `tie()` or `rope.cut`."),
        ("See `the\nguide <https://example.org>`_.", "See [the guide](https://example.org)."),
        ("See :ref:`knots <knot-list>`.", "See knots."),
        ("Run::\n\n    tie\n    ---\n\nDone.", "Run:\n\n```\ntie\n---\n```\n\nDone."),
        (".. code:: python\n   :linenos:\n\n   tie()", "```python\ntie()\n```"),
        (".. note::\n\n   Wet rope slips.", "**Note:**\n\nWet rope slips."),
        (".. _label:\n\n.. a comment\n   on two lines\n\nText", "Text"),
        (".. [1] A footnote.", "[1] A footnote."),
        ("+---+\n| a |\n+---+", "| a |\n| --- |"),
        ("=== ===\na   b\n=== ===", "| a | b |\n| --- | --- |"),
        (":Tied by: Ann <ann@example.org>", "Tied by: Ann \\<ann@example.org>"),
        (".. figure:: a.png\n\n   Reef.\n\n   Flat.", "Reef.\n\nFlat."),
        ("#. a\n#. b", "1. a\n2. b"),
        ("A |k|.\n\n.. |k| replace:: *reef* knot", "A *reef* knot."),
        ("A |k| and b_.", "A |k| and b_."),
        ("A |br| b\n\n.. |br| raw:: html\n\n   <br>", "A b"),
        ("See knots_.\n\n.. _knots: https://example.org", "See [knots](https://example.org)."),
        ("Use `+`_ here.\n\n.. _+:\n\nAdd.", "Use + here.\n\nAdd."),
        (":Run: ::\n\n   tie", "Run: tie"),
        (".. csv-table::\n\n   a,b\n   c", "| a | b |\n| --- | --- |\n| c |  |"),
        (":pep:`8`", "[PEP 8](https://peps.python.org/pep-0008/)"),
        (":pep:`names <8#names>`", "[names](https://peps.python.org/pep-0008/#names)"),
        (":rfc:`20`", "[RFC 20](https://www.rfc-editor.org/rfc/rfc20)"),
        ("A :knot:bend:`sheet`.", "A `sheet`."),
        (".. class:: Rope\n   :noindex:\n\n   It is *long*.", "**Class:** Rope\n\nIt is *long*."),
        (".. code-block:: c\n\n   a;\n     b;", "```c\na;\n  b;\n```"),
        (".. math:: a^2", "$$a^2$$"),
        (
            ".. math::\n\n   a \\\\\n   b\n\n   c",
            "$$\\begin{aligned}a \\\\ b\\end{aligned}$$\n\n$$c$$",
        ),
        (r"If :math:`\pi*r*2`, pay $5", r"If $\pi*r*2$, pay \$5"),
        (".. default-role:: math\n\n`x_1`", "$x_1$"),
        (r"10\ :sup:`5` H\ :sub:`2`\ O x\ :superscript:`n`", "10⁵ H₂O x<sup>n</sup>"),
        (".. role:: up(sup)\n.. role:: old\n   :class: strike\n\n:old:`9` 6\\ :up:`2`", "~~9~~ 6²"),
        ("(b) x\n(c) y", "- b. x\n- c. y"),
        ("#tag and x[[1]]", r"\#tag and x\[[1]]"),
        (".. raw:: html\n\n   <b>a</b>", "```html\n<b>a</b>\n```"),
        ("+---+\n| a  |\n+---+", "```\n+---+\n| a  |\n+---+\n```"),
    ],
)
def test_markup_becomes_markdown(source, markdown):
    assert convert(source.encode(), "rst").markdown == markdown + "\n"


def test_a_figure_is_taken_in(tmp_path):
    (tmp_path / "reef.png").write_bytes(png())
    result = convert(
        b".. figure:: reef.png\n   :alt: Knot\n\n   A reef.",
        "rst",
        neighbours=FolderPictures(bytes(tmp_path / "a")),
    )
    assert result.markdown == "![Knot](openkbd-image:reef.png)\n\nA reef.\n"


@pytest.mark.parametrize(
    "directive",
    [
        "include:: {}",
        "literalinclude:: {}",
        "raw:: html\n   :file: {}",
        "raw:: html\n   :url: file://{}",
        "csv-table:: Knots\n   :header-rows: 1\n   :file: {}",
        "csv-table::\n   :url: file://{}",
        "image:: {}\n   :loading: embed",
    ],
)
def test_no_other_file_is_read(tmp_path, directive):
    (file := tmp_path / "other.svg").write_text("<svg>unread</svg>")
    result = convert(f"Text\n\n.. {directive.format(file)}".encode(), "rst")
    assert "unread" not in result.markdown
    assert not result.images
    assert ("included files were left out" in result.warnings) == ("image" not in directive)


def test_the_date_of_conversion_is_not_written():
    result = convert(b"On |day|.\n\n.. |day| date::", "rst")
    assert result.markdown.startswith("On |day|.")


@pytest.mark.parametrize(
    "source",
    [
        pytest.param("a " * MAX_RST_BLOCK + "b", id="block"),
        pytest.param(("a " * 50 + "\n\n") * (MAX_RST_CHARACTERS // 100) + "b", id="file"),
        pytest.param("- a\n\nb\n\n" * (MAX_RST_LINES // 4) + "c\nd", id="lines"),
        *(pytest.param(unit * 16_000 + "b", id=unit) for unit in ("*a ", "`a ", "|a ", "a_ ")),
        pytest.param("a-" * 20_000 + "b", id="word"),
        pytest.param("|a|\n\n" * 200 + ".. |a| replace::" + " word" * 2000, id="substitutions"),
        pytest.param(
            "\n".join(f".. |a{n}| replace:: |a{n + 1}| |A{n + 1}|" for n in range(40)),
            id="nested substitutions",
        ),
        pytest.param(".. contents::\n\nReef\n====\n\n" * 200 + "b", id="contents"),
    ],
)
def test_what_is_too_long_is_shown_as_plain_text(source):
    result = convert(source.encode(), "rst")
    assert result.markdown.replace("\\", "") == source + "\n"
    assert "too long" in result.warnings[0]


def test_the_steps_of_all_paragraphs_add_up(monkeypatch):
    monkeypatch.setattr("openkbd.prepare.convert.limits.MAX_RST_STEPS", 100)
    assert not convert(b"A *reef* knot.\n\n", "rst").warnings
    assert "too long" in convert(b"A *reef* knot.\n\n" * 2, "rst").warnings[0]


def test_one_long_row_does_not_multiply_the_cells_of_a_table():
    source = ".. csv-table::\n\n   " + "a," * 100 + "\n   b" * 100
    assert convert(source.encode(), "rst").markdown == f"```\n{source}\n```\n"


def test_what_docutils_fails_on_is_shown_as_plain_text():
    result = convert(b"- " * 1000 + b"a", "rst")
    assert result.markdown == "- " * 1000 + "a\n"
    assert "could not be read" in result.warnings[0]


def test_code_keeps_its_caption():
    source = b".. code-block:: python\n   :caption: tide.py\n\n   x = 1\n"
    assert convert(source, "rst").markdown == "tide.py\n\n```python\nx = 1\n```\n"
