"""Sketch: a summary of samples that come in pieces, or as a histogram."""

from __future__ import annotations  # so that help() shows the short names of types

import math
from typing import Any, Self

import numpy as np

from .._forks import lock_of
from .._inputs.arrays import as_operand
from .._inputs.faults import first_index, subscript
from .._inputs.labels import axis_labels
from .._inputs.libraries import as_one_array
from .._inputs.pairing import Paired, paired
from .._inputs.validity import fault
from .._models.names import rows_by_name
from .._models.stored import (
    SKETCH_FORMAT,
    loading,
    require,
    restored,
    restored_names,
    restored_sketches,
)
from .._types import Array, Axis, Numbers, Operand
from .batches.batch import Batch
from .batches.sketches import Sketching, merged
from .batches.summary import Summarised, Summary
from .driver import batch_of, by_column

_LARGEST = np.finfo(float).max


class Sketch(Summarised):
    """A summary of the samples of each problem, of bounded size however many there are.

    `fit_mixture`, `choose_classes`, `find_threshold` and `Classes.fit_prior` take one as `x`,
    without `axis`, `weights` or `by`. Their results are then plain arrays, and the model keeps the
    names of the problems. ``a + b`` and ``sum(sketches)`` join sketches, and a sketch can be
    pickled.

    Parameters
    ----------
    x, axis, weights : optional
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

    __module__ = "cgbthresh"  # pickles then name the class by its public path
    __array_ufunc__ = None  # so that an array plus a sketch is an error, and no array of sketches

    def __init__(
        self, x: Numbers | None = None, *, axis: Axis = None, weights: Numbers | None = None
    ) -> None:
        if x is not None:
            self.add(x, axis=axis, weights=weights)
        elif axis is not None or weights is not None:
            raise TypeError("axis and weights describe x, so pass them to add with the samples")

    def add(self, x: Numbers, *, axis: Axis = None, weights: Numbers | None = None) -> Self:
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
        weights : array_like, optional
            How many times each sample counts.
        """
        problems = batch_of(paired(by_column(x, axis), x=x, weights=weights), refuse=True)
        summary = _summary_of(problems)
        with lock_of(self):
            while True:
                before = self._summary
                joined = _joined(before, summary, "x")
                if self._summary is before:  # or a signal's handler has added, on this thread
                    self._summary = joined
                    return self

    @classmethod
    def from_histogram(cls, counts: Numbers, edges: Numbers) -> Self:
        """The sketch of samples that are known only to lie in their bins.

        The fits use each bin's probability, so wide bins do not inflate a sigma.

        Parameters
        ----------
        counts : array_like
            The bins run along the last axis, and any axes before it are the batch.
        edges : array_like
            One more than there are bins, rising. They may be uneven, and the outer ones infinite.
            Any other axes broadcast against the batch.

        Examples
        --------
        >>> rng = np.random.default_rng(0)
        >>> x = rng.normal(60 * rng.integers(0, 2, 100_000), 9)
        >>> sketch = cgbthresh.Sketch.from_histogram(*np.histogram(x, np.arange(-48, 109, 12)))
        >>> cgbthresh.fit_mixture(sketch).sigma.round(1)
        array([9., 9.])
        """
        counts, rising = as_one_array("counts", counts), as_operand("edges", edges).floats()
        heights = as_operand("counts", counts)
        _check_edges(rising, heights.values.shape)
        if found := fault("counts", heights, "weight"):
            raise found.error(hint="")
        arguments = {"edges": Operand(_middles(rising)), "counts": heights}
        given = Paired(arguments, heights.values.ndim - 1, axis_labels(counts))
        summary, sketch = _summary_of(batch_of(given, refuse=True)), cls()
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
        names = [each._asdict() for each in summary.names]
        plain = {"sketches": summary.sketches._asdict(), "names": names, "dtype": summary.dtype.str}
        return {"version": SKETCH_FORMAT} | summary._asdict() | plain

    def __setstate__(self, state: dict[str, Any]) -> None:
        with loading("Sketch", state, SKETCH_FORMAT):
            if len(state) > 1:  # an empty one has only its version
                self._summary = _restored(state)

    def __repr__(self) -> str:
        if (summary := self._summary) is None:
            return "Sketch()"
        fields = [f"batch={summary.shape}"] * bool(summary.shape)
        fields.append(f"weight={summary.sketches.weights.sum():.6g}")
        if summary.edges is not None:
            fields.append(f"bins={summary.edges.shape[1] - 1}")
        return f"Sketch({', '.join(fields)})"


