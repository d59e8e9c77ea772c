"""What counts say about a share. src/fitting/binomial.c is the same."""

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
