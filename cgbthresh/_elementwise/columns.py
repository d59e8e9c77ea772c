"""Polars Series and Arrow arrays."""

from collections.abc import Sequence
from typing import Any

from .._inputs.arrays import as_operand
from .._inputs.columns import columns_like
from .call import Call


def solve(call: Call) -> Sequence[Any]:
    """Results of one dimension are columns of the first column's library."""
    columns = call.of("columns")
    results = call.run({name: as_operand(name, value) for name, value in columns.items()})
    return columns_like(next(iter(columns.values())), results) if results[0].ndim == 1 else results
