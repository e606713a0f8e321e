"""Turn one file into Markdown and a digest, without looking at the knowledge base."""
