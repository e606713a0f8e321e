"""Sharing a knowledge base with OpenKB: its registry, its lock and its documents."""
