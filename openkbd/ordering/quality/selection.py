"""The greedy choice, and the weights that it trades against each other."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from openkbd.ordering.model import OrderInput, Placement
from openkbd.ordering.quality import roles
from openkbd.ordering.quality.coverage import Coverage
from openkbd.ordering.quality.links import Links
from openkbd.ordering.quality.series import Series
from openkbd.ordering.quality.similarity import Similarity

# Scores are whole hundredths of a page, so that a tie is exact.
PAGE = 100
CENTRALITY = 1 * PAGE
REDUNDANCY = 12 * PAGE  # for a copy; it falls with the cube of the cosine, to spare mere kin
OUT_OF_TURN = 4 * PAGE
BEFORE_ITS_LINKS = 3 * PAGE
STAGES = {"background": 3 * PAGE, "design": 0, "results": -3 * PAGE, "closing": -6 * PAGE}


def order(inputs: Sequence[OrderInput]) -> list[Placement]:
    """Inputs that could not be surveyed go last."""
    placements = list(_Selection([one for one in inputs if one.embedding is not None]).run())
    tie_break = "unavailable" if placements else None
    for document in inputs:
        if document.embedding is None:
            unavailable = list(document.metadata_errors) or ["embedding"]
            placements.append(Placement(document.input_index, {}, unavailable, tie_break))
            tie_break = "path"
    return placements


class _Selection:
    """Documents are known by their place in path order, which so breaks every tie."""

    def __init__(self, documents: Sequence[OrderInput]) -> None:
        self._documents = documents
        self._coverage = Coverage(documents)
        self._similarity = Similarity(documents)
        self._series = Series(documents)
        self._links = Links(documents, self._series.decides)
        self._stages = roles.stages(documents, self._series.positions)
        self._opener = roles.opener(documents)
        self._scores = {index: sum(self._parts(index)) for index in range(len(documents))}
        self._earlier: dict[int, int] = {}  # changed scores, as they were at the last choice
        # Each unplaced document has an entry with its score or a higher, older one.
        self._heap = [(-score, index) for index, score in self._scores.items()]
        heapq.heapify(self._heap)

    def run(self) -> Iterator[Placement]:
        last, last_score = None, 0
        while self._scores:
            chosen = self._opener if last is None and self._opener is not None else self._choose()
            score = self._scores.pop(chosen)
            if last is None:
                tie_break = None
            elif last == self._opener:
                tie_break = "overview"
            else:
                tie_break = "path" if self._earlier.get(chosen, score) == last_score else "score"
            yield self._explain(chosen, tie_break)
            last, last_score, self._earlier = chosen, score, {}
            signals = (self._coverage, self._similarity, self._series, self._links)
            self._rescore(chain.from_iterable(signal.place(chosen) for signal in signals))

    def _choose(self) -> int:
        """Only new pages let a document jump its series. Otherwise the turn passes down it."""
        while self._series.waits[best := self._best()] and not self._coverage.new_pages[best]:
            self._rescore(self._series.pass_turn(best))
        return best

    def _best(self) -> int:
        while True:
            entered, index = self._heap[0]
            if (score := self._scores.get(index)) == -entered:
                return index
            if score is None:
                heapq.heappop(self._heap)
            else:
                heapq.heapreplace(self._heap, (-score, index))

    def _rescore(self, touched: Iterable[int]) -> None:
        for index in set(touched):
            if (before := self._scores.get(index)) is not None:
                self._earlier.setdefault(index, before)
                score = self._scores[index] = sum(self._parts(index))
                if score > before:
                    heapq.heappush(self._heap, (-score, index))

    def _parts(self, index: int) -> tuple[int, int, int, int]:
        """Return centrality, coverage gain, redundancy (which is negative) and priority."""
        nearest = self._similarity.nearest[index]
        return (
            round(CENTRALITY * self._similarity.centrality[index]),
            PAGE * self._coverage.new_pages[index],
            -round(REDUNDANCY * nearest * nearest * nearest),
            STAGES.get(self._stages[index] or "", 0)
            - OUT_OF_TURN * self._series.waits[index]
            - BEFORE_ITS_LINKS * bool(self._links.waits[index]),
        )

    def _explain(self, index: int, tie_break: str | None) -> Placement:
        centrality, coverage, redundancy, priority = parts = self._parts(index)
        scores: dict[str, float | int | str] = {
            "score": sum(parts) / PAGE,
            "centrality": centrality / PAGE,
            "coverage_gain": coverage // PAGE,
            "redundancy": -redundancy / PAGE,
            "priority": priority / PAGE,
        }
        position = self._series.positions[index]
        signals = (
            "overview" if index == self._opener else self._stages[index],
            position and position.label + (" out of turn" if self._series.waits[index] else ""),
            self._links.waits[index] and "ahead of its links",
        )
        scores["signals"] = ", ".join(signal for signal in signals if signal)
        document = self._documents[index]
        return Placement(document.input_index, scores, list(document.metadata_errors), tie_break)
