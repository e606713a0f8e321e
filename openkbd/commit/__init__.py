"""The one writer: deciding names and duplicates, and publishing a group in one transaction."""
