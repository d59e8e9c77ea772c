"""The mixture of one problem. Where a point mass distorts the first fit, each explanation of the
point masses gets a fit of its own, and they compete."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from .._math.criteria import LEAST_SEPARATION, bic, n_parameters, separation
from .._types import Array, Status
from .comparison import cost, is_far, log_likelihood
from .controls import near, near_each_other, observe_controls
from .degenerate import count_collapsed, shares_held
from .histograms import Points
from .invalid import InvalidProblem
from .likelihood import control_sums, mixture_sums, of_classes
from .misfit import CHANCE_GAP, cells_by_rank, misfit_of, score_of
from .neighbours import cuts_and_classes
from .observed import TIE, Observed, Problem, observe, put_on_scale
from .outliers import Gap, find_gaps, is_unexplained, log_shares, reach_of, student_reach
from .point_masses import (
    ELSEWHERE,
    ENDS,
    LEAST_SAMPLES,
    MOST_OUTLIERS,
    Explanation,
    PointMasses,
    explain,
    find_point_masses,
    weights_kept,
)
from .rounding import Rounding
from .shape import shows_classes
from .standardised import Maximum, Standardised
from .with_controls import holds_controls, search_with_controls

_BENT = 0.2  # the share of a class's weight or variance with which a point mass distorts it
_LEAST_PULL, _FAR_SQUARE = 0.005, 25  # of its variance, and the squared score, for a small far one
_UNEXPLAINED_SQUARE = 9  # the same for censored samples that their class does not explain
_SMALL_SAMPLE = 300  # too few for their shape to tell a point mass from a censored tail
_LEAST_GAP = 1.5  # sigmas; one value beyond it is then a class if that beats censoring
_LEAST_SPACINGS = 10  # in the gap beside a point mass that is a class; a limit leaves no such gap
_GAP_IN_SIGMAS = 50  # a point mass that is a class is at least so wide that this spans its gap
_BESIDE = 1 / 3  # of the distance to the next class: how near a point mass lies to its own
_UNSEEN = 1e-12  # the information about the mean of a class that lies beyond a limit
_OUTWEIGHS = 2  # the rest of its class, so many times, if a point mass is nearly all of it
_CENTRAL = 0.5  # in sigmas: how near to its mean a point mass is a class's exact value
_LEAST_OUTLYING = 1.5  # in sigmas of the narrowest class: the gap before an outlier
_LEAST_STEPS = 0.3  # in the sigma of a class that is more than one level of a grid
_LEAST_GROUP, _LEAST_GROUP_SHARE = 10, 0.01  # of far samples that lie together, as a class's do
_ON_LAST_LEVEL = 0.5  # of a class, which then shows little of its shape
_DOUBTFUL_LEVELS = 2  # beyond the cut, which a class at the end of a grid may hold
_MOST_CODES = 10  # for missing samples, at one end
_FEW_LEVELS = 24  # on which classes are narrow, whatever a fit of them as points says
_LEAST_SIGMA = np.finfo(float).smallest_subnormal


class Mixture(NamedTuple):
    """In order of mean and on the scale, but the log-likelihood is in the data's units."""

    n: Array
    mu: Array
    sigma: Array
    information: Array
    log_likelihood: float
    step: float
    converged: bool
    beats_one_class: bool
    distinct: bool  # whether the shape of the samples shows the classes too
    one_cut: bool  # whether the rule is the ordered cuts, and not the exact one
    tails: Array  # as in Knowledge
    n_outliers: float
    margin: float  # by which the misfit may have moved a share
    gaussian: bool
    rounding: Rounding = Rounding()
    score: float = 0  # a log-likelihood that compares across scales

    @property
    def model(self) -> Array:
        return np.array([self.n, self.mu, self.sigma])

    @property
    def is_finite(self) -> bool:
        """A censored class may lie beyond the floats."""
        return bool(np.isfinite([self.n, self.mu, self.sigma]).all())

    @property
    def separation(self) -> float:
        return float(separation(self.mu, self.sigma, self.step))

    @property
    def is_apart(self) -> bool:
        return self.converged and self.beats_one_class and self.separation > LEAST_SEPARATION

    @property
    def separated(self) -> bool:
        return self.distinct and self.is_apart

    def with_class(self, end: int, n: float, mu: float, sigma: float) -> "Mixture":
        """With one more at an end, of which only the weight and the mean are free."""
        at = len(self.n) if end else 0
        information = np.pad(self.information, (0, 3) if end else (3, 0))
        information[3 * at, 3 * at] = information[3 * at + 1, 3 * at + 1] = n
        return self._replace(
            n=np.insert(self.n, at, n),
            mu=np.insert(self.mu, at, mu),
            sigma=np.insert(self.sigma, at, sigma),
            information=information,
            tails=np.insert(self.tails, at, 0, axis=0),
            n_outliers=max(self.n_outliers - n, 0),
            margin=self.margin * (1 - n / (n + self.n.sum())),
        )

    def nearest_class(self, value: float) -> tuple[int, bool]:
        """And whether the value lies beside it."""
        c = int(abs(value - self.mu).argmin())
        to_next = abs(np.delete(self.mu, c) - self.mu[c]).min()
        return c, abs(value - self.mu[c]) < _BESIDE * to_next

    def joined_by(self, equal_sigma: bool, value: float, weight: float) -> "Mixture":
        """A point mass counts for the nearest class. It moves the mean and the sigma only if it
        lies beside that, since one further out is rather a code for the class's tail."""
        (n, mu, sigma), (c, is_beside) = self.model, self.nearest_class(value)
        distance, share = value - mu[c], weight / (n[c] + weight)
        if is_beside:
            pooled = np.sqrt(1 - share) * np.hypot(sigma[c], np.sqrt(share) * distance)
            sigma[c] = sigma[c] if equal_sigma else max(sigma[c], pooled)
            mu[c] += share * distance
        n[c], outliers = n[c] + weight, max(self.n_outliers - weight, 0)
        return self._replace(n=n, mu=mu, sigma=sigma, n_outliers=outliers, gaussian=False)


