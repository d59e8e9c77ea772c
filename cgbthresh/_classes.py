"""Classes: a batch of models, each of any number of Gaussian classes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, Self

import numpy as np

from ._forks import cached_property, late_import
from ._inputs.align import has_repeats, position_table
from ._inputs.arrays import broadcast_shape
from ._inputs.labels import label_array
from ._inputs.libraries import as_one_array, is_table
from ._inputs.options import brief, check_options, probability
from ._inputs.pairing import paired
from ._math.binomial import normal_quantile
from ._models import evaluation, plain, roc, rules, scales
from ._models.broadcasting import as_cuts
from ._models.counts import Labelled, counted
from ._models.decisions import Decision, check_out, decide
from ._models.groups import grouping_of, samples_in_groups
from ._models.matching import class_keys, names_among, per_class, per_model
from ._models.names import names_of
from ._models.parameters import checked_tables, is_typed, plain_tables, refuse_lone_prior
from ._models.rules import Tables
from ._models.samples import own_samples, samples_like, shape_of
from ._models.storage import STORED_TYPES, ModelBatch, frozen
from ._types import (
    FLOAT64,
    Array,
    Axis,
    Evaluation,
    Floats,
    Interval,
    Invalid,
    Numbers,
    PerClass,
    Regions,
    Transform,
)


class Classes(ModelBatch):
    """A model of any number of Gaussian classes, or a batch of such models.

    It is immutable. Labels along the axes of the batch, such as a DataFrame's index, name the
    models. Labelled samples, cuts and priors are then matched to those names.

    Parameters
    ----------
    mu, sigma : array_like
        Means and standard deviations. The last axis holds the K classes, from 2 to 4,096, and
        any axes before it are the batch. A model with a NaN gives NaN, or the class -1.
    prior : array_like or mapping, optional
        Weights on any scale, equal by default. A mapping or Series is matched to `labels`.
    cost : array_like or mapping, optional
        The cost of misclassifying a member of each class, 1 by default.
    labels : sequence, optional
        A distinct name for each class. By default, the labels of the last axis of `mu`.
    transform : str or tuple, optional
        The scale on which the classes are Gaussian: "log", "log1p", "sqrt", "logit", "asinh" or
        ``("asinh", cofactor)``. `mu` and `sigma` are on it; every x is in the data's units.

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
        is_plain = cost is None and labels is None and transform is None
        if is_plain and (arrays := plain_tables(mu, sigma, prior)):
            self._assign_one(arrays)
            return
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
        if classes is not None and (
            len(classes) != n_classes or has_repeats(position_table(classes))
        ):
            found = brief(classes.tolist())
            raise ValueError(f"labels must be {n_classes} distinct names, not {found}")
        names = tuple(each.broadcast(tuple(batch)) for each in names)
        if transform is not None:
            arrays |= scales.scale_arrays(scales.as_scales(transform, tuple(batch)), tuple(batch))
        self._assign(arrays=arrays, labels=classes, dtype=dtype, names=names)

    @property
    def thresholds(self) -> Floats:
        """The K - 1 cuts between neighbouring classes in order of mean, which never decrease.

        A class that its neighbours squeeze out gets an empty interval where they cross.
        """
        return self._thresholds.view()

    @cached_property
    def _thresholds(self) -> Floats:
        return frozen(self._per_model(self._classifier.thresholds()))

    @property
    def threshold(self) -> Any:
        """The threshold between two classes, in the batch shape."""
        arrays = self._arrays
        if "cut" in arrays:
            return arrays["cut"][()]
        if arrays["mu"].shape == (2,) and self._dtype == FLOAT64:
            cut = rules.cut_of_pair(arrays)
            if "transform" not in arrays:
                return cut
            return self._classifier.in_units(np.reshape(cut, (1, 1)))[0, 0]
        if self._n_classes != 2:
            raise ValueError(f"there are {self._n_classes} classes, not two: use .thresholds")
        return self.thresholds[..., 0][()]

    def regions(self) -> Regions:
        """Which class wins where, under the default rule.

        That is the exact rule, under which a wide class wins both tails. Fits whose samples it
        would misplace, such as censored ones, have `thresholds` as their rule instead.

        Returns
        -------
        edges : ndarray, shape (..., 2K - 2)
            Where the winner changes, in order, padded with ``inf``.
        winners : ndarray, shape (..., 2K - 1)
            The index of the class that wins each interval, padded with -1.
        """
        return self._regions()

    def classify(
        self,
        x: Numbers,
        *,
        at: Numbers | None = None,
        axis: Axis = None,
        by: Any = None,
        out: Array | None = None,
    ) -> Any:
        """The index of the class that wins at each x, or -1 where x is NaN.

        ``pandas.Categorical.from_codes`` turns the indices into labels.

        Parameters
        ----------
        x : array_like
            Samples, which broadcast against the batch shape. Dask's give a lazy result, and a
            sparse matrix a sparse one.
        at : array_like, optional
            K - 1 non-decreasing cuts to use in place of `regions`. The classes lie between
            them in order of mean, and an x on a cut goes below.
        axis : int, str or tuple, optional
            The axes of `x` that hold samples; only its other axes meet the batch.
        by : array_like or list of them, optional
            A key for each sample along `axis`, or else along the first axis. It picks the sample's
            group from the first axis of the batch; a missing or unknown one gives -1.
        out : ndarray, optional
            Takes the result, and is returned. It may have any signed integer dtype. Lazy and
            sparse samples take no `out`.
        """
        if out is not None:
            check_out(out, self._n_classes, x, by)
        model, cuts = self._with_cuts(at)
        decision = partial(rules.classify, model._rule(cuts), out=out)
        classes = model._decide(decision, x, axis, by)
        return classes if classes.ndim or out is not None else classes[()]

    def posterior(self, x: Numbers, *, axis: Axis = None, by: Any = None) -> Any:
        """The probability of each class at each x, on a new last axis. Costs play no part.

        `x`, `axis` and `by` are as in `classify`. Where the rule is `thresholds`, the outermost
        classes keep, further out, the highest odds that they reach.
        """
        is_plain = type(x) is np.ndarray and axis is None and by is None and self._plain_pair
        if is_plain and (found := rules.posteriors_of_pair(self._plain_pair, x)) is not None:
            return found
        decision = partial(self._classifier.posteriors, is_typed(x))
        return self._decide(decision, x, axis, by)

    @cached_property
    def _plain_pair(self) -> tuple[float, ...]:
        """The arguments of the two-class `posterior`, if they say all about this model's."""
        tables, dtype, scale, one_cut, *_ = self._classifier
        is_pair = self._arrays["mu"].shape == (2,) and not tables.incomplete().any()
        if not is_pair or dtype != FLOAT64 or scale is not None or one_cut is not None:
            return ()
        mu, sigma, prior = (table[0].tolist() for table in tables[:3])
        return mu[0], sigma[0], mu[1], sigma[1], *prior, 1, 1

    def confusion(self, *, at: Numbers | None = None) -> Floats:
        """The chance that a member of class i is classified as j, at ``[..., i, j]``.

        The rule is that of `regions`, or the cuts `at` as in `classify`.
        """
        model, cuts = self._with_cuts(at)
        return np.asarray(model._per_model(model._classifier.confusion(cuts)))

    @property
    def auc(self) -> Any:
        """The chance that a member of the class with the larger mean exceeds one of the other.

        This is the area under the ROC curve, for two classes. On the "sqrt" scale all that lies
        below 0 is observed as 0, and such a tie counts half.
        """
        self._require_two("auc")
        return self._per_model(roc.auc(self._classifier))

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
            the cut. It broadcasts against the batch. Where samples tie, as counts do and the zeros
            of the "sqrt" scale, the cut gives at least this fraction.
        positive : label, optional
            The positive class; by default, the one with the larger mean. If it has the smaller
            one, the positive samples are ``x <= cut``.

        Warns
        -----
        UserWarning
            If the labels are booleans, True has the smaller mean and `positive` is not given.

        Examples
        --------
        >>> model = cgbthresh.Classes([0, 3], 1, labels=["healthy", "ill"])
        >>> model.threshold_at(specificity=[0.95, 0.99]).round(3)
        array([1.645, 2.326])
        """
        self._require_two("threshold_at")
        if (specificity is None) == (sensitivity is None):
            raise ValueError("pass either specificity or sensitivity")
        of_positive = specificity is None
        name, given = ("sensitivity", sensitivity) if of_positive else ("specificity", specificity)
        rates = roc.as_rates(name, per_model(name, given, self._names, n_cuts=0))
        if positive is not None:
            positive = roc.class_index("positive", positive, self._class_labels)
        else:
            roc.warn_if_true_is_lower(self._labels, self._tables)
        model = self._broadcast(broadcast_shape({"the batch": self._batch, name: rates.shape}))
        scores = np.broadcast_to(normal_quantile(rates), model._batch).ravel()
        return model._per_model(roc.cuts_at(model._classifier, scores, of_positive, positive))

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
        return Interval(*map(self._per_model, roc.grey_zone(self._classifier, certainty)))

    def evaluate(
        self,
        x: Numbers,
        y: Any,
        *,
        at: Numbers | None = None,
        axis: Axis = 0,
        by: Any = None,
        level: float = 0.95,
    ) -> Evaluation:
        """Count the decisions on labelled samples, and compare them with `confusion`.

        Parameters
        ----------
        x : array_like
            Samples along `axis`; the other axes meet the batch. NaN and masked ones are left out.
            In a sparse matrix, an absent entry is 0.
        y : array_like
            The true class of each: one of `labels` or, without those, its index. If 1-D, it runs
            along `axis`. Samples with a missing label are left out.
        at : array_like, optional
            As in `classify`.
        axis : int, str, tuple or None
            The axes that hold samples; None is all of them.
        by : array_like or list of them, optional
            As in `classify`. The results have the model's groups on their first axis.
        level : float
            The confidence level of the intervals, and of the test behind ``agrees``.

        Returns
        -------
        Evaluation
            The counts and their intervals, the model's own figures, and whether the two agree.

        Examples
        --------
        >>> model = cgbthresh.Classes([0, 3], 1, labels=["healthy", "ill"])
        >>> found = model.evaluate([0, 1, 2, 4], ["healthy", "healthy", "healthy", "ill"])
        >>> found.counts.tolist(), bool(found.agrees)
        ([[2, 1], [0, 1]], True)
        """
        level = probability("level", level)
        model, cuts = self._with_cuts(at)
        given, classifier = paired(axis, by, x=x, y=y), model._classifier
        grouping = None if by is None else grouping_of(model._names, model._batch)
        names, batch = (
            (grouping.names, grouping.batch) if grouping else (model._names, model._batch)
        )
        x, truth, axes = evaluation.labelled_samples(given, model._class_labels, names, batch)
        groups = grouping.codes(given.keys, shape_of(x), axes) if grouping else None
        if not grouping:
            evaluation.warn_if_by_is_missing(names, batch, len(shape_of(x)) - len(axes))
        decision, rows = partial(rules.classify, classifier.rule(cuts)), model._rows
        counts = counted(decision, Labelled(x, truth, groups, axes), rows, model._n_classes)
        expected = model._per_model(classifier.confusion(cuts))
        if grouping:  # the groups stay first, before any axes that only x has
            expected = np.expand_dims(expected, tuple(range(1, 1 + counts.ndim - expected.ndim)))
        return evaluation.evaluation(counts, expected, level)

    def fit_prior(
        self,
        x: Any,
        *,
        axis: Axis = None,
        weights: Numbers | None = None,
        by: Any = None,
        invalid: Invalid = "raise",
        threads: int | None = None,
    ) -> Any:
        """Fit only the priors, such as a prevalence, to unlabelled samples of these classes.

        One model serves every problem. A batch of them is matched to the problems by name, or else
        broadcasts against them. Any limits that the model was fitted with apply to `x` too.

        Parameters
        ----------
        x : array_like or Sketch
            Samples along `axis`. NaN, infinite and masked ones are left out.
        axis : int, str, tuple or None
            The axes that hold samples. By default all do, but each column of a table is a problem.
        weights, by, invalid, threads
            As in `fit_mixture`.

        Returns
        -------
        Fit
            These classes, with the likeliest priors for each problem or group. A prior may be 0.

        Examples
        --------
        >>> model = cgbthresh.Classes([0, 8], 1, labels=["negative", "positive"])
        >>> wells = model.fit_prior([-1, 0, 1, 8, -1, 0, 0, 1], by=["A1"] * 4 + ["A2"] * 4)
        >>> wells.prior.round(3).tolist()
        [[0.75, 0.25], [1.0, 0.0]]
        """
        fit: Any = STORED_TYPES["mixture"]
        return fit._of_priors(self, x, axis, weights, by, check_options(invalid, threads), threads)

    def _require_two(self, member: str) -> None:
        if self._n_classes != 2:
            raise ValueError(f"{member} is for two classes, but there are {self._n_classes}")

    def _decide(self, decision: Decision, x: Any, axis: Axis, by: Any) -> Any:
        if by is not None:
            x, axis, codes = samples_in_groups(x, axis, by, grouping_of(self._names, self._batch))
            return decide(decision, x, self._rows, axis, codes)
        x, axis = samples_like(as_one_array("x", x), is_table(x), axis, self._names, self._batch)
        try:
            return decide(decision, x, self._rows, axis)
        except ValueError as error:
            if self._has_groups:
                error.add_note("This is a fit of groups: by= gives each sample to its own group.")
            raise

    def _with_cuts(self, at: Any) -> tuple[Self, Array | None]:
        """The model and the cuts, broadcast to one batch; the cuts with a row for each model."""
        if at is None:
            return self, None
        n_cuts = self._n_classes - 1
        at = per_model("at", at, self._names, n_cuts=n_cuts)
        cuts = as_cuts(at, self._batch, n_cuts, self._has_groups)
        return self._broadcast(cuts.shape[:-1]), cuts.reshape(-1, cuts.shape[-1])

    def replace(self, *, prior: PerClass | None = None, cost: PerClass | None = None) -> Self:
        """A copy with other priors or costs. A mapping or Series is matched to `labels`.

        Examples
        --------
        >>> model = cgbthresh.Classes([0, 3], 1, labels=["healthy", "cancer"])
        >>> model.replace(prior={"cancer": 0.05, "healthy": 0.95}).prior
        array([0.95, 0.05])
        """
        labels = self._class_labels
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

    def plot(self, data: Numbers | Mapping[Any, Numbers] | None = None, ax: Any = None) -> Any:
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

        Returns
        -------
        matplotlib.axes.Axes or ndarray
            The axes, or an array of them in the batch shape.

        Notes
        -----
        Densities are per unit of the scale. A bar holds whole values of counts and other ties.
        Censored samples are a hatched bar beyond their limit, and a note at each end of the axis
        counts the samples that lie beyond it. The error rate is the model's, and a fit of n samples
        quotes none below 1 / n. Labels are drawn as plain text.
        """
        if self._batch:
            return late_import("cgbthresh._models.grid").plot_grid(self, data, ax)
        return late_import("cgbthresh._models.plot").plot(self, own_samples(data, self._names), ax)

    @staticmethod
    def from_sklearn(model: Any) -> Classes:
        """The classes of a fitted scikit-learn model, copied to NumPy even from tensors.

        They keep scikit-learn's order, so `classify` agrees with its ``predict``.

        Parameters
        ----------
        model : GaussianNB, GaussianMixture or BayesianGaussianMixture
            The estimator itself, and not a pipeline around it. A GaussianNB gives a model for each
            feature, under its name, with ``var_smoothing`` in its sigmas. A mixture must have one
            feature, and its ``weights_`` are the priors. The Bayesian one's own ``predict_proba``
            averages over the parameters, and so gives small components less.
        """
        arguments, features = late_import("cgbthresh._inputs.sklearn").parameters(model)
        classes = Classes(**arguments)
        return classes._with(names=names_of([features], classes._batch) if classes._batch else ())

    def to_dict(self) -> dict[str, Any]:
        """The whole model as plain, versioned data, which strict JSON can hold.

        Labels may be None, booleans, numbers, text, bytes, dates, times, durations, decimals,
        UUIDs, pandas' periods and intervals, or tuples of those. Others raise a TypeError.

        Examples
        --------
        >>> import json
        >>> text = json.dumps(cgbthresh.Classes([0, 3], 1).to_dict(), allow_nan=False)
        >>> cgbthresh.Classes.from_dict(json.loads(text))
        Classes(mu=[0, 3], sigma=[1, 1], prior=[0.5, 0.5])
        """
        return plain.to_checked_dict(self.__getstate__())

    @staticmethod
    def from_dict(d: Mapping[str, Any]) -> Any:
        """The `Classes` or `Fit` that `to_dict` stored.

        The order of the keys may have changed, but numbers must keep all their digits. Data that
        fail their checksum, or come from a later release, raise a ValueError.
        """
        state = plain.from_checked_dict(d)
        model = object.__new__(STORED_TYPES[state["kind"]])
        model.__setstate__(state)
        return model

    def __repr__(self) -> str:
        if self._batch:
            fields = [f"batch={self._batch}", f"classes={self._n_classes}"]
        else:
            names = ["mu", "sigma", "prior"] + ["cost"] * bool((self.cost != 1).any())
            fields = [f"{n}={_brief([f'{v:.6g}' for v in getattr(self, n)])}" for n in names]
        for each in self._names:
            if each.by and not self._batch and each.labels is not None:
                fields.append(f"group={each.labels.tolist()!r}")
        if self._labels is not None:
            fields.append(f"labels={_brief(list(map(repr, self._labels.tolist())))}")
        if isinstance(transform := self.transform, np.ndarray):  # how many models have each
            fields.append(f"transform={dict(Counter(transform.flat))}")
        elif transform is not None:
            fields.append(f"transform={transform!r}")
        return f"{type(self).__name__}({', '.join(fields)})"


STORED_TYPES[None] = Classes


def _brief(items: list[str]) -> str:
    return f"[{', '.join(items if len(items) <= 8 else [*items[:3], '...', *items[-2:]])}]"
