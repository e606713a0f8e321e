import pytest

from openkbd.prepare.convert import convert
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
        ("+---+\n| a |\n+---+", "```\n+---+\n| a |\n+---+\n```"),
        ("=== ===\na   b\n=== ===", "```\n=== ===\na   b\n=== ===\n```"),
    ],
)
def test_markup_becomes_markdown(source, markdown):
    assert convert(source.encode(), "rst").markdown == markdown + "\n"


def test_a_figure_is_taken_in(tmp_path):
    (tmp_path / "reef.png").write_bytes(png())
    result = convert(b".. figure:: reef.png\n   :alt: Knot\n\n   A reef.", "rst", folder=tmp_path)
    assert result.markdown == "![Knot](openkbd-image:reef.png)\n\nA reef.\n"
