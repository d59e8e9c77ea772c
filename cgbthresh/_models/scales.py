"""The scale of each model, and the way between it and the data's units.

A Scale here has a row for each model, and None stands for a batch that is all linear.
"""

from typing import Any

import numpy as np

from .. import _backend
from .._inputs.options import as_scale
from .._math import transforms
from .._math.transforms import LINEAR, LOG, LOG1P, LOGIT, NAMES, SQRT, Scale
from .._types import FLOAT64, Array, Shape, Transform


def scale_arrays(scale: Scale, batch: Shape) -> dict[str, Array]:
    """As a batch of models stores it."""
    if not np.count_nonzero(scale.kind != LINEAR):
        return {}
    return {
        "transform": np.full(batch, scale.kind, np.int8),
        "cofactor": np.full(batch, scale.cofactor, FLOAT64),
    }


def as_scales(transform: Transform | Array, batch: Shape) -> Scale:
    """From a caller's `transform`, which may be an array with one for each model."""
    if not isinstance(transform, np.ndarray):
        return as_scale(transform)
    if transform.shape != batch:
        raise ValueError(f"transform has shape {transform.shape}, but the batch has shape {batch}")
    pairs = np.reshape([as_scale(each) for each in transform.flat], (*batch, 2))
    return Scale(pairs[..., 0].astype(np.int8), pairs[..., 1])


def _name(kind: int, cofactor: float) -> Any:
    return NAMES[kind] if cofactor == 1 else (NAMES[kind], float(cofactor))


def names_of_rows(scale: Scale) -> Array:
    """Each model's scale, as a caller writes it."""
    return np.fromiter(map(_name, *scale), object, len(scale.kind))


def name_of(scale: Scale | None, batch: Shape) -> Any:
    """That of the whole batch or, if the models differ, an array of them."""
    if scale is None:
        return None
    shared = _shared(scale)
    return names_of_rows(scale).reshape(batch) if shared is None else _name(*shared)


def _shared(scale: Scale) -> Scale | None:
    if len(scale.kind) and all((array == array[0]).all() for array in scale):
        return Scale(int(scale.kind[0]), float(scale.cofactor[0]))
    return None


def _of_rows(scale: Scale, rows: Any) -> Scale:
    return _shared(scale) or Scale(scale.kind[rows], scale.cofactor[rows])


def samples_on_scale(scale: Scale, x: Array, rows: Array) -> Array:
    """`rows` has the model of each sample."""
    return transforms.forward(_of_rows(scale, rows), x)


def floors(scale: Scale | None, n_models: int) -> Array:
    """The least value that a sample has on the scale, as a column."""
    is_root = np.zeros(n_models, bool) if scale is None else scale.kind == SQRT
    return np.where(is_root, 0, -np.inf)[:, None]


def cuts_on_scale(scale: Scale | None, cuts: Array) -> Array:
    """From cuts in the data's units, with a row for each model."""
    if scale is None:
        return cuts
    found = transforms.forward(_of_rows(scale, np.s_[:, None]), cuts)
    return np.where(cuts < floors(scale, len(cuts)), -np.inf, found)


def least_counts(scale: Scale) -> Array:
    """As a column. On some scales no count is negative, and 0 stands for all below 0.5."""
    return np.where(np.isin(scale.kind, (LOG, LOG1P, SQRT)), 0, -np.inf)[:, None]


def between_counts(scale: Scale, cuts: Array) -> Array:
    """Each cut, in the data's units, moved to where rounding parts the counts on its two sides."""
    return np.where(cuts < least_counts(scale), -np.inf, np.floor(cuts) + 0.5)


def cuts_in_units(scale: Scale | None, cuts: Array, dtype: np.dtype[Any]) -> Array:
    """From cuts on the scale, with a row for each model. An infinite one is no cut, and stays.

    They are float64, but rounded to `dtype`, so that a rule cuts exactly where it says it does.
    """
    if scale is None:
        return cuts
    with np.errstate(over="ignore", under="ignore"):
        found = _backend.active.cuts_in_units(scale, cuts).astype(dtype, copy=False)
    # An x on a cut goes below, but a proportion of 1 is above every cut.
    found[(found == 1) & (scale.kind == LOGIT)[:, None]] = 1 - np.finfo(dtype).epsneg
    return found.astype(FLOAT64, copy=False)
