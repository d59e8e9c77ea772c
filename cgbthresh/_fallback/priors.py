"""The likeliest priors of known classes, for one problem. src/fitting/priors.c is the same."""

from typing import NamedTuple

import numpy as np

from .._math.criteria import LEAST_SEPARATION, separation
from .._types import Array
from .densities import LOG_ROOT_TAU
from .invalid import check_total
from .newton import LEAST_PRIOR, Constraints, maximise
from .observed import Observed, Problem, put_on_scale

_MOST_STEPS = 300
_FARTHEST = 1e4  # sigmas; a sample further out would leave the others no digits of the likelihood
_MIDDLE_OF_DOMAINS = 0.5  # lies within that of every scale


class Priors(NamedTuple):
    n: Array
    information: Array
    log_likelihood: float  # in the data's units
    converged: bool
    separation: float
    separated: bool


def _observe(problem: Problem, mu: Array) -> Observed:
    """The caller cannot choose another scale, so what this one lacks lies beyond the last mean."""
    samples = put_on_scale(problem, problem.data)
    for i in np.flatnonzero(np.isnan([samples.values, samples.lower, samples.upper]).any(axis=0)):
        end = int(problem.data.values[i] > _MIDDLE_OF_DOMAINS)
        samples.censor(i, end, mu.max() if end else mu.min())
    return samples


def fit_prior(problem: Problem, mu: Array, sigma: Array) -> Priors:
    check_total(total := problem.data.weights.sum())
    samples, shift, scale = _observe(problem, mu), mu[0], sigma.min()
    model = np.array([np.full(len(mu), 1 / len(mu)), (mu - shift) / scale, sigma / scale])
    standard, reach = samples.in_units(shift, scale), _FARTHEST * model[2].max()
    standard.values.clip(model[1].min() - reach, model[1].max() + reach, out=standard.values)

    points, ranges, constant = standard.evidence()
    constraints = Constraints(0, 0, False, _MOST_STEPS, only_priors=True)
    found = maximise(points, ranges, model[None], constraints)
    height, converged, information = (each[0] for each in found)
    constant += (samples.weights * samples.log_slopes).sum() - total * LOG_ROOT_TAU
    constant -= samples.weights.sum(where=~samples.is_censored) * np.log(scale)
    n = np.where(model[0] > LEAST_PRIOR, total * model[0], 0)
    apart = float(separation(mu, sigma, 0))
    separated = converged and apart > LEAST_SEPARATION
    return Priors(n, information, height + constant, converged, apart, separated)
