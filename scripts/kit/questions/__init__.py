"""Measuring `ask` on sets of questions."""
