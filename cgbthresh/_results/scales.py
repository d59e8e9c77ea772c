"""The scale of each model, as a caller writes it.

A Scale here has a row for each model, and None stands for a batch that is all linear.
"""

from typing import Any

import numpy as np

from .._inputs.options import as_scale
from .._math.transforms import NAMES, Scale
from .._types import Array, Shape, Transform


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
    one = shared(scale)
    return names_of_rows(scale).reshape(batch) if one is None else _name(*one)


def shared(scale: Scale) -> Scale | None:
    """As two numbers, if all the models have the same."""
    if len(scale.kind) and all((array == array[0]).all() for array in scale):
        return Scale(int(scale.kind[0]), float(scale.cofactor[0]))
    return None
