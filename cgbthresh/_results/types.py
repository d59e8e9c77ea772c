"""The public models: `Classes`, `Fit`, and a type for each kind of fit.

They share a file because `Classes` makes fits, and loads stored ones.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from .. import _backend
from .._forks import cached_property, late_import
from .._inputs.axes import UNNAMED, Axis
from .._inputs.labels import has_repeats, label_array
from .._inputs.matching import as_parameter
from .._inputs.options import brief, check_options, probability
from .._inputs.pairing import paired
from .._math.criteria import bic, n_parameters
from .._math.instrument import Instrument
from .._math.normal import critical_score
from .._types import (
    Array,
    AxisLike,
    Interval,
    Invalid,
    Knowledge,
    Models,
    Numbers,
    PerClass,
    Regions,
    Results,
    Transform,
    WeightsAre,
    public,
)
from . import plain, scales, stored
from .defaults import WithDefaults
from .model import Model, listed
from .parameters import (
    batch_axes,
    checked_tables,
    class_labels,
    per_class,
    plain_model,
    with_classes_last,
)
from .rules import Classifier, ordered_rule
from .storage import Field, Header

if TYPE_CHECKING:
    from .._batches.batch import Batch

_OF_INVALID = {"b": False, "f": np.nan, "O": b""}  # by an array's kind; the last is information
_KEPT_IF_INVALID = {"kind", "cofactor", "cost", "rounding"}
_COLUMNS = "separation", "separated", "gaussian", "converged", "n_outliers", "log_likelihood", "bic"


@public
class Classes(Model):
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

    _STORED_AS: ClassVar[str] = "classes"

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
        if is_plain and (attributes := plain_model(mu, sigma, prior)):
            vars(self).update(attributes)
            return
        weights = {"prior": 1 if prior is None else prior, "cost": 1 if cost is None else cost}
        given = {n: as_parameter(n, v) for n, v in ({"mu": mu, "sigma": sigma} | weights).items()}
        given = with_classes_last(given)
        labels = class_labels(given["mu"]) if labels is None else labels
        classes, axes = None if labels is None else label_array(labels), batch_axes(given.values())
        arrays, dtype = checked_tables(
            {n: per_class(n, v, classes, axes) for n, v in given.items()}
        )
        batch, n_classes = arrays["mu"].shape[:-1], arrays["mu"].shape[-1]
        if classes is not None and (len(classes) != n_classes or has_repeats(classes)):
            found = brief(classes.tolist())
            raise ValueError(f"labels must be {n_classes} distinct names, not {found}")
        kind, cofactor = scales.as_scales(transform, batch)
        arrays |= {"kind": np.full(batch, kind, np.int8), "cofactor": np.full(batch, cofactor)}
        arrays["one_cut"] = np.zeros(batch, bool)
        axes = tuple(map(Axis.kept, (UNNAMED,) * (len(batch) - len(axes)) + axes, batch))
        self._assign_shaped(Header(axes, classes, dtype), arrays)

    def fit_prior(
        self,
        x: Any,
        *,
        axis: AxisLike = None,
        weights: Numbers | None = None,
        weights_are: WeightsAre = None,
        by: Any = None,
        invalid: Invalid = "raise",
        threads: int | None = None,
    ) -> Fit:
        """Fit only the priors, such as a prevalence, to unlabelled samples of these classes.

        One model serves every problem. A batch of them is matched to the problems by name, or else
        broadcasts against them. Any limits that the model was fitted with apply to `x` too.

        Parameters
        ----------
        x : array_like or Sketch
            Samples along `axis`. NaN, infinite and masked ones are left out.
        axis : int, str, tuple or None
            The axes that hold samples. By default all do, but each column of a table is a problem.
        weights, weights_are, by, invalid, threads
            As in `fit_mixture`.

        Returns
        -------
        Fit
            These classes, with the likeliest priors for each problem or group. A prior may be 0.
            It is NaN where the model is a fit that is not `gaussian`. Samples that no class
            explains are left out, and counted in `n_outliers`.

        Warns
        -----
        UserWarning
            Once, if the samples of some problems are no mixture of these classes. Those are not
            `gaussian`.

        Examples
        --------
        >>> model = cgbthresh.Classes([0, 8], 1, labels=["negative", "positive"])
        >>> wells = model.fit_prior([-1, 0, 1, 8, -1, 0, 0, 1], by=["A1"] * 4 + ["A2"] * 4)
        >>> wells.prior.round(3).tolist()
        [[0.75, 0.25], [1.0, 0.0]]
        """
        given = paired(axis, by, x=x, weights=weights)
        batches = late_import("cgbthresh._batches.problems")
        problems = batches.problems_of(given, check_options(invalid, threads), weights_are, threads)
        arrays = late_import(f"{__package__}.priors").fit_priors(self, problems)
        return PriorFit._of(problems, arrays, labels=self._header.labels)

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
        return classes._with({}, axes=tuple(map(features.kept, classes._batch)))

    @staticmethod
    def from_dict(d: Mapping[str, Any]) -> Any:
        """The `Classes` or `Fit` that `to_dict` stored.

        The order of the keys may have changed, but numbers must keep all their digits. Data that
        fail their checksum, or come from a later release, raise a ValueError.
        """
        model = object.__new__(Classes)
        model.__setstate__(plain.from_checked_dict(d))
        return model

    def __getstate__(self) -> dict[str, Any]:
        return stored.model_state(self._STORED_AS, self._header, self._arrays)

    def __setstate__(self, state: dict[str, Any]) -> None:
        with stored.loading(type(self).__name__, state, stored.MODEL_FORMAT):
            kind, header, arrays = stored.restored_model(state)
            if kind != self._STORED_AS:  # a pickle names only the public base
                object.__setattr__(self, "__class__", _FITS[kind])
            self._assign_shaped(header, arrays)

    @property
    def _public_type(self) -> type:
        return Fit if isinstance(self, Fit) else type(self)

    def __repr__(self) -> str:
        return f"{self._public_type.__name__}({', '.join(self._facts())})"


@public
class Fit(Classes):
    """The `Classes` that a fit found, with what the data say about them.

    It has all the members of `Classes` as well as those below. It remembers the names of its
    problems, so ``model["age"]`` is the fit of one column, and labelled samples are matched to
    those names. `fit`, `fit_mixture`, `Classes.fit_prior` and `find_threshold` each give a subtype.
    """

    _LABELS_TABLES = True

    _thresholds: Field  # in the data's units
    _n: Field
    _log_likelihood: Field
    _separation: Field
    _separated: Field
    _converged: Field
    _gaussian: Field
    _equal_sigma: Field
    _limits: Field
    _rounding: Field  # as in Models
    _may_nest: Field  # whether it takes the exact rule if the far crossings matter
    _is_checked: Field  # false only of stored fits that took their Gaussians as true
    _n_outliers: Field
    _rivals: Field  # on the scale: how far below and above its cuts other likely models have theirs
    _margin: Field  # by which the misfit and those models may move a share
    _prior_is_known: Field  # whether `replace` has set it
    _has_size: Field  # false only of stored fits whose weights said nothing of the sample's size

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        raise TypeError("a Fit comes from fit or fit_mixture; Classes takes parameters")

    @classmethod
    def _of(
        cls,
        problems: Batch,
        arrays: Results,
        instrument: Instrument | None = None,
        labels: Array | None = None,
        **constants: Any,
    ) -> Self:
        """It takes over an estimator's arrays, which have a row for each problem."""
        flat = WithDefaults(arrays, one_cut=True, has_size=problems.has_size, **constants)
        flat.setdefault("prior", arrays["n"])
        if instrument:
            kind, cofactor = instrument.scale
            flat.constants |= {"kind": np.int8(kind), "cofactor": float(cofactor)}
            flat["limits"] = np.column_stack([instrument.low, instrument.high])
        # An estimator asks for one cut where the exact rule would misplace what is censored.
        if "one_cut" in flat:
            flat["may_nest"] = flat["gaussian"] > flat.pop("one_cut")
        if np.count_nonzero(problems.invalid):
            for name in set(cls._FIELDS) - _KEPT_IF_INVALID:
                flat[name][problems.invalid] = _OF_INVALID[flat[name].dtype.kind]
        return object.__new__(cls)._assign(Header(problems.axes, labels), problems.shape, flat)

    @cached_property
    def _gaussians(self) -> Classifier:
        models = self._models
        ordered = self._ordered(models, self._flat["thresholds"])
        sigma = np.where(models.sigma > 0, models.sigma, np.nan)
        own = Classifier(models._replace(sigma=sigma), ordered=ordered)
        return own.with_nested(self._flat["may_nest"])

    @cached_property
    def _classifier(self) -> Classifier:
        own = self._gaussians
        return own._replace(models=self._stated_models._replace(one_cut=own.models.one_cut))

    @cached_property
    def _stated_models(self) -> Models:
        """A figure that rests on the Gaussians comes out as NaN where they do not fit."""
        models = self._models
        return models._replace(
            sigma=np.where(self._flat["gaussian"][:, None], models.sigma, np.nan)
        )

    _ordered = staticmethod(ordered_rule)

    @property
    def gaussian(self) -> Any:
        """Whether the Gaussians describe the samples well enough for their figures.

        Where it is false, `auc`, `confusion`, `threshold_at`, `grey_zone`, `posterior` and the
        intervals are NaN. The cuts, `classify`, `evaluate`, `mu`, `sigma`, `n` and the plot remain.
        A labelled fit holds its AUC and errors against the counted ones, and any other holds its
        Gaussians against the histogram. It is false of an invalid problem.
        """
        return self._gaussian[()]

    @property
    def n_outliers(self) -> Any:
        """The weight of the samples that no class explains, and that were left out.

        A labelled fit leaves none out: far values that spoil its figures make it not `gaussian`.
        """
        return self._n_outliers[()]

    @property
    def classes(self) -> Classes:
        """The same Gaussians as plain `Classes`, which answers whatever the data say.

        A class without a spread, or without samples, makes a model that holds NaN.
        """
        own = WithDefaults(zip(Models._fields, self._gaussians.models[:6], strict=False))
        return object.__new__(Classes)._assign(self._header, self._batch, own)

    @property
    def n(self) -> Array:
        """The samples in each class: their total weight, or for a mixture the expected one.

        With survey weights it is the effective number.
        """
        return self._shown(self._n)

    @property
    def log_likelihood(self) -> Any:
        """The log-likelihood of the samples, and of their labels if they had any."""
        return self._log_likelihood[()]

    @property
    def bic(self) -> Any:
        """The Bayesian information criterion; lower is better."""
        size = np.where(self._has_size, self._n.sum(axis=-1), np.nan)
        return bic(self._log_likelihood, self._n_parameters, size)[()]

    @property
    def _n_parameters(self) -> Any:
        return n_parameters(self._n_classes, self._equal_sigma)

    @property
    def converged(self) -> Any:
        """Whether the fit reached a maximum of the likelihood that is not degenerate.

        A degenerate class holds only a few samples, or is a spike inside another. For
        `find_threshold`, this is false only of constant samples.
        """
        return self._converged[()]

    @property
    def separation(self) -> Any:
        """The smallest Ashman's D between neighbouring classes.

        That is the distance between their means over the root mean square of their sigmas. Except
        for `find_threshold`, a sigma counts as at least one step of quantised data.
        """
        return self._separation[()]

    @property
    def separated(self) -> Any:
        """Whether the data show distinct classes.

        The fit has converged, its `bic` beats one class and its `separation` is above 2. For a
        mixture, the shape of the data must show each class too: skew, heavy tails, a flat top or
        ties within one class do not count. For `find_threshold`, its scorer alone decides.
        """
        return self._separated[()]

    def interval(self, level: float = 0.95) -> Interval:
        """A confidence interval for each threshold.

        It holds the threshold that the same call would give of the whole population, so it allows
        for the classes' tails and for any choice of scale or sigmas. Its ends may be infinite.
        Priors that were set by `replace` count as known.

        Returns
        -------
        lower, upper : float or ndarray
            In the batch shape for two classes, and else in the shape of `thresholds`.
        """
        score = critical_score(probability("level", level))
        ends = _backend.active.cut_intervals(
            self._stated_models, self._knowledge, self._flat["rivals"], score
        )
        lower, upper = map(self._stated, ends.transpose(2, 0, 1))
        lower, upper = np.minimum(lower, self._thresholds), np.maximum(upper, self._thresholds)
        return Interval(
            *(end[..., 0][()] if self._n_classes == 2 else end for end in (lower, upper))
        )

    def prior_interval(self, level: float = 0.95) -> Interval:
        """A confidence interval for each class's share, such as a prevalence.

        With labels it is Wilson's interval. Without them it also allows for the Gaussians' misfit
        and, after `fit_prior` of a fit, for the uncertainty of its classes. It then holds at a
        share of 0 too. Priors that were set by `replace` count as known.

        Returns
        -------
        lower, upper : ndarray
            In the shape of `prior`.
        """
        critical = critical_score(probability("level", level))
        models = self._stated_models._replace(prior=self.prior.reshape(-1, self._n_classes))
        is_given = (self._prior_is_known & self._gaussian)[..., None]
        (lower, upper), margin = self._share_ends(models, critical), self._own_margin
        ends = (self._stated(end.clip(0, 1)) for end in (lower - margin, upper + margin))
        return Interval(*(np.where(is_given, self.prior, end) for end in ends))

    def _share_ends(self, models: Models, critical: float) -> Iterable[Array]:
        sizes = _backend.active.share_sizes(models, self._knowledge)
        return _backend.active.wilson(
            models.prior, sizes * self._converged.reshape(-1, 1), critical
        )

    @property
    def _own_margin(self) -> Any:
        return self._flat["margin"][:, None]

    @property
    def _knowledge(self) -> Knowledge:
        return Knowledge(**{n: self._flat[n] for n in Knowledge._fields if n in self._FIELDS})

    def _stated(self, ends: Array) -> Any:
        """The ends of intervals in the batch shape, or NaN where the fit cannot say."""
        return np.where((self._gaussian & self._has_size)[..., None], self._per_model(ends), np.nan)

    def replace(self, *, prior: PerClass | None = None, cost: PerClass | None = None) -> Self:
        """A copy with other priors or costs; priors set here count as known in `interval`.

        Its thresholds are where the Gaussians then cross. They are NaN where `find_threshold` found
        no Gaussians.
        """
        if prior is None and cost is None:
            return self
        model = super().replace(prior=prior, cost=cost)
        cuts = model._crossings()
        is_known = np.asarray(model._prior_is_known | (prior is not None))
        unknown = np.full(model._batch, np.nan)  # a split's confidence spoke of its own cut
        changes = {"thresholds": model._per_model(cuts), "prior_is_known": is_known}
        return model._with(changes | {"confidence": unknown})

    def _crossings(self) -> Array:
        return self._gaussians.thresholds()

    def to_frame(self) -> Any:
        """The results as a pandas DataFrame, with a row for each model.

        The index holds the names of the models, and positions along the axes that have none. There
        is a column ``transform`` if any model has one, and a column ``confidence`` for the models
        of `find_threshold`. Those of `fit_prior` have the ends of each share's interval.
        """
        return self._frame()

    def _columns(self) -> dict[str, Array]:
        columns, n_cuts = {}, self._n_classes - 1
        ends = zip(
            ("threshold", "lower", "upper"), (self.thresholds, *self.interval()), strict=True
        )
        for name, values in ends:
            for i, column in enumerate(values.reshape(-1, n_cuts).T):
                columns[name if n_cuts == 1 else f"{name}_{i}"] = column
        columns["error"] = self._error_rate()
        for name in _COLUMNS:
            columns[name] = getattr(self, name)
        if (scale := self._gaussians.scale) is not None:
            columns["transform"] = scales.names_of_rows(scale)
        for name, table in self._class_columns().items():
            each = zip(self._class_labels.tolist(), table.T, strict=True)
            columns |= {f"{name}_{label}": column for label, column in each}
        return columns

    def _class_columns(self) -> dict[str, Array]:
        return {name: getattr(self, name) for name in ("mu", "sigma", "prior", "n")}

    def _facts(self) -> list[str]:
        facts = super()._facts()
        if not self._batch:
            cuts = listed([f"{cut:.6g}" for cut in self._thresholds])
            facts.append(
                f"threshold={cuts[1:-1]}" if self._n_classes == 2 else f"thresholds={cuts}"
            )
        for name, flags in ("separated", self._separated), ("gaussian", self._gaussian):
            facts.append(f"{name}={f'{flags.sum()} of {flags.size}' if self._batch else flags}")
        n_outliers = np.nansum(self._n_outliers)
        return facts + [f"n_outliers={n_outliers:.6g}"] * bool(n_outliers)


