"""The best maximum of a likelihood: all starts on a coarse histogram, and the best on the data."""

import numpy as np

from .._types import Array
from .degenerate import is_degenerate
from .histograms import Bins, Points, coarsened
from .standardised import Maximum, Standardised, maximise_in_order
from .starts import starting_models

_BINS_PER_CLASS, _MOST_BINS, _COARSE_STEPS = 32, 1024, 100
_LEAST_COARSE_WIDTH = 1 / 16  # a narrower range counts as a point on the coarse histogram
_SAME_MODEL = 1e-3  # a relative difference
_SAME_HEIGHT = 1e-11  # in log-likelihood, for each sample


def _is_same(model: Array, other: Array) -> bool:
    return bool((abs(other - model) < _SAME_MODEL * model[[0, 2, 2]]).all())


def _coarse_maxima(
    data: Standardised, n_classes: int, equal_sigma: bool, thorough: bool, n_bins: int
) -> list[Maximum]:
    """Where the starts lead on a histogram, the most promising first and none twice."""
    # All data are seen with their longer tail to the right, so a mirror image gets the same fit.
    direction = -1 if data.summary.skewness < 0 else 1

    def bins_of(points: Points) -> Bins:
        return coarsened(points.mirrored() if direction < 0 else points, n_bins)

    bins = bins_of(data.samples.points)
    # A class must not pass for narrow by sitting on one bin.
    floor = max(data.floor, np.sqrt(bins.squares.sum() / data.summary.total))
    constraints = data.constraints(equal_sigma)._replace(floor=floor, most_steps=_COARSE_STEPS)
    models = starting_models(bins, n_classes, constraints, thorough)
    models[:, 1] *= direction
    if data.controls:  # which belong to the classes in order of mean, and give one more start
        models = models[[*range(len(models)), 0]][..., ::direction]
        models[-1, 1] = np.where(np.isnan(data.medians), models[-1, 1], data.medians)

    evidence = data.samples.evidence(_LEAST_COARSE_WIDTH)
    means, weights, _ = bins_of(evidence.points)
    evidence = evidence._replace(points=Points(direction * means, weights))
    maxima = maximise_in_order(evidence, models, constraints, data.controls)
    distinct: list[Maximum] = []
    for found in sorted(maxima, key=lambda each: -each.log_likelihood):
        if not any(_is_same(found.model, earlier.model) for earlier in distinct):
            distinct.append(found)
    return distinct


def search(data: Standardised, n_classes: int, equal_sigma: bool, thorough: bool = True) -> Maximum:
    """The best maximum that is not degenerate; failing that, the best, as not converged.

    Its log-likelihood includes that of any controls.
    """
    if n_classes == 1:
        return data.one_class
    total = data.summary.total
    n_bins = int(min(max(np.sqrt(total), _BINS_PER_CLASS * n_classes), _MOST_BINS))
    # Maxima this close on the histogram may rank the other way on the data.
    margin = 4 + total * 4 * (n_classes / n_bins) ** 2

    def refined(coarse: Maximum) -> Maximum:
        constraints = data.constraints(equal_sigma)
        (found,) = maximise_in_order(data.evidence, coarse.model[None], constraints, data.controls)
        is_sound = found.converged and not is_degenerate(data, found.model, equal_sigma)
        return found._replace(converged=is_sound)

    first, *others = _coarse_maxima(data, n_classes, equal_sigma, thorough, n_bins)
    best, best_on_bins = refined(first), first.log_likelihood
    for coarse in others:
        if best.converged and not coarse.log_likelihood > best_on_bins - margin:
            break
        found = refined(coarse)
        is_higher = found.log_likelihood > best.log_likelihood + _SAME_HEIGHT * total
        if is_higher if found.converged == best.converged else found.converged:
            best, best_on_bins = found, coarse.log_likelihood
    return best
