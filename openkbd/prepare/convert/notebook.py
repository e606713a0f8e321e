"""Jupyter notebooks: their prose, their code, and what the code showed."""

import binascii
import json
import re
from collections.abc import Iterator
from typing import Any

from openkbd.prepare.convert import notation
from openkbd.prepare.convert.draft import Draft
from openkbd.prepare.convert.errors import ConversionError
from openkbd.prepare.convert.markdown import with_images
from openkbd.prepare.convert.standins import Standins
from openkbd.prepare.convert.syntax import escape_tags, fence, paragraphs
from openkbd.prepare.metadata.fields import from_data
from openkbd.text.characters import clean
from openkbd.text.markdown import replace_outside_code
from openkbd.text.runs import FORMULA

Node = dict[str, Any]

_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "png", "jpeg")  # the last two: format 3
_DELIMITER = re.compile(r"\\(?:\\|([\[\]])|([()]))")  # LaTeX's own, of a block or inline
# Jupyter finds more formulas than Obsidian does. Its HTML and its indented code stay as written.
_NOT_TEXT = re.compile(
    rf"""\\[$\\] | (?P<kept> <[A-Za-z/!][^<>]*+> | (?<=\n\n)(?:\ {{4}}[^$\n]*+(?:\n|\Z))++ )
       | (?P<latex> {FORMULA.pattern} | \$(?=[^$\n]*[\\^_=*])\ [^$\n`]++\$(?!\d)
                  | \\begin\{{(?P<name>\w+\*?)\}}
                    (?:(?!\\(?:begin|end)\{{(?P=name)\}})[^$]){{0,10000}}+\\end\{{(?P=name)\}} )""",
    re.VERBOSE,
)


def read(data: bytes, draft: Draft) -> str:
    try:
        notebook = json.loads(draft.decode(data))
        metadata = notebook.get("metadata", {})
        draft.title = _text(metadata.get("title", ""))
        draft.stated.fields = from_data({"authors": metadata.get("authors")})
        cells = (
            cell for sheet in notebook.get("worksheets", [notebook]) for cell in sheet["cells"]
        )
        return paragraphs(block for cell in cells for block in _cell(cell, draft))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise ConversionError("the notebook is damaged; open it in Jupyter and save it") from None


def _cell(cell: Node, draft: Draft) -> Iterator[str]:
    source = _text(cell.get("source") or cell.get("input", ""))
    if cell["cell_type"] == "heading":
        yield f"{'#' * min(cell.get('level', 1), 6)} {_prose(source, draft)}"
    elif cell["cell_type"] == "markdown":
        attachments = cell.get("attachments", {}).items()
        draft.images.attached = {f"attachment:{name}": _image(b) for name, b in attachments}
        yield _prose(source, draft)
    elif source.strip():
        yield fence(source)
    for output in cell.get("outputs", ()):
        yield _output(output, draft)


def _output(output: Node, draft: Draft) -> str:
    bundle = output.get("data", output)
    if latex := _text(bundle.get("text/latex") or bundle.get("latex", "")):
        return _prose(
            _DELIMITER.sub(lambda m: "$$" if m[1] else "$" if m[2] else m[0], latex), draft
        )
    if image := _image(bundle):
        return draft.images.embed(image)
    if "text/markdown" in bundle:
        return _prose(_text(bundle["text/markdown"]), draft)
    if "ename" in bundle:
        return fence(f"{bundle['ename']}: {bundle['evalue']}", "text")
    text = _text(bundle.get("text/plain") or bundle.get("text", ""))
    if "text/html" in bundle and (not text or text.startswith("<")):  # only the object's name
        from openkbd.prepare.convert.html import to_markdown

        return to_markdown(_text(bundle["text/html"]), draft).strip()
    if "application/json" in bundle:
        return fence(json.dumps(bundle["application/json"], indent=1, ensure_ascii=False), "json")
    if "data" in output and set(bundle) - {"text/plain"} and (not text or text.startswith("<")):
        draft.warnings.append("an output that only Jupyter can show was left out")
    return fence(text, "text") if text.strip() else ""


def _prose(markdown: str, draft: Draft) -> str:
    """To Jupyter, what Obsidian adds to Markdown is text."""
    standins = Standins()

    def keep(found: re.Match[str]) -> str:
        if latex := found["latex"]:
            signs = len(latex) - len(latex.lstrip("$"))
            inner = latex[signs : len(latex) - signs]
            return standins.keep(notation.formula(inner, is_block=signs != 1))
        return standins.keep(found[0]) if found["kept"] else found[0]

    markdown = replace_outside_code(_NOT_TEXT, keep, with_images(markdown, draft))
    return standins.restore(escape_tags(markdown))


def _image(bundle: Node) -> bytes:
    for kind in _IMAGE_TYPES:
        if kind in bundle:
            return binascii.a2b_base64("".join(bundle[kind]))
    return _text(bundle.get("image/svg+xml", "")).encode()


def _text(lines: str | list[str]) -> str:
    return clean(lines if isinstance(lines, str) else "".join(lines))