class LabelledFit(Fit):
    _STORED_AS = "labelled"
    _curvatures: Field  # of the log-likelihood, as src/fitting/labelled.c gives them
    _tails: Field  # as in Knowledge
    _own_margin = 0  # its shares were counted, so its margin is only for those of `fit_prior`


class UnlabelledFit(Fit):
    _is_free: Field  # these two as in _math/information.py
    _information: Field


class MixtureFit(UnlabelledFit):
    _STORED_AS = "mixture"
    _tails: Field


class PriorFit(UnlabelledFit):
    """Only its priors were fitted."""

    _STORED_AS = "priors"
    _spreads: Field  # the standard error of each share that the classes' own give it

    @property
    def _n_parameters(self) -> Any:
        return self._n_classes - 1

    def _share_ends(self, models: Models, critical: float) -> Iterable[Array]:
        sizes, spreads = self._flat["n"].sum(axis=1), self._flat["spreads"]
        return _backend.active.share_intervals(models, sizes, spreads, critical).transpose(2, 0, 1)

    def _class_columns(self) -> dict[str, Array]:
        lower, upper = self.prior_interval()
        return super()._class_columns() | {"prior_lower": lower, "prior_upper": upper}


class SplitFit(UnlabelledFit):
    """Gaussians around the cut of `find_threshold` or, where none fit, the cut's two sides."""

    _STORED_AS = "split"
    _confidence: Field

    @staticmethod
    def _ordered(models: Models, cuts: Array) -> Regions:
        """A side without samples has no mean to go by."""
        return Regions(cuts, np.where(np.isnan(cuts), -1, np.arange(2)))

    def _crossings(self) -> Array:
        """The moments of two sides are no Gaussians."""
        return self._classifier.thresholds()

    def _columns(self) -> dict[str, Array]:
        return super()._columns() | {"confidence": self._confidence}


_FITS = {kind._STORED_AS: kind for kind in (LabelledFit, MixtureFit, PriorFit, SplitFit)}
