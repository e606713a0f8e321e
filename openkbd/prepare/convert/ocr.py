"""Reading scanned pages with tesseract, if it is installed."""

import os
import shutil
import subprocess

import pypdfium2  # type: ignore[import-untyped]

from openkbd.prepare.convert.errors import ConversionError
from openkbd.prepare.convert.syntax import escape, one_line, paragraphs

HOW_TO_INSTALL = "install tesseract (apt install tesseract-ocr, or brew install tesseract)"

_SCALE = 200 / 72  # 200 dots per inch
_MAX_SIDE = 5000  # pixels


def available() -> bool:
    return shutil.which("tesseract") is not None


def read_page(page: pypdfium2.PdfPage) -> str:
    bitmap = page.render(scale=min(_SCALE, _MAX_SIDE / max(page.get_size())), grayscale=True)
    picture = b"P5 %d %d 255\n" % (bitmap.stride, bitmap.height) + bytes(bitmap.buffer)
    # Mode 1 also finds which way up the page is. Documents already run in parallel: one thread.
    command = ["tesseract", "stdin", "stdout", "--psm", "1"]
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
    try:
        run = subprocess.run(
            command, input=picture, capture_output=True, env=environment, check=True
        )
    except (OSError, subprocess.CalledProcessError):
        reason = "tesseract failed on a scanned page; check that it runs and has its language data"
        raise ConversionError(reason, passing=True) from None
    text = run.stdout.decode(errors="replace")
    return paragraphs(escape(one_line(paragraph)) for paragraph in text.split("\n\n"))
