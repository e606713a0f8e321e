"""A command's talk with the owner: its request, the events in reply, and their report."""
