"""The decision rules of a batch of models, in the data's units, and their decisions."""

from typing import Any, NamedTuple

import numpy as np

from .. import _backend
from .._inputs.arrays import result_dtype
from .._math.transforms import LOGIT, Scale, forward
from .._operations import Operation
from .._types import FLOAT64, Array, Models, Operand, Regions, Results, Shape
from .scales import shared


class Classifier(NamedTuple):
    models: Models  # with NaN where the Gaussians are not to speak
    dtype: np.dtype[Any] = FLOAT64
    ordered: Regions | None = None  # a fit's own cuts, with its classes between them

    @property
    def scale(self) -> Scale | None:
        """None if all are linear."""
        return Scale(*self.models[4:6]) if np.count_nonzero(self.models.kind) else None

    @np.errstate(over="ignore", under="ignore")
    def rounded(self, cuts: Array) -> Array:
        """To the dtype, so that a rule cuts exactly where it says it does."""
        cuts = cuts.astype(self.dtype, copy=False)
        # An x on a cut goes below, but a proportion of 1 is above every cut.
        cuts[(cuts == 1) & (self.models.kind == LOGIT)[:, None]] = 1 - np.finfo(self.dtype).epsneg
        return cuts.astype(FLOAT64, copy=False)

    def thresholds(self, **changes: Array) -> Array:
        """Where the Gaussians cross, with any of their parameters changed."""
        return self.rounded(_backend.active.ordered_cuts(self.models._replace(**changes)))

    def rule(self, cuts: Array | None = None) -> Regions:
        """That of these cuts, or the default."""
        if cuts is not None:
            order = (self.ordered or ordered_rule(self.models, cuts)).winners
            return Regions(cuts, np.where(np.isnan(cuts).any(axis=1, keepdims=True), -1, order))
        edges, winners = rule = _backend.active.regions(self.models)
        if scale := self.scale:
            edges = self.rounded(_backend.active.cuts_in_units(scale, edges))
        elif not self.ordered:
            return rule
        return _backend.active.own_rules(Regions(edges, winners), self.ordered, self.models.one_cut)

    def rates(self, cuts: Array | None, by_decision: bool = True) -> Array:
        """Each class's chance of each decision, or else of a wrong one."""
        is_given = cuts is not None or self.ordered is not None
        exact = _backend.active.regions(self.models) if cuts is None else None
        given = self.rule(cuts) if is_given else None
        return _backend.active.rates(self.models, exact, given, by_decision)

    def with_nested(self, may_nest: Array) -> "Classifier":
        """With the exact rule for those of these models whose far crossings matter."""
        if not may_nest.any():
            return self
        own = self.models
        exact = self._replace(models=own._replace(one_cut=own.one_cut & ~may_nest))
        saved = self.rates(None, by_decision=False) - exact.rates(None, by_decision=False)
        is_nested = _backend.active.are_nested(own, saved)
        return self._replace(models=own._replace(one_cut=own.one_cut & ~is_nested))

    def posteriors(self, is_typed: bool, x: Operand, rows: Array, shape: Shape) -> Array:
        """A Decision. If `is_typed`, x has a say in the result's dtype."""
        models, n_classes = self.models, self.models.mu.shape[1]
        dtype = result_dtype([np.empty(0, self.dtype), *[x.values] * is_typed])
        if self.scale:
            x = Operand(
                forward(shared(self.scale) or Scale(*(a[rows] for a in self.scale)), x.floats())
            )
        if models.one_cut.any():
            ends = _backend.active.turning_points(models).T
            x = Operand(np.asarray(x.floats().clip(*ends[:, rows])))
        result = np.empty((*shape, n_classes), dtype)
        tables = models.mu, models.sigma, models.prior + 0 * models.cost  # a NaN cost counts too
        if n_classes > 2:
            _backend.active.posteriors((*tables, models.cost), x, rows, result)
            return result
        # A chunk meets only some of the models, and samples with keys meet them in any order.
        is_all = np.array_equal(rows.ravel(), np.arange(len(models.mu)))
        mu, sigma, prior = (
            [
                Operand(column.reshape(rows.shape) if is_all else column[rows, ...])
                for column in table.T
            ]
            for table in tables
        )
        operands = [mu[0], sigma[0], mu[1], sigma[1], *prior, None, None, x]
        columns = [result[..., 1], result[..., 0]]
        _backend.active.elementwise(
            Operation.BOTH_POSTERIORS, operands, columns, shape, FLOAT64, False, None
        )
        return result


def thresholds_of(arrays: Results) -> Array:
    """Of the arrays of a fit, with a row for each model.

    That is little work beside the fit, so it takes one thread, which every caller allows.
    """
    return _backend.active.ordered_cuts(Models(*map(arrays.get, Models._fields)), 1)  # type: ignore[arg-type]


def ordered_rule(models: Models, cuts: Array) -> Regions:
    """The classes between the cuts, in order of mean."""
    order = models.mu.argsort(axis=1, kind="stable")
    return Regions(cuts, np.where(models.incomplete()[:, None], -1, order))


def classify(
    rule: Regions, x: Operand, rows: Array, shape: Shape, out: Array | None = None
) -> Array:
    """`rows` has the model of each sample, and broadcasts with `x` to `shape`."""
    if out is None:
        out = np.empty(shape, np.intp)
    elif out.shape != shape:
        raise ValueError(f"out has shape {out.shape}, but the result has shape {shape}")
    elif not _takes_classes(out) or np.may_share_memory(out, x.values):
        out[...] = classify(rule, x, rows, shape)
        return out
    _backend.active.classify(*rule, x, rows, out)
    return out


def _takes_classes(out: Array) -> bool:
    """Whether the kernel can write them there directly."""
    return type(out) is np.ndarray and out.flags.carray and out.dtype.isnative


def posteriors_of_pair(pair: tuple[Any, ...], x: Any) -> Array | None:
    """As `posteriors` for one model of two classes, or None if the core has no shortcut for `x`."""
    arguments, ends = pair
    if ends is not None and x.dtype != FLOAT64:
        return None
    x = x if ends is None else x.clip(*ends)
    call = Operation.BOTH_POSTERIORS, (*arguments, x), None, "nan", None
    found: Array | None = _backend.active.shortcut(_no_answer, *call)
    return found


def _no_answer(*_: Any) -> None:
    """In place of the general path, which the model then takes itself."""
