"""What a summary says of its document: its properties, a byline, and a link to the original."""

import re
from collections.abc import Iterable
from urllib.parse import quote

from openkbd.catalog.indexed import IndexedDigest
from openkbd.kb.layout import INSIDE
from openkbd.prepare.containers import is_container
from openkbd.text.shorten import shorten
from openkbd.wiki.escape import one_line, prose
from openkbd.wiki.properties import Properties

# Any other key may be an order to OpenKB, Obsidian or a plug-in, as `publish` and `cssclasses` are.
SAFE_KEYS = ("aliases", "status", "category", "project", "version", "language", "doi")
MOST_ITEMS, MOST_IN_BYLINE, LONGEST_VALUE = 100, 10, 300
ORIGINAL = "Original: "
TO_THE_BASE, TO_THE_DISK = "../../", "file://"
_NOT_IN_TAGS = re.compile(r"[\s!-,.:-@\[-^`{-~]+")  # Obsidian refuses a tag that has them


def properties_of(indexed: IndexedDigest) -> Properties:
    published = indexed.published
    found: dict[str, str | Iterable[str]] = {
        "title": indexed.title or indexed.name,
        "date": published.date or "",
        "authors": published.authors,
        "tags": (_NOT_IN_TAGS.sub("-", tag).strip("-") for tag in published.tags),
        **{key: published.content.properties.get(key, "") for key in SAFE_KEYS},
    }
    if isinstance(found["aliases"], str):
        found["aliases"] = [found["aliases"]]
    values = {key: _value(value) for key, value in found.items()}
    return {key: value for key, value in values.items() if value}


def byline(properties: Properties) -> list[str]:
    authors = properties.get("authors", [])
    names = ", ".join(authors[:MOST_IN_BYLINE]) + " et al." * (len(authors) > MOST_IN_BYLINE)
    said = " · ".join(filter(None, (str(properties.get("date", "")), names)))
    return [f"*{prose(said)}*"] if said else []


def original(path: bytes) -> str:
    """`path` is a key, so the link is relative if the file lies in the base, which may move."""
    ends = (found.start() for found in re.finditer(INSIDE, path))
    file = next((path[:end] for end in ends if is_container(path[:end])), path)
    label = path[file.rfind(b"/") + 1 :].decode(errors="replace")
    start = TO_THE_DISK if path.startswith(b"/") else TO_THE_BASE
    return f"{ORIGINAL}[{prose(label)}]({start}{quote(file)})"


def _value(value: str | Iterable[str]) -> str | list[str]:
    if isinstance(value, str):
        return shorten(one_line(value), LONGEST_VALUE)
    return list(dict.fromkeys(str(text) for text in map(_value, value) if text))[:MOST_ITEMS]
