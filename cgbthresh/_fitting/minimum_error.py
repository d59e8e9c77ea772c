"""threshold_minimum_error: Kittler and Illingworth's threshold of a histogram."""

from __future__ import annotations  # so that help() shows the short names of types

from functools import partial
from typing import Any

import numpy as np

from .. import _backend
from .._inputs.arrays import as_operand
from .._inputs.axes import numbered, sample_axes
from .._inputs.faults import first_index, subscript
from .._inputs.labels import axis_labels, is_series
from .._inputs.libraries import is_lazy
from .._inputs.options import check_options, whole_number
from .._inputs.pairing import Paired, paired
from .._types import POOLED_ROOM, Array, Axis, Invalid, Numbers, Results, Sketches
from .._warnings import warn
from .batches.bins import MAX_BINS, binning
from .batches.memory import Dense
from .batches.sketches import Sketching
from .driver import batch_of, run

_SKETCH_SIZE = MAX_BINS // POOLED_ROOM  # for integers in several chunks


def threshold_minimum_error(
    image: Numbers | None = None,
    nbins: int = 256,
    *,
    hist: Any = None,
    axis: Axis = None,
    invalid: Invalid = "raise",
    threads: int | None = None,
) -> Any:
    """Kittler and Illingworth's minimum-error threshold of an image or a histogram.

    Parameters
    ----------
    image : array_like
        The pixels, in any shape. NaN, infinite and masked pixels are left out.
    nbins : int
        How many bins span a float image, from 2 to 1,048,576. Integers get a bin each.
    hist : array_like, or a pair of counts and bin centres
        A histogram, in place of `image`. The centres are a Series' index, or else 0, 1, ...
    axis : int, str, tuple or None
        The axes that hold pixels or bins; by default, all. The others are a batch, such as tiles.
    invalid, threads
        As in `fit`.

    Returns
    -------
    float or ndarray
        The centre of the last occupied bin of the lower class, as in scikit-image. The upper class
        is ``image > t``: exactly for integers, and to within half a bin for floats.

    Warns
    -----
    UserWarning
        Once, if one side of some threshold holds under 0.1% of the pixels, or if 95% of a side is
        one end value and the image has four levels or more.

    Examples
    --------
    >>> float(cgbthresh.threshold_minimum_error([[10, 11, 12, 11], [60, 90, 120, 80]]))
    12.0
    """
    refuse = check_options(invalid, threads)
    nbins = whole_number("nbins", nbins, 2, MAX_BINS)
    if (image is None) == (hist is None):
        raise ValueError("pass either image or hist")
    given = paired(axis, image=image) if hist is None else _histogram(hist, axis)
    problems = batch_of(given, refuse) if is_lazy(image) else Dense(given, refuse)
    threads = problems.threads_for_task(threads)
    split = partial(_split, threads)
    if hist is None and problems.dtype.kind == "f":
        task = binning(split, problems, nbins, threads)
    else:
        problems.make_whole()
        task = Sketching(threads, pools_in_memory=False, size=_SKETCH_SIZE).task(split, None)
    found = run(task, problems)
    _warn_of_marginal((found["is_marginal"] & ~problems.invalid).reshape(problems.shape))
    return np.where(problems.invalid, np.nan, found["cut"]).reshape(problems.shape)[()]


def _split(threads: int | None, sketch: Sketches, *_: Any) -> Results:
    return _backend.active.minimum_error(sketch, threads)


def _warn_of_marginal(marginal: Array) -> None:
    if marginal.any():
        which = "the threshold only sets"
        if marginal.ndim:
            first = subscript(first_index(marginal))
            which = f"{marginal.sum()} of {marginal.size} thresholds, first {first}, only set"
        warn(
            f"{which} apart an end value or under 0.1% of the pixels. The usual causes "
            "are a blank border, saturated or hot pixels, and classes that overlap or are one. "
            "Mask such pixels, or use find_threshold."
        )


def _histogram(hist: Any, axis: Axis) -> Paired:
    """The centres as samples, and the counts as their weights."""
    is_pair = isinstance(hist, tuple) or (isinstance(hist, list) and axis is None)
    if is_pair and len(hist) == 2 and as_operand("counts", hist[0]).values.ndim:
        given = paired(axis, counts=hist[0], centres=hist[1])
        counts, centres = (as_operand(name, value) for name, value in given.arguments.items())
        if counts.values.ndim == 1:
            _check_pair(counts.floats(), centres.floats())
        return Paired({"hist": centres, "counts": counts}, given.axis)
    counts, axis = as_operand("hist", hist), numbered(axis, axis_labels(hist))
    shape = counts.values.shape
    axes = sample_axes(axis, len(shape))
    if len(axes) != 1:
        raise ValueError(f"hist has shape {shape}, so axis must say which one holds the bins")
    levels = axis_labels(hist)[0].keys if is_series(hist) else np.arange(shape[axes[0]])
    return Paired({"hist": levels, "counts": counts}, axis)


@np.errstate(all="ignore")
def _check_pair(counts: Array, centres: Array) -> None:
    if centres.shape == (len(counts) + 1,):
        raise ValueError("hist has bin edges, but needs centres: (edges[1:] + edges[:-1]) / 2")
    if centres.shape == counts.shape and (np.diff(counts) > 0).all():
        steps = np.diff(centres)
        in_order = (steps > 0).all() or (steps < 0).all()
        if not in_order and (centres >= 0).all():
            warn(
                "hist is (counts, centres), but these counts rise steadily and these centres do "
                "not, so the pair looks reversed. numpy.unique returns its counts second."
            )
