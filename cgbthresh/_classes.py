"""Classes: a batch of models, each of any number of Gaussian classes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from ._inputs.labels import class_keys, label_array
from ._inputs.libraries import as_one_array
from ._inputs.options import brief
from ._models import rules, scales
from ._models.beside import as_cuts
from ._models.decisions import Decision, decide
from ._models.matching import names_among, per_class, per_model
from ._models.names import names_of
from ._models.parameters import checked_tables, is_typed, refuse_lone_prior
from ._models.rules import Tables
from ._models.samples import own_samples, samples_like
from ._models.storage import ModelBatch, frozen
from ._types import Array, Axis, Floats, Numbers, PerClass, Regions, Transform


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
        A distinct name for each class. By default, the labels of the last axis of `mu`.
    transform : str or tuple, optional
        The scale on which the classes are Gaussian: "log", "log1p", "sqrt", "logit", "asinh" or
        ``("asinh", cofactor)``. `mu` and `sigma` are on it; every x is in the data's units.

    Labels along the other axes, such as a DataFrame's index, name the models. Labelled samples,
    cuts and priors are then matched to those names.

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
        mu: PerClass,
        sigma: PerClass,
        prior: PerClass | None = None,
        *,
        cost: PerClass | None = None,
        labels: Iterable[Any] | None = None,
        transform: Transform | Array = None,
    ) -> None:
        refuse_lone_prior(prior)
        weights = {"prior": 1 if prior is None else prior, "cost": 1 if cost is None else cost}
        given = {n: as_one_array(n, v) for n, v in ({"mu": mu, "sigma": sigma} | weights).items()}
        labels = class_keys(given["mu"]) if labels is None else labels
        classes = None if labels is None else label_array(labels)
        names = names_among(list(given.values()))
        arrays, dtype = checked_tables(
            {n: per_class(n, value, classes, names, strict=True) for n, value in given.items()}
        )
        *batch, n_classes = arrays["mu"].shape
        if classes is not None and not len(classes) == len(set(classes.tolist())) == n_classes:
            found = brief(classes.tolist())
            raise ValueError(f"labels must be {n_classes} distinct names, not {found}")
        names = tuple(each.broadcast(tuple(batch)) for each in names)
        if transform is not None:
            arrays |= scales.scale_arrays(scales.as_scales(transform, tuple(batch)), tuple(batch))
        self._assign(arrays=arrays, labels=classes, dtype=dtype, names=names)

    @property
    def mu(self) -> Floats:
        """The means, on the scale of `transform`."""
        return frozen(self._in_dtype(self._arrays["mu"]))

    @property
    def sigma(self) -> Floats:
        """The standard deviations, on the scale of `transform`."""
        return frozen(self._in_dtype(self._arrays["sigma"]))

    @cached_property
    def prior(self) -> Floats:
        """The priors, which sum to 1."""
        weights = self._arrays["prior"]
        with np.errstate(under="ignore"):  # scaling by a power of two keeps the sum finite
            scaled = np.ldexp(weights, -np.frexp(weights.max(axis=-1, keepdims=True))[1])
            return frozen(self._in_dtype(scaled / scaled.sum(axis=-1, keepdims=True)))

    @property
    def cost(self) -> Floats:
        """The cost of misclassifying a member of each class."""
        return frozen(self._in_dtype(self._arrays["cost"]))

    @property
    def labels(self) -> Array | None:
        """The names of the classes, if they have any."""
        return self._labels

    @property
    def transform(self) -> Any:
        """The scale on which the classes are Gaussian; an array of them if the models differ."""
        return scales.name_of(self._scale, self._batch)

    @cached_property
    def thresholds(self) -> Floats:
        """K - 1 non-decreasing cuts between neighbours in order of mean.

        A class that its neighbours squeeze out gets an empty interval where they cross.
        """
        return frozen(self._per_model(self._seen.thresholds()))

    @property
    def threshold(self) -> Any:
        """The threshold between two classes, in the batch shape."""
        if self._n_classes != 2:
            raise ValueError(f"there are {self._n_classes} classes, not two: use .thresholds")
        return self.thresholds[..., 0][()]

    def regions(self) -> Regions:
        """The default rule: the exact one, under which a wide class wins both tails.

        A fit with censored or stray samples, which that would misplace, has `thresholds` instead.

        Returns
        -------
        edges : ndarray, shape (..., 2K - 2)
            Where the winner changes, in order, padded with ``inf``.
        winners : ndarray, shape (..., 2K - 1)
            The index of the class that wins each interval, padded with -1.
        """
        return Regions(*map(self._per_model, self._seen.regions()))

    def classify(self, x: Numbers, *, at: Numbers | None = None, axis: Axis = None) -> Any:
        """The index of the class that wins at each x, or -1 where x is NaN.

        Parameters
        ----------
        x : array_like
            Samples, which broadcast against the batch shape. Dask's give a lazy result.
        at : array_like, optional
            K - 1 non-decreasing cuts to use in place of `regions`. The classes lie between
            them in order of mean, and an x on a cut goes below.
        axis : int, str or tuple, optional
            The axes of `x` that hold samples; only its other axes meet the batch.
        """
        if at is None:
            model, rule = self, self._seen.regions()
        else:
            model, cuts = self._beside_cuts(at)
            rule = rules.regions_of_cuts(model._tables, cuts)
        classes = model._decide(partial(rules.classify, rule), x, axis)
        return classes if classes.ndim else classes[()]

    def posterior(self, x: Numbers, *, axis: Axis = None) -> Any:
        """The probability of each class at each x, on a new last axis. Costs play no part.

        `x` and `axis` are as in `classify`. Where the rule is `thresholds`, the outermost classes
        keep, further out, the highest odds that they reach.
        """
        decision = partial(self._seen.posteriors, is_typed(x))
        return self._decide(decision, x, axis)

    def confusion(self, *, at: Numbers | None = None) -> Floats:
        """P(decide j | class i) at ``[..., i, j]``, under `regions` or the cuts `at`."""
        model, cuts = (self, None) if at is None else self._beside_cuts(at)
        return np.asarray(model._per_model(model._seen.confusion(cuts)))

    def _error_rate(self) -> Any:
        """The share misclassified; 1 less the diagonal would lose a small one."""
        wrong = self.confusion().sum(axis=-1, where=~np.eye(self._n_classes, dtype=bool))
        return (self.prior * wrong).sum(axis=-1)

    def _decide(self, decision: Decision, x: Any, axis: Axis) -> Any:
        x, axis = samples_like(x, axis, self._names, self._batch)
        return decide(decision, x, self._rows, axis)

    def _beside_cuts(self, at: Any) -> tuple[Self, Array]:
        """The model and the cuts, broadcast to one batch; the cuts with a row for each model."""
        n_cuts = self._n_classes - 1
        cuts = as_cuts(per_model("at", at, self._names, n_cuts=n_cuts), self._batch, n_cuts)
        return self._broadcast(cuts.shape[:-1]), cuts.reshape(-1, cuts.shape[-1])

    def replace(self, *, prior: PerClass | None = None, cost: PerClass | None = None) -> Self:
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
            name: per_class(name, as_one_array(name, value), labels, self._names, strict=False)
            for name, value in given.items()
            if value is not None
        }
        tables, _ = checked_tables({n: self._arrays[n] for n in Tables._fields} | changes)
        model = self._broadcast(tables["mu"].shape[:-1])
        return model._with(arrays=model._arrays | tables)

    def plot(self, data: Numbers | None = None, ax: Any = None) -> Any:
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
        from ._models.plot import plot

        if self._batch:
            raise ValueError(f"plot draws one model, not a batch of shape {self._batch}: index it")
        return plot(self, own_samples(data, self._names), ax)

    @staticmethod
    def from_sklearn(model: Any) -> Classes:
        """From a fitted GaussianNB, as a batch of features, or a one-feature GaussianMixture.

        The classes keep scikit-learn's order, so `classify` agrees with its ``predict``. The
        features keep their names.
        """
        from ._inputs.sklearn import parameters

        arguments, features = parameters(model)
        classes = Classes(**arguments)
        return classes._with(names=names_of([features], classes._batch) if classes._batch else ())

    def __repr__(self) -> str:
        if self._batch:
            fields = [f"batch={self._batch}", f"classes={self._n_classes}"]
        else:
            names = ["mu", "sigma", "prior"] + ["cost"] * bool((self.cost != 1).any())
            fields = [f"{n}={_brief([f'{v:.6g}' for v in getattr(self, n)])}" for n in names]
        if self._labels is not None:
            fields.append(f"labels={_brief(list(map(repr, self._labels.tolist())))}")
        if isinstance(transform := self.transform, np.ndarray):  # how many models have each
            fields.append(f"transform={dict(Counter(transform.flat))}")
        elif transform is not None:
            fields.append(f"transform={transform!r}")
        return f"{type(self).__name__}({', '.join(fields)})"


def _brief(items: list[str]) -> str:
    return f"[{', '.join(items if len(items) <= 8 else [*items[:3], '...', *items[-2:]])}]"
