"""Which page a link leads to."""
