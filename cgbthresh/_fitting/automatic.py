"""find_threshold: one cut from one call, on a scale and with a model of its own choice."""

from __future__ import annotations  # so that help() shows the short names of types

from typing import Any, NamedTuple, get_type_hints

import numpy as np

from .._inputs.frames import labelled
from .._inputs.labels import is_pandas_like
from .._inputs.options import check_options
from .._inputs.pairing import paired
from .._math.transforms import Scale
from .._types import Array, Axis, ControlSamples, Invalid, Limits, Numbers
from .._warnings import warn
from .batches.batch import Batch
from .batches.limits import instrument_of, ranges_of
from .batches.sketches import Sketching
from .batches.summary import Summarised
from .controls import controls_of
from .driver import batch_of, by_column, estimate, labelled_like, on_backend
from .result import Fit, make_fit

_COLOUR_CHANNELS = 3, 4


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
        values = self.model._confidence
        if is_pandas_like(self.separated):
            return labelled(np.array(values), self.separated.axes, "confidence")
        return values


Split.__annotations__ = get_type_hints(Split)  # the public module lacks the names in them
Split.__module__ = "cgbthresh"  # pickles then name it by its public path


def find_threshold(
    x: Numbers | Summarised,
    *,
    axis: Axis = None,
    weights: Numbers | None = None,
    by: Any = None,
    limits: Limits = None,
    within: Limits = None,
    controls: ControlSamples = None,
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
    weights, by, limits, progress
        As in `fit_mixture`.
    within : (low, high), optional
        The cut is the best one in this range, and `separated` and `confidence` speak of that cut.
        Samples outside it still count. Either end may be None, and each broadcasts against the
        batch.
    controls : (lower, upper), optional
        Samples known to be of each class, or None, given as in `fit_mixture`. They guide the
        choice of the cut and do not count in the model's priors. Samples that show nothing beyond
        their controls are not separated, and get a cut beyond nearly all of them.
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
        The Gaussians or, if none fit, a description of the two sides. Its rule is that one cut.

    Warns
    -----
    UserWarning
        Once, if some problems are not separated; if the weights are only relative; and if
        `x` looks like a colour image, with three axes, the last of length 3 or 4, and no `axis`.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> x = np.r_[rng.lognormal(0, 0.5, 9000), rng.lognormal(4, 0.5, 1000)]
    >>> threshold, separated, model = cgbthresh.find_threshold(x)
    >>> int((x > threshold).sum()), bool(separated), model.transform
    (1000, True, 'log')
    """
    refuse = check_options(invalid, threads)
    axis = by_column(x, axis)
    given = paired(axis, by, x=x, weights=weights)
    problems = batch_of(given, refuse)
    instrument = instrument_of(problems, Scale(), limits)
    estimator = on_backend("find_thresholds", may_be_counts=problems.dtype.kind != "b")
    known = controls_of(problems, controls, 2), ranges_of(problems, within)
    arrays = estimate(
        estimator, problems, instrument, Sketching(threads), *known, progress=progress
    )
    shape = problems.layout.shape
    if (
        axis is None
        and weights is None
        and by is None
        and len(shape) == 3
        and shape[2] in _COLOUR_CHANNELS
    ):
        warn(
            f"x has shape {shape} and looks like a colour image, whose channels are pooled into "
            "one problem. Convert it to grey, or pass axis=(0, 1) for a cut in each channel; "
            "axis=(0, 1, 2) pools them without this warning."
        )
    scale = Scale(arrays.pop("kind"), arrays.pop("cofactor"))
    arrays["step"], arrays["one_cut"] = np.zeros(problems.count), np.ones(problems.count, bool)
    model = make_fit(problems, "mixture", None, scale, instrument, arrays)
    threshold, separated = model.threshold, model.separated
    _warn_of_one_class(problems, ~np.ravel(separated) & ~problems.invalid)
    return Split(
        labelled_like(given, problems, threshold, "threshold"),
        labelled_like(given, problems, separated, "separated"),
        model,
    )


def _warn_of_one_class(problems: Batch, doubtful: Array) -> None:
    if not doubtful.any():
        return
    first = problems.describe(int(doubtful.argmax()))
    if problems.shape:
        warn(
            f"{doubtful.sum()} of {doubtful.size} problems are not separated into two classes, so "
            f"their thresholds are only guesses; .separated says which. The first is {first}."
        )
    else:
        warn(f"{first} is not separated into two classes, so the threshold is only a guess")
