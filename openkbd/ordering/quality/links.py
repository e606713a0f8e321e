"""Which documents build on which, by the links between them."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from openkbd.catalog.links import Linkable
from openkbd.catalog.snapshot import scratch_catalog
from openkbd.ordering.model import OrderInput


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
    """No document has a name yet, so each goes by its number in a catalog of their own."""
    linkables = {
        str(index): Linkable(d.source_path, "", set(d.handles or ()), d.links or ())
        for index, d in enumerate(documents)
    }
    with contextlib.closing(scratch_catalog()) as catalog:
        catalog.links.update(linkables, linkables.get)
        return [set(map(int, catalog.links.cites(name))) for name in linkables]
