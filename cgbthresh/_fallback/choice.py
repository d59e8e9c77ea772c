"""The BIC of the sound mixtures with each number of classes. All share the explanation of the point
masses under which one of them fits best."""

import itertools
from typing import NamedTuple

import numpy as np

from .._math.criteria import n_parameters
from .._types import MAX_MIXTURE_CLASSES, Array
from .comparison import bic_of, cost, is_far, log_likelihood
from .count_classes import count_classes
from .degenerate import count_collapsed, is_inside_wider
from .histograms import Points
from .misfit import score_of
from .observed import Observed
from .point_masses import (
    ENDS,
    FILL_GAP,
    MOST_OUTLIERS,
    EndMass,
    Explanation,
    explain,
    find_point_masses,
)
from .search import search
from .standardised import Maximum, Standardised

_MOST_BEYOND = 3  # Gaussians beyond `most`, which show whether the data have more classes
_POOLED_SIZE = 384  # pooling the points so far moves no BIC by a digit that could matter
# A class needs so many samples: far from all the others, narrow inside a wider one, and otherwise.
_LEAST_FAR_HELD, _LEAST_NARROW_HELD, _LEAST_HELD = 2.5, 15, 4.5
_LEAST_OTHERS = 20  # samples, whose sigmas can tell that a class is far from them
_STRONG_BIC = 10  # a greater difference is very strong evidence
_NARROW = 0.1  # of the wider one's sigma
_FAR = 3  # in the sigmas of both neighbours together
_COLLAPSED_ON_RANGE = 0.95  # a class gains nothing by narrowing on a range, so it may hold more


class Table(NamedTuple):
    bic: Array  # for each number of Gaussians, with free and with equal sigmas
    kept: float  # the share of the samples that are not outliers
    n: float  # of the samples
    cost: float = np.inf  # these three of the best mixture
    score: float = 0  # as that of a Mixture, less the price of its parameters
    n_classes: int = 0  # that its Gaussians make up


def _fits_a_ripple(data: Points, total: float, model: Array) -> bool:
    """Whether a class is lighter than a value within its sigma, and narrower than a gap there. It
    then only fits the comb that pooling or rounding has made, which in a large sample pays."""
    (prior, mu, sigma), gaps = model[..., None], np.r_[0, np.diff(data.values), 0]
    is_narrow = sigma < np.maximum(gaps[:-1], gaps[1:])
    return bool(
        ((abs(data.values - mu) < sigma) & (prior * total < data.weights) & is_narrow).any()
    )


def _is_sound(data: Standardised, model: Array) -> bool:
    """A fit must give some mixture, but a count of classes can afford to ask more of each."""
    (prior, mu, sigma), total = model, data.summary.total
    is_alone = (abs(mu - mu[:, None]) < _FAR * (sigma + sigma[:, None])).sum(axis=0) <= 1
    is_alone &= (1 - prior) * total >= _LEAST_OTHERS
    least = np.where(is_alone, _LEAST_FAR_HELD, _LEAST_HELD)
    least = np.where(is_inside_wider(model, _NARROW), _LEAST_NARROW_HELD, least)
    return not (
        (prior * total < least).any()
        or _fits_a_ripple(data.samples.points, total, model)
        or _fits_a_ripple(data.evidence.points, total, model)
        or count_collapsed(data, model, _COLLAPSED_ON_RANGE)
    )


def _bic_if_sound(data: Standardised, found: Maximum, equal_sigma: bool) -> float:
    n_classes = found.model.shape[1]
    if not found.converged or (n_classes > 1 and not _is_sound(data, found.model)):
        return np.nan
    return bic_of(data, log_likelihood(data, found), n_classes, equal_sigma)


def _compare_mixtures(
    samples: Observed, explanation: Explanation, large_masses: dict[int, EndMass], most: int
) -> Table:
    """`large_masses` are those that are set aside at the ends, and could be classes."""
    bics, kept = np.full((MAX_MIXTURE_CLASSES, 2), np.nan), explanation.kept.weights.sum()
    total = samples.weights.sum()
    if not explanation.kept.has_enough(1):
        return Table(bics[:most], kept / total, total)
    data = Standardised(explanation, _POOLED_SIZE)
    least, best, best_count, best_equal_sigma = np.inf, data.one_class, 0, False
    for n_classes, equal_sigma in itertools.product(range(1, len(bics) + 1), (False, True)):
        # The search goes on beyond `most` while each Gaussian is of use, since classes may need it.
        is_over = n_classes > max(most, min(best_count + 1, most + _MOST_BEYOND))
        if is_over or not explanation.kept.has_enough(n_classes):
            break
        # Once a thorough search has found no use for one more class, larger mixtures seldom win.
        # They get a thorough one only if a brief one shows that they might.
        for thorough in (False, True) if n_classes > best_count + 1 else (True,):
            found = search(data, n_classes, equal_sigma, thorough)
            bic = bics[n_classes - 1, int(equal_sigma)] = _bic_if_sound(data, found, equal_sigma)
            if not bic < least + _STRONG_BIC:
                break
        if bic < least:
            least, best, best_count, best_equal_sigma = bic, found, n_classes, equal_sigma
    if not best_count:
        return Table(bics[:most], kept / total, total)

    (prior, mu, sigma), shown = (
        best.model,
        count_classes(data.samples.points, best.model, best_equal_sigma),
    )
    on_scale = np.array([prior, data.summary.unstandardised(mu), data.summary.scale * sigma])
    price = n_parameters(best_count, best_equal_sigma) * np.log(data.summary.total) / 2
    score = score_of(samples, on_scale, explanation.outliers) - price

    # A large point mass far beyond the Gaussians is one more class in each mixture.
    outliers = explanation.outliers
    for end, mass in large_masses.items():
        is_fill = shown > 1 and mass.half_gap > FILL_GAP * mass.half_span
        if (
            not is_fill
            and most > 1
            and best_count < len(bics)
            and is_far(data, best.model, end, mass.mean)
        ):
            bics = np.vstack([[np.nan, np.nan], bics[:-1]])
            kept, outliers, best_count = kept + mass.weight, outliers - mass.weight, best_count + 1
            shown += 1
    own_cost = cost(data, best, best_equal_sigma, outliers)
    return Table(bics[:most], kept / total, total, own_cost, score, shown)


def compare_classes(samples: Observed, most: int) -> Table:
    masses, total, tables = find_point_masses(samples), samples.weights.sum(), []
    for aside in masses.sets_of_places() if masses.found else []:
        large = {
            end: mass
            for end, mass in masses.ends.items()
            if aside & masses.tied & ENDS[end] and mass.weight > MOST_OUTLIERS * total
        }
        tables.append(_compare_mixtures(samples, explain(samples, masses, aside), large, most))
    if sound := [table for table in tables if table.cost < np.inf]:
        return min(sound, key=lambda table: table.cost)
    return _compare_mixtures(samples, Explanation(samples), {}, most)
