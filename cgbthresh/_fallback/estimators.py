"""The estimators over a batch, one problem after another."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from .._math.information import packed
from .._math.instrument import Instrument
from .._math.moments import N_MOMENTS
from .._math.transforms import Scale
from .._types import Array, Controls, Models, Results, Shape, Sketches
from .choice import compare_classes
from .find_threshold import find_threshold
from .histograms import Points
from .invalid import InvalidProblem
from .kittler_illingworth import minimum_error_cut
from .labelled import LabelledProblem, fit_classes
from .mixture import fit_mixture
from .observed import Problem, observe, on_scale
from .priors import fit_prior
from .samples import Moments, Tallies
from .sketches import instrument_of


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
    sums: Array, instrument: Instrument | None, steps: Array | None
) -> Iterator[LabelledProblem]:
    no_tallies = np.zeros((len(Tallies._fields), sums.shape[2]))
    for i, own in enumerate(sums):
        scale, *limits = instrument_of(i, instrument)
        tallies = Tallies(*(own[N_MOMENTS:] if len(own) > N_MOMENTS else no_tallies))
        limits_on_scale = on_scale(scale, np.array(limits))
        step = 0 if steps is None else steps[i]
        yield LabelledProblem(Moments(*own[:N_MOMENTS]), tallies, limits_on_scale, step)


def fit_labelled(
    sums: Array,
    instrument: Instrument | None,
    steps: Array | None,
    equal_sigma: bool,
    ddof: float,
    threads: int | None,
) -> Results:
    """From the merged results of `class_moments`."""
    count, _, n_classes = sums.shape
    return _estimate_each(
        partial(fit_classes, equal_sigma=equal_sigma, ddof=ddof),
        _labelled_problems(sums, instrument, steps),
        count,
        ("separated", "one_cut", "is_coarse"),
        **dict.fromkeys(("n", "mu", "sigma"), (n_classes,)),
        curvatures=(n_classes, 3),
        log_likelihood=(),
        separation=(),
    )


def fit_mixtures(
    sketch: Sketches,
    instrument: Instrument | None,
    controls: Controls | None,
    n_classes: int,
    equal_sigma: bool,
    trim: bool,
    threads: int | None,
) -> Results:
    return _estimate_each(
        partial(fit_mixture, n_classes=n_classes, equal_sigma=equal_sigma, trim=trim),
        _problems(sketch, instrument, controls),
        len(sketch.lengths),
        ("converged", "separated", "one_cut", "counts"),
        **dict.fromkeys(("n", "mu", "sigma"), (n_classes,)),
        information=(3 * n_classes, 3 * n_classes),
        log_likelihood=(),
        separation=(),
    )


def fit_priors(
    sketch: Sketches,
    instrument: Instrument | None,
    classes: Models,
    threads: int | None,
) -> Results:
    count, n_classes = classes.mu.shape
    problems = (
        (problem._replace(scale=Scale(int(kind), cofactor)), mu, sigma)
        for problem, mu, sigma, kind, cofactor in zip(
            _problems(sketch, instrument), *classes[:2], classes.kind, classes.cofactor, strict=True
        )
    )
    return _estimate_each(
        lambda arguments: fit_prior(*arguments),
        problems,
        count,
        ("converged", "separated"),
        n=(n_classes,),
        information=(3 * n_classes, 3 * n_classes),
        log_likelihood=(),
        separation=(),
    )


def choose_classes(
    sketch: Sketches,
    instrument: Instrument | None,
    most: int,
    threads: int | None,
) -> Results:
    return _estimate_each(
        lambda problem: compare_classes(observe(problem, 1), most),
        _problems(sketch, instrument),
        len(sketch.lengths),
        (),
        bic=(most, 2),
        kept=(),
    )


def find_thresholds(
    sketch: Sketches,
    instrument: Instrument | None,
    controls: Controls | None,
    within: Array | None,
    may_be_counts: bool,
    threads: int | None,
) -> Results:
    ranges = np.tile([-np.inf, np.inf], (len(sketch.lengths), 1)) if within is None else within
    results = _estimate_each(
        lambda arguments: find_threshold(arguments[0], arguments[1], may_be_counts),
        zip(_problems(sketch, instrument, controls), ranges, strict=True),
        len(sketch.lengths),
        ("equal_sigma", "separated", "converged", "counts", "gaussian"),
        **dict.fromkeys(("n", "mu", "sigma"), (2,)),
        **dict.fromkeys(("log_likelihood", "separation", "confidence", "kind", "cofactor"), ()),
        thresholds=(1,),
        information=(6, 6),
    )
    return results | {"kind": results["kind"].astype(np.int8)}


def minimum_error(sketch: Sketches, threads: int | None) -> Results:
    histograms = (problem.data for problem in _problems(sketch))
    count = len(sketch.lengths)
    return _estimate_each(minimum_error_cut, histograms, count, ("is_marginal",), cut=())
