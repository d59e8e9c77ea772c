"""What every batch of Gaussian models can say and decide, whether it was given or fitted."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any, Literal, Self

import numpy as np

from .. import _backend
from .._forks import cached_property, late_import
from .._inputs.arrays import broadcast_shape, is_python_number
from .._inputs.matching import as_parameter, per_problem
from .._inputs.options import one_of, probability
from .._inputs.validity import fault
from .._math.normal import normal_quantile
from .._types import (
    FLOAT64,
    Array,
    AxisLike,
    Floats,
    Interval,
    Models,
    Numbers,
    PerClass,
    Regions,
)
from . import rules, scales
from .decider import Decider
from .parameters import checked_tables, per_class, positive_class
from .rules import Classifier
from .storage import Field, frozen


class Model(Decider):
    _mu: Field
    _sigma: Field
    _prior: Field  # as it was given, since normalising rounds it and can underflow
    _cost: Field
    _kind: Field  # of the scale
    _cofactor: Field
    _one_cut: Field  # as in Models

    # A fit has these as fields. They hold for all classes that were given.
    _gaussian: Any = np.True_
    _separated: Any = np.True_
    _separation: Any = np.inf
    _has_size: Any = np.True_
    _may_nest: Any = np.True_
    _is_checked: Any = np.True_
    _margin: Any = 0.0
    _spreads: Any = 0.0
    _limits: Array = np.array([-np.inf, np.inf])
    _knowledge: Any = None

    @property
    def mu(self) -> Floats:
        """The means, on the scale of `transform`."""
        return self._shown(self._mu)

    @property
    def sigma(self) -> Floats:
        """The standard deviations, on the scale of `transform`."""
        return self._shown(self._sigma)

    @property
    def prior(self) -> Floats:
        """The priors, which sum to 1."""
        return self._shares.view()

    @cached_property
    def _shares(self) -> Floats:
        with np.errstate(under="ignore"):  # scaling by a power of two keeps the sum finite
            scaled = np.ldexp(self._prior, -np.frexp(self._prior.max(axis=-1, keepdims=True))[1])
            return self._shown(scaled / scaled.sum(axis=-1, keepdims=True))

    @property
    def cost(self) -> Floats:
        """The cost of misclassifying a member of each class."""
        return self._shown(self._cost)

    @property
    def transform(self) -> Any:
        """The scale on which the classes are Gaussian; an array of them if the models differ."""
        return scales.name_of(self._gaussians.scale, self._batch)

    @property
    def _n_classes(self) -> int:
        return int(self._flat["mu"].shape[1])

    @cached_property
    def _gaussians(self) -> Classifier:
        """Whatever the data say of them."""
        return Classifier(self._models, self._header.dtype)

    @property
    def _models(self) -> Models:
        return Models(*(self._flat[name] for name in Models._fields if name in self._FIELDS))

    @property
    def _classifier(self) -> Classifier:
        return self._gaussians

    def _rule(self, cuts: Array | None) -> Regions:
        return self._gaussians.rule(cuts)

    def _expected(self, cuts: Array | None) -> Array:
        return self._in_dtype(self._gaussians.rates(cuts))

    def _in_dtype(self, values: Array) -> Array:
        with np.errstate(over="ignore", under="ignore"):
            return values.astype(self._header.dtype, copy=False)

    def _shown(self, stored: Array) -> Array:
        """A caller only ever gets a view, since even a read-only array lets its shape be set."""
        return frozen(self._in_dtype(stored)).view()

    def _per_model(self, rows: Array) -> Any:
        """Results with a row for each model, in the batch shape."""
        rows = self._in_dtype(rows) if rows.dtype == FLOAT64 else rows
        return rows.reshape(self._batch + rows.shape[1:])[()]

    def _error_rate(self) -> Any:
        """The fraction misclassified, without the K x K table of `confusion`."""
        return (self.prior * self._per_model(self._classifier.rates(None, by_decision=False))).sum(
            axis=-1
        )

    @property
    def thresholds(self) -> Floats:
        """The K - 1 cuts between neighbouring classes in order of mean, which never decrease.

        A class that its neighbours squeeze out gets an empty interval where they cross.
        """
        return self._thresholds.view()

    @cached_property
    def _thresholds(self) -> Floats:
        return frozen(self._per_model(self._gaussians.thresholds()))

    @property
    def threshold(self) -> Any:
        """The threshold between two classes, in the batch shape."""
        if self._n_classes != 2:
            raise ValueError(f"{self._not_two()}: use .thresholds")
        return self._thresholds[..., 0][()]

    def regions(self) -> Regions:
        """Which class wins where, under the default rule.

        For `Classes` that is the exact rule, under which a wide class wins both tails. A fit has
        `thresholds` as its rule, unless its classes are nested: it is `~Fit.gaussian`, and the far
        crossings lower its error by over 0.01.

        Returns
        -------
        edges : ndarray, shape (..., 2K - 2)
            Where the winner changes, in order, padded with ``inf``.
        winners : ndarray, shape (..., 2K - 1)
            The index of the class that wins each interval, padded with -1.
        """
        return Regions(*map(self._per_model, self._gaussians.rule()))

    def posterior(self, x: Numbers, *, axis: AxisLike = None, by: Any = None) -> Any:
        """The probability of each class at each x, on a new last axis. Costs play no part.

        `x`, `axis` and `by` are as in `classify`. Where the rule is `thresholds`, the outermost
        classes keep, further out, the highest odds that they reach.
        """
        is_plain = type(x) is np.ndarray and axis is None and by is None and self._plain_pair
        if is_plain and (found := rules.posteriors_of_pair(self._plain_pair, x)) is not None:
            return found
        decision = partial(self._classifier.posteriors, not is_python_number(x))
        return self._decide(decision, x, axis, by)

    @cached_property
    def _plain_pair(self) -> tuple[Any, ...]:
        """The arguments of the two-class `posterior` and any turning points, if those say all."""
        models, dtype, _ = self._classifier
        is_pair = self._mu.shape == (2,) and not models.incomplete().any()
        if not is_pair or dtype != FLOAT64 or self._kind:
            return ()
        mu, sigma, prior = (table[0].tolist() for table in models[:3])
        ends = _backend.active.turning_points(models)[0] if models.one_cut[0] else None
        return (mu[0], sigma[0], mu[1], sigma[1], *prior, 1, 1), ends

    def confusion(self, *, at: Numbers | None = None) -> Floats:
        """The chance that a member of class i is classified as j, at ``[..., i, j]``.

        The rule is that of `regions`, or the cuts `at` as in `classify`.
        """
        model, cuts = self._with_cuts(at)
        return np.asarray(model._per_model(model._classifier.rates(cuts)))

    @property
    def auc(self) -> Any:
        """The chance that a member of the class with the larger mean exceeds one of the other.

        This is the area under the ROC curve, for two classes. A tie counts half, as on a coarse
        grid, or on the "sqrt" scale, where all that lies below 0 is observed as 0.
        """
        self._require_two("auc")
        return self._per_model(_backend.active.auc(self._classifier.models))

    def threshold_at(
        self,
        *,
        specificity: Numbers | None = None,
        sensitivity: Numbers | None = None,
        positive: Any = None,
    ) -> Any:
        """The cut between two classes that gives a specificity or a sensitivity, under the model.

        Parameters
        ----------
        specificity, sensitivity : array_like
            One of them: the fraction of the negative or of the positive class on its own side of
            the cut. It broadcasts against the batch. Where samples tie, as on a coarse grid or at a
            limit, the cut gives at least this fraction.
        positive : label, optional
            The positive class. By default it is True or 1, for booleans and for the labels 0 and 1
            or -1 and 1. Other labels need it. Without labels it is the class with the larger mean.
            If it has the smaller one, the positive samples are ``x <= cut``.

        Examples
        --------
        >>> model = cgbthresh.Classes([0, 3], 1, labels=["healthy", "ill"])
        >>> model.threshold_at(specificity=[0.95, 0.99], positive="ill").round(3)
        array([1.645, 2.326])
        """
        self._require_two("threshold_at")
        if (specificity is None) == (sensitivity is None):
            raise ValueError("pass either specificity or sensitivity")
        of_positive = specificity is None
        name, given = ("sensitivity", sensitivity) if of_positive else ("specificity", specificity)
        rates = per_problem(name, given, self._header.axes)
        if found := fault(name, rates, "rate"):
            raise found.error(hint="")
        positive = positive_class(positive, self.labels)
        scores = normal_quantile(rates.floats())
        model = self._broadcast(broadcast_shape({"the batch": self._batch, name: scores.shape}))
        scores = np.broadcast_to(scores, model._batch).ravel()
        limits = np.where(model._is_checked[..., None], model._limits, Model._limits)
        limits = np.broadcast_to(limits, (*model._batch, 2)).reshape(-1, 2).copy()
        models = model._classifier.models._replace(limits=limits)
        cuts = _backend.active.cuts_at(models, scores, of_positive, positive)
        return model._per_model(model._classifier.rounded(cuts)[:, 0])

    def grey_zone(self, certainty: float = 0.9) -> Interval:
        """The stretch between two classes in which neither's posterior reaches `certainty`.

        Parameters
        ----------
        certainty : float
            A probability of at least 0.5. Costs play no part.

        Returns
        -------
        lower, upper : float or ndarray
            An end is infinite if the class on that side is never so certain. The zone then
            includes any far tail that the other, wider class wins back.
        """
        self._require_two("grey_zone")
        if (certainty := probability("certainty", certainty)) < 0.5:
            raise ValueError(f"certainty is {certainty:g} and must be at least 0.5")
        # Costs of (p, 1 - p), in order of mean, cut where the upper class has the posterior p.
        mu, _, _, cost, *_ = self._classifier.models
        is_upper, odds = mu.argsort(kind="stable") == 1, (certainty, 1 - certainty)
        costs = (0 * cost + np.where(is_upper, *pair) for pair in (odds, odds[::-1]))
        return Interval(
            *(self._per_model(self._classifier.thresholds(cost=c)[:, 0]) for c in costs)
        )

    def _require_two(self, member: str) -> None:
        if self._n_classes != 2:
            raise ValueError(f"{self._not_two()}, which {member} needs")

    def _not_two(self) -> str:
        """With the labels, since a stray space or capital makes a class of its own."""
        names = (
            ""
            if self.labels is None
            else f" ({listed(list(map(repr, self.labels.tolist())))[1:-1]})"
        )
        return f"there are {self._n_classes} classes, not two{names}"

    def replace(self, *, prior: PerClass | None = None, cost: PerClass | None = None) -> Self:
        """A copy with other priors or costs. A mapping or Series is matched to `labels`.

        Examples
        --------
        >>> model = cgbthresh.Classes([0, 3], 1, labels=["healthy", "cancer"])
        >>> model.replace(prior={"cancer": 0.05, "healthy": 0.95}).prior
        array([0.95, 0.05])
        """
        given = {"mu": self._mu, "sigma": self._sigma, "prior": self._prior, "cost": self._cost}
        given["sigma"] = self._gaussians.models.sigma.reshape(self._mu.shape)  # never 0
        for name, value in ("prior", prior), ("cost", cost):
            if value is not None:
                value = as_parameter(name, value)
                given[name] = per_class(name, value, self._class_labels, self._header.axes)
        tables, _ = checked_tables(given)
        model = self._broadcast(tables["mu"].shape[:-1])
        return model._with({"prior": tables["prior"], "cost": tables["cost"]})

    def plot(
        self,
        data: Numbers | Mapping[Any, Numbers] | None = None,
        ax: Any = None,
        *,
        kind: Literal["panels", "map"] = "panels",
    ) -> Any:
        """Draw the weighted densities, boundaries and errors. Needs matplotlib.

        A batch of up to 100 models gets a titled panel for each, which marks the fits that are
        not separated. The x axis is even on the model's scale, and labelled in the data's units.
        The y axis is logarithmic if a class would be too low to see.

        Parameters
        ----------
        data : array_like or mapping, optional
            Samples, drawn as a histogram behind the model. Each model takes its own from a table
            or a mapping by name, or from an array that has the batch's axes first or last. For
            groups, pass ``dict(list(x.groupby(keys)))``.
        ax : matplotlib.axes.Axes, optional
            Where to draw, or for a batch an array of axes; by default, in a new figure.
        kind : {"panels", "map"}
            A map draws a batch of any size on one axes, and needs `data`. Each model gets a row
            that is shaded by the logarithm of its histogram, with its cuts. It flags those that
            are not separated, or have a confidence under 0.75.

        Returns
        -------
        matplotlib.axes.Axes or ndarray
            The axes, or for panels an array of them in the batch shape.

        Notes
        -----
        Densities are per unit of the scale. A bar holds whole values of counts and other ties.
        Censored samples are a hatched bar beyond their limit, and a note at each end of the axis
        counts the samples that lie beyond it. The error rate is the model's, and a fit of n samples
        quotes none below 1 / n. Labels are drawn as plain text.
        """
        is_map = one_of("kind", kind, ("panels", "map")) == "map"
        return late_import(f"{__package__}.plot.grid").plot(self, data, ax, is_map)

    def _facts(self) -> list[str]:
        """What its repr shows."""
        if self._batch:
            fields = [f"batch={self._batch}", f"classes={self._n_classes}"]
        else:
            names = ["mu", "sigma", "prior"] + ["cost"] * bool((self.cost != 1).any())
            fields = [f"{n}={listed([f'{v:.6g}' for v in getattr(self, n)])}" for n in names]
        fields += [f"group={a.labels.item()!r}" for a in self._header.picked if a.kind == "group"]
        if self.labels is not None:
            fields.append(f"labels={listed(list(map(repr, self.labels.tolist())))}")
        if isinstance(transform := self.transform, np.ndarray):  # how many models have each
            fields.append(f"transform={dict(Counter(transform.flat))}")
        elif transform is not None:
            fields.append(f"transform={transform!r}")
        return fields


def listed(items: list[str]) -> str:
    return f"[{', '.join(items if len(items) <= 8 else [*items[:3], '...', *items[-2:]])}]"
