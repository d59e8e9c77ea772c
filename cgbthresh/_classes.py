"""Classes: a batch of models, each of any number of Gaussian classes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _rules
from ._arguments import Array, Operand, Shape, as_operand, result_dtype
from ._axes import Axis, as_cuts, batch_beside
from ._labels import (
    by_column,
    by_label,
    by_row,
    class_keys,
    column_names,
    is_by_row,
    label_array,
    row_names,
)
from ._model_batch import ModelBatch, frozen
from ._parameters import checked_tables, is_typed, refuse_lone_prior
from ._rules import Regions, Tables

Weights: TypeAlias = ArrayLike | Mapping[Any, ArrayLike]


class Classes(ModelBatch):
    """An immutable batch of models of Gaussian classes.

    Parameters
    ----------
    mu, sigma : array_like
        Means and standard deviations. The class is on the last axis, which holds from 2 to 4,096;
        any axes before it are the batch. A model with a NaN gives NaN, or -1 for a class.
    prior : array_like or mapping, optional
        Weights on any scale, equal by default. A mapping or Series is matched to `labels`.
    cost : array_like or mapping, optional
        The cost of misclassifying a member of each class, 1 by default.
    labels : sequence, optional
        A distinct name for each class. By default, the index of `mu` if that is a Series.

    Examples
    --------
    >>> model = cgbthresh.Classes([0, 3, 7], [1, 1, 1], labels=["low", "middle", "high"])
    >>> model.thresholds
    array([1.5, 5. ])
    >>> model.classify([-1, 4, 9])
    array([0, 1, 2])
    """

    __module__ = "cgbthresh"  # pickles then name the class by its public path

    def __init__(
        self,
        mu: Weights,
        sigma: Weights,
        prior: Weights | None = None,
        *,
        cost: Weights | None = None,
        labels: Iterable[Any] | None = None,
    ) -> None:
        labels = class_keys(mu) if labels is None else labels
        rows = row_names(mu, sigma, prior, cost)
        names = None if labels is None else label_array(labels)
        refuse_lone_prior(prior)
        weights = {"prior": 1 if prior is None else prior, "cost": 1 if cost is None else cost}
        given = {"mu": mu, "sigma": sigma} | weights
        arrays, dtype = checked_tables({n: by_label(n, v, names, rows) for n, v in given.items()})
        n_classes = arrays["mu"].shape[-1]
        if names is not None and not len(names) == len(set(names.tolist())) == n_classes:
            raise ValueError(f"labels must be {n_classes} distinct names, not {names.tolist()}")
        self._assign(arrays=arrays, labels=names, dtype=dtype)

    @property
    def mu(self) -> Array:
        """The means."""
        return frozen(self._in_dtype(self._arrays["mu"]))

    @property
    def sigma(self) -> Array:
        """The standard deviations."""
        return frozen(self._in_dtype(self._arrays["sigma"]))

    @cached_property
    def prior(self) -> Array:
        """The priors, which sum to 1."""
        weights = self._arrays["prior"]
        with np.errstate(under="ignore"):  # scaling by a power of two keeps the sum finite
            scaled = np.ldexp(weights, -np.frexp(weights.max(axis=-1, keepdims=True))[1])
            return frozen(self._in_dtype(scaled / scaled.sum(axis=-1, keepdims=True)))

    @property
    def cost(self) -> Array:
        """The cost of misclassifying a member of each class."""
        return frozen(self._in_dtype(self._arrays["cost"]))

    @property
    def labels(self) -> Array | None:
        """The names of the classes, if they have any."""
        return self._labels

    @cached_property
    def thresholds(self) -> Array:
        """K - 1 non-decreasing cuts between neighbours in order of mean.

        A class that its neighbours squeeze out gets an empty interval where they cross.
        """
        return frozen(self._per_model(_rules.ordered_cuts(self._tables)[0]))

    @property
    def threshold(self) -> Any:
        """The threshold between two classes, in the batch shape."""
        if self._n_classes != 2:
            raise ValueError(f"there are {self._n_classes} classes, not two: use .thresholds")
        return self.thresholds[..., 0][()]

    def regions(self) -> Regions:
        """The exact rule, under which a wide class wins both tails.

        Returns
        -------
        edges : ndarray, shape (..., 2K - 2)
            Where the winner changes, in order, padded with ``inf``.
        winners : ndarray, shape (..., 2K - 1)
            The index of the class that wins each interval, padded with -1.
        """
        return Regions(*map(self._per_model, _rules.exact_regions(self._tables)))

    def classify(self, x: ArrayLike, *, at: ArrayLike | None = None, axis: Axis = None) -> Any:
        """The index of the class that wins at each x, or -1 where x is NaN.

        Parameters
        ----------
        x : array_like
            Samples, which broadcast against the batch shape.
        at : array_like, optional
            K - 1 non-decreasing cuts to use in place of the exact rule. The classes lie between
            them in order of mean, and an x on a cut goes below.
        axis : int or tuple of int, optional
            The axes of `x` that hold samples; only its other axes meet the batch.
        """
        if at is None:
            model, rule = self, _rules.exact_regions(self._tables)
        else:
            model, cuts = self._beside_cuts(at)
            rule = _rules.regions_of_cuts(model._tables, cuts)
        samples, rows, shape = model._beside_samples(x, axis)
        return _rules.classify(rule, samples, rows, shape)[()]

    def posterior(self, x: ArrayLike, *, axis: Axis = None) -> Array:
        """The probability of each class at each x, on a new last axis. Costs play no part.

        `x` and `axis` are as in `classify`.
        """
        samples, rows, shape = self._beside_samples(x, axis)
        typed = [samples.values] if is_typed(x) else []
        dtype = result_dtype([np.empty(0, self._dtype), *typed])
        return _rules.posteriors(self._tables, samples, rows, shape, dtype)

    def confusion(self, *, at: ArrayLike | None = None) -> Array:
        """P(decide j | class i) at ``[..., i, j]``, under the exact rule or the cuts `at`."""
        model, cuts = (self, None) if at is None else self._beside_cuts(at)
        return np.asarray(model._per_model(_rules.confusion(model._tables, cuts)))

    def _error_rate(self) -> Any:
        """The share misclassified; 1 less the diagonal would lose a small one."""
        wrong = self.confusion().sum(axis=-1, where=~np.eye(self._n_classes, dtype=bool))
        return (self.prior * wrong).sum(axis=-1)

    def _beside_samples(self, x: Any, axis: Axis) -> tuple[Operand, Array, Shape]:
        """The samples, the row of the tables for each, and the shape that they broadcast to."""
        if self._columns is not None and column_names(x) is not None:
            x, axis = by_column("x", x, self._columns), None
        elif self._columns is not None and axis is None and self._batch:
            x = by_row("x", x, self._columns) if is_by_row(x, self._columns) else x
        samples = as_operand("x", x)
        batch, shape = batch_beside(samples.values.shape, self._batch, axis)
        return samples, self._rows.reshape(batch), shape

    def _beside_cuts(self, at: Any) -> tuple[Self, Array]:
        """The model and the cuts, broadcast to one batch; the cuts with a row for each model."""
        cuts = as_cuts(by_row("at", at, self._columns), self._batch, self._n_classes - 1)
        return self._broadcast(cuts.shape[:-1]), cuts.reshape(-1, cuts.shape[-1])

    def replace(self, *, prior: Weights | None = None, cost: Weights | None = None) -> Self:
        """A copy with other priors or costs. A mapping or Series is matched to `labels`.

        Examples
        --------
        >>> model = cgbthresh.Classes([0, 3], 1, labels=["healthy", "cancer"])
        >>> model.replace(prior={"cancer": 0.05, "healthy": 0.95}).prior
        array([0.95, 0.05])
        """
        labels = np.arange(self._n_classes) if self._labels is None else self._labels
        refuse_lone_prior(prior)
        given = {"prior": prior, "cost": cost}
        changes = {
            n: by_label(n, v, labels, self._columns) for n, v in given.items() if v is not None
        }
        tables, _ = checked_tables({n: self._arrays[n] for n in Tables._fields} | changes)
        model = self._broadcast(tables["mu"].shape[:-1])
        return model._with(arrays=model._arrays | tables)

    def plot(self, data: ArrayLike | None = None, ax: Any = None) -> Any:
        """Draw one model's weighted densities, boundaries and errors. Needs matplotlib.

        Parameters
        ----------
        data : array_like, optional
            Samples, drawn as a histogram behind the model. A fit of one column of a table
            takes that column from a table.
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default, in a new figure.

        Returns
        -------
        matplotlib.axes.Axes
        """
        from ._plot import plot

        if self._batch:
            raise ValueError(f"plot draws one model, not a batch of shape {self._batch}: index it")
        if self._columns is not None and self._columns.tolist() in (column_names(data) or ()):
            data = by_column("data", data, self._columns)
        return plot(self, data, ax)

    @staticmethod
    def from_sklearn(model: Any) -> Classes:
        """From a fitted GaussianNB, as a batch of features, or a one-feature GaussianMixture.

        The classes keep scikit-learn's order, so `classify` agrees with its ``predict``.
        """
        from ._sklearn import parameters

        return Classes(**parameters(model))

    def __repr__(self) -> str:
        if self._batch:
            fields = [f"batch={self._batch}", f"classes={self._n_classes}"]
        else:
            names = ["mu", "sigma", "prior"] + ["cost"] * bool((self.cost != 1).any())
            fields = [f"{n}={_brief([f'{v:.6g}' for v in getattr(self, n)])}" for n in names]
        if self._labels is not None:
            fields.append(f"labels={_brief(list(map(repr, self._labels.tolist())))}")
        return f"{type(self).__name__}({', '.join(fields)})"


def _brief(items: list[str]) -> str:
    return f"[{', '.join(items if len(items) <= 8 else [*items[:3], '...', *items[-2:]])}]"
