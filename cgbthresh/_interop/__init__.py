"""Paths that stored data name. The code is in `cgbthresh._numba`."""
