"""Which documents build on which, by the links between them."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from openkbd.kb.layout import SOURCE
from openkbd.links.resolve import resolve, source_page
from openkbd.ordering.model import OrderInput
from openkbd.prepare.convert import format_of
from openkbd.text.markdown import Link


class Links:
    """A document waits for those that it links to. Links in both directions cancel out."""

    def __init__(
        self, documents: Sequence[OrderInput], settled: Callable[[int, int], bool]
    ) -> None:
        """`settled` says that something firmer than a link already orders two documents."""
        targets = _targets(documents)
        self.waits = [0] * len(documents)
        self._builders: dict[int, list[int]] = defaultdict(list)
        for source, linked in enumerate(targets):
            for target in linked:
                if source not in targets[target] and not settled(source, target):
                    self.waits[source] += 1
                    self._builders[target].append(source)

    def place(self, placed: int) -> Iterator[int]:
        """Yield each document whose wait ends."""
        for index in self._builders.pop(placed, ()):
            self.waits[index] -= 1
            if not self.waits[index]:
                yield index


def _targets(documents: Sequence[OrderInput]) -> list[set[int]]:
    """No document is a page yet. Each goes by its path, and by its name if no other has that."""
    paths = [os.fsdecode(document.source_path).lstrip("/") for document in documents]
    origins = [SOURCE.page(f"by-path/{path}") for path in paths]
    known: dict[str, int | None] = {}
    for index, origin in enumerate(origins):
        known.setdefault(_key(origin.removesuffix(".md")), index)
        name = _key(source_page(origin))
        known[name] = None if name in known else index

    @cache
    def find(target: str, folder: str) -> int | None:
        for is_wikilink in (False, True):  # the facts of ordering do not say which it was
            if page := resolve(Link(target, is_wikilink), folder, lambda p: _key(p) in known):
                return known[_key(page)]
        return None

    folders = (f"{os.path.dirname(origin)}/" for origin in origins)
    return [
        {found for link in document.links or () if (found := find(link, folder)) is not None}
        for document, folder in zip(documents, folders, strict=True)
    ]


def _key(path: str) -> str:
    """Drop the extension, as a site's sources link to the pages that are built from them."""
    stem = path.rpartition(".")[0] if format_of(path) else path
    return unicodedata.normalize("NFC", stem).casefold()