class _Fit(NamedTuple):
    data: Standardised
    found: Maximum
    mixture: Mixture

    @property
    def n_collapsed(self) -> int:
        return count_collapsed(self.data, self.found.model)


def _fit_classes(data: Standardised, n_classes: int, equal_sigma: bool) -> _Fit:
    found = search_with_controls(data, n_classes, equal_sigma)
    samples, summary = data.samples, data.summary
    prior, mu, sigma = found.model
    gain = found.log_likelihood - data.one_class.log_likelihood
    extra = n_parameters(n_classes, equal_sigma) - n_parameters(1, True)
    beats_one_class = n_classes == 1 or bool(bic(gain, extra, summary.total) < 0)
    is_plausible = beats_one_class and holds_controls(data, found.model)
    # The exact rule would give zeros, and what is censored or set aside, to the widest class.
    is_literal = not (data.evidence.ranges.weights.size or data.explanation.n_outlier_values)
    is_tied = summary.total >= TIE * len(samples.values)  # then each level says only its share
    least_values = int(n_parameters(n_classes, equal_sigma)) if is_tied else n_classes
    misfit = misfit_of(cells_by_rank(samples), found.model)
    sums = mixture_sums(*data.evidence[:2], found.model[None])
    sums += control_sums(data.controls, found.model[None])
    mixture = Mixture(
        n=summary.total * prior,
        mu=summary.unstandardised(mu),
        sigma=np.fmax(summary.scale * sigma, _LEAST_SIGMA),
        information=found.information,
        log_likelihood=log_likelihood(data, found),
        step=summary.scale * summary.step,
        converged=found.converged,
        beats_one_class=beats_one_class,
        distinct=is_plausible and shows_classes(samples.points, mu),
        one_cut=bool(samples.rounding.step) or not is_literal,
        tails=of_classes(sums, n_classes)[0, :, 2:],
        n_outliers=data.explanation.outliers,
        margin=misfit.margin(CHANCE_GAP / np.sqrt(summary.total)),
        gaussian=misfit.fits and len(samples.values) > least_values,
    )
    return _Fit(data, found, mixture._replace(converged=found.converged and mixture.is_finite))


# Whether the samples can be taken literally


def _has_undeclared_end(samples: Observed, masses: PointMasses) -> bool:
    """A tied point mass at an end is never taken literally, unless the caller declared a limit."""
    is_declared = samples.is_censored & (masses.places != ELSEWHERE)
    return any(masses.tied & ENDS[end] and not is_declared[-end] for end in (0, 1))


