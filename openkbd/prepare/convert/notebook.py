"""Jupyter notebooks: their prose, their code, and what the code showed."""

import binascii
import json
from collections.abc import Iterator
from typing import Any

from openkbd.prepare.convert.draft import Draft
from openkbd.prepare.convert.errors import ConversionError
from openkbd.prepare.convert.markdown import with_images
from openkbd.prepare.convert.syntax import fence, paragraphs
from openkbd.text.characters import clean
from openkbd.text.decoding import decode

Node = dict[str, Any]

_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "png", "jpeg")  # the last two: format 3


def read(data: bytes, draft: Draft) -> str:
    try:
        notebook = json.loads(decode(data))
        metadata = notebook.get("metadata", {})
        draft.title = _text(metadata.get("title", ""))
        cells = (
            cell for sheet in notebook.get("worksheets", [notebook]) for cell in sheet["cells"]
        )
        return paragraphs(block for cell in cells for block in _cell(cell, draft))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise ConversionError("the notebook is damaged; open it in Jupyter and save it") from None


def _cell(cell: Node, draft: Draft) -> Iterator[str]:
    source = _text(cell.get("source") or cell.get("input", ""))
    if cell["cell_type"] == "heading":
        yield f"{'#' * min(cell.get('level', 1), 6)} {source}"
    elif cell["cell_type"] == "markdown":
        attachments = cell.get("attachments", {}).items()
        draft.images.attached = {f"attachment:{name}": _image(b) for name, b in attachments}
        yield with_images(source, draft)
    elif source.strip():
        yield fence(source)
    for output in cell.get("outputs", ()):
        yield _output(output, draft)


def _output(output: Node, draft: Draft) -> str:
    bundle = output.get("data", output)
    if image := _image(bundle):
        return draft.images.embed(image)
    if "text/markdown" in bundle:
        return with_images(_text(bundle["text/markdown"]), draft)
    if "ename" in bundle:
        return fence(f"{bundle['ename']}: {bundle['evalue']}", "text")
    text = _text(bundle.get("text/plain") or bundle.get("text", ""))
    if "text/html" in bundle and (not text or text.startswith("<")):  # only the object's name
        from openkbd.prepare.convert.html import to_markdown

        return to_markdown(_text(bundle["text/html"]), draft).strip()
    return fence(text, "text") if text.strip() else ""


def _image(bundle: Node) -> bytes:
    for kind in _IMAGE_TYPES:
        if kind in bundle:
            return binascii.a2b_base64("".join(bundle[kind]))
    return _text(bundle.get("image/svg+xml", "")).encode()


def _text(lines: str | list[str]) -> str:
    return clean(lines if isinstance(lines, str) else "".join(lines))
