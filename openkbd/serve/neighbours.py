"""The picture of a page's neighbours: a fan of lines to a column of titles.

Unlike a cloud of nodes it needs no script, never moves, and keeps every title legible.
"""

import itertools
import unicodedata
from typing import NamedTuple

from openkbd.commands.view import PageView
from openkbd.serve.links import kind_label

MOST_NEIGHBOURS = 16
_ROW = 26  # pixels
_LABEL_COLUMNS = 27


class Neighbour(NamedTuple):
    page: str
    title: str
    label: str  # as much of the title as fits
    y: int
    links_back: bool


class Picture(NamedTuple):
    height: int
    neighbours: list[Neighbour]
    left_out: int


def picture(view: PageView) -> Picture:
    linking = {entry.page.removesuffix(".md"): entry.title for entry in view.backlinks.pages}
    titles = view.linked | linking
    by_kind: dict[str, list[str]] = {}
    for other in titles:
        by_kind.setdefault(kind_label(other), []).append(other)
    # The kinds take turns, so that a long list of one does not crowd out the others.
    turns = filter(None, itertools.chain(*itertools.zip_longest(*by_kind.values())))
    chosen = set(itertools.islice(turns, MOST_NEIGHBOURS))
    shown = [other for kind in sorted(by_kind) for other in by_kind[kind] if other in chosen]
    neighbours = [
        Neighbour(page, titles[page], _fitted(titles[page]), y, page in linking)
        for page, y in zip(shown, itertools.count(_ROW // 2, _ROW))
    ]
    return Picture(_ROW * len(shown), neighbours, len(titles) - len(shown))


def _fitted(title: str) -> str:
    widths = (2 if unicodedata.east_asian_width(char) in ("W", "F") else 1 for char in title)
    fitting = sum(total <= _LABEL_COLUMNS for total in itertools.accumulate(widths))
    return title if fitting == len(title) else title[: fitting - 1].rstrip() + "…"