def _distorts(fit: _Fit, i: int) -> bool:
    of_weight, of_variance = shares_held(fit.data, fit.found.model, i)
    if fit.data.samples.is_censored[i]:
        is_unexplained = of_variance > np.maximum(_BENT, _UNEXPLAINED_SQUARE * of_weight)
        return bool(is_unexplained.any()) or not fit.mixture.is_apart
    is_bent = np.maximum(of_weight, of_variance) > _BENT
    is_pulled = of_variance > np.maximum(_LEAST_PULL, _FAR_SQUARE * of_weight)
    return bool((is_bent | is_pulled).any()) or not fit.found.converged


def _is_undistorted(fit: _Fit, masses: PointMasses) -> bool:
    ties = np.flatnonzero((masses.places != 0) & fit.data.samples.is_tie).tolist()
    return not any(_distorts(fit, i) for i in ties) and not fit.n_collapsed


# The explanations compete


class _Candidate(NamedTuple):
    mixture: Mixture
    cost: float
    outliers: float
    as_class: float = 0  # the weight of the point mass that is one of its classes
    is_far: bool = False  # that point mass, from the other classes

    @property
    def sets_aside(self) -> bool:
        return bool(self.as_class or self.outliers)


class _Explanations(NamedTuple):
    samples: Observed
    masses: PointMasses
    n_classes: int
    equal_sigma: bool

    def candidates(self) -> Iterator[_Candidate]:
        for aside in self.masses.sets_of_places():
            explanation = explain(self.samples, self.masses, aside)
            if explanation.kept.has_enough(self.n_classes - 1):
                data = Standardised(explanation)
                if explanation.kept.has_enough(self.n_classes):
                    yield from self._of_gaussians(data, aside)
                yield from self._with_point_mass_as_class(data, aside)

    def _taken_back(self, mixture: Mixture, aside: int) -> Mixture:
        """A large point mass that is part of the data is no outlier, as exact zeros are not beside
        nearly exact ones. One amidst the data may be what missing samples were set to, unless it
        is the centre or nearly all of its class."""
        (values, weights), masses = self.samples.points, self.masses
        excess, total = weights - weights_kept(self.samples, masses, aside), weights.sum()
        for i in np.flatnonzero(masses.places & aside == ELSEWHERE).tolist():
            c, is_beside = mixture.nearest_class(values[i])
            is_central = abs(values[i] - mixture.mu[c]) < _CENTRAL * mixture.sigma[c]
            is_own = is_central or excess[i] > _OUTWEIGHS * mixture.n[c]
            if is_beside and is_own and excess[i] > MOST_OUTLIERS * total:
                mixture = mixture.joined_by(self.equal_sigma, values[i], excess[i])
            elif is_beside:  # it may be of that class all the same
                moved = excess[i] / total * (1 - mixture.n[c] / mixture.n.sum())
                mixture = mixture._replace(margin=mixture.margin + moved)
        for end, mass in masses.ends.items():
            if aside & ENDS[end] and mass.is_part_of_data(total):
                mixture = mixture.joined_by(self.equal_sigma, mass.mean, mass.weight)
        return mixture

    def _of_gaussians(self, data: Standardised, aside: int) -> Iterator[_Candidate]:
        """Setting samples aside must at least gain a second class."""
        fit = _fit_classes(data, self.n_classes, self.equal_sigma)
        outliers = data.explanation.outliers
        is_sound = fit.found.converged and not fit.n_collapsed
        if is_sound and (not outliers or fit.mixture.beats_one_class):
            mixture = self._taken_back(fit.mixture, aside)
            yield _Candidate(mixture, cost(data, fit.found, self.equal_sigma, outliers), outliers)

    def _with_point_mass_as_class(self, data: Standardised, aside: int) -> Iterator[_Candidate]:
        """The heavier of those set aside at the ends is one class, and the rest have one fewer."""
        ends = [end for end in (0, 1) if aside & self.masses.tied & ENDS[end]]
        if not ends:
            return
        end = max(ends, key=lambda each: self.masses.ends[each].weight)
        mass = self.masses.ends[end]
        if data.controls:  # those of that class must lie on its side of the gap
            median = data.summary.unstandardised(data.medians[-end])
            if abs(median - mass.mean) > mass.half_gap + mass.deviation:
                return
        rest = _fit_classes(data.without_class(end), self.n_classes - 1, self.equal_sigma)
        if not (rest.found.converged and rest.mixture.beats_one_class) or rest.n_collapsed:
            return
        beside = rest.mixture.mu[-end]
        if mass.mean < beside if end else mass.mean > beside:  # a censored class reaches past it
            return
        outliers = data.explanation.outliers - mass.weight
        own_cost = cost(data, rest.found, self.equal_sigma, outliers)
        floor = max(data.floor * data.summary.scale, mass.half_gap / (_GAP_IN_SIGMAS / 2))
        sigma = (
            rest.mixture.sigma[0] if self.equal_sigma else max(mass.deviation, floor, _LEAST_SIGMA)
        )
        mixture = rest.mixture.with_class(end, mass.weight, mass.mean, sigma)
        if self.samples.is_censored[-end] and not self.samples.rounding.step:
            mean = -2 if end else 1
            mixture.information[mean, mean] = _UNSEEN

        others = aside & ~ENDS[end]
        weights = weights_kept(self.samples, self.masses, others)
        shown = Points(self.samples.values, weights).take(weights > 0)
        gap = mass.half_gap / rest.mixture.sigma[-end] * 2  # in sigmas
        is_set_off = gap * rest.mixture.n[-end] > _LEAST_SPACINGS
        distinct = bool(is_set_off) and shows_classes(shown, mixture.mu)
        is_small = data.summary.total < _SMALL_SAMPLE and mass.weight >= LEAST_SAMPLES
        stands_alone = gap > _LEAST_GAP and not mass.deviation
        if not distinct and is_small and stands_alone and rest.mixture.distinct:
            distinct = own_cost < self._cost_as_censored(others, end)
        lies_far = is_far(data, rest.found.model, end, mass.mean)
        mixture = self._taken_back(mixture._replace(distinct=distinct), others)
        yield _Candidate(mixture, own_cost, outliers, mass.weight, lies_far)

    def _cost_as_censored(self, aside: int, end: int) -> float:
        data = Standardised(explain(self.samples, self.masses, aside)).without_class(end)
        found = search_with_controls(data, self.n_classes - 1, self.equal_sigma)
        return cost(data, found, self.equal_sigma, data.explanation.outliers)


