"""Discover: from folders and requests to the slots of a run."""
