"""Reading scanned pages with tesseract, if it is installed."""

import os
import re
import shutil
import subprocess

import pypdfium2  # type: ignore[import-untyped]

from openkbd.prepare.convert.errors import ConversionError
from openkbd.prepare.convert.layout import reflow

HOW_TO_INSTALL = "install tesseract (apt install tesseract-ocr, or brew install tesseract)"

_SCALE = 200 / 72  # 200 dots per inch
_MAX_SIDE = 5000  # pixels
_PATIENCE_S = 120  # for one page
_MAX_LANGUAGES = 4  # each one slows every page, and some packages install over a hundred
# By default tesseract doubts its own finding on a page with few lines, and reads it upside down.
_ANY_WAY_UP = ("--psm", "1", "-c", "min_orientation_margin=2")
_LANGUAGE = re.compile(r"^[a-z]{3}(?:_[a-z]+)?$", re.MULTILINE)


def installed_languages() -> str:
    """Return the languages to read with, or "" if there is no tesseract."""
    if shutil.which("tesseract") is None:
        return ""
    names = sorted(set(_LANGUAGE.findall(_tesseract("--list-langs"))) - {"osd", "equ"})
    return "+".join(names) if 0 < len(names) <= _MAX_LANGUAGES else "eng"


def read_page(page: pypdfium2.PdfPage, languages: str) -> str:
    bitmap = page.render(scale=min(_SCALE, _MAX_SIDE / max(page.get_size())), grayscale=True)
    picture = b"P5 %d %d 255\n" % (bitmap.stride, bitmap.height) + bytes(bitmap.buffer)
    text = _tesseract("stdin", "stdout", "-l", languages, *_ANY_WAY_UP, picture=picture)
    return reflow(text)


def _tesseract(*arguments: str, picture: bytes = b"") -> str:
    try:
        run = subprocess.run(
            ["tesseract", *arguments],
            input=picture,
            capture_output=True,
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},  # documents already run in parallel
            timeout=_PATIENCE_S,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        reason = "tesseract failed on a scanned page; check that it runs and has its language data"
        raise ConversionError(reason, passing=True) from None
    return run.stdout.decode(errors="replace")
