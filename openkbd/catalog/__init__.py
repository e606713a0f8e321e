"""The catalog: a disposable SQLite projection of the journal and the digests."""
