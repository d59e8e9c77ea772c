"""The labels of samples in Dask arrays."""

from functools import partial
from typing import Any

import dask
import numpy as np

from ..._inputs import encoding
from ..._inputs.dask import as_dask_array
from ..._types import Array
from .samples import tree


def _labels_of(y: Any) -> tuple[Array, Array]:
    return encoding.encode(y)[:2]


def encode(y: Any) -> tuple[Array, Array, Any]:
    """As in memory, in one pass, with codes that are lazy."""
    y = as_dask_array("y", y, numbers=False)
    pieces = [dask.delayed(_labels_of)(piece) for piece in y.to_delayed().flat]
    labels, counts = tree(pieces, encoding.combine).compute()
    to_codes = partial(encoding.codes_among, labels=labels)
    return labels, counts, y.map_blocks(to_codes, meta=np.empty((0,), np.int32))