class _Rank(IntEnum):
    """The highest wins, and within it the least cost."""

    RULED_OUT = 0
    MANY_OUTLIERS = 1
    FEW_OUTLIERS = 2
    FAR_CLASS = 3
    SEPARATED = 4


def _rank(own: _Candidate, candidates: list[_Candidate], total: float) -> _Rank:
    suits_best = not any(other.sets_aside and other.cost < own.cost for other in candidates)
    beats_keeping_all = all(other.sets_aside or own.cost < other.cost for other in candidates)
    if own.outliers and not own.as_class and not beats_keeping_all:
        return _Rank.RULED_OUT
    if 0 < own.as_class < MOST_OUTLIERS * total and not suits_best:  # they could be outliers
        return _Rank.RULED_OUT
    if own.mixture.separated:
        return _Rank.SEPARATED
    if own.outliers > MOST_OUTLIERS * total:
        return _Rank.MANY_OUTLIERS
    return _Rank.FAR_CLASS if own.is_far and suits_best else _Rank.FEW_OUTLIERS


def _winner(candidates: list[_Candidate], total: float) -> Mixture | None:
    ranked = [(_rank(each, candidates, total), each) for each in candidates]
    eligible = [(rank, each) for rank, each in ranked if rank > _Rank.RULED_OUT]
    return max(eligible, key=lambda pair: (pair[0], -pair[1].cost))[1].mixture if eligible else None


