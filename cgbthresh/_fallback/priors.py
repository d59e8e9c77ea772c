"""The likeliest priors of known classes, for one problem, and how far they can be trusted.

src/fitting/priors.c is the same.
"""

from typing import NamedTuple

import numpy as np

from .._math import transforms
from .._math.criteria import LEAST_SEPARATION, separation
from .._math.information import packed
from .._types import LEAST_TOTAL, Array, Knowledge, Status
from .densities import LOG_ROOT_TAU
from .intervals import covariance_of, of_tails, tails_of
from .invalid import InvalidProblem, check_total
from .likelihood import mixture_sums, of_classes, of_products
from .misfit import CHANCE_GAP_IF_KNOWN, cells_by_rank, misfit_of
from .newton import LEAST_PRIOR, Constraints, maximise
from .observed import Evidence, Observed, Problem, put_on_scale
from .outliers import is_unexplained, log_shares, reach_of, student_reach
from .point_masses import LEAST_SAMPLES, MOST_OUTLIERS
from .rounding import Rounding

_MOST_STEPS = 300
_MIDDLE_OF_DOMAINS = 0.5  # lies within that of every scale
_TYPICAL = 3  # sigmas within which a class has nearly all its samples
_LEAST_HELD = 2  # samples of a class, whose share then has a slope
_SHARE_ERROR = 0.6  # of a class's share below a point, for each standard error of its mean


class Priors(NamedTuple):
    n: Array
    information: Array
    spreads: Array  # the standard error of each share that the classes' own give it
    log_likelihood: float  # in the data's units
    converged: bool
    separation: float
    separated: bool
    n_outliers: float
    margin: float
    rounding: Rounding
    gaussian: bool


def _rounding_for(problem: Problem, mu: Array, sigma: Array, of_model: Rounding) -> Rounding:
    """The model's grid if the samples lie on it, since a few cannot show their own."""
    if problem.edges is None and of_model.holds(problem.data, problem.low, problem.high):
        return of_model
    own = problem.own_rounding()
    return own if own.is_coarse(problem.scale, mu, sigma) else problem.default_rounding()


def _observe(problem: Problem, mu: Array, sigma: Array) -> Observed:
    """The caller cannot choose another scale, so what this one lacks lies beyond the last mean, as
    a reading does from which too much background was taken. One much further out is a fill."""
    samples, order = put_on_scale(problem, problem.data), mu.argsort(kind="stable")
    for i in np.flatnonzero(np.isnan([samples.values, samples.lower, samples.upper]).any(axis=0)):
        value = problem.data.values[i]
        end = int(value > _MIDDLE_OF_DOMAINS)
        c, outwards, border = order[-end], 2 * end - 1, transforms.domain(problem.scale)[end]
        inner = transforms.inverse(problem.scale, mu[c] - outwards * _TYPICAL * sigma[c])
        is_fill = abs(value - border) > abs(inner - border) and problem.low < value < problem.high
        samples.values[i] = mu[c]
        samples.censor(i, end, outwards * np.inf if is_fill else mu[c])
    return samples


def _spreads(evidence: Evidence, fitted: Array, known: Knowledge, covariance: Array) -> Array:
    """The likeliest log weights move with the means and log sigmas as the information between the
    two says."""
    count, total, model = fitted.shape[1], evidence.total, fitted.copy()
    prior = model[0] = (total * model[0] + _LEAST_HELD) / (total + count * _LEAST_HELD)
    sums = mixture_sums(*evidence[:2], model[None])
    own, products = of_classes(sums, count)[0], of_products(sums, count)[0]
    information = np.zeros((1, 3 * count, 3 * count))
    information[0, ::3, ::3] = products[::3, ::3] + np.diag(np.fmax(total * prior - own[:, 0], 0))
    of_weights = known._replace(equal_sigma=np.zeros(1, bool), curvatures=None)
    inverse = covariance_of(of_weights._replace(**packed(information)))[0, ::3, ::3]
    mixed = (np.eye(count)[..., None] * own[:, :3]).reshape(count, -1) - products[::3]
    mixed[:, ::3] = 0
    slopes = (prior[:, None] * (np.eye(count) - prior)) @ inverse @ mixed
    pulls = slopes @ covariance
    each = pulls.reshape(count, count, 3)
    added = of_tails(known.n[0], tails_of(known)[0], each, each).sum(axis=1)
    variances = np.maximum((pulls * slopes).sum(axis=1), 0) + np.fmax(added, 0)
    # The slopes are only as sure as the least known sigma.
    doubt = np.sqrt(covariance.diagonal()[2::3].max())
    return np.asarray(np.fmin((1 + doubt) * np.sqrt(variances), np.inf))


def fit_prior(
    problem: Problem, mu: Array, sigma: Array, rounding: Rounding, known: Knowledge | None
) -> Priors:
    """`known` has one row, if the classes were fitted."""
    check_total(everything := problem.data.weights.sum())
    problem = problem._replace(rounding=_rounding_for(problem, mu, sigma, rounding))
    covariance = np.zeros((3 * len(mu),) * 2) if known is None else covariance_of(known)[0]
    errors = np.sqrt(covariance.diagonal() if np.isfinite(covariance).all() else 0 * mu.repeat(3))
    samples, reach = _observe(problem, mu, sigma), reach_of(everything)
    is_outlier = is_unexplained(
        mu, sigma, student_reach(reach, 0.5 / errors[2::3] ** 2), *samples[2:4]
    )
    left_out, samples = samples.take(is_outlier), samples.take(~is_outlier)
    if not (total := samples.weights.sum()) >= LEAST_TOTAL:
        raise InvalidProblem(Status.ALL_OUTLIERS)
    # All but the heaviest value on each side are no fill values, and may be of any class.
    outliers, sides = left_out.weights.sum(), (left_out.lower <= mu[0], left_out.lower > mu[0])
    scattered = outliers - sum(left_out.weights[side].max(initial=0) for side in sides)

    shift, scale = mu[0], sigma.min()
    model = np.array([np.full(len(mu), 1 / len(mu)), (mu - shift) / scale, sigma / scale])
    standard = samples.in_units(shift, scale)
    points, ranges, constant = evidence = standard.evidence()
    constraints = Constraints(0, 0, False, _MOST_STEPS, only_priors=True)
    found = maximise(points, ranges, model[None], constraints)
    height, converged, information = (each[0] for each in found)
    constant += (samples.weights * samples.log_slopes).sum() - total * LOG_ROOT_TAU
    constant -= samples.weights.sum(where=~samples.is_censored) * np.log(scale)

    apart, doubt = float(separation(mu, sigma, 0)), _SHARE_ERROR * (model[0] * errors[1::3]).max()
    misfit = misfit_of(cells_by_rank(standard), model, doubt)
    chance = CHANCE_GAP_IF_KNOWN / np.sqrt(total) + 2 * doubt
    n = np.where(model[0] > LEAST_PRIOR, total * model[0], 0)
    # More than a class has may be that very class, after a drift.
    most_scattered = max(min(MOST_OUTLIERS * everything, n.min()), LEAST_SAMPLES)
    return Priors(
        n=n,
        information=information,
        spreads=np.zeros(len(mu))
        if known is None
        else _spreads(evidence, model, known, covariance),
        log_likelihood=height + constant + log_shares(outliers, everything),
        converged=converged,
        separation=apart,
        separated=converged and apart > LEAST_SEPARATION,
        n_outliers=outliers,
        margin=misfit.margin(chance) + scattered / everything,
        rounding=problem.rounding.with_ties(problem.scale, mu, sigma),
        gaussian=misfit.fits and scattered <= most_scattered,
    )
