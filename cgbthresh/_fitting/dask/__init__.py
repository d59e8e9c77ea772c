"""The fits on Dask arrays."""
