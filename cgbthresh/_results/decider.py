"""What all results share that give samples a class: Gaussian models, and cutpoints."""

from __future__ import annotations

import copyreg
import pickle
from functools import partial
from typing import Any, ClassVar, Self, SupportsIndex

import numpy as np

from .._forks import cached_property, late_import
from .._inputs import frames
from .._inputs.options import probability
from .._types import Array, AxisLike, Evaluation, Numbers, Regions, WeightsAre
from . import plain, rules
from .decisions import Decision, check_out, decide
from .parameters import as_cuts
from .samples import labelled_classes, require_by, samples_for
from .storage import Stored, frozen

_KEEPS_FOLDS = 4  # earlier protocols of pickle take the two times of a repeated hour for one


class _Default(int):
    """A number that can be told from the same one when a caller passes it."""


FIRST_AXIS = _Default(0)


class Decider(Stored):
    _LABELS_TABLES: ClassVar[bool] = False  # whether `classify` of a pandas table gives one back
    _n_classes: Any

    @property
    def labels(self) -> Array | None:
        """The names of the classes, if they have any."""
        return None if self._header.labels is None else frozen(self._header.labels.view())

    @property
    def _class_labels(self) -> Array:
        """Classes without labels are called 0, 1, ..."""
        return np.arange(self._n_classes) if self.labels is None else self.labels

    def _rule(self, cuts: Array | None) -> Regions:
        """With a row for each of the batch: that of these cuts, or else its own."""
        raise NotImplementedError

    def _expected(self, cuts: Array | None) -> Array | None:
        """Under that rule, each class's chance of each decision, if there is a model to say."""
        return None

    @cached_property
    def _default_rule(self) -> Regions:
        return self._rule(None)

    def classify(
        self,
        x: Numbers,
        *,
        at: Numbers | None = None,
        axis: AxisLike = None,
        by: Any = None,
        out: Array | None = None,
    ) -> Any:
        """The index of the class that wins at each x, or -1 where x is NaN.

        ``pandas.Categorical.from_codes`` turns the indices into labels. From a `Fit` or a
        `Cutpoint`, a pandas table that is taken by column name comes back labelled.

        Parameters
        ----------
        x : array_like
            Samples, which broadcast against the batch shape. Dask's give a lazy result, and a
            sparse matrix a sparse one.
        at : array_like, optional
            K - 1 non-decreasing cuts to use in place of its own. The classes lie between them in
            order of mean, or as a cutpoint's direction says. An x on a cut goes below.
        axis : int, str or tuple, optional
            The axes of `x` that hold samples; only its other axes meet the batch.
        by : array_like or list of them, optional
            A key for each sample along `axis`, or else along the first axis. It picks the sample's
            group from the first axis of the batch; a missing or unknown one gives -1. A fit of
            groups needs `by` or `axis`, unless x is one number.
        out : ndarray, optional
            Takes the result, and is returned. It may have any signed integer dtype. Lazy and
            sparse samples take no `out`.
        """
        if out is not None:
            check_out(out, self._n_classes, x, by)
        model, cuts = self._with_cuts(at)
        is_kept = cuts is None and not self._batch  # a batch's rule could be larger than the batch
        rule = self._default_rule if is_kept else model._rule(cuts)
        classes = model._decide(partial(rules.classify, rule, out=out), x, axis, by)
        if self._LABELS_TABLES and out is None:
            classes = labelled_classes(self._header, classes, x, axis, by)
        return classes if classes.ndim or out is not None else classes[()]

    def evaluate(
        self,
        x: Numbers,
        y: Any,
        *,
        at: Numbers | None = None,
        axis: AxisLike = FIRST_AXIS,
        weights: Numbers | str | None = None,
        weights_are: WeightsAre = None,
        by: Any = None,
        level: float = 0.95,
    ) -> Evaluation:
        """Count the decisions on labelled samples, and compare them with any model's figures.

        Parameters
        ----------
        x : array_like
            Samples along `axis`; the other axes meet the batch. NaN and masked ones are left out.
            In a sparse matrix, an absent entry is 0.
        y : array_like or str
            The true class of each: one of `labels` or, without those, its index. If 1-D, it runs
            along `axis`. Samples with a missing label are left out. It may name a column of `x`.
        at : array_like, optional
            As in `classify`.
        axis : int, str, tuple or None
            The axes that hold samples; None is all of them.
        weights, weights_are
            As in `fit`. Survey weights give counts that add up to each class's effective size.
        by : array_like or list of them, optional
            As in `classify`. The results have the model's groups on their first axis. A fit of
            groups needs `by` or `axis`.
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
        (model, cuts), module = self._with_cuts(at), late_import(f"{__package__}.evaluation")
        problems, pairs = module.labelled_pairs(
            model, axis, by, weights_are, x=x, y=y, weights=weights
        )
        counts = module.counted(problems, pairs, model._rule(cuts), model._n_classes)
        counts = counts.astype(np.intp) if weights is None else counts
        found: Evaluation = module.evaluation(counts, model._expected(cuts), pairs[1], level)
        return found

    def _axis_of(self, axis: AxisLike, by: Any) -> AxisLike:
        if by is None and axis is FIRST_AXIS:
            require_by(self._header)
        return axis

    def _decide(self, decision: Decision, x: Any, axis: AxisLike, by: Any) -> Any:
        x, axis, groups = samples_for(self._header, x, axis, by)
        return decide(decision, x, self._rows, axis, groups)

    def _with_cuts(self, at: Any) -> tuple[Self, Array | None]:
        """The model and the cuts, broadcast to one batch; the cuts with a row for each model."""
        if at is None:
            return self, None
        cuts = as_cuts(at, self._header.axes, self._batch, self._n_classes - 1)
        return self._broadcast(cuts.shape[:-1]), cuts.reshape(-1, cuts.shape[-1])

    def _columns(self) -> dict[str, Array]:
        """Of its frame, for a batch of one axis."""
        raise NotImplementedError

    def _frame(self) -> Any:
        axes, places = list(self._header.axes), list(map(np.ravel, np.indices(self._batch)))
        for each in self._header.picked:  # groups come first
            at = 0 if each.kind == "group" else len(axes)
            axes[at:at], places[at:at] = [each], [0 * self._rows.ravel()]
        row = object.__new__(type(self))._assign(self._header, (self._rows.size,), self._flat)
        return frames.library().DataFrame(row._columns(), frames.index_of(axes, places))

    def to_dict(self) -> dict[str, Any]:
        """All of it as plain, versioned data, which strict JSON can hold.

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

    def __getstate__(self) -> dict[str, Any]:
        raise NotImplementedError

    @property
    def _public_type(self) -> type:
        """The only one that a pickle names."""
        return type(self)

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        if int(protocol) < _KEEPS_FOLDS:
            return pickle.loads, (pickle.dumps(self, _KEEPS_FOLDS),)
        return copyreg._reconstructor, (self._public_type, object, None), self.__getstate__()  # type: ignore[attr-defined]
