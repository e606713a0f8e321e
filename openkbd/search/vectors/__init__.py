"""Search by meaning: a vector for each passage, from the model that `embeddings` names.

`vectors.db` follows the search index, as that follows the journal. Its rows are found by the
checksums of indexed texts, so one of a text that has changed or gone is never used.
"""
