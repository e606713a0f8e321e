"""Defaults that the command line, the settings and the Python API all share."""

MAX_DEPTH = 2
MIN_DEMAND = 1
MAX_DOCS = 50
PER_HOST_CAP = 25
SEARCH_LIMIT = 10
PORT = 8765
