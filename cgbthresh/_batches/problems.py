"""From a call's arguments to its batch, wherever the samples are kept."""

import importlib
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from .._forks import late_import
from .._inputs.arrays import as_operand
from .._inputs.dask import as_array
from .._inputs.libraries import PLAIN_TYPES, is_lazy, is_sparse
from .._inputs.options import brief
from .._inputs.pairing import Paired
from .._inputs.validity import fault
from .._types import Array, Operand, WeightsAre
from .batch import Batch
from .memory import Dense, Grouped, Sparse
from .summary import Sketched, Summarised

_COLOUR_CHANNELS = 3, 4


def problems_of(
    given: Paired,
    refuse: bool,
    weights_are: WeightsAre = None,
    threads: int | None = None,
    weights_name: str = "weights",
) -> Batch:
    if weights_are not in (None, "counts", "survey"):
        raise ValueError(f"weights_are is {brief(weights_are)} and must be 'counts' or 'survey'")
    if "weights" in given.arguments:
        weights = as_array("weights", given.arguments["weights"], sized=True)
        name = f"a chunk of {weights_name}" if is_lazy(weights) else weights_name
        weights = _each_chunk(partial(_checked, name, weights_are, refuse), weights)
        given = given.replace(weights=weights)
    elif weights_are:
        raise ValueError("weights_are describes weights, but there are none")
    problems = _batch_of(given, refuse, threads)
    shape = problems.layout.shape
    is_colour = len(shape) == 3 and shape[2] in _COLOUR_CHANNELS
    if is_colour and given.axis is None and "y" not in given.arguments:
        raise ValueError(
            f"{problems.name} has shape {shape}, as a colour image does, so it needs an axis: pass "
            "axis=(0, 1) for each channel, or axis=(0, 1, 2) to pool them"
        )
    if weights_are == "survey":
        weights = _each_chunk(_valid_weights, weights)
        largest = float(weights.max()) if weights.size else 0  # so that no square overflows
        with np.errstate(under="ignore"):
            squares = (weights / (largest or 1)) ** 2
        problems.squared = _batch_of(given.replace(weights=squares), False, threads), largest
    return problems


def _batch_of(given: Paired, refuse: bool, threads: int | None) -> Batch:
    problems: Batch = _type_of_batch(given)(given, refuse)
    problems.threads = threads or problems.threads
    return problems


def _type_of_batch(given: Paired) -> Any:
    name, samples = next(iter(given.arguments.items()))
    if type(samples) not in PLAIN_TYPES:
        if isinstance(samples, Summarised):
            return Sketched
        if is_sparse(samples):
            return Sparse
        if isinstance(samples, Iterator):
            raise TypeError(
                f"{name} is a {type(samples).__name__} and must be an array or a list. For a "
                "stream of batches, add each to a Sketch"
            )
    if is_lazy(*given.arguments.values(), *given.keys.values()):
        importlib.import_module("dask.array")  # first, since a fork must not wait for it
        lazy = late_import(f"{__package__}.dask")
        return lazy.LazyGrouped if given.keys else lazy.LazyDense
    return Grouped if given.keys else Dense


def _each_chunk(task: Any, array: Any) -> Any:
    return (
        array.map_blocks(task, meta=np.empty((0,) * array.ndim)) if is_lazy(array) else task(array)
    )


def _checked(name: str, weights_are: WeightsAre, refuse: bool, weights: Array) -> Array:
    """An invalid weight that is not refused becomes infinite, which every estimator reports."""
    operand = as_operand("weights", weights)
    if found := fault(name, operand, "weight"):
        if refuse:
            raise found.error()
        operand = Operand(weights := np.where(operand.floats() < 0, np.inf, operand.floats()))
    if not weights_are and weights.dtype.kind == "f" and (found := fault(name, operand, "count")):
        raise found.error(
            hint=" of repeats. Pass weights_are='counts' for fractions of a sample, or "
            "weights_are='survey' for a survey's weights on any scale. Multiply a density by the "
            "size of its sample first"
        )
    return weights


def _valid_weights(weights: Array) -> Array:
    """With 0 for those that are missing or invalid."""
    return np.nan_to_num(as_operand("weights", weights).floats(), posinf=0)