def _best_mixture(samples: Observed, n_classes: int, equal_sigma: bool) -> Mixture:
    def fit_literally() -> _Fit:
        return _fit_classes(Standardised(Explanation(samples)), n_classes, equal_sigma)

    masses = find_point_masses(samples)
    if not _has_undeclared_end(samples, masses) and _is_undistorted(
        literal := fit_literally(), masses
    ):
        return literal.mixture
    candidates = list(_Explanations(samples, masses, n_classes, equal_sigma).candidates())
    best = _winner(candidates, samples.weights.sum())
    if best is not None and best.separated:
        return best
    # Where the ties are all the classes, as in a bilevel image, nothing else is there to fit.
    literal = fit_literally()
    if best is None or (literal.found.converged and literal.n_collapsed == n_classes):
        return literal.mixture
    return best


# Far samples


def _is_a_class(mixture: Mixture, x: Array, gap: Gap) -> bool:
    """Whether the samples beyond a gap are most of the outer class."""
    n, mu, _ = mixture.model[:, -gap.end]
    lies_beyond = mu > x[-1 - gap.depth] if gap.end else mu < x[gap.depth]
    return bool(lies_beyond and 2 * (gap.beyond - mixture.n_outliers) > n)


def _are_fills(gap: Gap) -> bool:
    return gap.is_remote and gap.depth <= _MOST_CODES and gap.beyond >= 2 * gap.depth


def _is_group(gap: Gap, total: float) -> bool:
    return gap.is_compact and gap.beyond >= max(_LEAST_GROUP, _LEAST_GROUP_SHARE * total)


def _may_be_outliers(mixture: Mixture, x: Array, gap: Gap, total: float) -> bool:
    """Whether the samples beyond a gap could be. A class could not, unless it is a few codes."""
    if gap.half_width < _LEAST_OUTLYING / 2 * mixture.sigma.min():
        return False
    if gap.beyond >= LEAST_SAMPLES * gap.depth and gap.depth <= _MOST_CODES:
        # One alone is a point mass, which has had its explanations.
        return gap.depth > 1 and mixture.n_outliers < gap.beyond
    is_class = _is_a_class(mixture, x, gap) and (_is_group(gap, total) or mixture.separated)
    return _are_fills(gap) or not is_class


def _can_do_without(trial: Mixture, mixture: Mixture, x: Array, gap: Gap, total: float) -> bool:
    """Whether a fit without those samples has a use for all its classes. More than a few could be
    a class themselves."""
    was_class = _is_a_class(mixture, x, gap)
    if _are_fills(gap):
        return trial.converged and trial.beats_one_class
    if _is_group(gap, total) and gap.beyond < LEAST_SAMPLES * gap.depth:
        return trial.separated and trial.gaussian
    if gap.beyond >= LEAST_SAMPLES or (was_class and mixture.converged):
        is_sound = trial.is_apart and trial.gaussian
        return trial.separated or (is_sound and not gap.is_compact and not was_class)
    return not was_class or (trial.converged and trial.beats_one_class)


def _without_outliers(samples: Observed, n_classes: int, equal_sigma: bool) -> Mixture:
    """Far samples widen a class until they no longer seem far. So those beyond each gap are left
    out on trial, and stay out if the new classes cannot explain them."""
    best, depths = _best_mixture(samples, n_classes, equal_sigma), [0, 0]
    (x, weights), total = samples.points, samples.weights.sum()
    for gap in find_gaps(samples.points):
        if gap.depth <= (before := depths[gap.end]) or not _may_be_outliers(best, x, gap, total):
            continue
        depths[gap.end] = gap.depth
        first, stop = depths[0], len(x) - depths[1]
        if not (kept := samples.take(slice(first, stop))).has_enough(n_classes):
            break
        trial = _best_mixture(kept, n_classes, equal_sigma)
        nearest = samples.take([(first - 1, stop)[end] for end in (0, 1) if depths[end]])
        reach = student_reach(reach_of(total), trial.n - 2)
        are_far = is_unexplained(trial.mu, trial.sigma, reach, *nearest[2:4]).all()
        if not _can_do_without(trial, best, x, gap, total):
            # Outliers at the other end may be what spoils the trial, but no class must go too.
            depths[gap.end] = before if _is_a_class(best, x, gap) or gap.is_compact else gap.depth
        elif are_far and trial.is_finite:
            outliers = weights[:first].sum() + weights[stop:].sum()
            may_belong = _is_group(gap, total) and not _are_fills(gap)  # to the outer class
            best = trial._replace(
                margin=trial.margin + may_belong * gap.beyond / total,
                n_outliers=trial.n_outliers + outliers,
                log_likelihood=trial.log_likelihood + log_shares(outliers, total),
                one_cut=True,
            )
    return best


