"""A checksummed append-only log, and multi-file transactions on top of it."""
