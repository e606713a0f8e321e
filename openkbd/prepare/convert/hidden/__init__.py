"""Taking out what a document hides from its readers, before it is converted."""

HIDDEN_TEXT = "hidden text was left out"
