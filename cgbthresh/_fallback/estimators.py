"""The estimators over a batch, one problem after another."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from .._math.information import packed
from .._math.instrument import Instrument
from .._math.moments import N_MOMENTS, class_totals, weight_of_sample
from .._math.transforms import Scale, forward, is_outside
from .._types import (
    N_ROUNDING,
    Array,
    Controls,
    Knowledge,
    Models,
    Operand,
    Ragged,
    Request,
    Results,
    Shape,
    Sketches,
)
from .choice import compare_classes
from .cutpoint import N_FIGURES, TwoSamples, find_cutpoint
from .histograms import Points
from .invalid import InvalidProblem
from .kittler_illingworth import minimum_error_cut
from .labelled import LabelledProblem, fit_classes
from .mixture import fit_mixture
from .neighbours import cuts_of_fits
from .observed import Problem, observe
from .priors import fit_prior
from .related import cuts_of, features_in_context
from .rounding import Rounding, find_rounding
from .samples import Moments, Tallies, in_samples, read
from .sketches import instrument_of

_OF_FITS: dict[str, Shape] = {"log_likelihood": (), "separation": (), "rounding": (N_ROUNDING,)}
_UNLABELLED = _OF_FITS | {"n_outliers": (), "margin": ()}


@np.errstate(all="ignore")
def _estimate_each(
    estimator: Any, problems: Iterable[Any], count: int, flags: Iterable[str], **shapes: Shape
) -> Results:
    """The named fields of the estimator's results, as arrays with a row for each problem."""
    results = {name: np.zeros((count, *shape)) for name, shape in shapes.items()}
    results |= {name: np.zeros(count, bool) for name in flags}
    status, culprit = np.zeros(count, np.int8), np.zeros(count)
    for i, problem in enumerate(problems):
        try:
            found = estimator(problem)
        except InvalidProblem as invalid:
            status[i], culprit[i] = invalid.status, invalid.culprit
        else:
            for name, array in results.items():
                array[i] = getattr(found, name)
    if "information" in results:
        results |= packed(results["information"])
    return results | {"status": status, "culprit": culprit}


def _problems(
    sketch: Sketches,
    instrument: Instrument | None = None,
    controls: Controls | None = None,
) -> Iterator[Problem]:
    everything = Points(sketch.values, sketch.weights)
    for i, stop in enumerate(sketch.lengths.cumsum()):
        data, are_whole = everything.take(slice(stop - sketch.lengths[i], stop)), sketch.are_whole
        problem = Problem(data, *instrument_of(i, instrument), are_whole[i])
        if instrument is not None and instrument.edges is not None:
            problem = problem._replace(edges=instrument.edges[i % len(instrument.edges)])
        if controls is not None:
            runs = (Points(*controls[:2]).take(slice(*run)) for run in controls.runs[i])
            problem = problem._replace(controls=tuple(runs))
        yield problem


def _labelled_problems(
    sums: Array, instrument: Instrument | None, grids: tuple[Array, Array] | None
) -> Iterator[LabelledProblem]:
    no_tallies = np.zeros((len(Tallies._fields), sums.shape[2]))
    for i, own in enumerate(sums):
        scale, *limits = instrument_of(i, instrument)
        tallies = Tallies(*(own[N_MOMENTS:] if len(own) > N_MOMENTS else no_tallies))
        step, grid = (grids[0][i], Rounding(*grids[1][i])) if grids else (0, Rounding())
        moments = Moments(*own[:N_MOMENTS])
        yield LabelledProblem(moments, tallies, scale, np.array(limits), step, grid)


def fit_labelled(
    sums: Array,
    norms: Array | None,
    instrument: Instrument | None,
    grids: tuple[Array, Array] | None,
    equal_sigma: bool,
    ddof: float,
    threads: int | None,
) -> Results:
    """From the merged results of `class_moments`, and those of `sorted_facts` if they matter.

    With survey weights, `norms` has the root sum of the squares of each class's.
    """
    (count, _, n_classes), totals = sums.shape, class_totals(sums)
    if norms is not None:
        # Each class is known as well as its own effective size says, whatever the others weigh.
        units = weight_of_sample(totals, norms)
        # A pooled sigma must weigh the classes as the population does, so they share the largest.
        sums = in_samples(sums, units.max(axis=1, keepdims=True) if equal_sigma else units)
    results = _estimate_each(
        partial(fit_classes, equal_sigma=equal_sigma, ddof=ddof),
        _labelled_problems(sums, instrument, grids),
        count,
        ("separated", "one_cut", "is_coarse", "gaussian"),
        **dict.fromkeys(("n", "mu", "sigma"), (n_classes,)),
        curvatures=(n_classes, 3),
        **_OF_FITS,
    )
    return results | {"prior": results["n"].copy() if norms is None else totals}


@np.errstate(all="ignore")
def sorted_facts(sketch: Sketches, instrument: Instrument | None, sizes: Array) -> Results:
    """ "step" is the least gap on the scale between uncensored samples, or 0 without any.

    "rounding" is their grid, and "culprit" the least value outside the scale's domain, if any.
    """
    grids, steps, outside = np.zeros((len(sizes), N_ROUNDING)), sketch.step.copy(), sizes * np.nan
    for i, each in enumerate(_problems(sketch, instrument)):
        x = each.data.values
        grids[i] = find_rounding(each.data, sizes[i], each.low, each.high)
        outside[i] = np.fmin.reduce(x[is_outside(each.scale, x)], initial=np.nan)
        if instrument:
            gaps = np.diff(forward(each.scale, x[(each.low < x) & (x < each.high)]))
            steps[i] = gaps[gaps > 0].min(initial=np.inf)
    return {"step": np.where(steps < np.inf, steps, 0), "rounding": grids, "culprit": outside}


