"""What a page is known by besides its title and text: a file, folders, authors and tags."""

import json
import os
import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote

from openkbd.kb.layout import RAW
from openkbd.text.marks import normalize
from openkbd.wiki import front_matter
from openkbd.wiki.about import ORIGINAL, TO_THE_BASE, TO_THE_DISK

_KEYS = ("title", "author", "authors", "tag", "tags", "alias", "aliases")
_LONGEST = 4000  # characters
_ORIGINAL = re.compile(
    rf"^{ORIGINAL}\[(?P<label>.*)\]\((?:{re.escape(TO_THE_BASE)}|{TO_THE_DISK})(?P<file>\S*)\)\r?$",
    re.MULTILINE,
)
_HOME = re.compile(r"/(?:home|Users)/[^/]+")
_HUMP = re.compile(r"(?<=[a-zß-ÿ])(?=[A-ZÀ-Þ])|(?<=[^\W\d_]{3})(?=[0-9])|(?<=[0-9])(?=[^\W\d_]{3})")


def original_of(summary: str, root: str) -> str | None:
    """Return its path, less the folders that say nothing of it: those above the base, or a home."""
    if not (found := _ORIGINAL.search(summary)):
        return None
    file = unquote(found["file"])
    members = found["label"].replace("\\", "").partition("!/")[2]
    if file.startswith("/"):
        home = _HOME.match(file)
        shared = max(os.path.commonpath([root, posixpath.dirname(file)]), home[0] if home else "")
        file = file.removeprefix(shared)
    else:
        file = file.removeprefix(f"{RAW}/")
    return posixpath.join(file, members).strip("/")


def names(path: str, head: str, title: str) -> str:
    """`head` is the start of a page, with any front matter."""
    path = normalize("NFC", path)
    apart = (split for name in path.split("/") if (split := _HUMP.sub(" ", name)) != name)
    stated = (value for value in _stated(head) if value != title)
    return "\n".join([path, *apart, *stated])[:_LONGEST].encode(errors="replace").decode()


def _stated(head: str) -> Iterator[str]:
    for entry in front_matter.take_top(head)[0]:
        if (key := front_matter.key_of(entry)).lower() in _KEYS and len(entry) <= _LONGEST:
            try:  # as generated; YAML takes a hundred times as long
                value = json.loads(entry.partition(":")[2])
            except (ValueError, RecursionError):
                value = front_matter.parsed(entry)[0].get(key)
            values = value if isinstance(value, list) else [value]
            yield from (str(item) for item in values if isinstance(item, str | int))
