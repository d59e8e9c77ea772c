"""A caller's `by`: its keys, how they lie along the samples, and the groups that they make."""

import math
from collections.abc import Mapping, Sequence, Sized
from typing import Any

import numpy as np

from .._types import Shape
from .axes import columns_of
from .dask import broadcastable
from .factorize import MISSING, Factors, factorize
from .labels import label_array
from .libraries import is_dataset, is_from, is_lazy, is_table
from .options import brief


def keys_of(by: Any, columns: Sequence[Any]) -> dict[str, Any]:
    """Each has a value for each sample, or names a column. It is listed as an error calls it."""
    if by is None:
        return {}
    keys = _several(by, columns) or [by]
    names = ["by"] if len(keys) == 1 else [f"by[{i}]" for i in range(len(keys))]
    for name, key in zip(names, keys, strict=True):
        if not _is_array(key) and not isinstance(key, str):
            raise TypeError(f"{name} is {brief(key)} and must hold a key for each sample")
    return dict(zip(names, keys, strict=True))


def _is_array(value: Any) -> bool:
    is_sized = isinstance(value, Sized) and getattr(value, "ndim", 1) > 0
    return is_sized and not isinstance(value, str | bytes | Mapping)


def _several(by: Any, columns: Sequence[Any]) -> list[Any] | None:
    if is_from("pandas", by) and hasattr(type(by), "levels"):
        return list(map(by.get_level_values, range(by.nlevels)))
    if is_from("polars", by) and hasattr(getattr(by, "dtype", None), "fields"):
        by = by.struct.unnest()
    if is_table(by) and not is_dataset(by):
        return [by[name] for name in columns_of(by)]
    if not isinstance(by, list | tuple) or not by:
        return None
    if all(isinstance(item, tuple) for item in by) and len(set(map(len, by))) == 1:
        return list(map(list, zip(*by, strict=True)))  # a tuple for each sample
    names_column = isinstance(by[0], str) and by[0] in columns
    return list(by) if names_column or _is_array(by[0]) else None


def _placed(name: str, key: Any, shape: Shape, axes: Shape, leads: bool) -> Any:
    """An array in the shape in which it broadcasts against samples along `axes` of `shape`."""
    own, along = key.shape, tuple(shape[a] for a in axes)
    if own in (along, (math.prod(along),)):
        lengths = dict(zip(axes, along, strict=True))
    elif leads and own == along[: len(own)]:
        lengths = dict(zip(axes, own, strict=False))
    elif len(own) == len(shape) > 1 and all(
        length == 1 or (a in axes and length == shape[a]) for a, length in enumerate(own)
    ):
        lengths = dict(enumerate(own))
    else:
        raise ValueError(
            f"{name} has shape {own}, but needs one key for each sample, and those have shape "
            f"{along} in an array of shape {shape}"
        )
    key = broadcastable(key) if is_lazy(key) else key
    return key.reshape(tuple(lengths.get(a, 1) for a in range(len(shape))))


def groups_of(keys: Mapping[str, Any], shape: Shape, axes: Shape, leads: bool) -> Factors:
    """Of samples that lie along `axes` of `shape`, against which the codes broadcast.

    If it `leads`, a key with too few axes runs along the first of those. The labels of several keys
    are the tuples that occur. Each lazy key takes a pass, and so does each crossing of two keys.
    """
    parts: list[Any] = []
    codes = None
    for name, key in keys.items():
        labels, counts, own = factorize(name, key)
        own = _placed(name, own, shape, axes, leads)
        if codes is not None:
            pairs = np.where(
                (codes < 0) | (own < 0), MISSING, codes.astype(np.int64) * len(labels) + own
            )
            found, counts, own = factorize("by", pairs)
            if MISSING in found[:1]:
                found, counts, own = found[1:], counts[1:], own - 1
            before, last = np.divmod(found.astype(np.int64), max(len(labels), 1))
            parts, labels = [part[before] for part in parts], labels[last]
        parts, codes = [*parts, labels], own
    if len(parts) > 1:
        labels = label_array(zip(*(part.tolist() for part in parts), strict=True))
    return Factors(labels, counts * math.prod(shape[a] for a in axes if own.shape[a] == 1), own)
