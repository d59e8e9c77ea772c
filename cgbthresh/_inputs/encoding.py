"""Labels of any kind, as the sorted distinct ones and a code for each sample."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._blocks import row_blocks
from .._types import EXACT_INTEGERS, MAX_CLASSES, Array
from .align import positions
from .arrays import as_elements
from .columns import as_flat_text, exact_labels, factorise
from .labels import label_array
from .libraries import is_null

_MOST_FOR_A_TABLE = 1 << 16  # integer labels within this range are counted, not sorted
_TEXT_AT_ONCE = 1 << 20  # labels, which take a fraction of a second


def _is_missing(label: Any) -> bool:
    return is_null(label) or bool(label != label)


def _may_have_changed(values: Array) -> bool:
    """From a list, NumPy makes "nan" of a NaN among strings, and floats of some long integers."""
    if values.dtype.kind == "f":
        return bool((np.isfinite(values) & (abs(values) > EXACT_INTEGERS)).any())
    return values.dtype.kind in "SU"


def _factorise(y: Any, name: str) -> tuple[list[Any], Array]:
    """Distinct labels in any order, perhaps with missing or unused ones, and an index into them.

    Text is slow to hash or sort, and Ctrl-C is heard only between calls, so it goes in blocks.
    """
    if (flat := _as_long_text(y)) is None:
        return _factorise_block(y, name)
    table: dict[Any, int] = {}
    indices = np.empty(len(flat), np.intp)
    for rows in row_blocks(len(flat), 1, _TEXT_AT_ONCE):
        distinct, own = _factorise_block(flat[rows], name)
        found = [table.setdefault(label, len(table)) for label in distinct]
        indices[rows] = np.array(found, np.intp)[own]
    _refuse_continuous(name, len(table), len(indices))
    return list(table), indices.reshape(getattr(y, "shape", -1))


def _as_long_text(y: Any) -> Any:
    """Text or objects of more than one block, as something that slices by position; else None."""
    if isinstance(y, list | tuple):
        first_block = y[:_TEXT_AT_ONCE] if len(y) > _TEXT_AT_ONCE else ()
        return y if any(isinstance(item, str | bytes) for item in first_block) else None
    flat = as_flat_text(y)
    return flat if flat is not None and len(flat) > _TEXT_AT_ONCE else None


def _factorise_block(y: Any, name: str) -> tuple[list[Any], Array]:
    if found := factorise(y):
        return found
    values, mask = as_elements(name, exact_labels(y))
    if isinstance(y, list | tuple) and _may_have_changed(values):
        values = np.array(y, object)
    distinct, indices = _factorise_array(values, name)
    if mask is None:
        return distinct, indices
    return [*distinct, None], np.where(mask, len(distinct), indices.astype(np.intp))


def _factorise_objects(items: list[Any], name: str) -> tuple[list[Any], Array]:
    try:
        distinct = list(dict.fromkeys(items))
    except TypeError as error:
        if not any(item is not None and is_null(item) for item in items):
            raise TypeError(f"{name} must hold labels: {error}") from None
        return _factorise_objects([None if is_null(item) else item for item in items], name)
    positions = {label: position for position, label in enumerate(distinct)}
    return distinct, np.fromiter(map(positions.__getitem__, items), np.intp, len(items))


def _factorise_array(values: Array, name: str) -> tuple[list[Any], Array]:
    if values.dtype.kind in "OT":
        found, indices = _factorise_objects(values.ravel().tolist(), name)
        return found, indices.reshape(values.shape)
    if values.dtype.kind == "c":
        raise TypeError(f"{name} must hold labels, not complex numbers")
    if values.dtype.kind == "b":
        return [False, True], values.astype(np.uint8)
    if values.dtype.kind in "iu" and values.size:
        low, high = int(values.min()), int(values.max())
        if high - low < min(values.size, _MOST_FOR_A_TABLE):
            return list(range(low, high + 1)), values.astype(np.uint16) - np.uint16(low % 65536)
    distinct = np.unique(values)
    if values.dtype.kind not in "SU":  # which may be only one block
        _refuse_continuous(name, len(distinct), values.size)
    return list(distinct), np.asarray(np.searchsorted(distinct, values))


def _refuse_continuous(name: str, n_labels: int, n_samples: int) -> None:
    """Before they are sorted as Python's objects. Groups may be any number."""
    if name == "y" and n_labels > _MOST_FOR_A_TABLE:
        raise ValueError(_too_many(n_labels, n_samples))


def _too_many(n_labels: int, n_samples: int) -> str:
    return (
        f"y has {n_labels} distinct values in {n_samples} samples, so it looks continuous; it must "
        f"hold the labels of from 2 to {MAX_CLASSES} classes"
    )


def check_labels(labels: Array, counts: Array) -> None:
    if len(labels) < 2:
        found = f"only the label {labels.tolist()[0]!r}" if len(labels) else "no labels"
        raise ValueError(f"y has {found}; at least two classes are needed")
    fractional = labels.dtype.kind == "f" and bool(np.any(labels != np.round(labels)))
    mostly_alone = np.mean(counts == 1) > 0.25 and labels.dtype.kind in "iuf"
    if len(labels) > MAX_CLASSES:
        raise ValueError(_too_many(len(labels), int(counts.sum())))
    if mostly_alone and (fractional or len(labels) > 10):
        hint = ". If these are labels, pass them as strings"
        raise ValueError(_too_many(len(labels), int(counts.sum())) + hint)


def encode(y: Any, name: str = "y") -> tuple[Array, Array, Array]:
    """The sorted labels, how often each occurs, and codes in the shape of y, -1 where missing."""
    distinct, indices = _factorise(y, name)
    counts = np.bincount(indices.ravel(), minlength=len(distinct))
    used = [i for i in np.flatnonzero(counts).tolist() if not _is_missing(distinct[i])]
    try:
        used.sort(key=distinct.__getitem__)
    except TypeError as error:
        raise TypeError(f"the labels in {name} cannot be sorted: {error}") from None
    codes = np.full(len(distinct), -1, np.int32)
    codes[used] = np.arange(len(used))
    return label_array(distinct[i] for i in used), counts[used], np.asarray(codes[indices])


def combine(found: Iterable[tuple[Array, Array]]) -> tuple[Array, Array]:
    """The labels and counts of several pieces of y, as those of the whole."""
    totals: Counter[Any] = Counter()
    for labels, counts in found:
        totals.update(dict(zip(labels.tolist(), counts.tolist(), strict=True)))
    if len(totals) > _MOST_FOR_A_TABLE:
        raise ValueError(_too_many(len(totals), totals.total()))
    return label_array(sorted(totals)), np.array([totals[label] for label in sorted(totals)])


def codes_among(y: Any, labels: Array) -> Array:
    """The codes of a piece of y, given the labels of the whole."""
    own, _, codes = encode(y)
    return np.array([*positions("y", labels, own, "label"), -1], np.int32)[codes]
