"""Moving runs along: plan, claim, prepare, admit, commit. Start at `scheduler.py`."""
