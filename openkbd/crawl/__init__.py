"""Fetching what the documents cite."""
