"""The search index: a disposable projection of `wiki/`, which follows the journal.

The committer knows nothing of it. The journal names the pages that changed, and whichever process
holds `search.lock` reads them: the owner's indexer as a rule, or else the search that finds the
index behind. What is yet to be read is stored with the journal position, so no crash forgets it.
"""
