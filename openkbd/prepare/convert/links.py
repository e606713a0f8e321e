"""Links that a file holds and its converted text lacks, as those on pictures and cells."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from openkbd.kb.urls import normal_url, reference_of
from openkbd.prepare.convert.hidden.parts import kind_of
from openkbd.prepare.convert.package import Package
from openkbd.prepare.references import references

_HREF = "{http://www.w3.org/1999/xlink}href"
_UNREAD_PART = re.compile(r"header|footer|Master|Layout|comments|glossary")
# A URL moniker's class id, its size, and the address in UTF-16.
_XLS = re.compile(
    rb"\xe0\xc9\xea\x79\xf9\xba\xce\x11\x8c\x82\0\xaa\0\x4b\xa9\x0b....((?:[^\0].|\0[^\0])++)",
    re.DOTALL,
)


class Unshown:
    """It lists each address once, since a link in a footer is on every page."""

    def __init__(self, markdown: str) -> None:
        self._markdown = markdown

    @cached_property
    def _shown(self) -> set[str]:
        return set(references(self._markdown))

    def listing(self, urls: Iterable[str]) -> str:
        items = []
        for url in filter(None, map(normal_url, urls)):
            if (reference := reference_of(url)) not in self._shown:
                self._shown.add(reference)
                items.append(f"- <{url}>")
        return "\n".join(items)


def in_package(package: Package) -> Iterator[str]:
    for name in package.names:
        if name == "content.xml" and package.mentions(name, b"href"):
            yield from (link.get(_HREF, "") for link in package.elements(name, "a"))
        elif name.endswith(".rels") and not _UNREAD_PART.search(name):
            links = package.elements(name, "Relationship")
            yield from (e.get("Target", "") for e in links if kind_of(e) == "hyperlink")


def in_xls(data: bytes) -> Iterator[str]:
    return (url.decode("utf-16-le", "replace") for url in _XLS.findall(data))
