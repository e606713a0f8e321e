"""Turn a folder of documents into a linked Markdown wiki, and keep it current."""
