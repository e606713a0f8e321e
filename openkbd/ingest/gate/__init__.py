"""Gate: which prepared documents may commit, and when."""
