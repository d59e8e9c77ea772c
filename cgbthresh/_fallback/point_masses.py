"""Values that hold more samples than a smooth density would put there, and ways to explain them."""

from typing import Any, NamedTuple

import numpy as np

from .._types import Array
from .histograms import ranges_of
from .observed import TIE, Observed

# Where a point mass lies, as bits. ELSEWHERE is amidst the data, or beyond the one at an end.
LOW_END, HIGH_END, ELSEWHERE = 1, 2, 4
ENDS = LOW_END, HIGH_END
MOST_OUTLIERS = 0.1  # a point mass with more of the samples is rather a class
FILL_GAP = 10  # in spans of the data; one value beyond it is a fill value, however heavy
LEAST_SAMPLES = 5  # in a point mass that no gap sets apart

_RATIO = 4  # of a point mass to its heavier neighbour
_RATIO_TO_CURVE = 2  # or to the curve through the levels around it, which says more
_CHANCE = 2  # samples that the neighbours of an inner value may lack by chance
_LEAST_INNER_SHARE = 0.005  # a smaller one amidst the data cannot move a class
_UNEVEN = 1.5  # the largest ratio of steps within a grid, which a transform may have bent
_GAP_RATIO = 3  # of a gap that detaches values, to the next gap
_LEAST_RANGE_SHARE = 0.002  # a lighter tie is too fine to matter, and may be a point of a sketch
_HEAVY_SAMPLE = 0.9  # the quantile of survey weights that one sample may have by chance
_FAR_GAP = 0.5  # of the span of the rest; a point mass beyond it is rather a fill value
_MOST_DETACHED, _MOST_LONE = 3, 2  # at each end; more lone samples than that may be a class


class EndMass(NamedTuple):
    """The point mass at an end, which may be a few values that one gap sets apart."""

    weight: float
    mean: float
    deviation: float
    half_gap: float  # to the rest
    half_span: float = 0  # of the rest, without the point masses at the ends

    @property
    def lies_far(self) -> bool:
        return bool(self.half_gap > _FAR_GAP * self.half_span)

    def is_part_of_data(self, total: float) -> bool:
        """Whether it lies next to them, and holds too much of them to be outliers."""
        return self.weight > MOST_OUTLIERS * total and not self.lies_far


class PointMasses(NamedTuple):
    places: Array  # of each value, and 0 for an ordinary one
    found: int  # all of those together
    tied: int  # and those of the values that are not lone samples
    ends: dict[int, EndMass]  # by end, 0 or 1

    def sets_of_places(self) -> list[int]:
        """Each way to set some of them aside, from none to all."""
        return [aside for aside in range(self.found + 1) if not aside & ~self.found]


def _inwards(samples: Observed, end: int) -> Observed:
    """A view whose values run inwards from this end."""
    return samples.take(slice(None, None, -1 if end else 1))


def _count_detached(samples: Observed) -> int:
    """How many of the first values lie further from the rest than its quartiles from each other."""
    halves, quarter = samples.values / 2, len(samples.values) // 4  # halves cannot overflow
    gaps, spread = abs(np.diff(halves)), abs(halves[quarter] - halves[-1 - quarter])
    for count in range(min(_MOST_DETACHED, quarter), 0, -1):
        is_apart = gaps[count - 1] > spread and gaps[count - 1] / _GAP_RATIO > gaps[count]
        if is_apart and np.count_nonzero(~samples.is_tie[:count]) <= _MOST_LONE:
            return count
    return 0


def _weight_on_curve(samples: Observed, i: int) -> float:
    """What an inner value would hold on the Gaussian through the four levels around it; 0 if it is
    not a level of rounded data."""
    if not 2 <= i < len(samples.values) - 2:
        return 0
    around = samples.take(slice(i - 2, i + 3))
    steps, logs = np.diff(around.values / 2), np.log(around.weights)
    if not (around.is_tie.all() and steps.max() / _UNEVEN < steps.min()):
        return 0
    return float(np.exp((4 * (logs[1] + logs[3]) - (logs[0] + logs[4])) / 6))


def _weight_of_sample(samples: Observed) -> float:
    """The weight that one sample may well have. Most values are ties if they are the levels of a
    grid, but also if each is one sample of a survey, and then their weights owe nothing to their
    neighbours'."""
    steps, half = np.diff(samples.values / 2), len(samples.values) / 2
    is_uneven = np.maximum(steps[:-1], steps[1:]) / _UNEVEN > np.minimum(steps[:-1], steps[1:])
    if samples.is_tie.sum() > half and is_uneven.sum() > half:
        return float(np.quantile(samples.weights, _HEAVY_SAMPLE, method="lower"))
    return 1


def _stands_out_amidst(samples: Observed, i: int, chance: float) -> bool:
    before, own, after = samples.weights[i - 1 : i + 2]
    neighbour = max(before, after)
    if not own / _RATIO_TO_CURVE > neighbour + chance:
        return False
    smooth = _weight_on_curve(samples, i)
    exceeds_curve = smooth > 0 and own / _RATIO_TO_CURVE > smooth + chance
    return bool(own / _RATIO > neighbour + chance or exceeds_curve)


