"""Setting a base up, checking it, and putting it in order."""
