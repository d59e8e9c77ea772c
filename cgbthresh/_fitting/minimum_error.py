"""threshold_minimum_error: Kittler and Illingworth's threshold of a histogram."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._arguments import Invalid, as_operand, check_options, whole_number
from .._axes import Axis, sample_axes
from .._labels import is_pandas
from .alignment import aligned
from .problems import Problems, is_lazy
from .splits import MAX_BINS, best_splits


def threshold_minimum_error(
    image: ArrayLike | None = None,
    nbins: int = 256,
    *,
    hist: Any = None,
    axis: Axis = None,
    invalid: Invalid = "raise",
    threads: int | None = None,
) -> Any:
    """The split of a histogram into two Gaussians with the least error (Kittler and Illingworth).

    Parameters
    ----------
    image : array_like
        Of any shape. NaN, infinite and masked pixels are left out.
    nbins : int
        How many bins span a float image, from 2 to 1,048,576. Integers get a bin each.
    hist : array_like, or a pair of counts and bin centres
        A histogram, in place of `image`. The centres are a Series' index, or else 0, 1, ...
    axis : int, tuple of int or None
        The axes that hold pixels or bins; by default, all. The others are a batch, such as tiles.
    invalid, threads
        As in `fit`.

    Returns
    -------
    float or ndarray
        The centre of the last occupied bin of the lower class, as in scikit-image. The upper class
        is ``image > t``: exactly for integers, and to within half a bin for floats.

    Examples
    --------
    >>> float(cgbthresh.threshold_minimum_error([[10, 11, 12, 11], [60, 90, 120, 80]]))
    12.0
    """
    refuse = check_options(invalid, threads)
    nbins = whole_number("nbins", nbins, 2, MAX_BINS)
    if (image is None) == (hist is None):
        raise ValueError("pass either image or hist")
    if is_lazy(image):
        from . import lazy

        return lazy.split_images(image, axis, refuse, nbins, threads)[()]
    if hist is None:
        problems = Problems("image", image, axis, refuse)
    else:
        problems = _histogram_problems(hist, axis, refuse)
    return best_splits(problems, nbins, threads).reshape(problems.batch)[()]


def _histogram_problems(hist: Any, axis: Axis, refuse: bool) -> Problems:
    if (
        isinstance(hist, tuple | list)
        and len(hist) == 2
        and np.ndim(hist[0])
        and (isinstance(hist, tuple) or axis is None)
    ):
        counts, centres = aligned(axis, counts=hist[0], centres=hist[1])
        if np.ndim(counts) == 1 and np.shape(centres) == (len(counts) + 1,):
            raise ValueError("hist has bin edges, but needs centres: (edges[1:] + edges[:-1]) / 2")
    elif is_pandas(hist, "Series"):
        counts, centres = hist.to_numpy(), hist.index
    else:
        counts, shape = hist, as_operand("hist", hist).values.shape
        axes = sample_axes(axis, len(shape))
        if len(axes) != 1:
            raise ValueError(f"hist has shape {shape}, so axis must say which one holds the bins")
        centres = np.arange(shape[axes[0]])
    return Problems("hist", centres, axis, refuse, counts, weights_name="counts")
