"""The daemon. Events are only hints to look: the truth is `stat` data against the catalog."""
