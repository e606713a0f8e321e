"""The owner of a knowledge base: discover, claim, prepare, gate, commit. See `scheduler.py`."""
