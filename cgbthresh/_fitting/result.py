"""Fit: Classes that came from data, and know how sure they are."""

from __future__ import annotations

from typing import Any, Self

import numpy as np

from .._blocks import row_blocks
from .._classes import Classes
from .._forks import late_import
from .._inputs.frames import with_rows_of
from .._inputs.options import probability
from .._math.criteria import LEAST_SEPARATION, bic, n_parameters, separation
from .._math.instrument import Instrument
from .._math.transforms import Scale
from .._models.scales import names_of_rows, scale_arrays
from .._models.storage import STORED_TYPES, Kind
from .._types import FLOAT64, Array, Axis, Interval, Numbers, PerClass, Results
from . import interval, prevalence
from .batches.batch import Batch
from .table import table_of

__all__ = ["Fit", "Interval", "make_fit"]  # pickles name Interval by this module

_OF_INVALID = {"b": False, "f": np.nan, "O": b""}  # by an array's kind; the last is information


def make_fit(
    problems: Batch,
    kind: Kind,
    labels: Array | None,
    scale: Scale,
    instrument: Instrument | None,
    arrays: Results,
) -> Fit:
    """It takes over the arrays, and overwrites the rows of invalid problems.

    `scale` is for all problems or for each.
    """
    count, shape = problems.count, problems.shape
    if instrument is not None and instrument.has_limits:
        arrays["limits"] = np.stack([instrument.low, instrument.high], axis=1)
    if np.count_nonzero(problems.invalid):
        for name in arrays.keys() - {"equal_sigma"}:
            arrays[name][problems.invalid] = _OF_INVALID[arrays[name].dtype.kind]
    for flag in ("one_cut", "counts", "only_describes"):  # one that is never set need not be stored
        if flag in arrays and not np.count_nonzero(arrays[flag]):
            del arrays[flag]
    arrays["prior"] = arrays["n"]
    arrays.setdefault("cost", np.ones(arrays["n"].shape))
    arrays["prior_is_known"] = np.zeros(count, bool)
    arrays |= scale_arrays(scale, (count,))
    model = object.__new__(Fit)
    model._assign(
        arrays={name: a.reshape(shape + a.shape[1:]) for name, a in arrays.items()},
        labels=labels,
        dtype=FLOAT64,
        names=problems.names,
        kind=kind,
    )
    return model


