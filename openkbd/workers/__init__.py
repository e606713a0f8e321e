"""The processes that prepare documents, here or on a cluster."""
