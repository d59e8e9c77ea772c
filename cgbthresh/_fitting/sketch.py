"""Sketch: a summary of samples that come in pieces, or as a histogram."""

from __future__ import annotations  # so that help() shows the short names of types

from typing import Any, Literal, Self

import numpy as np

from .. import _backend
from .._batches.problems import problems_of
from .._batches.summary import Summarised, Summary, summary_of
from .._forks import lock_of
from .._inputs.arrays import as_operand
from .._inputs.axes import UNNAMED, axes_of
from .._inputs.faults import first_index, subscript
from .._inputs.libraries import as_one_array
from .._inputs.matching import row_per_problem, rows_for
from .._inputs.pairing import Paired, paired
from .._results.stored import SKETCH_FORMAT, axes_state, loading, restored_summary
from .._types import Array, AxisLike, Numbers, Operand, WeightsAre, public


@public
class Sketch(Summarised):
    """A summary of the samples of each problem, of bounded size however many there are.

    `fit_mixture`, `choose_classes`, `find_threshold` and `Classes.fit_prior` take one as `x`,
    without `axis`, `weights` or `by`. Their results are then plain arrays, and the model keeps the
    names of the problems. ``a + b`` and ``sum(sketches)`` join sketches, and a sketch can be
    pickled.

    Parameters
    ----------
    x, axis, weights, weights_are : optional
        The first samples, as in `add`.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> sketch = cgbthresh.Sketch()
    >>> for _ in range(10):
    ...     sketch = sketch.add(rng.normal(6 * rng.integers(0, 2, 100_000)))
    >>> round(float(cgbthresh.fit_mixture(sketch).threshold), 1)
    3.0
    """

    __array_ufunc__ = None  # so that an array plus a sketch is an error, and no array of sketches

    def __init__(
        self,
        x: Numbers | None = None,
        *,
        axis: AxisLike = None,
        weights: Numbers | str | None = None,
        weights_are: WeightsAre = None,
    ) -> None:
        if x is not None:
            self.add(x, axis=axis, weights=weights, weights_are=weights_are)
        elif axis is not None or weights is not None or weights_are:
            raise TypeError("axis and weights describe x, so pass them to add with the samples")

    def add(
        self,
        x: Numbers,
        *,
        axis: AxisLike = None,
        weights: Numbers | str | None = None,
        weights_are: WeightsAre = None,
    ) -> Self:
        """Take in more samples, in place, and return the sketch.

        Several threads may add to one sketch at once.

        Parameters
        ----------
        x : array_like
            Samples along `axis`. The other axes are the batch, whose shape and names the first
            samples set. Later ones are matched to those names. NaN, infinite and masked samples are
            left out.
        axis : int, str, tuple or None
            The axes that hold samples. By default all do, but each column of a table is a problem.
        weights, weights_are : optional
            As in `fit`. Survey weights must be on one scale in all the pieces.
        """
        problems = problems_of(paired(axis, x=x, weights=weights), True, weights_are)
        summary = summary_of(problems)
        with lock_of(self):
            while True:
                before = self._summary
                joined = _joined(before, summary, "x")
                if self._summary is before:  # or a signal's handler has added, on this thread
                    self._summary = joined
                    return self

    @classmethod
    def from_histogram(
        cls, counts: Numbers, edges: Numbers, *, weights_are: Literal["counts"] | None = None
    ) -> Self:
        """The sketch of samples that are known only to lie in their bins.

        The fits use each bin's probability, so wide bins do not inflate a sigma.

        Parameters
        ----------
        counts : array_like
            The bins run along the last axis, and any axes before it are the batch.
        edges : array_like
            One more than there are bins, rising. They may be uneven, and the outer ones infinite.
            Any other axes broadcast against the batch.
        weights_are : {"counts"}, optional
            Allows counts that are not whole numbers.

        Examples
        --------
        >>> rng = np.random.default_rng(0)
        >>> x = rng.normal(60 * rng.integers(0, 2, 100_000), 9)
        >>> sketch = cgbthresh.Sketch.from_histogram(*np.histogram(x, np.arange(-48, 109, 12)))
        >>> cgbthresh.fit_mixture(sketch).sigma.round(1)
        array([9., 9.])
        """
        counts = as_one_array("counts", counts)
        rising = row_per_problem("edges", edges, axes_of(counts)[:-1])[0].floats()
        heights = as_operand("counts", counts)
        _check_edges(rising, heights.values.shape)
        if weights_are not in (None, "counts"):
            raise ValueError(f"weights_are is {weights_are!r}, but a histogram holds counts")
        arguments = {"edges": Operand(_backend.active.middles_of_bins(rising)), "weights": heights}
        given = Paired(arguments, heights.values.ndim - 1, axes_of(counts))
        summary, sketch = (
            summary_of(problems_of(given, True, weights_are, weights_name="counts")),
            cls(),
        )
        if rising.ndim > 1:
            rising = np.broadcast_to(rising, summary.shape + rising.shape[-1:])
        sketch._summary = summary._replace(edges=rising.reshape(-1, rising.shape[-1]).copy())
        return sketch

    def __add__(self, other: Sketch) -> Self:
        if not isinstance(other, Sketch):
            return NotImplemented
        both = type(self)()
        both._summary = _joined(self._summary, other._summary, "the second sketch")
        return both

    def __radd__(self, other: int) -> Self:
        """For `sum`, which begins with 0."""
        return self + Sketch() if isinstance(other, int) and other == 0 else NotImplemented

    def __getstate__(self) -> dict[str, Any]:
        if (summary := self._summary) is None:
            return {"version": SKETCH_FORMAT}
        axes = axes_state(summary.axes)
        plain = {"sketches": summary.sketches()._asdict(), "axes": axes, "dtype": summary.dtype.str}
        rest = {name: getattr(summary, name) for name in ("shape", "edges", "norms", "has_size")}
        return {"version": SKETCH_FORMAT} | plain | rest

    def __setstate__(self, state: dict[str, Any]) -> None:
        with loading("Sketch", state, SKETCH_FORMAT):
            if len(state) > 1:  # an empty one has only its version
                self._summary = summary = Summary(**restored_summary(state))
                if (edges := summary.edges) is not None:
                    _check_edges(edges, (len(edges), edges.shape[1] - 1))

    def __repr__(self) -> str:
        if (summary := self._summary) is None:
            return "Sketch()"
        fields = [f"batch={summary.shape}"] * bool(summary.shape)
        fields.append(f"weight={summary.sketches().weights.sum():.6g}")
        if summary.edges is not None:
            fields.append(f"bins={summary.edges.shape[1] - 1}")
        return f"Sketch({', '.join(fields)})"


