"""The bytes of one file, as Markdown. Nothing here writes a file or uses the network."""

from importlib import import_module

from openkbd.kb.digest import Converted
from openkbd.kb.records import Origin
from openkbd.prepare.convert.draft import Draft
from openkbd.prepare.convert.errors import ConversionError
from openkbd.prepare.convert.helpers import Helpers
from openkbd.prepare.convert.limits import MAX_FILE_BYTES, MB
from openkbd.prepare.convert.neighbours import Neighbours
from openkbd.text.decoding import NotText

__all__ = [
    "CONVERTER_VERSION",
    "MAX_FILE_BYTES",
    "ConversionError",
    "convert",
    "format_of",
    "is_photo",
]

# Raise it whenever the same bytes would convert differently.
CONVERTER_VERSION = 7

# A format is a module of this package with `read(data, draft) -> str`, imported on first use.
_EXTENSIONS = {
    "markdown": "md markdown mdown mkd mdx qmd rmd",
    "text": "txt text",
    "rst": "rst",
    "subtitles": "vtt srt",
    "json": "json jsonl ndjson",
    "csv": "csv tsv",
    "html": "html htm xhtml",
    "mail": "eml mht mhtml",
    "msg": "msg",
    "notebook": "ipynb",
    "pdf": "pdf",
    "picture": "png jpg jpeg tif tiff",
    "office": "doc docx docm dotx rtf odt ppt pps pptx pptm ppsx odp xls xlsx xlsm xlsb ods epub",
}
_DECLARE_THEIR_OWN = ("pdf", "picture", "office", "mail", "msg")  # encodings
_FORMATS = {ending: name for name, endings in _EXTENSIONS.items() for ending in endings.split()}


def format_of(file_name: str) -> str | None:
    """Return the format that the name's extension stands for, or None if it is unsupported."""
    _, dot, extension = file_name.rpartition(".")
    return _FORMATS.get(extension.lower()) if dot else None


def is_photo(file_name: str) -> bool:
    """Most such pictures hold no text, and OCR is slow, so they are read only on request."""
    return file_name.lower().endswith((".png", ".jpg", ".jpeg"))


def convert(
    data: bytes,
    format: str,
    *,
    neighbours: Neighbours | None = None,
    origin: Origin | None = None,
    helpers: Helpers | None = None,
) -> Converted:
    """Convert a document, or raise ConversionError.

    Images that it refers to are read from its `neighbours`, and from nowhere else.
    """
    if not data:
        raise ConversionError("the file is empty; add some text or remove it")
    if len(data) > MAX_FILE_BYTES:
        raise ConversionError(f"the file is over the limit of {MAX_FILE_BYTES // MB} MB; split it")
    draft = Draft(neighbours, origin.url if origin else None, helpers)
    try:
        if origin and origin.charset and format not in _DECLARE_THEIR_OWN:
            data = draft.decode(data, origin.charset).encode("utf-8-sig")  # it outranks a <meta>
        return draft.finish(import_module(f"{__name__}.{format}").read(data, draft), format)
    except NotText as error:
        raise ConversionError(str(error)) from None
    except RecursionError:
        raise ConversionError("the file is nested too deeply; save a simpler copy") from None
