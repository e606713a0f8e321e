"""What is on a page, from words to blocks. Lengths are in points, from the top left corner.

Most distances are judged in ems: as multiples of the `size` of the type nearby.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Literal

from msgspec import Struct

BOLD, ITALIC, FIXED_WIDTH, STRUCK = 1, 2, 4, 8
RECOGNISED = 16  # by OCR, ours or the scanner's, so its size and place are rough
SIDEWAYS = 32
FIELD = 64  # of a form
SPACE = 0.15  # ems: the narrowest between words
RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
TICKS = ("☐", "☑", "☒")
CAPTION = re.compile(
    r"(?i:fig(?:ur[ae]?)?|tab(?:l[ae]|elle|eau|el+a)?|abb(?:ildung)?|chart|listing|algorithm"
    r"|рис(?:унок)?|таблица|[图図表])\.? ?[\dIVX]+(?:[.-]\d+)?(?:[.:]| [–—-]| [A-Z]|$)"
)
UNSPACED = re.compile("[\u3001-\u30ff\u3400-\u9fff\uff01-\uff5e]")  # Chinese and Japanese


class Box(Struct, gc=False, eq=False):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return (self.right - self.left) * (self.bottom - self.top)

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    def holds(self, other: "Box") -> bool:
        """Whether the other's centre is inside."""
        return (
            self.top <= (other.top + other.bottom) / 2 <= self.bottom
            and self.left <= (other.left + other.right) / 2 <= self.right
        )

    def is_near(self, other: "Box", gap: float = 0) -> bool:
        return (
            other.top - gap <= self.bottom
            and self.top - gap <= other.bottom
            and other.left - gap <= self.right
            and self.left - gap <= other.right
        )

    def shared_width(self, other: "Box") -> float:
        """It is negative by the gap between two boxes that stand side by side."""
        return min(self.right, other.right) - max(self.left, other.left)

    def within(self, other: "Box") -> "Box":
        left, top = max(self.left, other.left), max(self.top, other.top)
        right, bottom = min(self.right, other.right), min(self.bottom, other.bottom)
        return Box(left, top, max(left, right), max(top, bottom))


class Word(Box):
    """A word, or as much of one as is set alike."""

    text: str
    base: float  # the baseline
    size: float
    style: int = 0
    is_spaced: bool = True  # from the word before it
    url: str = ""
    markdown: str = ""  # where escaping the text will not do


class Line(Box):
    """Words on one baseline, with no wide gap between them."""

    words: list[Word]
    text: str
    base: float
    size: float
    style: int  # what all of its words share
    is_right_to_left: bool = False
    index: int = 0  # in the order in which the page is drawn
    is_prose: bool = False


class Block(Box):
    kind: Literal["paragraph", "item", "heading", "code", "table", "figure", "note"]
    markdown: str
    index: float = 0
    text: str = ""  # without markup
    size: float = 0
    style: int = 0
    lines: int = 0
    as_heading: str = ""  # its Markdown without emphasis, if it is short enough for one


class Page(Struct):
    number: int
    height: float
    blocks: list[Block]
    urls: list[str] = []


def bounds(boxes: Collection[Box]) -> tuple[float, float, float, float]:
    return (
        min([box.left for box in boxes]),
        min([box.top for box in boxes]),
        max([box.right for box in boxes]),
        max([box.bottom for box in boxes]),
    )


def usual_size(texts: Iterable[Word | Line | Block]) -> float:
    """The size in which most letters are set."""
    counts: Counter[float] = Counter()
    for text in texts:
        counts[round(text.size * 2) / 2] += len(text.text)
    return max(counts, key=counts.__getitem__, default=0) or 10
