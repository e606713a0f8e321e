"""Taking out what a document hides from its readers, before it is converted."""

from collections.abc import Hashable

HIDDEN_TEXT = "hidden text was left out"
HIDDEN_CELLS = "hidden rows or columns were left out"
HIDDEN_SHAPES = "hidden shapes were left out"
HIDDEN_SLIDE = "the hidden slide {} was left out"
HIDDEN_SHEET = 'the hidden sheet "{}" was left out'


class Styles:
    """Whether a style hides its text, which it may inherit from another."""

    def __init__(self) -> None:
        self._own: dict[Hashable, tuple[bool | None, Hashable]] = {}

    def define(self, key: Hashable, hides: bool | None, parent: Hashable) -> None:
        self._own[key] = (hides, parent)

    def hides(self, key: Hashable) -> bool | None:
        """None means that it has no say."""
        chain, hides = [], None
        while hides is None and key in self._own:
            chain.append(key)
            hides, key = self._own.pop(key)  # which ends a circle
        for style in chain:
            self._own[style] = (hides, object())  # it needs no parent now
        return hides