def _joined(first: Summary | None, second: Summary | None, name: str) -> Summary | None:
    """With the batch of the first."""
    if first is None or second is None:
        return first or second
    if first.shape != second.shape or not all(each is UNNAMED for each in second.axes):
        rows = np.empty(0, np.intp)
        if sorted(first.shape) == sorted(second.shape):
            rows = rows_for(name, second.axes, second.shape, first.axes, strict=True)
        if rows.shape != first.shape or sorted(first.shape) != sorted(second.shape):
            raise ValueError(
                f"{name} has problems of shape {second.shape}, but the sketch has {first.shape}; "
                "axis says which axes hold samples"
            )
        second = second.in_order(rows)
    if first.edges is not None or second.edges is not None:
        _check_same_bins(first.edges, second.edges, name)
    if (first.norms is None) != (second.norms is None):
        raise ValueError("survey weights and other samples cannot share a sketch")
    return first.plus(second)


def _check_same_bins(first: Array | None, second: Array | None, name: str) -> None:
    if first is None or second is None:
        raise ValueError(
            "a histogram and single samples cannot share a sketch: count the samples in the same "
            "bins, and add that histogram"
        )
    if first.shape[1] != second.shape[1] or (first != second).any():
        raise ValueError(f"{name} has other edges, but histograms add up only in the same bins")


def _check_edges(edges: Array, shape: tuple[int, ...]) -> None:
    """For counts of this shape."""
    if not shape or not edges.ndim or edges.shape[-1] != shape[-1] + 1 or edges.ndim > len(shape):
        raise ValueError(
            f"counts has shape {shape} and edges {edges.shape}, but the last axis of counts holds "
            "the bins, and that of edges needs one more"
        )
    if not (rises := edges[..., 1:] > edges[..., :-1]).all():
        *batch, first = first_index(~rises)
        before, after = (subscript((*batch, i)) for i in (first, first + 1))
        raise ValueError(
            f"edges must rise, but edges{before} is {edges[*batch, first]:g} and edges{after} is "
            f"{edges[*batch, first + 1]:g}"
        )
    if (np.isfinite(edges).sum(axis=-1) < 2).any():
        raise ValueError("edges must have at least two that are finite")
