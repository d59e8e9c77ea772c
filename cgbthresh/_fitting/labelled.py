"""fit: a model from samples whose classes are known."""

import math
import numbers
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._blocks import ELEMENTS
from .._inputs.encoding import check_labels, encode
from .._inputs.libraries import is_lazy
from .._inputs.options import brief, check_options
from .._inputs.pairing import paired
from .._math.criteria import bic, n_parameters, normal_log_likelihood
from .._math.moments import Moments, merge_all
from .._math.transforms import Scale
from .._types import Array, Axis, Invalid, Numbers
from .data.histogram import smallest_steps, sorted_histogram
from .data.samples import Batch, Samples
from .methods.moments import class_moments
from .result import Fit, make_fit


def fit(
    x: Numbers,
    y: Any,
    *,
    axis: Axis = 0,
    weights: Numbers | None = None,
    equal_sigma: bool = False,
    ddof: float = 0,
    invalid: Invalid = "raise",
    threads: int | None = None,
) -> Fit:
    """Fit a Gaussian to each class of labelled samples.

    Parameters
    ----------
    x : array_like
        Samples along `axis`; the other axes are a batch of independent problems. NaN, infinite
        and masked samples are left out.
    y : array_like
        The label of each sample: numbers, strings, booleans or categories. Samples with a missing
        label are left out. If 1-D, it runs along `axis`.
    axis : int, str, tuple or None
        The axes that hold samples; None is all of them.
    weights : array_like, optional
        How many times each sample counts. If 1-D, they run along `axis`.
    equal_sigma : bool
        Pool the classes' variances.
    ddof : float
        Each class's variance is divided by its weight less this.
    invalid : {"raise", "nan"}
        What a problem that cannot be fitted gives: a ValueError that names it, or NaN.
    threads : int, optional
        The most threads to use.

    Returns
    -------
    Fit
        Its labels are sorted, and its priors are the classes' shares of the sample.

    Examples
    --------
    >>> model = cgbthresh.fit([1, 2, 3, 7, 8, 9], ["well"] * 3 + ["ill"] * 3)
    >>> model.labels.tolist(), model.mu.tolist(), float(model.threshold)
    (['ill', 'well'], [8.0, 2.0], 5.0)
    """
    refuse = check_options(invalid, threads)
    if not isinstance(ddof, numbers.Real) or not 0 <= ddof < math.inf:
        raise ValueError(f"ddof is {brief(ddof)} and must be a number that is not negative")
    given = paired(axis, x=x, y=y, weights=weights)
    problems: Batch
    if is_lazy(*given.arguments.values()):
        from .dask import labelled

        problems, labels, moments = labelled.class_moments(given, refuse, threads)
        find_steps = partial(labelled.smallest_steps, problems, threads)
    else:
        labels, counts, codes = encode(given.arguments.get("y"))
        problems = Samples(given.replace(y=codes), refuse)
        check_labels(labels, counts)
        moments = class_moments(problems, len(labels), threads)
        find_steps = partial(_smallest_steps, problems, threads)
    with np.errstate(all="ignore"):
        return _from_moments(problems, moments, find_steps, labels, bool(equal_sigma), float(ddof))


def _smallest_steps(problems: Samples, threads: int | None, wanted: Array) -> Array:
    steps = np.zeros(len(wanted))
    for rows, x, weights in problems.blocks(ELEMENTS // max(1, problems.n_samples)):
        if wanted[rows].any():
            steps[rows] = smallest_steps(
                sorted_histogram(x, weights, rows.stop - rows.start, threads)
            )
    return steps


def _from_moments(
    problems: Batch,
    moments: Moments,
    find_steps: Callable[[Array], Array],
    labels: Array,
    equal_sigma: bool,
    ddof: float,
) -> Fit:
    """`moments` has a row for each problem and a column for each class."""
    n, squares, freedom = moments.weight, moments.squares, moments.weight - ddof
    varies = moments.step < np.inf
    if equal_sigma:
        squares, freedom, varies = (
            np.broadcast_to(a.sum(axis=1, keepdims=True), n.shape)
            for a in (squares, freedom, varies)
        )
    variance = squares / freedom

    def reject(bad: Array, reason: str) -> None:
        names = labels.tolist()
        problems.reject(
            np.asarray(bad.any(axis=1)), lambda p: f"class {names[bad[p].argmax()]!r} {reason}"
        )

    reject(n == 0, "has no samples")
    reject((varies == 0) & (n <= 1), "has too few samples: one")
    reject(varies == 0, "has no spread: its samples are constant")
    reject(freedom <= 0, f"has too few samples for ddof={ddof:g}")
    reject(
        ~((variance > 1e-300) & (variance < np.inf)),
        "has a variance beyond the range of float64, so rescale the data",
    )

    # The step between successive samples is only an upper bound, and depends on their order. The
    # true one needs a sort, and matters only where it could exceed a sigma.
    coarse = (moments.step.min(axis=1) ** 2 > variance.min(axis=1)) & ~problems.invalid
    step = np.where(coarse, find_steps(coarse), 0) if coarse.any() else np.zeros(len(n))

    total, n_classes = n.sum(axis=1), len(labels)
    of_labels = (n * np.log(n / total[:, None])).sum(axis=1)
    of_samples = (-0.5 * (n * np.log(2 * np.pi * variance) + moments.squares / variance)).sum(
        axis=1
    )
    # The rival is one Gaussian for all classes, so that the labels say nothing about x.
    together = merge_all(np.transpose(moments, (2, 0, 1)))
    rival = of_labels + normal_log_likelihood(total, np.sqrt(together.squares / total))
    return make_fit(
        problems,
        "labelled",
        labels,
        equal_sigma,
        Scale(),
        mu=moments.last + moments.mean,
        sigma=np.sqrt(variance),
        n=n,
        log_likelihood=of_labels + of_samples,
        distinct=bic(of_labels + of_samples, n_parameters(n_classes, equal_sigma), total)
        < bic(rival, n_classes + 1, total),
        has_size=np.ones(len(n), bool),
        converged=np.ones(len(n), bool),
        step=step,
    )
