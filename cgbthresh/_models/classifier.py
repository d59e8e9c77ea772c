"""The decision rules of a batch of models in the data's units, with one cut between neighbours
for the models that ask for it."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._inputs.arrays import result_dtype
from .._math.transforms import Scale
from .._types import Array, Operand, Regions, Shape
from . import rules, scales
from .rules import Tables

# From models, a rule or None for the exact one, and their floors, to rates for their classes.
Measure: TypeAlias = Callable[[Tables, Regions | None, Array], Array]


class Classifier(NamedTuple):
    """Arrays have a row for each model. Each of the last four is None if no model needs it."""

    tables: Tables
    dtype: np.dtype[Any]
    scale: Scale | None
    one_cut: Array | None  # the rows whose default rule is their ordered cuts
    counts: Array | None  # the rows that were fitted to counts
    cuts: Array | None  # those that a fit chose, in the data's units, which the classes may round

    def in_units(self, cuts: Array) -> Array:
        return scales.cuts_in_units(self.scale, cuts, self.dtype)

    def thresholds(self) -> Array:
        if self.cuts is not None:
            return self.cuts.copy()
        return self.in_units(rules.ordered_cuts(self.tables)[0])

    def regions(self) -> Regions:
        """The default rule."""
        edges, winners = rule = rules.exact_regions(self.tables)
        if self.scale is None and self.one_cut is None:
            return rule
        if (rows := self.one_cut) is not None:
            ordered, count = rules.ordered_regions(self.tables.rows(rows)), self.tables.mu.shape[1]
            edges[rows], winners[rows] = np.inf, -1
            edges[rows, : count - 1], winners[rows, :count] = ordered
        edges = self.in_units(edges)
        if self.cuts is not None:
            edges[:, : self.cuts.shape[1]] = self.cuts
        return rules.without_empty(Regions(edges, winners))

    def rule(self, cuts: Array | None) -> Regions:
        """That of cuts in the data's units, or the default."""
        return self.regions() if cuts is None else rules.regions_of_cuts(self.tables, cuts)

    def confusion(self, cuts: Array | None) -> Array:
        return self._rates(rules.confusion, cuts)

    def missed(self) -> Array:
        """The fraction of each class that the default rule gives to others."""
        return self._rates(rules.missed, None)

    def _rates(self, measure: Measure, cuts: Array | None) -> Array:
        floors = scales.floors(self.scale, len(self.tables.mu))

        def under(rule: Regions, rows: Any) -> Array:
            return measure(self.tables.rows(rows), rule, floors[rows])

        cuts = self.cuts if cuts is None else cuts
        if cuts is None:
            result = measure(self.tables, None, floors)
            if (rows := self.one_cut) is not None:
                result[rows] = under(rules.ordered_regions(self.tables.rows(rows)), rows)
        else:
            result = under(self.rule(scales.cuts_on_scale(self.scale, cuts)), slice(None))
        if (rows := self.counts) is not None and self.scale is not None:
            edges, winners = self.rule(cuts)
            edges = scales.cuts_on_scale(self.scale, scales.between_counts(self.scale, edges))
            result[rows] = under(Regions(edges[rows], winners[rows]), rows)
        return result

    def posteriors(self, is_typed: bool, x: Operand, rows: Array, shape: Shape) -> Array:
        """A Decision. If `is_typed`, x has a say in the result's dtype."""
        dtype = result_dtype([np.empty(0, self.dtype), *[x.values] * is_typed])
        if self.scale is not None:
            x = Operand(scales.samples_on_scale(self.scale, x.floats(), rows))
        if self.one_cut is not None:
            ends = np.full((2, len(self.tables.mu)), [[-np.inf], [np.inf]])
            ends[:, self.one_cut] = rules.turning_points(self.tables.rows(self.one_cut))
            x = Operand(np.asarray(np.clip(x.floats(), ends[0][rows], ends[1][rows])))
        return rules.posteriors(self.tables, dtype, x, rows, shape)
