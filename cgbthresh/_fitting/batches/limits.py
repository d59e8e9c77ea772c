"""A caller's `transform` and `limits`, as the Instrument of a batch."""

from typing import Any

import numpy as np

from ..._inputs.arrays import as_operand
from ..._inputs.options import brief
from ..._math.instrument import Instrument
from ..._math.transforms import LINEAR, LOG, NAMES, SQRT, Scale, domain
from ..._models.matching import per_model
from ..._types import Array
from .batch import Batch


def instrument_of(problems: Batch, scale: Scale, limits: Any) -> Instrument | None:
    """None where the samples are Gaussian as they stand."""
    if limits is None and scale.kind == LINEAR:
        return None
    pair = (None, None) if limits is None else limits
    if (
        not isinstance(pair, tuple | list | np.ndarray)
        or getattr(pair, "ndim", 1) == 0
        or len(pair) != 2
    ):
        raise TypeError(f"limits is {brief(limits)} and must be (low, high); either may be None")
    low, high = (
        _limit(problems, f"limits[{i}]", pair[i], absent)
        for i, absent in enumerate((-np.inf, np.inf))
    )
    problems.reject(
        low >= high, lambda p: f"its limits cross: low is {low[p]:g} and high is {high[p]:g}"
    )
    return Instrument(scale, low, high)


def _limit(problems: Batch, name: str, value: Any, absent: float) -> Array:
    if value is None:
        return np.full(problems.count, absent)
    values = as_operand(name, per_model(name, value, problems.names, n_cuts=0)).floats()
    if problems.dtype.kind == "f" and problems.dtype.itemsize < 8:
        with np.errstate(over="ignore"):  # samples clipped at the limit were rounded with it
            values = values.astype(problems.dtype).astype(np.float64)
    try:
        values = np.broadcast_to(values, problems.shape).ravel()
    except ValueError:
        raise ValueError(
            f"{name} has shape {values.shape}, but needs one value for each problem, and those "
            f"have shape {problems.shape}"
        ) from None
    return np.where(np.isnan(values), absent, values)


def outside_domain(scale: Scale, sample: float | None = None) -> str:
    """Why a problem is invalid, and the ways out."""
    low, high = domain(scale)
    span = f"{'[' if scale.kind == SQRT else '('}{low:g}, {high:g})"
    others = " or 'log1p'" if scale.kind == LOG and sample == 0 else ""
    return (
        f"{'a sample' if sample is None else f'the sample {sample:g}'} is outside {span}, the "
        f"domain of transform={NAMES[scale.kind]!r}. Censor such samples with limits= inside the "
        f"domain, leave them out as NaN, or use transform='asinh'{others}"
    )
