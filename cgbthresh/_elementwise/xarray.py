"""DataArrays, Variables and Datasets, aligned as in xarray's own arithmetic."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._inputs.xarray import apply_aligned, common_unit
from .._operations import LENGTHS, Result
from .call import Call


def solve(call: Call) -> Sequence[Any]:
    given = call.of("xarray")
    unit = common_unit({name: value for name, value in given.items() if name in LENGTHS})
    return apply_aligned(
        lambda *data: call.run_aligned(dict(zip(given, data, strict=True))),
        list(given.values()),
        [unit if kind is Result.POSITION else None for kind in call.operation.results],
        # An array without labels has no order to follow once the others are rearranged.
        exact=any(np.ndim(value) for name, value in call.given.items() if name not in given),
    )
