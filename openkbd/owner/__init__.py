"""The one process that changes a base: it takes the lock, recovers, and serves requests."""
