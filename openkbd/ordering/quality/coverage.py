"""How many pages each document would be the first to touch."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from openkbd.ordering.model import OrderInput


class Coverage:
    """A term is covered once, so a whole order costs one step for each term of each document."""

    def __init__(self, documents: Sequence[OrderInput]) -> None:
        self._terms = [document.terms or () for document in documents]
        holders: dict[str, list[int]] = defaultdict(list)
        for index, terms in enumerate(self._terms):
            for term in terms:
                holders[term].append(index)
        # A page needs two sources, and copies of one file are a single source.
        sources = [document.file_hash or document.source_path for document in documents]
        self._uncovered = {
            term: indexes
            for term, indexes in holders.items()
            if any(sources[index] != sources[indexes[0]] for index in indexes)
        }
        self.new_pages = [sum(term in self._uncovered for term in terms) for terms in self._terms]

    def place(self, placed: int) -> Iterator[int]:
        """Yield each document whose count changes."""
        for term in self._terms[placed]:
            for index in self._uncovered.pop(term, ()):
                self.new_pages[index] -= 1
                yield index