def _summary_of(problems: Batch) -> Summary:
    sketches, dtype = Sketching(None).of(problems), problems.dtype
    return Summary(
        sketches, problems.shape, problems.names, dtype, problems.has_float_weights, problems.edges
    )


def _restored(state: dict[str, Any]) -> Summary:
    shape, edges = tuple(state["shape"]), state["edges"]
    require(min(shape, default=0) >= 0, f"its shape is {shape}")
    sketches = restored_sketches(state["sketches"], count := math.prod(shape))
    if edges is not None:
        edges = restored("edges", edges, float, (1 if len(edges) == 1 else count, edges.shape[1]))
        _check_edges(edges, (count, edges.shape[1] - 1))
    names, dtype = restored_names(state["names"], shape), np.dtype(state["dtype"])
    return Summary(sketches, shape, names, dtype, state["has_float_weights"], edges)


def _joined(first: Summary | None, second: Summary | None, name: str) -> Summary | None:
    """With the batch of the first."""
    if first is None or second is None:
        return first or second
    if sorted(first.shape) != sorted(second.shape) or (
        first.shape != second.shape and not (first.names and second.names)
    ):
        raise ValueError(
            f"{name} has problems of shape {second.shape}, but the sketch has {first.shape}; "
            "axis says which axes hold samples"
        )
    rows = rows_by_name(name, second.names, second.shape, first.names, first.shape)
    if first.edges is not None or second.edges is not None:
        _check_same_bins(first.edges, second.edges, rows, name)
    parts = (np.arange(len(rows)), first.sketches), (rows.argsort(), second.sketches)
    return first._replace(
        sketches=merged(parts, len(rows)),
        dtype=np.promote_types(first.dtype, second.dtype),
        has_float_weights=first.has_float_weights or second.has_float_weights,
    )


def _check_same_bins(first: Array | None, second: Array | None, rows: Array, name: str) -> None:
    if first is None or second is None:
        raise ValueError(
            "a histogram and single samples cannot share a sketch: count the samples in the same "
            "bins, and add that histogram"
        )
    if first.shape[1] != second.shape[1] or (first != second[rows % len(second)]).any():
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


@np.errstate(over="ignore", under="ignore")
def _middles(edges: Array) -> Array:
    """A value for each bin. An open one has it where a bin like the next would, but not across 0 or
    1, where a scale may end."""
    halves = edges / 2
    middles = halves[..., :-1] + halves[..., 1:]
    if middles.shape[-1] > 1:
        low, high = edges[..., 1], edges[..., -2]
        below, above = low - (middles[..., 1] - low), high + (high - middles[..., -2])
        below = np.where((low > 0) & (below <= 0), low / 2, below)
        above = np.where((high < 1) & (above >= 1), high / 2 + 0.5, above)
        middles[..., 0] = np.where(np.isinf(edges[..., 0]), below, middles[..., 0])
        middles[..., -1] = np.where(np.isinf(edges[..., -1]), above, middles[..., -1])
    # Rounding must not take a value into the next bin, nor beyond the floats.
    last_within = np.nextafter(edges[..., 1:], -np.inf)
    return np.asarray(middles.clip(edges[..., :-1], last_within).clip(-_LARGEST, _LARGEST))