def _end_mass(samples: Observed, start: int, stop: int) -> EndMass:
    """Of these values, counted inwards. Its moments are taken in its span, and cannot overflow."""
    halves, weights = samples.values[start:stop] / 2, samples.weights[start:stop]
    half_span = halves[0] - halves[-1]
    places = (halves - halves[-1]) / (half_span or 1)
    mean = np.average(places, weights=weights)
    deviation = np.sqrt(np.average((places - mean) ** 2, weights=weights))
    return EndMass(
        weight=weights.sum(),
        mean=samples.values[stop - 1] + 2 * mean * half_span,
        deviation=2 * deviation * abs(half_span),
        half_gap=abs(halves[-1] - samples.values[stop] / 2),
    )


def find_point_masses(samples: Observed) -> PointMasses:
    count, least = len(samples.values), LEAST_SAMPLES
    places = np.zeros(count, int)
    ends: dict[int, EndMass] = {}
    depths = [_count_detached(_inwards(samples, end)) for end in (0, 1)]
    if count - sum(depths) < 3:
        return PointMasses(places, 0, 0, ends)

    for end in (0, 1):
        # That of an end is the first value of the rest, if it stands out, and else all that is
        # detached.
        view, own_places, start = _inwards(samples, end), places[:: -1 if end else 1], 0
        first, second = view.weights[depths[end] : depths[end] + 2]
        if first >= least and first / _RATIO > second:
            start, depths[end] = depths[end], depths[end] + 1
        if depths[end]:
            own_places[:start], own_places[start : depths[end]] = ELSEWHERE, ENDS[end]
            ends[end] = _end_mass(view, start, depths[end])
    half_span = abs(samples.values[-1 - depths[1]] / 2 - samples.values[depths[0]] / 2)
    ends = {end: mass._replace(half_span=half_span) for end, mass in ends.items()}
    is_heavy = samples.weights >= max(least, _LEAST_INNER_SHARE * samples.weights.sum())
    chance = _CHANCE * _weight_of_sample(samples)
    for i in np.flatnonzero(is_heavy).tolist():
        if depths[0] < i < count - depths[1] - 1 and _stands_out_amidst(samples, i, chance):
            places[i] = ELSEWHERE
    found, tied = (int(np.bitwise_or.reduce(each)) for each in (places, places[samples.is_tie]))
    return PointMasses(places, found, tied, ends)


def weights_kept(samples: Observed, masses: PointMasses, aside: int) -> Array:
    """If the point masses at these places are set aside."""
    kept = samples.weights.copy()
    for i in np.flatnonzero(masses.places & aside).tolist():
        # A level keeps its own samples, as when missing ones were set to a rounded median.
        is_alone = np.count_nonzero(masses.places[max(i - 2, 0) : i + 3]) == 1
        kept[i] = min(_weight_on_curve(samples, i), kept[i] / 2) if is_alone else 0
    return kept


class Explanation(NamedTuple):
    """One account of the samples: those that the Gaussians must explain, and the outliers, which
    have only their shares. With the defaults, it takes the samples literally."""

    kept: Observed
    outliers: float = 0  # their weight
    n_outlier_values: int = 0
    of_shares: float = 0  # the log-likelihood of the shares
    to_densities: float = 0  # makes a log-likelihood comparable with another explanation's
    far_censored: float = 0  # the weight that is taken as censored although it lies far away


def _times_log_share(parts: Any, wholes: Any) -> float:
    return float(np.sum(parts * np.log(parts / wholes), where=parts > 0))


def explain(samples: Observed, masses: PointMasses, aside: int) -> Explanation:
    """Ties become ranges, the point masses at the places `aside` become outliers, and a tie that is
    left at an end is censored."""
    if len(samples.values) < 3:
        return Explanation(samples)
    weights, total = samples.weights, samples.weights.sum()
    is_point = samples.lower == samples.upper
    lower, upper = np.where(is_point, ranges_of(samples.values), (samples.lower, samples.upper))
    # What a sample's log-likelihood loses if its probability is taken as a density.
    log_widths = np.where((lower < upper) & (upper - lower < np.inf), np.log(upper - lower), 0)

    is_range = weights >= max(TIE, _LEAST_RANGE_SHARE * total)
    kept = samples._replace(
        weights=weights_kept(samples, masses, aside),
        lower=np.where(is_range, lower, samples.lower),
        upper=np.where(is_range, upper, samples.upper),
    )
    outliers, rest = weights - kept.weights, np.flatnonzero(kept.weights)
    # Which samples of a level are the outliers is not known, so their chances add up.
    of_shares = _times_log_share(outliers, total) + _times_log_share(kept.weights.sum(), total)
    of_shares -= _times_log_share(outliers, weights) + _times_log_share(kept.weights, weights)
    to_densities, kept = -(outliers * log_widths).sum(), kept.take(rest)
    far_censored = 0.0

    for end, (own, inner) in enumerate([(0, 1), (-1, -2)] if len(rest) > 2 else []):
        if not aside & ENDS[end] and kept.is_tie[own] and not kept.is_censored[own]:
            # Its range begins where its neighbour's ends, wherever the instrument has put it.
            edge = (upper if end else lower)[rest[inner]]
            kept.censor(own, end, edge)
            far_censored += kept.weights[own] * (end in masses.ends and masses.ends[end].lies_far)
            to_densities -= kept.weights[own] * log_widths[rest[own]]
            # Its value only guides the starts, and a far one would cost the others their digits.
            kept.values[own] = (min if end else max)(
                kept.values[own], 2 * edge - kept.values[inner]
            )
    n_outlier_values = int(np.count_nonzero(masses.places & aside))
    return Explanation(
        kept, outliers.sum(), n_outlier_values, of_shares, to_densities, far_censored
    )
