"""find_threshold: one cut from one call, on a scale and with a model of its own choice."""

from __future__ import annotations  # so that help() shows the short names of types

from typing import Any, NamedTuple

import numpy as np

from .._batches.limits import instrument_of, ranges_of
from .._batches.problems import problems_of
from .._batches.run import estimate, labelled_like
from .._batches.summary import Summarised
from .._inputs.frames import labelled
from .._inputs.libraries import library_of
from .._inputs.options import brief, check_options
from .._inputs.pairing import paired
from .._math.transforms import Scale
from .._results.types import Fit, SplitFit
from .._types import AxisLike, ControlSamples, Invalid, Limits, Numbers, Pooling, WeightsAre, public
from .controls import controls_of

_LINEAR = Scale()


@public
class Split(NamedTuple):
    """The result of `find_threshold`, which unpacks to three fields.

    Attributes
    ----------
    threshold : float or ndarray
        The cut.
    separated : bool or ndarray
        Whether the data show distinct classes.
    model : Fit
        The model whose threshold that is.
    """

    threshold: Any
    separated: Any
    model: Fit

    @property
    def confidence(self) -> Any:
        """The estimated chance that there are two classes and that the cut is good.

        A good cut reaches 90% of the best cut's Matthews correlation with the true classes. The
        confidence is shaped and labelled like `separated`. It is stored with the model, and is NaN
        for a model that was stored without one.
        """
        values = getattr(self.model, "_confidence", np.nan)
        if library_of(self.separated) == "pandas":
            return labelled(np.array(values), self.separated.axes, "confidence")
        return np.asarray(values)[()]


def find_threshold(
    x: Numbers | Summarised,
    *,
    axis: AxisLike = None,
    weights: Numbers | str | None = None,
    weights_are: WeightsAre = None,
    by: Any = None,
    limits: Limits = None,
    within: Limits = None,
    controls: ControlSamples = None,
    related: bool = False,
    progress: bool = False,
    invalid: Invalid = "raise",
    threads: int | None = None,
) -> Split:
    """Find the cut between two classes in unlabelled samples, and say whether there are two.

    A small neural network scores up to 100 candidate cuts, and the best one wins. If two Gaussians
    fit the samples on a linear, root, log or asinh scale, the cut moves to where they cross.
    Ties, counts, floors, ceilings, fill values and a few outliers need no argument.

    The result is a `Split` of three fields. It also has a `~Split.confidence`, which is the
    estimated chance that the cut is good.

    Parameters
    ----------
    x : array_like or Sketch
        Samples along `axis`; the other axes are a batch of independent problems. NaN, infinite
        and masked samples are left out. A histogram is `Sketch.from_histogram`.
    axis : int, str, tuple or None
        The axes that hold samples. By default all do, but each column of a table is a problem.
        An array of three axes that ends in 3 or 4 channels needs it.
    weights, weights_are, by, limits, progress
        As in `fit_mixture`.
    within : (low, high), optional
        The cut is the best one in this range, and `separated` and `confidence` speak of that cut.
        Samples outside it still count. Either end may be None, and each broadcasts against the
        batch.
    controls : (lower, upper), optional
        Samples known to be of each class, or None, given as in `fit_mixture`. They guide the
        choice of the cut and do not count in the model's priors. Samples that show nothing beyond
        their controls are not separated, and get a cut beyond nearly all of them.
    related : bool
        Whether the groups of `by`, or else the problems along the batch's first axis, are one
        measurement on different specimens, such as the wells of a plate. Each gets its own cut,
        informed by the others as far as they turn out to be alike. One that shows a single class
        is not separated, and gets the cut that the others suggest if that suits its samples.
    invalid, threads
        As in `fit`.

    Returns
    -------
    threshold : float or ndarray
        The upper class is ``x > threshold``. Constant samples give their value.
    separated : bool or ndarray
        Whether the data show distinct classes. If not, the cut is only the best guess. For the
        columns or groups of a pandas or Dask table, this and the cut are Series. For groups
        of several columns they are DataFrames.
    model : Fit
        The Gaussians, whose rule is that one cut. Where none fit, it is not `~Fit.gaussian`, and
        has only the cut and the moments and sizes of its two sides.

    Warns
    -----
    UserWarning
        Once, if some problems are not separated.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> x = np.r_[rng.lognormal(0, 0.5, 9000), rng.lognormal(4, 0.5, 1000)]
    >>> threshold, separated, model = cgbthresh.find_threshold(x)
    >>> int((x > threshold).sum()), bool(separated), model.transform
    (1000, True, 'log')
    """
    refuse = check_options(invalid, threads)
    problems = problems_of(paired(axis, by, x=x, weights=weights), refuse, weights_are, threads)
    instrument = instrument_of(problems, _LINEAR, limits)
    known = controls_of(problems, controls, 2), ranges_of(problems, within)
    if not isinstance(related, bool | np.bool_):
        raise TypeError(f"related is {brief(related)} and must be True or False; by takes the keys")
    if related and not problems.shape:
        raise ValueError("related needs several problems, but x is one: pass by or axis")
    arrays = estimate(
        "find_thresholds",
        problems,
        instrument,
        *known,
        pooling=Pooling.ALWAYS if related else Pooling.IF_LONG,
        progress=progress,
        together=related,
        n_specimens=(related and problems.shape[0]) or 1,
        may_be_counts=problems.dtype.kind != "b",
    )
    model = SplitFit._of(problems, arrays, instrument)
    problems.warn(
        ~arrays["separated"], "is not separated into two classes, so its threshold is only a guess"
    )
    threshold = labelled_like(problems, model.threshold, "threshold")
    return Split(threshold, labelled_like(problems, model.separated, "separated"), model)
