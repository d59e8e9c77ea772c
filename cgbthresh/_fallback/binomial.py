"""What counts say about a share. src/fitting/binomial.c is the same."""

from typing import Any

import numpy as np

from .._types import Array


def wilson(share: Array, size: Array, critical: float) -> tuple[Array, Array]:
    """Wilson's score interval. Without samples it is (0, 1)."""

    def lower(p: Array) -> Array:
        # The product of the two roots gives the smaller one without cancellation.
        larger = p + pull / 2 + np.sqrt(pull * (p * (1 - p) + pull / 4))
        return np.where(size == 0, 0, p * (p / larger))

    with np.errstate(all="ignore"):
        pull = critical**2 / size
        low, high = lower(share), 1 - lower(1 - share)
    # The second loses the digits of a tiny share, and so could end below it.
    return low, np.where(high < share, share, high)


def tail_bound(count: Array, size: Array, p: Array) -> Array:
    """At least the chance of a count this far from the mean, or further on the same side.

    It is Stirling's bound on the count's own chance, times a geometric series that falls more
    slowly than the tail does. So it holds for any size and any p, and is tight where it is small.
    """
    rest, p = size - count, np.asarray(p, float)
    with np.errstate(all="ignore"):
        divergence = sum(
            np.where(k > 0, k * np.log(k / (size * q)), 0) for k, q in ((count, p), (rest, 1 - p))
        )
        spread = np.where((count > 0) & (rest > 0), np.sqrt(2 * np.pi * count / size * rest), 1)
        ratio = np.fmin(rest * p / ((count + 1) * (1 - p)), count * (1 - p) / ((rest + 1) * p))
        return np.where(size == 0, 1, np.exp(-divergence) / spread / (1 - np.minimum(ratio, 1)))


@np.errstate(all="ignore")
def prevalence(counts: Array, rates: Array, critical: float) -> Array:
    """Rogan and Gladen's estimate and the two ends of its interval, on the last axis.

    `counts` ends in the negative and the positive decisions. `rates` ends in a row for the
    sensitivity and one for the specificity, each with the two ends of its interval.
    """
    size = counts.sum(axis=-1)
    # Each of these has a rate of positive decisions, and the two ends of its interval.
    true, right = np.moveaxis(rates, (-2, -1), (0, 1))
    share, false = counts[..., 1] / size, 1 - right[[0, 2, 1]]
    # Chance can take the share beyond what either class alone would give.
    share = np.where(true[0] > false[0], share.clip(false[0], true[0]), share)
    seen = np.array([share, *wilson(share, size, critical)])
    estimate = np.where(true[0] > false[0], (share - false[0]) / (true[0] - false[0]), np.nan)
    complements = (1 - each[[0, 2, 1]] for each in (seen, true, false))
    return np.stack([estimate, 1 - _most(*complements), _most(seen, false, true)], -1)


def _most(seen: Array, false: Array, true: Array) -> Any:
    """The greatest prevalence p that the rates allow.

    The share that p predicts may exceed the one seen by the root sum of squares of three distances:
    that up to the end of the share's interval, and 1 - p and p times those down to the two rates'.
    """
    up, low, high = (seen[2] - seen[0]) ** 2, (false[0] - false[1]) ** 2, (true[0] - true[1]) ** 2
    # In terms of 1 - p, the excess is `at_one` less `slope` times that, which makes a quadratic.
    at_one, slope = true[0] - seen[0], true[0] - false[0]
    a, b, c = slope**2 - low - high, at_one * slope - high, at_one**2 - up - high
    rest = c / (b + np.sqrt(np.maximum(b * b - a * c, 0)))
    return np.where(np.isnan(c), np.nan, np.where((c > 0) & (slope > 0), 1 - rest, 1)).clip(0, 1)
