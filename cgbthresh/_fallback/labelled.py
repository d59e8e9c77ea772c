"""The likeliest Gaussian for each class of labelled samples, some of which may be censored.

In Olsen's variables, mu / sigma and 1 / sigma, the log-likelihood is concave, so Newton's method
finds its one maximum. Each step takes them in the scores of the current fit, where they are 0 and
1, so that no unit or offset of the data enters. Without censoring the start is the maximum.
"""

from typing import NamedTuple

import numpy as np

from .._math.criteria import LEAST_SEPARATION, bic, n_parameters, separation
from .._math.transforms import LINEAR, Scale
from .._types import Array, Status
from .densities import LOG_ROOT_TAU
from .histograms import TINY
from .invalid import InvalidProblem, check_total
from .plain import mills_ratio
from .rounding import COARSE, LEAST_ROUNDED, Rounding, on_scale
from .samples import Moments, Tallies

_MOST_STEPS = 200
_LAST_STEP = 1e-6  # in sigmas; the error that is left after it is about its square
_MOST_WIDENING = 0.9  # the share of 1 / sigma that one step may take, which keeps it positive
_ROUNDING = 1e-13  # of the log-likelihood, relative to it
_LEAST_VARIANCE = 1e-300  # below it, squares lose digits to underflow
_LEAST_KEPT = 1e-12  # of a sigma's information; none at all would mean that the sigma is fixed
# On a curved scale a class's least step lies in its tail, and is far less than that at its mean.
_COARSE_IF_CURVED = 0.125
_TWO_LEVELS = 0.6  # a class of a smaller sigma, in steps, may have no third level
_SIDES = np.array([[-1], [1]])  # of the two limits


class LabelledProblem(NamedTuple):
    moments: Moments  # of each class's samples within the limits
    tallies: Tallies
    scale: Scale
    limits: Array  # in the data's units
    step: float  # between the samples on the scale, or 0 if that is not known
    rounding: Rounding  # that the samples show, as far as that is known


class LabelledFit(NamedTuple):
    n: Array
    mu: Array
    sigma: Array
    curvatures: Array  # of the mean in sigmas, of that with the log sigma, and of the log sigma
    log_likelihood: float
    separation: float
    separated: bool
    one_cut: bool
    is_coarse: bool  # whether the step of the samples could matter
    gaussian: bool = True  # whether they have levels enough for it, as a yes/no test has not
    rounding: Rounding = Rounding()  # if it is coarse


class _Classes(NamedTuple):
    """Places are relative to the mean of each class's samples within the limits."""

    weight: Array  # of those samples
    squares: Array
    beyond: Array  # the weight at or beyond each limit, in two rows
    limits: Array

    @classmethod
    def of(cls, moments: Moments, beyond: Array, limits: Array) -> "_Classes":
        places = np.where(beyond > 0, (limits[:, None] - moments.last) - moments.mean, 0)
        return cls(moments.weight, moments.squares, beyond, places)

    @property
    def n(self) -> Array:
        return np.asarray(self.weight + self.beyond.sum(axis=0))


class _Expansion(NamedTuple):
    """Log-likelihoods, their slopes in Olsen's variables, and their negated second derivatives."""

    height: Array
    by_mean: Array
    by_precision: Array
    mean_mean: Array
    mean_precision: Array
    precision_precision: Array


def _log_mass_below(scores: Array) -> tuple[Array, Array]:
    """The logarithm of the normal mass below each score, and that logarithm's slope."""
    log_density, ratio = -scores * scores / 2 - LOG_ROOT_TAU, mills_ratio(abs(scores))
    density = np.exp(log_density)
    log_mass = np.where(scores < 0, log_density + np.log(ratio), np.log1p(-density * ratio))
    return log_mass, np.where(scores < 0, 1 / ratio, density / (1 - density * ratio))


def _expand(classes: _Classes, mu: Array, sigma: float) -> _Expansion:
    weight, beyond, score = classes.weight, classes.beyond, mu / sigma
    first = weight * score
    second = classes.squares / sigma / sigma + first * score
    height = -weight * (np.log(sigma) + LOG_ROOT_TAU) - second / 2
    terms = np.array([height, -first, weight - second, weight, first, weight + second])
    if beyond.any():
        depth = _SIDES * (mu - classes.limits) / sigma
        log_mass, slope = _log_mass_below(depth)
        bend = np.clip(slope * (slope + depth), 0, 1)
        each = log_mass, _SIDES * slope, slope * depth, bend, _SIDES * bend * depth, bend * depth**2
        terms += (beyond * each).sum(axis=1, where=beyond > 0)
    return _Expansion(*terms)


