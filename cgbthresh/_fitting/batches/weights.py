"""Whether weights are frequencies or only relative, and what one sample then weighs."""

import numpy as np

from ..._types import SKETCH_SIZE, Array, Sizes, Sketches
from ..._warnings import of_problems, warn
from .runs import offsets_of, reduce_runs

_LEAST_MEAN = 0.25  # of frequencies; fractional ones, such as posteriors, average more
_WHOLES = 1, 100  # what shares and percentages add up to
_TOLERANCE = 1e-5  # of such a sum, which may have been rounded to float32
_MOST_BINS_IN_GAP = 1000  # between the closest successive samples, if they are a histogram's
_UNEVEN = 0.3  # by which the steps between bins may differ; few between samples differ so little
# Relative weights count as the sample in which the least of them is 1, within these sizes: a
# smaller one could show no shape, and in a larger one every ripple would count.
_NOMINAL_SIZES = 200, 10_000
_LEAST_FLOAT = np.finfo(float).smallest_subnormal


def _is_near(values: Array, wanted: Array | float) -> Array:
    return np.asarray(abs(values / wanted - 1) < _TOLERANCE)


def _adds_up(total: Array, step: Array, n_densities: int) -> Array:
    """As shares or percentages do, or as densities at the centres of bins that are `step` wide."""
    sums = [_is_near(total, whole) for whole in _WHOLES]
    return np.asarray(np.any(sums + [_is_near(total * step, n) for n in (1, n_densities)], axis=0))


def _are_bins(values: Array, lengths: Array) -> Array:
    """Whether most steps are like the next, as on a linear or a log axis with some bins empty."""
    steps = np.diff(values, prepend=0, append=0)
    steps[offsets_of(lengths)] = np.nan  # from one problem to the next
    is_even = abs(steps[1:] / steps[:-1] - 1) < _UNEVEN
    return np.asarray(2 * reduce_runs(np.add, is_even.astype(np.intp), lengths, 0) >= lengths - 2)


@np.errstate(all="ignore")
def sizes_of(sketch: Sketches, n_densities: int = 1) -> Sizes:
    """The samples may be so many histograms on one grid, each with a density of its own."""
    values, weights, lengths, n_samples, step = sketch[:5]
    total = reduce_runs(np.add, weights, lengths, 0)
    # Tied samples count once, as far as a sketch can tell them, so that all routes count alike.
    n_values = np.where(sketch.is_pooled | (lengths > SKETCH_SIZE), n_samples, lengths)
    adds_up = _adds_up(total, step, n_densities)
    # A survey's weights have a mean near 1, and so add up to whatever its size happens to be.
    if (is_survey := adds_up & (abs(np.log2(total / n_samples)) < 1)).any():
        is_histogram = _are_bins(values, lengths) & (n_samples <= n_densities * lengths)
        adds_up &= is_histogram | ~is_survey
    are_relative = (adds_up | (total < _LEAST_MEAN * n_values)) & sketch.has_fractions

    least = reduce_runs(np.minimum, weights, lengths, np.inf)
    of_relative = np.clip(least, total / _NOMINAL_SIZES[1], total / _NOMINAL_SIZES[0])
    unit = np.where(are_relative, of_relative, np.minimum(total / n_values, 1))
    return Sizes(np.where(unit < np.inf, unit.clip(_LEAST_FLOAT), 1), ~are_relative)


@np.errstate(all="ignore")
def may_be_relative(total: Array, n_samples: Array | int, gap: Array, n_densities: int) -> Array:
    """What `sizes_of` could find so, without a sort. `gap` lies between any two samples."""
    n_bins = total * gap / [[1], [n_densities]]  # that the gap spans, if these are densities
    on_grid = _is_near(n_bins, n_bins.round().clip(1, _MOST_BINS_IN_GAP)).any(axis=0)
    is_light = total < _LEAST_MEAN * n_samples
    return np.asarray(_adds_up(total, gap, n_densities) | on_grid | is_light | np.isinf(gap))


def warn_of_relative(are_relative: Array) -> None:
    if are_relative.any():
        warn(
            f"the weights{of_problems(are_relative)} look like shares or densities, not "
            "frequencies, so the size of the sample is unknown: bic and the intervals are NaN, and "
            "separated goes by shape alone. Pass counts to get them."
        )
