"""Taking out what a document hides from its readers, before it is converted."""

HIDDEN_TEXT = "hidden text was left out"
HIDDEN_CELLS = "hidden rows or columns were left out"
HIDDEN_SHAPES = "hidden shapes were left out"


def hidden_slide(number: int) -> str:
    return f"the hidden slide {number} was left out"


def hidden_sheet(name: str) -> str:
    return f'the hidden sheet "{name}" was left out'
