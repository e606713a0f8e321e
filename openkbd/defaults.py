"""Defaults that the command line, the settings and the Python API all share."""

MAX_DEPTH = 2
MIN_DEMAND = 1
MAX_DOCS = 50
PER_HOST_CAP = 25
SEARCH_LIMIT = 10
ASK_LIMIT, MOST_PASSAGES = 8, 100
LONGEST_QUESTION = 2000  # characters
PORT = 8765