class Fit(Classes):
    """The `Classes` that a fit found, with what the data say about them.

    It has all the members of `Classes` as well as those below. It remembers the names of its
    problems, so ``model["age"]`` is the fit of one column, and labelled samples are matched to
    those names.
    """

    __module__ = "cgbthresh"

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        raise TypeError("a Fit comes from fit or fit_mixture; Classes takes parameters")

    @staticmethod
    def _of_priors(model: Classes, *arguments: Any) -> Fit:
        """The body of `Classes.fit_prior`, which cannot import the fits above it."""
        problems, scale, arrays = late_import(f"{__package__}.priors").fit_priors(model, *arguments)
        return make_fit(problems, "mixture", model._labels, scale, None, arrays)

    @property
    def n(self) -> Array:
        """The samples in each class: their total weight, or for a mixture the expected one."""
        return self._shown(self._arrays["n"])

    @property
    def log_likelihood(self) -> Any:
        """The log-likelihood of the samples, and of their labels if they had any."""
        return self._arrays["log_likelihood"][()]

    @property
    def bic(self) -> Any:
        """The Bayesian information criterion; lower is better."""
        count = n_parameters(self._n_classes, self._arrays["equal_sigma"])
        count = np.where(self._arrays.get("classes_are_known", False), self._n_classes - 1, count)
        size = np.where(self._arrays["has_size"], self.n.sum(axis=-1), np.nan)
        return bic(self.log_likelihood, count, size)[()]

    @property
    def converged(self) -> Any:
        """Whether the fit reached a maximum of the likelihood that is not degenerate.

        A degenerate class holds only a few samples, or is a spike inside another. For
        `find_threshold`, this is false only of constant samples.
        """
        return self._arrays["converged"][()]

    @property
    def separation(self) -> Any:
        """The smallest Ashman's D between neighbouring classes.

        That is the distance between their means over the root mean square of their sigmas. Except
        for `find_threshold`, a sigma counts as at least one step of quantised data.
        """
        ordered = self._tables.columns(self._tables.order_of_mean())
        return self._per_model(separation(ordered.mu, ordered.sigma, self._arrays["step"].ravel()))

    @property
    def separated(self) -> Any:
        """Whether the data show distinct classes.

        The fit has converged, its `bic` beats one class and its `separation` is above 2. For a
        mixture, the shape of the data must show each class too: skew, heavy tails, a flat top or
        ties within one class do not count. For `find_threshold`, its scorer alone decides.
        """
        if "separated" in self._arrays:
            return self._arrays["separated"][()]
        return self.converged & self._arrays["distinct"] & (self.separation > LEAST_SEPARATION)

    @property
    def _confidence(self) -> Any:
        return self._arrays.get("confidence", np.full(self._batch, np.nan))[()]

    def interval(self, level: float = 0.95) -> Interval:
        """A confidence interval for each threshold.

        It is the stretch in which the data do not say which class should win, and its ends may be
        infinite. Priors that were set by `replace` count as known.

        Returns
        -------
        lower, upper : float or ndarray
            In the batch shape for two classes, and else in the shape of `thresholds`.
        """
        level = probability("level", level)
        k, rows = self._n_classes, self._rows.ravel()
        ends = np.empty((2, len(rows), k - 1))
        with np.errstate(all="ignore"):
            for chunk in row_blocks(len(rows), 36 * k):
                part = self._take(rows[chunk])
                on_scale = interval.ends(level, part._tables, self._kind, part._arrays)
                ends[:, chunk] = [part._classifier.in_units(end) for end in on_scale]
        ends[:, ~self._arrays["has_size"].ravel()] = np.nan
        return Interval(*(self._per_model(end[:, 0] if k == 2 else end) for end in ends))

    def prior_interval(self, level: float = 0.95) -> Interval:
        """A confidence interval for each class's share, such as a prevalence.

        It is Wilson's interval. For a mixture it uses an effective sample size, and presumes that
        the classes are distinct and Gaussian. After `fit_prior` it is a likelihood-ratio interval
        that takes the classes as exact, and holds at a share of 0 too. Priors that were set by
        `replace` count as known.

        Returns
        -------
        lower, upper : ndarray
            In the shape of `prior`.
        """
        level = probability("level", level)
        k, rows = self._n_classes, self._rows.ravel()
        ends = np.empty((2, len(rows), k))
        with np.errstate(all="ignore"):
            for chunk in row_blocks(len(rows), prevalence.N_MARKS * k * k):
                ends[:, chunk] = prevalence.ends(level, self._take(rows[chunk]))
        return Interval(*map(self._per_model, ends))

    def replace(self, *, prior: PerClass | None = None, cost: PerClass | None = None) -> Self:
        """A copy with other priors or costs; priors set here count as known in `interval`."""
        model = super().replace(prior=prior, cost=cost)
        arrays = dict(model._arrays)
        if prior is not None:
            arrays["prior_is_known"] = np.ones(model._batch, bool)
        if prior is not None or cost is not None:
            arrays.pop("cut", None)
            arrays.pop("confidence", None)  # it spoke of that cut
        return model._with(arrays=arrays)

    def classify(
        self,
        x: Numbers,
        *,
        at: Numbers | None = None,
        axis: Axis = None,
        by: Any = None,
        out: Array | None = None,
    ) -> Any:
        """As `Classes.classify`. A pandas table, taken by column name, comes back labelled."""
        classes = super().classify(x, at=at, axis=axis, by=by, out=out)
        columns = next((each.labels for each in self._names if each.of_columns), None)
        if columns is None or out is not None:
            return classes
        columns = np.broadcast_to(columns, self._batch)
        return with_rows_of(x, classes, columns if by is None else columns[0, ...])

    def to_frame(self) -> Any:
        """The results as a pandas DataFrame, with a row for each model.

        The index holds the keys of groups and the names of a table's columns, and otherwise the
        positions in the batch. There is a column ``transform`` if any model has one, and a column
        ``confidence`` for the models of `find_threshold`.
        """
        flat, n_classes = self._take(self._rows.ravel()), self._n_classes
        labels = self._class_labels.tolist()
        columns = {}
        ends = zip(
            ("threshold", "lower", "upper"), (flat.thresholds, *flat.interval()), strict=True
        )
        for name, values in ends:
            for i, column in enumerate(values.reshape(-1, n_classes - 1).T):
                columns[name if n_classes == 2 else f"{name}_{i}"] = column
        columns["error"] = flat._error_rate()
        for name in ("separation", "separated", "converged", "log_likelihood", "bic"):
            columns[name] = getattr(flat, name)
        if (scale := flat._scale) is not None:
            columns["transform"] = names_of_rows(scale)
        for name in ("mu", "sigma", "prior", "n"):
            columns |= {
                f"{name}_{label}": getattr(flat, name)[:, c] for c, label in enumerate(labels)
            }
        if "separated" in self._arrays:  # a model of find_threshold
            columns["confidence"] = flat._confidence
        return table_of(self, columns)


STORED_TYPES["labelled"] = STORED_TYPES["mixture"] = Fit
