"""Digests to page text. Nothing here touches the disk."""