# The whole


def _with_controls(
    samples: Observed, controls: list[Observed | None], equal_sigma: bool
) -> Mixture:
    """A few controls tell their own spread poorly, so the first fit decides again which count."""
    first = tuple(own and near_each_other(own) for own in controls)
    best = _without_outliers(samples._replace(controls=first), len(controls), equal_sigma)
    classes = zip(controls, best.mu, best.sigma, strict=True)
    second = tuple(own and near(own, mu, sigma) for own, mu, sigma in classes)
    if any(
        a and b and not np.array_equal(a.values, b.values)
        for a, b in zip(first, second, strict=True)
    ):
        return _without_outliers(samples._replace(controls=second), len(controls), equal_sigma)
    return best


def _fit_observed(
    problem: Problem, samples: Observed, n_classes: int, equal_sigma: bool
) -> Mixture:
    controls = observe_controls(problem)
    if any(controls):  # the exact rule could give a wide class what lies beyond the other's
        best = _with_controls(samples, controls, equal_sigma)._replace(one_cut=True)
    else:
        best = _without_outliers(samples, n_classes, equal_sigma)
        best = best._replace(one_cut=best.one_cut and best.separated)
    if not best.is_finite:
        raise InvalidProblem(Status.BEYOND_FLOATS)
    return best._replace(rounding=problem.rounding.with_ties(problem.scale, best.mu, best.sigma))


def _again_on_grid(
    problem: Problem, first: Mixture, equal_sigma: bool
) -> tuple[Mixture, Observed] | None:
    """Only a fit can tell whether a grid is coarse for the classes. If it is, each sample stands
    for its interval."""
    grid, count, n_classes = problem.own_rounding(), len(problem.data.values), len(first.n)
    is_used = grid.step == problem.rounding.step and not grid.is_geometric
    if not grid.step or is_used or count <= n_parameters(n_classes, equal_sigma):
        return None
    if count > _FEW_LEVELS and not grid.is_coarse(
        problem.scale, first.mu, first.sigma, _LEAST_STEPS
    ):
        return None
    problem = problem._replace(rounding=grid)
    levels = put_on_scale(problem, problem.data)
    try:
        found = _fit_observed(problem, levels, n_classes, equal_sigma)
    except InvalidProblem:
        return None
    if not grid.is_coarse(problem.scale, found.mu, found.sigma):
        return None
    if first.separated and not (found.gaussian and found.converged):
        # No Gaussians fit, and the first cut is of more use.
        return first._replace(rounding=found.rounding, gaussian=False), levels
    return found, levels


def _doubtful_share(problem: Problem, data: Points, mixture: Mixture, end: int) -> float:
    """A class that lies mostly on the last level of a grid, as dark counts do, shows too little of
    its shape for a misfit to be seen. This is the share of the samples that may be its tail."""
    values, weights = data.take(slice(None, None, -1 if end else 1))
    is_declared = np.isfinite(problem.high if end else problem.low)
    if not mixture.rounding.step or is_declared or weights[0] <= _ON_LAST_LEVEL * mixture.n[-end]:
        return 0
    n, mu, sigma = mixture.model[:, None, slice(-2, None) if end else slice(2)]
    cut = cuts_and_classes((mu, sigma, n, np.ones_like(n)))[0][0, 0]
    return float(
        weights[values <= cut if end else values > cut][:_DOUBTFUL_LEVELS].sum() / weights.sum()
    )


def fit_mixture(
    problem: Problem, n_classes: int, equal_sigma: bool, trim: bool, is_scored: bool
) -> Mixture:
    problem, samples, trimmed = observe(problem, n_classes, trim)
    best = _fit_observed(problem, samples, n_classes, equal_sigma)
    best, samples = _again_on_grid(problem, best, equal_sigma) or (best, samples)
    score = score_of(samples, best.model, best.n_outliers) if is_scored else 0
    margin = best.margin + sum(
        _doubtful_share(problem, samples.points, best, end) for end in (0, 1)
    )
    return best._replace(n_outliers=best.n_outliers + trimmed, score=score, margin=margin)
