"""Labels of any kind, as the sorted distinct ones and a code for each sample."""

import math
from collections.abc import Sequence, Sized
from functools import partial
from itertools import count, repeat
from typing import Any, NamedTuple

import numpy as np

from .. import _backend
from .._blocks import row_blocks
from .._types import EXACT_INTEGERS, MAX_CLASSES, Array
from .arrays import as_elements
from .columns import exact_labels, in_own_zone
from .dask import as_dask_array, reduced
from .labels import comparables, label_array, objects, position_table, positions
from .libraries import is_from, is_lazy, is_null

MISSING = -1
_MOST_IN_Y = 1 << 16  # labels, beyond which they are not worth reading. Groups may be any number.
_TEXT_AT_ONCE = 1 << 20  # labels, which take a fraction of a second

# Numbers look continuous if more than this fraction occur once, and they are many or not whole.
_MOST_ALONE, _FEW_LABELS = 0.25, 10


class Factors(NamedTuple):
    labels: Array  # sorted and distinct
    counts: Array  # of each label
    codes: Any  # each sample's position among the labels, or MISSING; lazy if the samples are


def factorize(name: str, value: Any) -> Factors:
    """With codes in the shape of the value. A lazy value is read once, for labels and counts."""
    if is_lazy(value):
        array = as_dask_array(name, value, numbers=False)
        labels, counts, _ = reduced(partial(_tally, name), partial(_joined, name), array)
        to_codes = partial(_codes_of_chunk, name, position_table(labels))
        return Factors(labels, counts, _mapped(to_codes, array))
    if getattr(getattr(value, "dtype", None), "kind", "O") in "OT" and (blocks := _blocks(value)):
        parts = [_in_memory(name, getattr(value, "iloc", value)[rows]) for rows in blocks]
        labels, counts, _ = _joined(name, parts)
        table = position_table(labels)
        return Factors(
            labels, counts, np.concatenate([_among(name, table, part) for part in parts])
        )
    return _in_memory(name, value)


def _blocks(text: Any) -> list[slice]:
    """Of text that is long. It is slow to hash or sort, and Ctrl-C is heard only between calls."""
    shape: Any = getattr(text, "shape", (len(text),) if isinstance(text, Sized) else ())
    is_long = math.prod(shape) > _TEXT_AT_ONCE
    return list(row_blocks(shape[0], math.prod(shape[1:]), _TEXT_AT_ONCE)) if is_long else []


def _in_memory(name: str, value: Any) -> Factors:
    candidates, values, mask = _elements(name, value)
    found = _backend.active.factorize(values, mask, _MOST_IN_Y if name == "y" else math.inf)
    if not found:
        raise ValueError(_too_many(f"over {_MOST_IN_Y}", values.size))
    labels, counts, codes = found
    if candidates is None:
        return Factors(in_own_zone(value, label_array(labels)), counts, codes)
    labels, counts, ranks = _merged(name, candidates[labels].tolist(), counts)
    return Factors(labels, counts, recoded(codes, ranks))


def recoded(codes: Any, new: Array) -> Any:
    """With ``new[i]`` for each code i. Missing samples stay so, and lazy codes stay lazy."""
    if is_lazy(codes):
        return _mapped(partial(recoded, new=new), codes)
    return np.asarray(np.append(new, MISSING).astype(np.int32)[codes])


def _mapped(to_codes: Any, lazy: Any) -> Any:
    return lazy.map_blocks(to_codes, meta=np.empty((0,) * lazy.ndim, np.int32))


def _tally(name: str, chunk: Array) -> Factors:
    return factorize(name, chunk)._replace(codes=None)


def _joined(name: str, parts: Sequence[Factors]) -> Factors:
    labels = [label for part in parts for label in part.labels.tolist()]
    return _merged(name, labels, np.concatenate([p.counts for p in parts]))._replace(codes=None)


def _among(name: str, table: dict[Any, int], part: Factors) -> Any:
    """The codes of a part, among the labels of the whole."""
    return recoded(
        part.codes, positions(f"the first reading of {name}", table, part.labels, "label")
    )


def _codes_of_chunk(name: str, table: dict[Any, int], chunk: Array) -> Any:
    return _among(name, table, factorize(name, chunk))


