"""The images of one document: finding their bytes, and naming them safely."""

import binascii
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes

from openkbd.kb.digest import IMAGE_SCHEME
from openkbd.kb.urls import normal_url
from openkbd.prepare.convert.limits import MAX_IMAGE_BYTES, MB
from openkbd.prepare.convert.neighbours import Neighbours
from openkbd.prepare.convert.syntax import escape, link, one_line

# What a browser shows, by extension. Content decides, so no other kind of file gets copied.
_SIGNATURE = re.compile(
    rb"(?P<png>\x89PNG)|(?P<jpg>\xff\xd8\xff)|(?P<gif>GIF8[79]a)|(?P<webp>RIFF....WEBP)"
    rb"|(?P<bmp>BM....\0\0\0\0)|(?P<avif>....ftypavif)|(?P<ico>\0\0\1\0)"
    rb"|(?P<svg>(?:\xef\xbb\xbf)?\s*(?:<[?!].{0,4000}?)?<svg\b)",
    re.DOTALL,
)
_LINKED_NAME = re.compile(rf"\]\({IMAGE_SCHEME}([\w.-]+)")
_REMOTE = re.compile(r"(?:https?:)?//", re.IGNORECASE)
_UNSAFE_IN_NAME = re.compile(r"[^A-Za-z0-9_]+")
_TOO_MUCH = f"images past the limit of {MAX_IMAGE_BYTES // MB} MB were left out"


class Images:
    """Methods return Markdown: a link that works, or else the description and a warning."""

    def __init__(
        self, neighbours: Neighbours | None, warn: Callable[[str], None], url: str | None
    ) -> None:
        self.neighbours = neighbours
        self._url = url
        self.attached: dict[str, bytes] = {}  # images that travel with the document, by reference
        self.missing: list[str] = []
        self.lacks_folder = False  # which would have been looked in
        self.room = MAX_IMAGE_BYTES  # bytes left
        self._warn = warn
        self._names: dict[bytes, str] = {}
        self._taken: set[str] = set()

    def embed(self, data: bytes, alt: str = "", stem: str = "") -> str:
        alt = escape(one_line(alt))
        name = self._names.get(data) or self._store(data, stem)
        return f"![{alt}]({IMAGE_SCHEME}{name})" if name else alt

    def follow(self, reference: str, alt: str = "", kind: str = "") -> str | None:
        """Embed what a URL refers to. Return None for one on the web, which is never fetched.

        `kind` is "note" for a wikilink and "path" for Markdown's own link, which are searched for.
        """
        if reference in self.attached:
            stem = "" if ":" in reference else Path(unquote(reference)).stem
            return self.embed(self.attached[reference], alt, stem)
        if _REMOTE.match(reference):
            return None
        try:
            if reference.startswith("data:"):
                return self.embed(_inline_data(reference), alt)
            if self._url and (remote := normal_url(reference, self._url)):
                return "!" + link(escape(one_line(alt)), remote)
            if not self.neighbours or (path := self.neighbours.locate(reference, kind)) is None:
                self.missing.append(reference)
            elif self.neighbours.is_ignored(path):
                cause = "an .openkbdignore file excludes it"
                self._warn(f"the image {reference} was left out, as {cause}")
            elif (data := self.neighbours.read(path, MAX_IMAGE_BYTES)) is None:
                self._warn(_TOO_MUCH)
            else:
                return self.embed(data, alt, Path(os.fsdecode(path)).stem)
        except OSError as error:
            self._warn(f"the image {reference} could not be read: {error.strerror}")
        except ValueError:
            self._warn("a damaged image was left out")
        return escape(one_line(alt or (reference if kind == "note" else "")))

    def beside(self, reference: str, most: int) -> bytes | None:
        """Return another file that the document uses, if it is there and no larger than that."""
        if reference in self.attached:
            return data if len(data := self.attached[reference]) <= most else None
        if self._url or _REMOTE.match(reference):
            return None
        self.lacks_folder |= (neighbours := self.neighbours) is None
        with suppress(OSError, ValueError):
            path = neighbours and neighbours.locate(reference)
            if neighbours and path and not neighbours.is_ignored(path):
                return neighbours.read(path, most)
        return None

    def linked_from(self, markdown: str) -> dict[str, bytes]:
        linked = set(_LINKED_NAME.findall(markdown)) if self._names else ()
        return {name: data for data, name in self._names.items() if name in linked}

    def _store(self, data: bytes, stem: str) -> str | None:
        kind = _SIGNATURE.match(data)
        if kind is None:
            self._warn("an image in a format that browsers cannot show was left out")
            return None
        if len(data) > self.room:
            self._warn(_TOO_MUCH)
            self.room = 0
            return None
        self.room -= len(data)
        number = len(self._names) + 1
        stem = _UNSAFE_IN_NAME.sub("-", stem)[:80].strip("-") or f"img_{number:03}"
        while stem.lower() in self._taken:
            stem += f"-{number}"
        self._taken.add(stem.lower())
        name = self._names[data] = f"{stem}.{kind.lastgroup}"
        return name


def _inline_data(url: str) -> bytes:
    header, _, payload = url.partition(",")
    data = unquote_to_bytes(payload)
    return binascii.a2b_base64(data + b"==") if header.endswith(";base64") else data
