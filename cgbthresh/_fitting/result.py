"""Fit: Classes that came from data, and know how sure they are."""

from __future__ import annotations

import math
import numbers
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from .._arguments import FLOAT64, Array
from .._axes import Axis
from .._chunks import row_chunks
from .._classes import Classes, Weights
from .._labels import batch_index, is_pandas
from . import interval

if TYPE_CHECKING:
    from .problems import Batch


class Interval(NamedTuple):
    lower: Any
    upper: Any


def normal_log_likelihood(total: Array, deviation: Array) -> Array:
    """Of the one Gaussian that fits samples of this total weight and standard deviation."""
    return np.asarray(-total * (np.log(deviation) + (1 + math.log(2 * math.pi)) / 2))


def bic(log_likelihood: Array, n_parameters: Any, total: Array) -> Array:
    return np.asarray(n_parameters * np.log(total) - 2 * log_likelihood)


def make_fit(problems: Batch, labels: Array | None, equal_sigma: bool, **arrays: Array) -> Fit:
    """From arrays with a row for each problem. Those of invalid problems are overwritten."""
    count = len(problems.invalid)
    arrays = {name: np.array(array, order="C") for name, array in arrays.items()}
    for array in arrays.values():
        array[problems.invalid] = False if array.dtype == bool else np.nan
    arrays |= {
        "prior": arrays["n"],
        "cost": np.ones_like(arrays["n"]),
        "equal_sigma": np.full(count, equal_sigma),
        "prior_is_known": np.zeros(count, bool),
    }
    if problems.columns is not None:
        arrays["columns"] = problems.columns
    model = object.__new__(Fit)
    model._assign(
        arrays={name: a.reshape(problems.batch + a.shape[1:]) for name, a in arrays.items()},
        labels=labels,
        dtype=FLOAT64,
    )
    return model


class Fit(Classes):
    """The `Classes` that `fit` or `fit_mixture` found, with what the data say about them.

    A fit of a DataFrame's columns remembers their names: ``model["age"]`` is the fit of one, and
    `classify` and `posterior` take a table's columns by name.
    """

    __module__ = "cgbthresh"

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        raise TypeError("a Fit comes from fit or fit_mixture; Classes takes parameters")

    @property
    def n(self) -> Array:
        """The samples in each class: their total weight, or for a mixture the expected one."""
        return self._arrays["n"]

    @property
    def log_likelihood(self) -> Any:
        """Of the samples, and of their labels if they had any."""
        return self._arrays["log_likelihood"][()]

    @property
    def bic(self) -> Any:
        """The Bayesian information criterion; lower is better."""
        k = self._n_classes
        n_parameters = np.where(self._arrays["equal_sigma"], 2 * k, 3 * k - 1)
        return bic(self.log_likelihood, n_parameters, self.n.sum(axis=-1))[()]

    @property
    def converged(self) -> Any:
        """Whether the fit reached a maximum of the likelihood that is not degenerate."""
        return self._arrays["converged"][()]

    @property
    def separation(self) -> Any:
        """The smallest Ashman's D between neighbours, with a sigma of at least the data's step."""
        ordered = self._tables.columns(self._tables.order_of_mean())
        sigma = np.maximum(ordered.sigma, self._arrays["step"].reshape(-1, 1))
        gaps = np.diff(ordered.mu / 2, axis=1) / np.hypot(sigma[:, :-1] / 2, sigma[:, 1:] / 2)
        return self._per_model(math.sqrt(2) * gaps.min(axis=1))

    @property
    def separated(self) -> Any:
        """Whether the data show distinct classes: `bic` beats one class and `separation` > 2."""
        return self.converged & (self.bic < self._arrays["rival_bic"]) & (self.separation > 2)

    def interval(self, level: float = 0.95) -> Interval:
        """The stretch around each threshold where the data do not say which class should win.

        It is a confidence interval for the threshold, and its ends may be infinite. Priors that
        were set by `replace` count as known.

        Returns
        -------
        lower, upper : float or ndarray
            In the batch shape for two classes, and else in the shape of `thresholds`.
        """
        if not isinstance(level, numbers.Real) or not 0 < level < 1:
            raise ValueError(f"level is {level!r} and must be between 0 and 1")
        k, rows = self._n_classes, self._rows.ravel()
        ends = np.empty((2, len(rows), k - 1))
        with np.errstate(all="ignore"):
            for chunk in row_chunks(len(rows), 36 * k):
                part = self._take(rows[chunk])
                ends[:, chunk] = interval.ends(float(level), part._tables, part._arrays)
        return Interval(*(self._per_model(end[:, 0] if k == 2 else end) for end in ends))

    def replace(self, *, prior: Weights | None = None, cost: Weights | None = None) -> Self:
        """A copy with other priors or costs; priors set here count as known in `interval`."""
        model = super().replace(prior=prior, cost=cost)
        if prior is None:
            return model
        return model._with(arrays=model._arrays | {"prior_is_known": np.ones(model._batch, bool)})

    def __getitem__(self, index: Any) -> Self:
        """Index the batch, by position or by the names of columns. An integer is a position."""
        return super().__getitem__(batch_index(index, self._columns))

    def classify(self, x: ArrayLike, *, at: ArrayLike | None = None, axis: Axis = None) -> Any:
        """As `Classes.classify`. A pandas table, taken by column name, comes back labelled."""
        classes, columns = super().classify(x, at=at, axis=axis), self._columns
        if columns is None or not is_pandas(x, "DataFrame") or classes.ndim != columns.ndim + 1:
            return classes
        import pandas

        index = x.index  # type: ignore[union-attr]
        if columns.ndim == 0:
            return pandas.Series(classes, index, name=columns.tolist())
        if columns.ndim == 1:
            return pandas.DataFrame(classes, index, pandas.Index(columns.tolist()))
        return classes

    def to_frame(self) -> Any:
        """The results as a pandas DataFrame, with a row for each model."""
        from .table import to_frame

        return to_frame(self)
