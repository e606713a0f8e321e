"""Where the words of a page stand: under which heading, and on which page of the original."""

import bisect
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from openkbd.search.struck import STRIKE
from openkbd.text.anchors import BLOCK_ID, PAGE_MARK
from openkbd.text.markdown import Block

BLOCK_BREAK, CELL_BREAK = "\n\n", "\t"
_LONGEST_HEADING = 200


class Place(NamedTuple):
    """It lasts until the next one starts."""

    start: int = 0  # in the text
    heading: str | None = None
    page_number: int | None = None

    def label(self) -> str:
        page = f"page {self.page_number}" if self.page_number else None
        return ", ".join(filter(None, (self.heading, page)))


encode_places = msgspec.msgpack.Encoder().encode
decode_places = msgspec.msgpack.Decoder(list[Place]).decode


def plain_text(blocks: Iterable[Block], first: Place) -> tuple[str, list[Place]]:
    """Return what a reader sees, and its places, counted from `first.start`."""
    texts: list[str] = []
    places, size = [first], first.start

    def move(place: Place) -> None:
        if places[-1].start == size:
            places.pop()
        places.append(place._replace(start=size))

    for block in blocks:
        text = block.text_with_struck(STRIKE)
        if block.level:
            heading = BLOCK_ID.sub("", block.text)[:_LONGEST_HEADING]
            move(places[-1]._replace(heading=heading or None))
        elif block.kind == "HtmlBlock" and (mark := PAGE_MARK.match(block.runs[0][0])):
            move(places[-1]._replace(page_number=int(mark[1][:9])))
        elif block.kind in ("TableHead", "TableRow"):
            text = text.replace("\n", CELL_BREAK)
        if text:
            texts.append(text)
            size += len(text) + len(BLOCK_BREAK)
    return BLOCK_BREAK.join(texts), places


def place_at(places: Sequence[Place], offset: int) -> Place:
    after = bisect.bisect_right(places, offset, key=lambda place: place.start)
    return places[max(0, after - 1)] if places else Place()
