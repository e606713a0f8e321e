"""A file of each format that openkbd converts, made of some paragraphs."""

import json
import random

from tests import containers, samples

_WORDS = "the harbour café sold fresh bread to every crew that came in before dawn and after"
_OUTLOOK_BODY, _OUTLOOK_CHARS = 0x1000001F, 2000
_SLIDES = " ".join(
    f'xmlns:{prefix}="{samples.OFFICE}/{name}"'
    for prefix, name in (
        ("p", "presentationml/2006/main"),
        ("a", "drawingml/2006/main"),
        ("r", "officeDocument/2006/relationships"),
    )
)


def _tagged(tag, texts):
    return "".join(f"<{tag}>{text}</{tag}>" for text in texts)


def _rows(texts):
    return ([str(n), text[:60], text[60:250], text[250:]] for n, text in enumerate(texts))


def _in_sixes(texts):
    return [texts[start : start + 6] for start in range(0, len(texts), 6)]


def _slides(texts):
    parts = {}
    for number, some in enumerate(_in_sixes(texts)):
        body = _tagged("a:p", (f"<a:r><a:t>{text}</a:t></a:r>" for text in some))
        shapes = f"<p:cSld><p:spTree><p:sp><p:txBody>{body}</p:txBody></p:sp></p:spTree></p:cSld>"
        parts[f"ppt/slides/{number}.xml"] = f"<p:sld {_SLIDES}>{shapes}</p:sld>"
    listed = "".join(f'<p:sldId id="{n}" r:id="r{n}"/>' for n in range(1, len(parts) + 1))
    links = samples.relationships(*(("slide", part.removeprefix("ppt/")) for part in parts))
    parts["ppt/_rels/presentation.xml.rels"] = links
    parts["ppt/presentation.xml"] = (
        f"<p:presentation {_SLIDES}><p:sldIdLst>{listed}</p:sldIdLst></p:presentation>"
    )
    return samples.office_package("ppt/presentation.xml", "presentationml.presentation", parts)


def _notebook(texts):
    cells = [{"cell_type": "markdown", "source": text} for text in texts]
    return json.dumps({"nbformat": 4, "cells": cells}).encode()


def _subtitles(texts):
    times = (f"{n // 3600:02}:{n // 60 % 60:02}:{n % 60:02}" for n in range(len(texts)))
    cues = (f"{time}.000 --> {time}.900\n{text}" for time, text in zip(times, texts, strict=True))
    return "\n\n".join(["WEBVTT", *cues]).encode()


def outlook(texts):
    """It holds only the opening, since the writer of such files knows no long streams."""
    body = {_OUTLOOK_BODY: "\n\n".join(texts)[:_OUTLOOK_CHARS]}
    return containers.outlook_file(containers.outlook_item(body, 32))


FORMATS = {
    "notes.md": lambda texts: "\n\n".join(texts).encode(),
    "one-line.txt": lambda texts: " ".join(texts).encode(),
    "cp1252.txt": lambda texts: "\r\n".join(texts).encode("cp1252"),
    "manual.rst": lambda texts: "\n\n".join(texts).encode(),
    "table.csv": lambda texts: "\n".join(map(",".join, _rows(texts))).encode(),
    "one-line.json": lambda texts: json.dumps([{"text": text} for text in texts]).encode(),
    "one-line.html": lambda texts: _tagged("p", texts).encode(),
    "cells.ipynb": _notebook,
    "talk.vtt": _subtitles,
    "letter.eml": lambda texts: containers.letter(0, "\n\n".join(texts)),
    "memo.rtf": lambda texts: ("{\\rtf1\\ansi " + "\\par ".join(texts) + "}").encode("cp1252"),
    "report.docx": samples.docx,
    "report.odt": lambda texts: samples.open_document("text", _tagged("text:p", texts)),
    "slides.pptx": _slides,
    "sheet.xlsx": lambda texts: samples.xlsx({"Data": _rows(texts)}),
    "book.epub": lambda texts: samples.epub(_tagged("p", texts)),
    "book.pdf": lambda texts: samples.text_pdf(list(map("\n\n".join, _in_sixes(texts)))),
}


def prose(size):
    """Return paragraphs of about 500 bytes, with accents."""
    pick = random.Random(0).choices
    stock = [" ".join(pick(_WORDS.split(), k=95)).capitalize() + "." for _ in range(1000)]
    return pick(stock, k=int(size / 500))
