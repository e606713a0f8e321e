"""The browser view: the wiki, the work on it, and a few changes to it, on loopback."""
