"""Taking out what a document hides from its readers, before it is converted."""

HIDDEN_TEXT = "hidden text was left out"
HIDDEN_CELLS = "hidden rows or columns were left out"
HIDDEN_SHAPES = "hidden shapes were left out"
HIDDEN_SLIDE = "the hidden slide {} was left out"
HIDDEN_SHEET = 'the hidden sheet "{}" was left out'
