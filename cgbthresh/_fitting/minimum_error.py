"""threshold_minimum_error: Kittler and Illingworth's threshold of a histogram."""

from __future__ import annotations  # so that help() shows the short names of types

from functools import partial
from typing import Any

import numpy as np

from .. import _backend
from .._batches.bins import MAX_BINS, binning
from .._batches.problems import problems_of
from .._batches.run import run
from .._batches.sketches import Sketching
from .._batches.summary import Summarised
from .._inputs.arrays import as_operand
from .._inputs.axes import axes_of, sample_axes
from .._inputs.libraries import is_sparse
from .._inputs.options import check_options, whole_number
from .._inputs.pairing import Paired, paired
from .._types import (
    POOLED_ROOM,
    Array,
    AxisLike,
    Invalid,
    Numbers,
    Pooling,
    Results,
    Shape,
    Sketches,
)

_N_BINS = 256
_SKETCH_SIZE = MAX_BINS // POOLED_ROOM  # for integers in several chunks


def threshold_minimum_error(
    image: Numbers | None = None,
    nbins: int | None = None,
    *,
    hist: Any = None,
    axis: AxisLike = None,
    invalid: Invalid = "raise",
    threads: int | None = None,
) -> Any:
    """Kittler and Illingworth's minimum-error threshold of an image or a histogram.

    Parameters
    ----------
    image : array_like
        The pixels, in any shape. NaN, infinite and masked pixels are left out.
    nbins : int
        How many bins span a float image: from 2 to 1,048,576, and 256 by default. Integers get a
        bin each, and take no other number.
    hist : array_like, or a pair of counts and bin centres
        A histogram, in place of `image`. Those of a pair must rise. Without a pair they are the
        labels of that axis, such as a Series' index, or else 0, 1, ...
    axis : int, str, tuple or None
        The axes that hold pixels or bins; by default, all. The others are a batch, such as tiles.
        Each column of a table is a problem, and an image that ends in 3 or 4 channels needs it.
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
    if (image is None) == (hist is None):
        raise ValueError("pass either image or hist")
    if isinstance(image, Summarised) or is_sparse(image) or _is_pair(image, 0):
        raise TypeError(
            f"image is a {type(image).__name__}, but must be an array of pixels. A histogram goes "
            "in hist=(counts, centres)"
        )
    if hist is None:
        problems = problems_of(paired(axis, image=image), refuse, None, threads)
    else:
        problems = problems_of(_histogram(hist, axis), refuse, "counts", threads, "counts")
    has_floats = hist is None and problems.dtype.kind == "f"
    has_bytes = hist is None and problems.dtype.itemsize == 1
    if nbins is not None and not has_floats and not (has_bytes and nbins == _N_BINS):
        raise ValueError(
            "nbins is only for an image of floats. Integers get a bin each and hist has its own, "
            "so leave nbins out, or convert the image to floats"
        )
    nbins = whole_number("nbins", _N_BINS if nbins is None else nbins, 2, MAX_BINS)
    threads = problems.threads
    split = partial(_split, threads)
    if has_floats:
        task = binning(split, problems, nbins, threads)
    else:
        problems.make_whole()
        task = Sketching(threads, Pooling.NEVER, _SKETCH_SIZE).task(split, None)
    found = run(task, problems)
    problems.warn(
        found["is_marginal"],
        "has a threshold that only sets apart an end value or under 0.1% of the pixels. The usual "
        "causes are a blank border, saturated or hot pixels, and classes that overlap or are one. "
        "Mask such pixels, or use find_threshold",
    )
    return np.where(problems.invalid, np.nan, found["cut"]).reshape(problems.shape)[()]


def _split(threads: int | None, sketch: Sketches, *_: Any) -> Results:
    return _backend.active.minimum_error(sketch, threads)


def _is_pair(value: Any, axis: AxisLike) -> bool:
    """Whether it is counts and centres. With an axis, a list holds rows."""
    is_pair = isinstance(value, tuple) or (isinstance(value, list) and axis is None)
    return is_pair and len(value) == 2 and as_operand("counts", value[0]).values.ndim > 0


def _histogram(hist: Any, axis: AxisLike) -> Paired:
    """The centres as samples, and the counts as their weights."""
    centres: Any
    if _is_pair(hist, axis):
        given = paired(axis, centres=hist[1], counts=hist[0])
        centres, counts = (as_operand(name, value) for name, value in given.arguments.items())
        if centres.values.ndim == 1:
            _check_centres(centres.floats(), counts.values.shape)
        elif counts.values.ndim == 1:
            raise ValueError("hist is (counts, centres), but only its centres are a batch")
        axis = given.axis
    else:
        counts, axis = as_operand("hist", hist), paired(axis, hist=hist).axis
        shape = counts.values.shape
        if len(axes := sample_axes(axis, len(shape))) != 1:
            raise ValueError(f"hist has shape {shape}, so axis must say which one holds the bins")
        labels = axes_of(hist)[axes[0]].labels if axes_of(hist) else None
        centres = np.arange(shape[axes[0]]) if labels is None else labels
    return Paired({"hist": centres, "weights": counts}, axis)


def _check_centres(centres: Array, shape: Shape) -> None:
    if shape == (len(centres) - 1,):
        raise ValueError("hist has bin edges, but needs centres: (edges[1:] + edges[:-1]) / 2")
    if shape == (len(centres) + 1,) or (centres[1:] <= centres[:-1]).any():
        raise ValueError(
            "hist is (counts, centres), but its centres do not rise, or are too few. Sort them, or "
            "reverse the pair: numpy.unique returns its counts second"
        )