def _newton_step(e: _Expansion) -> tuple[Array, float]:
    """Of the means and of the precision. The means meet only through that, so are eliminated."""
    gradient = (e.by_precision - e.mean_precision / e.mean_mean * e.by_mean).sum()
    bend = (e.precision_precision - e.mean_precision / e.mean_mean * e.mean_precision).sum()
    return (e.by_mean - e.mean_precision * gradient / bend) / e.mean_mean, gradient / bend


def _maximise(classes: _Classes) -> tuple[Array, float]:
    """The means of classes that share a sigma, and that sigma, or NaN if there is no maximum."""
    # The start is the fit if the censored samples lay at the limits.
    (weight, squares, beyond, limits), total = classes, classes.n.sum()
    mu = (beyond * limits).sum(axis=0) / classes.n
    squares = squares + weight * mu * mu + (beyond * (limits - mu) * (limits - mu)).sum(axis=0)
    sigma, best = np.sqrt(squares.sum() / total), -np.inf
    if not (beyond.any() and sigma < np.inf):
        return mu, sigma

    accepted, (steps, step), share = (mu, sigma), (np.zeros_like(mu), 0.0), 1.0
    for _ in range(_MOST_STEPS):
        expansion = _expand(classes, mu, sigma)
        if (height := expansion.height.sum()) >= best - _ROUNDING * (total + abs(best)):
            best, accepted, (steps, step) = height, (mu, sigma), _newton_step(expansion)
            share = 1 / np.fmax(-step / _MOST_WIDENING, 1)
        else:
            share /= 2
        sigma = accepted[1] / (1 + share * step)
        mu = accepted[0] + share * steps * sigma
        if not max(abs(step), abs(steps).max()) > _LAST_STEP:
            return mu, sigma
    return mu, np.nan


def _of_one_class(moments: Moments, beyond: Array, limits: Array) -> float:
    """The log-likelihood of one Gaussian for all the classes."""
    means, total = (moments.last - moments.last[0]) + moments.mean, moments.weight.sum()
    mean = (moments.weight / total * means).sum()
    squares = (moments.squares + moments.weight * (means - mean) * (means - mean)).sum()
    together = Moments(*np.array([[moments.last[0]], [total], [mean], [squares], [np.inf]]))
    one = _Classes.of(together, beyond.sum(axis=1, keepdims=True), limits)
    return float(_expand(one, *_maximise(one)).height[0])


def _fit_sharing(
    classes: _Classes, steps: Array, ddof: float, first: int
) -> tuple[Array, Array, Array, Array]:
    """The means, sigmas, curvatures and log-likelihoods of classes that share a sigma. An error
    names the `first` of them."""
    count, total = len(classes.weight), classes.n.sum()
    if np.isinf(steps).all() and not classes.beyond.any():
        raise InvalidProblem(Status.ONE_SAMPLE if classes.n[0] <= 1 else Status.CONSTANT, first)
    check_total(total, first)  # of all that share the sigma
    if (freedom := total - count * ddof) <= 0:
        raise InvalidProblem(Status.NO_FREEDOM, first)
    mu, likeliest = _maximise(classes)
    sigma = likeliest * np.sqrt(total / freedom)  # the ddof widens it as it would without limits
    if np.isnan(sigma) and classes.beyond.any():
        raise InvalidProblem(Status.MOSTLY_CENSORED, first)
    # Under slight weights, the sum of squares is the first to lose its digits.
    if not (_LEAST_VARIANCE < sigma * sigma < np.inf and sigma * sigma * total > TINY):
        raise InvalidProblem(Status.BEYOND_FLOATS, first)

    # Each mean costs its sigma one sample, as it does in the intervals of a fit without limits.
    kept, e = max(1 - count / classes.weight.sum(), _LEAST_KEPT), _expand(classes, mu, likeliest)
    of_mean = e.mean_precision / e.mean_mean * e.mean_precision
    of_sigma = e.precision_precision * kept + of_mean * (1 - kept)
    curvatures = np.c_[e.mean_mean, -e.mean_precision, of_sigma]
    return mu, np.full(count, sigma), curvatures, _expand(classes, mu, sigma).height


