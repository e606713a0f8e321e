"""Finding pages: by their words, by what links to them, and by folder."""
