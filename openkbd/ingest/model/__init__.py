"""Model work beside the committer: digests on the way to the gate, overviews after it."""
