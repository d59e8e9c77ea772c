"""What `cutpoint` gives."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

import numpy as np

from .._forks import late_import
from .._inputs.options import one_of
from .._types import (
    Array,
    AxisLike,
    Interval,
    Numbers,
    Prevalence,
    Regions,
    Shape,
    WeightsAre,
    public,
)
from . import plain, stored
from .decider import FIRST_AXIS, Decider
from .storage import Field

_FIGURES = "threshold", "sensitivity", "specificity", "auc"
_COLUMNS = "", "_lower", "_upper"


@public
class Cutpoint(Decider):
    """A cut between two known classes with its figures, or a batch of them, from `cutpoint`.

    It is immutable, and is indexed and stored as a `Fit` is. Class 0 is the negative one and class
    1 the positive, in `labels`, `n`, `classify` and `evaluate`. An invalid problem has NaN for
    every figure.
    """

    _TABLE: ClassVar[Shape] = len(_FIGURES), len(_COLUMNS)
    _LABELS_TABLES = True
    _n_classes = 2

    _figures: Field  # a table of each, with the ends of its interval
    _n: Field
    _is_above: Field
    _level: Field

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        raise TypeError("a Cutpoint comes from cutpoint")

    def _figure(self, name: str, column: int = 0) -> Any:
        return self._figures[..., _FIGURES.index(name), column][()]

    @property
    def threshold(self) -> Any:
        """The cut. It is infinite where it is best to call every sample the same."""
        return self._figure("threshold")

    @property
    def direction(self) -> Any:
        """Where the positives lie: "above" is ``x > threshold``, and "below" is the rest.

        It is None for an invalid problem.
        """
        names = np.where(self._is_above, "above", "below").astype(object)
        names[np.isnan(self.threshold)] = None
        return names[()]

    @property
    def sensitivity(self) -> Any:
        """The share of new positive samples that the cut should find.

        The samples that chose a cut flatter it, and this allows for that. With ``method="count"``
        it is the plain count.
        """
        return self._figure("sensitivity")

    @property
    def specificity(self) -> Any:
        """The share of new negative samples that the cut should clear, as for `sensitivity`."""
        return self._figure("specificity")

    @property
    def auc(self) -> Any:
        """The area under the ROC curve, counted in the `direction`. A tie counts half."""
        return self._figure("auc")

    @property
    def n(self) -> Array:
        """The negative samples and then the positive: their total weight, or the effective one."""
        return self._n.view()

    def interval(
        self, of: Literal["threshold", "sensitivity", "specificity", "auc"] = "threshold"
    ) -> Interval:
        """The confidence interval of a figure, at the `level` of the call. It draws no samples.

        That of the threshold holds the cut that would be best for the whole population. An end is
        infinite where the samples set no bound. Those of the two rates are for this cut.
        """
        one_of("of", of, _FIGURES)
        return Interval(self._figure(of, 1), self._figure(of, 2))

    def _rule(self, cuts: Array | None) -> Regions:
        cuts = self._flat["figures"][:, 0, :1].copy() if cuts is None else cuts
        winners = np.where(self._flat["is_above"][:, None], [0, 1], [1, 0]).astype(np.intp)
        winners[np.isnan(cuts[:, 0] + self._flat["n"][:, 0])] = -1
        return Regions(cuts, winners)

    def prevalence(
        self,
        x: Numbers,
        *,
        axis: AxisLike = FIRST_AXIS,
        weights: Numbers | str | None = None,
        weights_are: WeightsAre = None,
        by: Any = None,
    ) -> Prevalence:
        """The share of positives in unlabelled samples, corrected for the cut's errors.

        Their classes must be like those that chose the cut.

        Parameters
        ----------
        x, axis, weights, weights_are
            As in `evaluate`.
        by : array_like, str or list of them, optional
            A key for each sample. For the cuts of groups it picks each sample's own. Otherwise each
            distinct key gets a share, and those, sorted, are a new first axis.

        Returns
        -------
        estimate, lower, upper : float or ndarray
            Rogan and Gladen's estimate, and an interval that allows for the size of both samples.
            The estimate is NaN without samples, or where the cut is no better than chance.

        Examples
        --------
        >>> cut = cgbthresh.cutpoint([1, 2, 3, 7, 8, 9], [0, 0, 0, 1, 1, 1], method="count")
        >>> float(cut.prevalence([0, 1, 2, 8]).estimate)
        0.25
        """
        module = late_import(f"{__package__}.prevalence")
        found: Prevalence = module.prevalence(self, axis, by, weights_are, x=x, weights=weights)
        return found

    def plot(
        self,
        x: Numbers,
        y: Any,
        ax: Any = None,
        *,
        axis: AxisLike = FIRST_AXIS,
        weights: Numbers | str | None = None,
        weights_are: WeightsAre = None,
        by: Any = None,
    ) -> Any:
        """Draw both classes with the cut and its interval, beside the ROC curve. Needs matplotlib.

        A batch of up to 24 gets a titled row for each.

        Parameters
        ----------
        x, y, axis, weights, weights_are, by
            The labelled samples, as in `evaluate`.
        ax : sequence of matplotlib.axes.Axes, optional
            Where to draw, with two for each cut; by default, in a new figure.

        Returns
        -------
        ndarray
            The axes in the batch shape, with the two of each cut on a last axis.
        """
        module = late_import(f"{__package__}.plot.study")
        return module.plot(self, ax, axis, by, weights_are, x=x, y=y, weights=weights)

    def to_frame(self) -> Any:
        """The table of a diagnostic study as a pandas DataFrame, with a row for each cut.

        Each figure is followed by the ends of its interval, as in ``auc``, ``auc_lower`` and
        ``auc_upper``. The index holds the names of the problems.
        """
        return self._frame()

    def _columns(self) -> dict[str, Array]:
        names = (figure + column for figure in _FIGURES for column in _COLUMNS)
        columns = dict(zip(names, np.concatenate(self._figures.transpose(1, 2, 0)), strict=True))
        sizes = {"n_negative": self._n[:, 0], "n_positive": self._n[:, 1]}
        return {"direction": self.direction} | columns | sizes

    @staticmethod
    def from_dict(d: Mapping[str, Any]) -> Cutpoint:
        """The `Cutpoint` that `to_dict` stored, which is checked as in `Classes.from_dict`."""
        cut = object.__new__(Cutpoint)
        cut.__setstate__(plain.from_checked_dict(d, stored.CUTPOINT))
        return cut

    def __getstate__(self) -> dict[str, Any]:
        return stored.model_state(stored.CUTPOINT, self._header, self._arrays)

    def __setstate__(self, state: dict[str, Any]) -> None:
        with stored.loading("Cutpoint", state, stored.CUTPOINT_FORMAT):
            self._assign_shaped(*stored.restored_cutpoint(state, self._TABLE))

    def __repr__(self) -> str:
        facts = [f"positive={self._class_labels.tolist()[1]!r}"]
        if self._batch:
            facts.insert(0, f"batch={self._batch}")
        else:
            facts += [f"direction={self.direction!r}", f"threshold={self.threshold:.6g}"]
            facts += [f"{name}={self._figure(name):.3g}" for name in _FIGURES[1:]]
        return f"Cutpoint({', '.join(facts)})"
