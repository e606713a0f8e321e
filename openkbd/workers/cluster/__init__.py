"""Preparing on a Dask cluster, whose workers share no file with the owner."""
