"""Links that a file holds and its converted text lacks, as those on pictures and cells."""

from collections.abc import Iterable
from functools import cached_property

from openkbd.kb.urls import normal_url, reference_of
from openkbd.prepare.references import references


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