def _needs_one_cut(mu: Array, sigma: Array, beyond: Array) -> bool:
    """Whether the ordered cuts suit the samples beyond a limit, and the exact rule does not. That
    rule gives both far tails to the widest class, and so a sample that is stored as 0."""
    has_any = beyond.any(axis=1)
    commonest, outermost = beyond.argmax(axis=1)[has_any], np.r_[mu.argmin(), mu.argmax()][has_any]
    return bool((commonest != sigma.argmax()).any() and (commonest == outermost).all())


def _fit_on_scale(
    problem: LabelledProblem, grid: Rounding, equal_sigma: bool, ddof: float
) -> LabelledFit:
    """A reading at a limit stands for its interval of the grid too."""
    moments, tallies, scale, limits, step, _ = problem
    limits = on_scale(scale, np.array([grid.edge_for(limits[end], end) for end in (0, 1)]))
    beyond = np.array([tallies.below, tallies.above])
    if np.isnan(tallies.log_slope).any() or beyond[~np.isfinite(limits)].any():
        raise InvalidProblem(Status.OUTSIDE_DOMAIN)
    classes = _Classes.of(moments, beyond, limits)
    n, count = classes.n, len(classes.n)
    for c in range(count):
        if n[c] and not moments.weight[c]:
            raise InvalidProblem(Status.ALL_CENSORED, c)
        check_total(n[c], c)

    groups = [slice(0, count)] if equal_sigma else [slice(c, c + 1) for c in range(count)]
    fits = [
        _fit_sharing(_Classes(*(a[..., own] for a in classes)), moments.step[own], ddof, own.start)
        for own in groups
    ]
    offsets, sigma, curvatures, heights = map(np.concatenate, zip(*fits, strict=True))
    mu, total = moments.last + (moments.mean + offsets), n.sum()
    # Under one Gaussian the labels say nothing about x, but have the same shares.
    gain = heights.sum() - _of_one_class(moments, beyond, limits)
    extra = n_parameters(count, equal_sigma) - (count + 1)
    is_coarse = moments.step.min() > sigma.min() * (1 if total < LEAST_ROUNDED else COARSE)
    if scale.kind != LINEAR:
        is_coarse |= ((n >= LEAST_ROUNDED) & (moments.step > _COARSE_IF_CURVED * sigma)).any()
    even_step = grid.step if grid.is_even_on(scale) else 0
    # Sheppard's correction: rounding adds a twelfth of the step's square to a variance.
    kept = np.where(sigma < _TWO_LEVELS * even_step, 1, 1 - (even_step / sigma) ** 2 / 12)
    sigma, curvatures = sigma * np.sqrt(kept), curvatures * kept[:, None] ** [1, 1.5, 2]
    apart, order = float(separation(mu, sigma, step)), mu.argsort(kind="stable")
    is_narrow = np.maximum(sigma[order[:-1]], sigma[order[1:]]) < _TWO_LEVELS * step
    return LabelledFit(
        n=n,
        mu=mu,
        sigma=sigma,
        curvatures=curvatures,
        log_likelihood=(heights + n * np.log(n / total) + tallies.log_slope).sum(),
        separation=apart,
        separated=bool(bic(gain, extra, total) < 0) and apart > LEAST_SEPARATION,
        one_cut=not equal_sigma and _needs_one_cut(mu, sigma, beyond),
        is_coarse=is_coarse,
        gaussian=not (is_narrow & (np.diff(mu[order]) < step)).any(),
        rounding=grid.with_ties(scale, mu, sigma),
    )


def fit_classes(problem: LabelledProblem, equal_sigma: bool, ddof: float) -> LabelledFit:
    fit = _fit_on_scale(problem, Rounding(), equal_sigma, ddof)
    if problem.rounding.is_coarse(problem.scale, fit.mu, fit.sigma):
        return _fit_on_scale(problem, problem.rounding, equal_sigma, ddof)
    return fit
