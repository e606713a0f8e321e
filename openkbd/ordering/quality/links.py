"""Which documents build on which, by the links between them."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from urllib.parse import unquote

from openkbd.ordering.model import OrderInput
from openkbd.prepare.convert import format_of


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
    """Resolve links as a path from the document's folder, or else as a wiki does: by name."""
    paths = [_key(os.fsdecode(document.source_path)) for document in documents]
    by_path = {path: index for index, path in reversed(list(enumerate(paths)))}
    by_name: dict[str, int | None] = {}
    for index, name in enumerate(map(os.path.basename, paths)):
        by_name[name] = None if name in by_name else index

    @cache
    def resolve(folder: str, link: str) -> int | None:
        target = _key(unquote(link.partition("#")[0].partition("?")[0]))
        return by_path.get(os.path.normpath(os.path.join(folder, target)), by_name.get(target))

    return [
        {found for link in document.links or () if (found := resolve(folder, link)) is not None}
        for document, folder in zip(documents, map(os.path.dirname, paths), strict=True)
    ]


def _key(path: str) -> str:
    """Drop the extension, as a site's sources link to the pages that are built from them."""
    stem = path.rpartition(".")[0] if format_of(path) else path
    return unicodedata.normalize("NFC", stem).casefold()