def _is_missing(label: Any) -> bool:
    return is_null(label) or bool(label != label)


def _merged(name: str, labels: list[Any], counts: Array) -> Factors:
    """Of counted labels that may be in any order, repeated or missing."""
    keys = comparables(labels)
    by_key = dict(zip(reversed(keys), reversed(labels), strict=True))  # the first of each
    present = [key for key in by_key if type(key) is str or not _is_missing(key)]
    if name == "y" and len(present) > _MOST_IN_Y:
        raise ValueError(_too_many(len(present), int(counts.sum())))
    try:
        present.sort()
    except TypeError as error:
        raise TypeError(f"the labels in {name} cannot be sorted: {error}") from None
    ranks = dict(zip(present, count()))
    codes = np.fromiter(map(ranks.get, keys, repeat(MISSING)), np.intp, len(keys))
    totals = np.bincount(codes + 1, counts, len(present) + 1)[1:].astype(np.intp)
    return Factors(label_array(map(by_key.get, present)), totals, codes)


def _elements(name: str, value: Any) -> tuple[Array | None, Array, Array | None]:
    """Values of a fixed size and their mask, after any objects whose indices those are.

    The objects may be in any order, repeated or missing.
    """
    is_column = is_from("pandas", value) and value.ndim == 1
    if is_column and not (isinstance(value.dtype, np.dtype) and value.dtype.kind in "biuf"):
        indices, distinct = value.factorize()  # it reads its own dtypes the fastest
        if not any(map(_may_hide_others, labels := list(distinct))):
            return objects(labels), indices, indices < 0
    values, mask = as_elements(name, exact_labels(value))
    if isinstance(value, list | tuple) and _may_have_changed(values):
        values = np.array(value, object)
    if values.dtype.kind == "c":
        raise TypeError(f"{name} must hold labels, not complex numbers")
    if values.dtype.kind in "biufmMSU":
        return None, values, mask
    candidates, indices = _of_objects(name, values.ravel().tolist())
    return candidates, indices.reshape(values.shape), mask


def _may_hide_others(label: Any) -> bool:
    """Python's equality takes the two times of a repeated hour for one, though pandas' does not."""
    if isinstance(label, tuple):
        return any(map(_may_hide_others, label))
    return getattr(label, "tzinfo", None) is not None and not is_from("pandas", label)


def _may_have_changed(values: Array) -> bool:
    """From a list, NumPy makes "nan" of a NaN among strings, and floats of some long integers."""
    if values.dtype.kind == "f":
        return bool((np.isfinite(values) & (abs(values) > EXACT_INTEGERS)).any())
    return values.dtype.kind in "SU"


def _of_objects(name: str, items: list[Any]) -> tuple[Array, Array]:
    try:
        distinct = dict.fromkeys(items)
    except TypeError as error:
        if not any(item is not None and is_null(item) for item in items):
            raise TypeError(f"{name} must hold labels: {error}") from None
        return _of_objects(name, [None if is_null(item) else item for item in items])
    if any(map(_may_hide_others, distinct)):  # then each sample is its own candidate
        return objects(items), np.arange(len(items))
    places = dict(zip(distinct, count()))
    return objects(distinct), np.fromiter(map(places.__getitem__, items), np.intp, len(items))


def _too_many(n_labels: int | str, n_samples: int) -> str:
    return (
        f"y has {n_labels} distinct values in {n_samples} samples, so it looks continuous; it must "
        f"hold the labels of from 2 to {MAX_CLASSES} classes"
    )


def check_labels(labels: Array, counts: Array) -> None:
    """Raise unless they can be those of classes."""
    if len(labels) < 2:
        found = f"only the label {labels.tolist()[0]!r}" if len(labels) else "no labels"
        raise ValueError(f"y has {found}; at least two classes are needed")
    if len(labels) > MAX_CLASSES:
        raise ValueError(_too_many(len(labels), int(counts.sum())))
    n_alone = counts.tolist().count(1)
    mostly_alone = labels.dtype.kind in "iuf" and n_alone > _MOST_ALONE * len(counts)
    if mostly_alone and (len(labels) > _FEW_LABELS or (labels != np.round(labels)).any()):
        hint = ". If these are labels, pass them as strings"
        raise ValueError(_too_many(len(labels), int(counts.sum())) + hint)
