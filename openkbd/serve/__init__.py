"""The browser view: the wiki and the owner's progress, read-only, on loopback."""
