"""Looking at files and folders, with `stat` data where that is enough."""
