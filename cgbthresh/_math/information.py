"""The information matrices of a batch of fits, each kept in the room that it needs.

A matrix has three rows for each class, which for 32 classes makes 74 kB. But the row of a variable
that is not free is 0: that is all of them for an invalid problem, and most where only the priors
were fitted. So each fit keeps the lower triangle of its free variables, as one string of bytes.
The core packs its own in src/loops/information.pxi.
"""

from itertools import pairwise

import numpy as np

from .._types import Array, Results

STORED = np.dtype("<f8")  # the same on every processor, since models are pickled


def kept_entries(is_free: Array) -> Array:
    order = np.arange(is_free.shape[-1])
    return np.asarray(is_free[..., None] & is_free[..., None, :] & (order <= order[:, None]))


def packed_sizes(is_free: Array) -> Array:
    """In bytes."""
    n_free = is_free.sum(axis=-1)
    return np.asarray(n_free * (n_free + 1) // 2 * STORED.itemsize)


def packed(matrices: Array) -> Results:
    """The arrays "is_free" and "information" of a Fit. The matrices lie on the last two axes."""
    is_free = matrices.diagonal(axis1=-2, axis2=-1) != 0
    data, sizes = matrices[kept_entries(is_free)].astype(STORED).tobytes(), packed_sizes(is_free)
    each = (data[start:stop] for start, stop in pairwise([0, *sizes.cumsum().tolist()]))
    return {"is_free": is_free, "information": np.fromiter(each, object).reshape(sizes.shape)}
