"""What the scorer knows of each candidate cut: the classic criteria, and what they are made of.

Most are logarithms, so that the scorer's first layer can form their ratios. The table of weights
was trained on exactly these, in this order. src/fitting/features.c is the same.
"""

import numpy as np

from .._types import Array
from .candidates import Levels, holding

_MOST_SAMPLES = 30_000  # in more, what is left of the ripples is real, and still means nothing
_MANY = 200  # samples or levels on one side; more count as so many
_LEAST_SHARE = 1e-6  # of a side
_SMALL_SHARE = 0.02  # a level with less of its side is as light as any, pooled or not
_LEAST_GAP, _MOST_GAP = 0.01, 1000  # over the spread of a side
_LEAST_VARIANCE = 1e-3  # of a side, as a share of that of all
_SHORT = 0.005  # on an axis; shorter distances are all alike
_SLIGHT_LOSS = 0.02  # beside the best cut's criterion
_QUANTILES = np.array([0.1, 0.5, 0.9])[:, None]
_BINS, _MARGIN = 96, 0.05  # of the histogram on each axis, which overhangs it at both ends
_RADII = 4, 11  # of the two kernels that smooth it, in bins
_EMPTY_BIN = 0.3  # samples


def _quantiles_of_sides(levels: Levels, below: Array) -> tuple[Array, Array]:
    """The levels that hold them, in the shape (quantiles, candidates)."""
    lower = levels.up_to[below]
    of_lower = holding(levels.up_to, _QUANTILES * lower)
    of_upper = holding(levels.up_to, lower + _QUANTILES * (1 - lower))
    return of_lower, np.maximum(of_upper, below + 1)


def _of_levels(levels: Levels, below: Array, sides: Array, outermost: Array) -> list[Array]:
    """The size of each side, its point masses, and the gap beside its spread."""
    places, shares, n_samples = levels.places, levels.shares, levels.n_samples
    beside = np.array([below, below + 1])
    heaviest = np.maximum.accumulate([shares, shares[::-1]], axis=1)
    heaviest = np.array([heaviest[0, below], heaviest[1, ::-1][below + 1]])
    gap, spreads = places[below + 1] - places[below], abs(places[outermost] - places[beside])
    return [
        *np.log(sides),
        *np.log(np.minimum(sides * n_samples, _MANY) + 1),
        *np.log(np.minimum([below + 1, len(places) - 1 - below], _MANY)),
        *np.log(heaviest / sides + _SMALL_SHARE),
        *np.log(shares[[0, -1], None] / sides + _SMALL_SHARE),
        *np.log(shares[beside] / sides + _SMALL_SHARE),
        *np.log(np.fmin(gap / spreads, _MOST_GAP) + _LEAST_GAP),
        np.full(len(below), np.log(min(n_samples, _MOST_SAMPLES))),
    ]


def _of_moments(axes: Array, shares: Array, below: Array, sides: Array, cuts: Array) -> list[Array]:
    """Otsu's criterion, Kittler and Illingworth's, and the moments of both sides."""
    first = shares * axes
    sums = np.array([first, first * axes, first * axes * axes]).cumsum(axis=-1)
    whole, lower = sums[..., -1:], sums[..., below]
    mean, square, cube = np.stack([lower, whole - lower], axis=1) / sides[:, None]
    mean = mean.clip(0, 1)
    overall = np.maximum(whole[1] - whole[0] ** 2, _LEAST_SHARE * _SHORT**2)
    own = np.maximum(square - mean * mean, 0)
    variance = own + _LEAST_VARIANCE * overall
    skewness = (cube - mean * (3 * own + mean * mean)) / (variance * np.sqrt(variance))
    otsu = np.log((sides[:, None] * variance).sum(axis=0) / overall)
    spread = np.log(variance / overall)
    kittler = (sides[:, None] * (spread / 2 - np.log(sides)[:, None])).sum(axis=0)
    return [
        *spread,
        *skewness / (1 + abs(skewness)),
        *np.log(abs(cuts - mean) + _SHORT),
        np.log(overall) + 0 * cuts,
        otsu,
        kittler,
        *(np.log(c - c.min(axis=1, keepdims=True) + _SLIGHT_LOSS) for c in (otsu, kittler)),
    ]


def _of_quantiles(axes: Array, below: Array, quantiles: Array, cuts: Array) -> list[Array]:
    """The same for heavy tails: each side's median, and its spread below and above that."""
    places = np.moveaxis(axes[:, quantiles], 0, 2)  # sides, quantiles, axes, candidates
    distances = [
        axes[:, below + 1] - axes[:, below],
        *abs(cuts - places[:, 1]),
        *(places[:, 1] - places[:, 0]),
        *(places[:, 2] - places[:, 1]),
    ]
    return [cuts, *np.log(np.array(distances) + _SHORT)]


def _histogram(axis: Array, levels: Levels) -> Array:
    """A level reaches half of its shorter gap each way, so that a grid leaves no holes."""
    gaps = np.diff(axis)
    reach = np.minimum(np.append(gaps[0], gaps), np.append(gaps, gaps[-1])) / 2
    edges = np.arange(1, _BINS) * ((1 + 2 * _MARGIN) / _BINS) - _MARGIN
    at = np.maximum((axis - reach).searchsorted(edges) - 1, 0)
    above = np.fmin(np.fmax((axis[at] + reach[at] - edges) / (2 * reach[at]), 0), 1)
    return np.asarray(np.diff(levels.up_to[at] - above * levels.shares[at], prepend=0, append=1))


def _of_density(axes: Array, levels: Levels, cuts: Array) -> list[Array]:
    """Smoothed in two ways: the density at the cut and near it, and its peak on each side."""
    histograms = [_histogram(axis, levels) for axis in axes]
    position = (cuts + _MARGIN) * (_BINS / (1 + 2 * _MARGIN)) - 0.5
    bins, rows = position.astype(np.intp), np.arange(len(axes))[:, None]
    features, fraction = [], position - bins
    for radius in _RADII:
        kernel = (1 - (np.arange(-2 * radius, 2 * radius + 1) / radius) ** 2).clip(0) ** 2
        padded = np.array([np.convolve(own, kernel / kernel.sum()) for own in histograms])
        padded += _EMPTY_BIN / min(levels.n_samples, _MOST_SAMPLES)
        before, here, after = (padded[:, i * radius : i * radius + _BINS] for i in (1, 2, 3))
        peak_below = np.maximum.accumulate(here, axis=1)
        peak_above = np.maximum.accumulate(here[:, ::-1], axis=1)[:, ::-1]
        curves = np.array([here, before, after, peak_below, peak_above])
        at_cuts = curves[:, rows, bins] * (1 - fraction) + curves[:, rows, bins + 1] * fraction
        features += [np.log(at_cuts[0]), *np.log(at_cuts[1:] / at_cuts[0])]
    return features


def features_of(levels: Levels, axes: Array, below: Array) -> Array:
    """With a row for each candidate."""
    sides = np.maximum([levels.up_to[below], 1 - levels.up_to[below]], _LEAST_SHARE)
    quantiles = np.array(_quantiles_of_sides(levels, below))
    cuts = (axes[:, below] + axes[:, below + 1]) / 2
    on_axes = [
        *_of_moments(axes, levels.shares, below, sides, cuts),
        *_of_quantiles(axes, below, quantiles, cuts),
        *_of_density(axes, levels, cuts),
    ]
    general = _of_levels(levels, below, sides, quantiles[[0, 1], [0, -1]])
    return np.vstack([general, *np.swapaxes(on_axes, 0, 1)]).T