def fit_mixtures(
    sketch: Sketches,
    instrument: Instrument | None,
    controls: Controls | None,
    n_classes: int,
    equal_sigma: bool,
    trim: bool,
    is_scored: bool,
    threads: int | None,
) -> Results:
    results = _estimate_each(
        partial(
            fit_mixture,
            n_classes=n_classes,
            equal_sigma=equal_sigma,
            trim=trim,
            is_scored=is_scored,
        ),
        _problems(sketch, instrument, controls),
        len(sketch.lengths),
        ("converged", "separated", "one_cut", "gaussian"),
        **dict.fromkeys(("n", "mu", "sigma"), (n_classes,)),
        information=(3 * n_classes, 3 * n_classes),
        tails=(n_classes, 3),
        **dict.fromkeys(["score"] * is_scored, ()),
        **_UNLABELLED,
    )
    cuts = cuts_of_fits(results["mu"], results["sigma"], results["n"], instrument)
    return results | {"thresholds": cuts}


def fit_priors(
    sketch: Sketches,
    instrument: Instrument | None,
    classes: Models,
    known: Knowledge | None,
    threads: int | None,
) -> Results:
    count, n_classes = classes.mu.shape

    def estimator(arguments: tuple[int, Problem]) -> Any:
        i, problem = arguments
        problem = problem._replace(scale=Scale(int(classes.kind[i]), classes.cofactor[i]))
        grid = Rounding() if classes.rounding is None else Rounding(*classes.rounding[i])
        return fit_prior(problem, classes.mu[i], classes.sigma[i], grid, known and known.rows([i]))

    return _estimate_each(
        estimator,
        enumerate(_problems(sketch, instrument)),
        count,
        ("converged", "separated", "gaussian"),
        **dict.fromkeys(("n", "spreads"), (n_classes,)),
        information=(3 * n_classes, 3 * n_classes),
        **_UNLABELLED,
    )


def choose_classes(
    sketch: Sketches,
    instrument: Instrument | None,
    most: int,
    threads: int | None,
) -> Results:
    results = _estimate_each(
        lambda problem: compare_classes(observe(problem, 1)[1], most),
        _problems(sketch, instrument),
        len(sketch.lengths),
        (),
        bic=(most, 2),
        n=(1,),
        **dict.fromkeys(("kept", "score", "n_classes"), ()),
    )
    return results | {"n_classes": results["n_classes"].astype(np.intp)}


def _unless_invalid(found: Any) -> Any:
    if isinstance(found, InvalidProblem):
        raise found
    return found


@np.errstate(all="ignore")
def find_thresholds(
    sketch: Sketches,
    instrument: Instrument | None,
    controls: Controls | None,
    within: Array | None,
    n_specimens: int,
    may_be_counts: bool,
    threads: int | None,
) -> Results:
    ranges = np.tile([-np.inf, np.inf], (len(sketch.lengths), 1)) if within is None else within
    specimens = list(zip(_problems(sketch, instrument, controls), ranges, strict=True))
    found: list[Any] = [None] * len(specimens)
    step = len(specimens) // n_specimens  # the first specimen of each measurement comes first
    for first in range(step):
        found[first::step] = cuts_of(specimens[first::step], may_be_counts)
    results = _estimate_each(
        _unless_invalid,
        found,
        len(sketch.lengths),
        ("equal_sigma", "separated", "converged", "gaussian"),
        **dict.fromkeys(("n", "mu", "sigma"), (2,)),
        **dict.fromkeys(("confidence", "kind", "cofactor"), ()),
        thresholds=(1,),
        rivals=(2,),
        information=(6, 6),
        **_UNLABELLED,
    )
    return results | {"kind": results["kind"].astype(np.int8)}


@np.errstate(all="ignore")
def context_features(sketch: Sketches, controls: Controls | None) -> list[tuple[Array, Array]]:
    return features_in_context(list(_problems(sketch, None, controls)))


def minimum_error(sketch: Sketches, threads: int | None) -> Results:
    histograms = (problem.data for problem in _problems(sketch))
    count = len(sketch.lengths)
    return _estimate_each(minimum_error_cut, histograms, count, ("is_marginal",), cut=())


def find_cutpoints(
    samples: Ragged, targets: Array, norms: Array | None, request: Request, threads: int | None
) -> Results:
    """`targets` has rows of a rate and a cost for each problem."""
    assert samples.codes is not None
    operands = samples.x, samples.weights or Operand(np.ones(())), Operand(samples.codes)

    def problem(i: int) -> TwoSamples:
        own = slice(*samples.offsets[i : i + 2])
        x, weights, codes = (read(samples, operand, own) for operand in operands)
        return TwoSamples(x, weights, codes, targets[i], None if norms is None else norms[i])

    count, find = len(targets), partial(find_cutpoint, request)
    shapes = {"figures": (targets.shape[1], N_FIGURES), "n": (2,)}
    return _estimate_each(find, map(problem, range(count)), count, ["is_above"], **shapes)
