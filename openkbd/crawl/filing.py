"""The name that a download gets in raw/web/."""

import hashlib
import mimetypes
import posixpath
import re
from urllib.parse import unquote, urlsplit

from openkbd.crawl.guard import Refused
from openkbd.crawl.http import Response
from openkbd.kb.layout import WEB
from openkbd.prepare.convert import format_of, is_photo

_OFFICE = "application/vnd.openxmlformats-officedocument"
_OPEN_DOCUMENT = "application/vnd.oasis.opendocument"
_EXTENSIONS = {
    "application/xhtml+xml": ".html",
    "application/x-pdf": ".pdf",
    "application/epub+zip": ".epub",
    "application/rtf": ".rtf",
    "text/markdown": ".md",
    "text/x-markdown": ".md",
    f"{_OFFICE}.wordprocessingml.document": ".docx",
    f"{_OFFICE}.presentationml.presentation": ".pptx",
    f"{_OFFICE}.spreadsheetml.sheet": ".xlsx",
    f"{_OPEN_DOCUMENT}.text": ".odt",
    f"{_OPEN_DOCUMENT}.presentation": ".odp",
    f"{_OPEN_DOCUMENT}.spreadsheet": ".ods",
}
_TEXTS = ("markdown", "rst", "csv", "json", "notebook")
_TEXTS_SERVED_AS = ("text/plain", "application/json", "application/vnd.ms-excel")
_BUILT_IN_TYPES = mimetypes.MimeTypes()  # unlike the module's functions, the same on any machine


def path_for(url: str, response: Response) -> bytes:
    """The folder keeps apart URLs that end alike, so that the name can be a readable one."""
    parts = urlsplit(url)
    segments = [unquote(segment) for segment in parts.path.split("/") if segment]
    last = segments[-1] if segments else ""
    names = [posixpath.splitext(name)[0] if format_of(name) else name for name in segments]
    stem = next((name for name in reversed(names) if name != "index"), parts.netloc)
    folder = f"{_safe(parts.netloc)}/{hashlib.sha256(url.encode()).hexdigest()[:8]}"
    return f"{WEB}/{folder}/{_safe(stem)}{_extension(last, response)}".encode()


def _extension(file_name: str, response: Response) -> str:
    """The type decides. Where it is vague or unknown, the content or the name does."""
    media_type = response.headers.get_content_type()
    typed = _EXTENSIONS.get(media_type) or _BUILT_IN_TYPES.guess_extension(media_type) or ""
    if is_photo(typed):
        raise Refused("it is a picture; save it, and add the file to have it read by OCR")
    is_vague = not format_of(typed) or "Content-Type" not in response.headers
    if is_vague and response.body.startswith(b"%PDF-"):
        return ".pdf"
    file_name = response.headers.get_filename() or file_name
    own = None if is_photo(file_name) else format_of(file_name)
    if own and (is_vague or (own in _TEXTS and media_type in _TEXTS_SERVED_AS)):
        return f".{file_name.rpartition('.')[2].lower()}"
    if not format_of(typed):
        raise Refused(f"its type, {media_type[:80]}, is not one that openkbd reads")
    return typed


def _safe(text: str) -> str:
    name = re.sub(r"[^\w.-]+", "-", text).encode()[:100].decode(errors="ignore")
    return name.strip(".-") or "page"
