"""Labels as codes, and the samples of each group brought together."""

import numpy as np

from .._blocks import row_blocks
from .._math.moments import totals_of
from .._math.runs import offsets_of, positions_in
from .._types import Array, Operand, Ragged

_AT_ONCE = 1 << 20  # labels, since Ctrl-C is heard only between NumPy's calls


def factorize(values: Array, mask: Array | None, most: float) -> tuple[Array, Array, Array] | None:
    """The sorted distinct values, the count of each, and each sample's position among them.

    That is -1 for a NaN, a NaT or a masked one. More than `most` values may give None instead.
    """
    flat, blocks = values.ravel(), list(row_blocks(values.size, 1, _AT_ONCE))
    flat = flat != 0 if flat.dtype == bool else flat  # Pillow's True is the byte 255
    is_present = (flat == flat) & (True if mask is None else ~mask.ravel())
    labels = flat[:0]
    for rows in blocks:
        labels = np.union1d(labels, flat[rows][is_present[rows]])
        if len(labels) > most:
            return None
    codes = np.empty(values.size, np.int8 if len(labels) <= 2 else np.int32)
    counts = np.zeros(len(labels), np.intp)
    for rows in blocks:
        codes[rows] = np.where(is_present[rows], labels.searchsorted(flat[rows]), -1)
        counts += np.bincount(codes[rows] + 1, minlength=len(labels) + 1)[1:]
    return labels, counts, codes.reshape(values.shape)


def order_by_code(codes: Array, offsets: Array) -> Array:
    """The positions of the samples of each code from 0 in turn, which `offsets` has counted."""
    order, places = np.empty(offsets[-1], np.intp), offsets[:-1].copy()
    for rows in row_blocks(len(codes), 1, _AT_ONCE):
        own = codes[rows].astype(np.min_scalar_type(-len(offsets)))  # narrow ones sort faster
        counts = np.bincount(own[own >= 0], minlength=len(places))
        ranked = own.argsort(kind="stable")[len(own) - counts.sum() :]
        order[positions_in(places, counts)] = rows.start + ranked
        places += counts
    return order


def take_runs(
    table: Array, rows: Array, order: Array, starts: Array, offsets: Array, threads: int | None
) -> Array:
    """Run i of the result has ``table[rows[i], order[starts[i]:]]``, as far as it reaches."""
    lengths = np.diff(offsets)
    return np.asarray(table[rows.repeat(lengths), order[positions_in(starts, lengths)]])


def with_zeros(stored: Ragged, totals: Array) -> Ragged:
    """The entries of sparse problems, and for each class one zero that weighs as the absent ones.

    `totals` has the number and then the weight of the samples that count, by problem and class.
    """
    lengths, (_, count, n_classes) = np.diff(stored.offsets), totals.shape
    x, weights = stored.x.floats(), stored.weights.floats() if stored.weights else None
    classes = np.zeros(len(x), np.int32) if stored.codes is None else stored.codes
    weights = np.ones(len(x)) if weights is None else weights
    present = totals_of(np.arange(count).repeat(lengths), classes, weights, (count, n_classes))
    with np.errstate(invalid="ignore"):
        n_absent, absent = totals - present
    # Where none is absent, the difference of the weights is only their rounding.
    absent = np.where((n_absent > 0) & (absent > 0), absent, 0).ravel()
    ends = stored.offsets[1:].repeat(n_classes)
    codes = np.insert(classes.astype(np.int32), ends, np.tile(np.arange(n_classes), count))
    x, weights = np.insert(x, ends, 0), np.insert(weights, ends, absent)
    offsets = offsets_of(lengths + n_classes)
    return Ragged(Operand(x), Operand(weights), None if stored.codes is None else codes, offsets)
