"""Drawing operators that put things at exact places on a PDF's page."""

from openkbd.prepare.convert import convert
from tests.samples import pdf


def standard_font(name):
    return f"/Subtype /Type1 /BaseFont /{name}", ""


def at(x, y, text, size=10, font="Font"):
    return f"BT /{font} {size} Tf {x} {y} Td <{text.encode('cp1252').hex()}> Tj ET "


def block(x, y, lines, size=10):
    return "".join(at(x, y - 1.2 * size * row, line, size) for row, line in enumerate(lines))


def line_up(*pieces):
    """One line, in which a piece (text, rise) is in small type."""
    shown = ""
    for piece in pieces:
        text, rise = (piece, 0) if isinstance(piece, str) else piece
        shown += f"/Font {7 if rise else 10} Tf {rise} Ts ({text}) Tj "
    return f"BT 72 700 Td {shown}ET "


def rule(x, y, width=0, height=0):
    return f"0.4 w {x} {y} m {x + width} {y + height} l S "


def mapped_font(name, meanings):
    """A font that gives its own meaning to some codes."""
    pairs = "".join(
        f"<{ord(code):02x}> <{text.encode('utf-16-be').hex()}> " for code, text in meanings.items()
    )
    table = f"begincmap {len(meanings)} beginbfchar {pairs}endbfchar endcmap"
    widths = f"/FirstChar 32 /LastChar 126 /Widths [{'550 ' * 95}]"
    return f"/Subtype /TrueType /BaseFont /{name} {widths}", table


def read(*drawings, **entries):
    """The Markdown of the pages, without the first one's mark."""
    data = pdf(drawings, **entries)
    return convert(data, "pdf").markdown.removeprefix("<!-- page 1 -->\n").rstrip()
