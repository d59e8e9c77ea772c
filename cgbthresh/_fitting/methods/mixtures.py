"""A batch of mixture fits, from samples in memory to results in the units of the data."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..._math.criteria import normal_log_likelihood
from ..._types import Array
from ..data.histogram import Summary, fences, sorted_histogram, standardise, within
from ..data.samples import Batch, Samples
from .search import Maxima, best_maxima

_BLOCK_ELEMENTS = 1 << 19


class Settings(NamedTuple):
    n_classes: int
    equal_sigma: bool
    trim: bool
    threads: int | None


def fit_mixtures(problems: Samples, settings: Settings, bar: Any = None) -> dict[str, Array]:
    """The arrays of a Fit. `bar` is tqdm's."""
    n_classes, equal_sigma, trim, threads = settings
    results = Results(problems, n_classes)
    if bar is not None:
        bar.reset(len(problems.invalid))
    most = _BLOCK_ELEMENTS // max(problems.n_samples, 64 * n_classes**2)
    for rows, samples, counts in problems.blocks(most):
        data = sorted_histogram(samples, counts, rows.stop - rows.start, threads)
        if trim:
            data = within(data, *fences(data), threads)
        summary = standardise(data, threads)
        valid = results.screen(rows, data.lengths, summary)
        if valid.any():
            data, summary = data if valid.all() else data.rows(valid), summary.rows(valid)
            maxima = best_maxima(data, summary, n_classes, equal_sigma, threads)
            results.record(rows.start + np.flatnonzero(valid), summary, maxima)
        if bar is not None:
            bar.update(len(valid))
    return results.arrays


class Results:
    """The fits of a batch as they come in, in the units of the data."""

    def __init__(self, problems: Batch, n_classes: int) -> None:
        self.problems, self.n_classes = problems, n_classes
        count, size = len(problems.invalid), 3 * n_classes
        self.arrays = {
            **{name: np.empty((count, n_classes)) for name in ("mu", "sigma", "n")},
            **{name: np.empty(count) for name in ("log_likelihood", "step")},
            "information": np.empty((count, size, size)),
            **{name: np.zeros(count, bool) for name in ("converged", "distinct", "has_size")},
        }

    def screen(self, rows: slice, n_distinct: Array, summary: Summary) -> Array:
        """Reject the problems that cannot be fitted, and return which are left."""
        k, reject = self.n_classes, self.problems.reject
        reject(n_distinct == 0, lambda _: "it has no samples", rows)
        reject(n_distinct == 1, lambda _: "it has no spread: its samples are constant", rows)
        reject(
            (n_distinct < k) | (summary.total < (2 * k - 0.5) * summary.unit),
            lambda _: f"it has too few samples: {k} classes need {2 * k}, with {k} distinct values",
            rows,
        )
        reject(np.isinf(summary.total), lambda _: "the sum of its weights is infinite", rows)
        return ~self.problems.invalid[rows]

    def record(self, rows: Array, summary: Summary, maxima: Maxima) -> None:
        (prior, mu, sigma), total = maxima.models.swapaxes(0, 1), summary.total
        one_class = normal_log_likelihood(total, summary.scale)
        found = {
            "mu": summary.shift[:, None] + summary.scale[:, None] * mu,
            "sigma": np.maximum(summary.scale[:, None] * sigma, math.ulp(0)),
            "n": total[:, None] * prior,
            # One class, in standardised units and less the constant, scores -total / 2.
            "log_likelihood": one_class + (maxima.log_likelihood + total / 2),
            "distinct": 2 * maxima.log_likelihood + total
            > (3 * self.n_classes - 3) * np.log(total),
            "has_size": True,
            "step": summary.scale * summary.step,
            "information": maxima.information,
            "converged": maxima.converged,
        }
        for name, values in found.items():
            self.arrays[name][rows] = values
