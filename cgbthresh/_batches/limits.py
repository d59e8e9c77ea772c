"""A caller's `transform` and `limits`, as the Instrument of a batch, and its `within`."""

from typing import Any

import numpy as np

from .._inputs.matching import per_problem
from .._inputs.options import brief
from .._math.instrument import Instrument
from .._math.transforms import LINEAR, LOG, NAMES, SQRT, Scale, domain
from .._types import Array
from .batch import Batch


def instrument_of(problems: Batch, scale: Scale, limits: Any) -> Instrument | None:
    """None where the samples are Gaussian as they stand."""
    if limits is None and scale.kind == LINEAR and problems.edges is None:
        return None
    low, high = _ends(problems, "limits", (None, None) if limits is None else limits)
    if problems.dtype.kind == "f" and problems.dtype.itemsize < 8:
        with np.errstate(over="ignore"):  # samples clipped at a limit were rounded with it
            low, high = (end.astype(problems.dtype).astype(np.float64) for end in (low, high))
    problems.reject(
        low >= high, lambda p: f"its limits cross: low is {low[p]:g} and high is {high[p]:g}"
    )
    return Instrument(scale, low, high, problems.edges)


def ranges_of(problems: Batch, within: Any) -> Array | None:
    """The two ends for each problem."""
    if within is None:
        return None
    low, high = _ends(problems, "within", within)
    problems.reject(
        low >= high, lambda p: f"within is empty: low is {low[p]:g} and high is {high[p]:g}"
    )
    return np.where((low < high)[:, None], np.column_stack([low, high]), [-np.inf, np.inf])


def _ends(problems: Batch, name: str, pair: Any) -> tuple[Array, Array]:
    if (
        not isinstance(pair, tuple | list | np.ndarray)
        or not getattr(pair, "ndim", 1)
        or len(pair) != 2
    ):
        raise TypeError(f"{name} is {brief(pair)} and must be (low, high); either may be None")
    low = _end(problems, f"{name}[0]", pair[0], -np.inf)
    return low, _end(problems, f"{name}[1]", pair[1], np.inf)


def _end(problems: Batch, name: str, value: Any, absent: float) -> Array:
    if value is None:
        return np.full(problems.count, absent)
    values = per_problem(name, value, problems.axes).floats()
    return problems.for_each(name, np.where(np.isnan(values), absent, values))


def outside_domain(scale: Scale, sample: float) -> str:
    """Why a problem is invalid, and the ways out."""
    low, high = domain(scale)
    span = f"{'[' if scale.kind == SQRT else '('}{low:g}, {high:g})"
    others = " or 'log1p'" if scale.kind == LOG and sample == 0 else ""
    return (
        f"the sample {sample:g} is outside {span}, the "
        f"domain of transform={NAMES[scale.kind]!r}. Censor such samples with limits= inside the "
        f"domain, leave them out as NaN, or use transform='asinh'{others}"
    )
