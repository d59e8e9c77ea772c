"""Simulated specimens that come with controls or with each other, as the second scorer sees them.

Every number here is part of that scorer's prior.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from draws import LOWER, NEITHER, UPPER, Array, Random, Samples, logistic
from examples import (
    LEAST_CLASS,
    LEAST_CORRELATION,
    Example,
    Population,
    Truth,
    any_population,
    simulate,
    truth_of,
)

from cgbthresh import _backend
from cgbthresh._batches.sketches import taken
from cgbthresh._types import Controls, Sketches

MOST_EXAMPLES = 8  # of one plate, whose specimens are much alike
# What a cut loses of a specimen without two clear classes: this factor times a power of its share
# of needless errors. The power is low, so that one wrong call among thousands matters.
ERROR_FACTOR, ERROR_POWER = 0.55, 0.25
FEW_FACTOR = 0.25  # of the correlation that it loses, if it has too few of one class to show that
# On a plate, part of the loss is the share of needless errors times this, as for the whole plate.
PLATE_PART, PLATE_FACTOR = 0.25, 4
# What is known must not make a cut worse. So a cut is penalised, by up to the first of these, as it
# loses from the second to the third more than the one that the specimen gets alone.
HARM_PENALTY, SLIGHT_HARM, FULL_HARM = 1.4, 0.1, 0.22
# A cut also loses these factors times the share of the controls that it puts on the wrong side:
# where the samples show two classes, and where they do not.
CONTROLS_FACTORS = {True: 0.03, False: 0.4}
NO_CONTROLS = np.empty(0), np.empty(0)

Drift = Callable[[Samples], Samples]


class Assay(NamedTuple):
    """A population, from which specimens are drawn."""

    members: tuple[Array, ...]  # the sorted values of each label
    cut: float  # its best
    may_repeat: bool  # whether its values may be drawn twice, and so have ties
    is_whole: bool

    @property
    def share(self) -> float:
        return len(self.members[UPPER]) / (len(self.members[LOWER]) + len(self.members[UPPER]))

    def quantile(self, label: int, share: float) -> float:
        return float(self.members[label][int(share * len(self.members[label]))])

    def width(self, label: int) -> float:
        """About one sigma, unless the class is nearly one value."""
        own = (self.quantile(label, 0.84) - self.quantile(label, 0.16)) / 2
        return own or abs(self.cut - self.quantile(label, 0.5)) / 10


class Specimen(NamedTuple):
    samples: Samples
    cut: float  # the assay's, moved with the specimen
    controls: tuple[Array, Array] = NO_CONTROLS


def _relabelled(r: Random, s: Samples) -> Samples:
    """The classes that a user means need not be those that the histogram suggests."""
    ranks = np.sort(s.x).searchsorted(s.x) / len(s.x)
    boundary = r.beta(1.5, 1.5)
    blur = r.between(0.02, 0.4) * boundary * (1 - boundary)
    is_upper = r.some(len(ranks), logistic((ranks - boundary) / blur))
    return s._replace(labels=np.where(s.labels == NEITHER, NEITHER, is_upper))


def _mislabelled(r: Random, s: Samples) -> Samples:
    """Part of one class looks just like the other."""
    label = r.one_of({LOWER: 1, UPPER: 1})
    share = r.between(0.03, 0.3) * min(
        np.sum(s.labels != label) / max(np.sum(s.labels == label), 1), 1
    )
    return s._replace(
        labels=np.where((s.labels == label) & r.some(len(s.x), share), 1 - label, s.labels)
    )


def _assay(r: Random, n: int, population: Population | None = None, mishaps: float = 1) -> Assay:
    while True:
        s = simulate(r, population or any_population(r, True), n, True, mishaps)
        s = _relabelled(r, s) if r.chance(0.12) else s
        s = _mislabelled(r, s) if r.chance(0.18) else s
        if (truth := truth_of(s)).shows_two:
            break
    best = truth.correlations.argmax()
    members = tuple(np.sort(s.x[s.labels == label]) for label in (LOWER, UPPER, NEITHER))
    has_ties = any((np.diff(own) == 0).any() for own in members[:NEITHER])
    cut = truth.values[best - 1 : best + 1].mean()
    return Assay(members, cut, has_ties or r.chance(0.2), bool((s.x == s.x.round()).all()))


def _drawn(
    r: Random, assay: Assay, n: int, share: float, tilt: float, strays: bool = True
) -> Samples:
    """`tilt` is how much each class may favour one of its own ends, in log-odds of the ranks.
    `strays` are the samples of neither class."""
    of_strays = strays * len(assay.members[NEITHER]) / sum(map(len, assay.members))
    n_strays = r.binomial(n - 1, of_strays)
    n_upper = r.binomial(n - n_strays, share)
    sizes, parts = (n - n_strays - n_upper, n_upper, n_strays), []
    for own, size in zip(assay.members, sizes, strict=True):
        ranks = r.random(size)
        places = ranks / (ranks + (1 - ranks) * r.lognormal(0, tilt)) * len(own)
        first = places.astype(int)
        x = own[first]
        if not assay.may_repeat:
            x = x + (places - first) * (own[np.minimum(first + 1, len(own) - 1)] - x)
        parts.append(x)
    return Samples(np.concatenate(parts), np.repeat([LOWER, UPPER, NEITHER], sizes))


def _drifting(r: Random, assay: Assay, size: float) -> Callable[[], Drift]:
    """A source of drifts, which move the cut by about `size`. They may come in a few batches."""
    zero, middle = assay.quantile(LOWER, 0.001), assay.quantile(LOWER, 0.5)
    zero = 0 if zero > 0 and r.chance(0.4) else min(zero, assay.cut - size / 3)
    kinds = {(1, 0, 0): 3, (0, 1, 0): 2, (0, 0, 1): 1, tuple(r.random(3)): 4}
    gain, offset, response = size * np.array(r.one_of(kinds))
    tails, is_rounded = r.one_of({3: 1, 100: 2}), r.chance(0.6) and assay.is_whole
    reach = assay.quantile(UPPER, 0.5) - middle
    in_batch = r.between(0.05, 0.5) if r.chance(0.3) else 1
    batches = r.normal(0, 1.5 * (in_batch < 1), (r.integers(2, 4), 3))

    def drift() -> Drift:
        z = r.choice(batches) + in_batch * r.standard_t(tails, 3).clip(-4, 4)
        factor = np.exp(z[0] * min(gain / (abs(assay.cut - zero) or 1), 2))
        # The upper class may also respond more or less strongly.
        stretch = np.exp(z[2] * min(response / (abs(reach) or 1), 0.7))

        def moved(s: Samples) -> Samples:
            x = np.where(s.labels == UPPER, middle + (s.x - middle) * stretch, s.x)
            x = zero + (x - zero) * factor + z[1] * offset
            return s._replace(x=x.round() if is_rounded else x)

        return moved

    return drift


def _clearer(r: Random, assay: Assay, x: Array, label: int) -> Array:
    """Controls are often made to be clearer than any sample: further out, or free of background."""
    if r.chance(0.4):
        return np.asarray(x + r.between(1.5, 8) * (2 * label - 1) * assay.width(label))
    end = assay.quantile(label, abs(label - r.between(0.001, 0.3)))
    end = 0 if label == LOWER and end > 0 and r.chance(0.4) else end
    return np.asarray(end + (x - end) * r.between(0.02, 0.5) * r.chance(0.6))


def _controls(
    r: Random, assay: Assay, drift: Drift, is_mixed: bool, size: float = 0
) -> tuple[Array, Array]:
    """Nothing could tell samples of one class from the other class, if their controls were clearer.
    So that happens only where the samples are mixed."""
    size = size or (r.between(6, 60) if r.chance(0.7) else r.between(1, 20_000))
    given, found = r.one_of({(1, 0): 58, (1, 1): 32, (0, 1): 10}), []
    # Many controls are mostly a tube of their own, and a few are more often among the samples.
    has_drifted = r.chance(0.2 if size < 60 and is_mixed else 0.65)
    has_strays = r.chance(0.5 if size < 60 else 0.92)
    for label in LOWER, UPPER:
        wrong, tilt = r.between(0.01, 0.12) * r.chance(0.2), r.between(0.1, 0.7) * r.chance(0.1)
        n = round(size * r.between(0.3, 3) if r.chance(0.3) else size) + 1
        x = drift(_drawn(r, assay, n, abs(label - wrong), tilt, has_strays)).x
        if has_drifted:
            middle, shift = np.median(x), r.uniform(-2.3, 2.3) * r.between(0.2, 1)
            x = (
                middle
                + (x - middle) * r.lognormal(0, 0.4 * r.chance(0.4))
                + shift * assay.width(label)
            )
        if is_mixed and r.chance(0.2):
            x = _clearer(r, assay, x, label)
        found.append((x.round() if assay.is_whole else x)[: n * given[label]])
    return found[0], found[1]


def _with_controls(r: Random) -> list[list[Specimen]]:
    """Several problems of one assay, each on its own."""
    assay = _assay(r, round(r.between(2000, 40_000) if r.chance(0.8) else r.between(80, 2000)))
    # Nobody looks for single samples of a class that overlaps the other.
    gap = assay.quantile(UPPER, 0.05) - assay.quantile(LOWER, 0.999)
    is_distinct, found = gap > 3.5 * assay.width(LOWER), []
    for _ in range(4):
        n = round(r.between(*r.one_of({(1, 30): 5, (30, 300): 25, (300, 30_000): 70})))
        few = r.between(1.5 / n, 0.03 + 2 / n) if is_distinct else r.between(8 / n, 0.05 + 8 / n)
        few = 1.3 / n if is_distinct and r.chance(0.55) else few
        rare = min(few, 0.5) * r.chance(0.72 if is_distinct else 0.35)
        shares = [assay.share, r.uniform(0.02, 0.99), rare, 1 - rare]
        # A well or a tube that is run beside a blank like it is often empty itself.
        has_blank = n > 200 and r.chance(0.35)
        share = r.choice(shares, p=[0.2, 0.1, 0.6, 0.1] if has_blank else [0.52, 0.15, 0.2, 0.13])
        controls = _controls(r, assay, lambda s: s, LEAST_CLASS / n < share < 0.9, n * has_blank)
        found.append([Specimen(_drawn(r, assay, n, share, 0), np.nan, controls)])
    return found


def _shares(r: Random, assay: Assay, sizes: Array) -> Array:
    """Of the upper class, in specimens of these sizes."""
    count = len(sizes)
    if r.chance(0.45):  # replicates, or specimens that are much alike
        odds = assay.share / (1 - assay.share)
        return logistic(np.log(odds) + r.normal(0, r.between(0.03, 2) * r.chance(0.7), count))
    # How common are specimens with none of it, with a few, with some, and with nothing else.
    kinds = {
        (2, 1.5, 4, 0.5): 40,
        (8, 2, 1.5, 0.5): 9,
        (1, 0, 0, 0): 3,
        (3, 0, 0, 3): 4,
        (0, 0, 0, 1): 1,
    }
    few = r.random(count) * np.maximum(0.05, 3 / sizes).clip(0, 1)
    some = r.beta(r.between(0.6, 1.5), r.between(0.8, 3), count)
    shares = np.array([np.zeros(count), few, some, np.ones(count)])
    return np.asarray(shares[r.choice(4, count, p=r.dirichlet(r.one_of(kinds))), range(count)])


def _failing(r: Random, assay: Assay) -> Drift:
    """One way in which the wells of a plate go wrong."""
    middle, label = assay.quantile(LOWER, 0.5), r.one_of({LOWER: 3, UPPER: 1})
    reach = abs(assay.quantile(UPPER, 0.5) - middle)
    far = assay.quantile(label, 0.5) + (2 * label - 1) * reach * r.between(0.2, 10) * r.chance(0.8)
    spread = assay.width(LOWER) * r.between(0.05, 1.5)
    noise = spread * r.chance(0.5)

    def empty_or_saturated(s: Samples) -> Samples:
        return Samples(r.normal(far, noise, len(s.x)), np.full(len(s.x), label))

    def mistake() -> tuple[float, float]:
        return r.lognormal(0, r.chance(0.7)), reach * r.normal(0, r.between(0.3, 10))

    shared = mistake() if r.chance(0.5) else None  # as where one column got the wrong reagent

    def spoilt(s: Samples) -> Samples:
        gain, shift = shared or mistake()
        return s._replace(x=middle + (s.x - middle) * gain + shift)

    def dirty(s: Samples) -> Samples:
        is_debris = r.some(len(s.x), r.between(0.005, 0.15))
        debris = r.normal(middle - assay.width(LOWER) * r.between(4, 25), spread, len(s.x))
        return Samples(np.where(is_debris, debris, s.x), np.where(is_debris, NEITHER, s.labels))

    return r.one_of({empty_or_saturated: 5, spoilt: 5, dirty: 3})


def _plate(r: Random) -> list[list[Specimen]]:
    assay = _assay(r, round(r.between(3000, 30_000) if r.chance(0.75) else r.between(80, 3000)))
    count = round(r.between(*r.one_of({(2, 10): 30, (10, 40): 62, (40, 160): 12})))
    size = r.between(100, 1500) if r.chance(0.6) else r.between(10, 200_000 / (count + 3))
    sizes = np.ceil(size * r.lognormal(0, r.between(0.05, 1) * r.chance(0.5), count)).astype(int)
    distance, shares = assay.cut - assay.quantile(LOWER, 0.5), _shares(r, assay, sizes)
    drift = _drifting(r, assay, abs(distance) * r.between(0.05, 2.2) * r.chance(0.75))
    tilt, is_mixed = r.between(0.15, 1.5) * r.chance(0.5), 0 < shares.mean() < 0.9
    controls = (
        _controls(r, assay, drift(), is_mixed)
        if r.chance(0.22) or shares.min() == 1
        else NO_CONTROLS
    )
    n_failed = int(r.between(1, 1.3 + 0.45 * count)) * r.chance(0.35)
    fail, found = _failing(r, assay), []
    for n, share, has_failed in zip(sizes, shares, r.permutation(count) < n_failed, strict=True):
        moved = drift()
        cut = moved(Samples(np.full(2, assay.cut), np.array([LOWER, UPPER]))).x.mean()
        s = moved(_drawn(r, assay, n, share, tilt))
        found.append(
            Specimen(fail(s), np.nan, controls) if has_failed else Specimen(s, cut, controls)
        )
    return [found]


def _unlike(r: Random) -> list[list[Specimen]]:
    """Batches of specimens that have only their kind in common, and roughly their place."""
    population, size = any_population(r, True), r.between(100, 20_000)
    is_aligned, scatter, found = r.chance(0.6), r.between(0.1, 1), []
    n_batches = round(r.between(2, 10))
    for _ in range(n_batches):
        assay = _assay(r, round(size + 300), population, 0.3)
        low, high = assay.quantile(LOWER, 0.1), assay.quantile(UPPER, 0.7)
        origin = low + (high - low) * r.normal(0, scatter / 2)
        unit = (abs(high - low) or 1) * r.lognormal(0, scatter)
        drift = _drifting(r, assay, abs(high - low) * r.between(0.01, 0.2))
        for _ in range(round(r.between(0.7, 24 / n_batches))):
            share = logistic(r.normal(np.log(assay.share / (1 - assay.share)), 0.6, 1))[0]
            n = round(size * r.between(0.5, 1.5))
            s = drift()(_drawn(r, assay, n, share * r.chance(0.96), 0.5))
            found.append(Specimen(s._replace(x=(s.x - origin) / unit) if is_aligned else s, np.nan))
    return [[found[i] for i in r.permutation(len(found))]]


def _losses(truth: Truth, cut: float, on_plate: bool) -> Array:
    n_lower, n_upper, scores = truth.lower[-1], truth.upper[-1], truth.correlations
    errors = (n_lower - truth.lower + truth.upper) / max(n_lower + n_upper, 1)
    needless, is_clear = errors - errors.min(), scores.max() >= LEAST_CORRELATION
    lost = 1 - (scores / scores.max()).clip(0) if is_clear else 0
    if truth.shows_two:
        part = PLATE_PART * on_plate
        return np.asarray((1 - part) * lost + part * (PLATE_FACTOR * needless).clip(0, 1))
    # It may always have the assay's cut, though that calls the tail of its one class.
    allowed = errors.min() if np.isnan(cut) else errors[truth.values.searchsorted(cut, "right")]
    own = ERROR_FACTOR * (errors - allowed).clip(0) ** ERROR_POWER + needless / 3
    return np.asarray(np.maximum(own, FEW_FACTOR * lost).clip(0, 1))


def _misplaced(controls: tuple[Array, Array], cuts: Array) -> Array:
    """The share of the controls that each cut puts on the wrong side, beyond the least."""
    lower, upper = (np.sort(x).searchsorted(cuts, "right") / max(len(x), 1) for x in controls)
    return np.asarray(upper - lower - (upper - lower).min())


def _shows_two(specimen: Specimen, truth: Truth, on_plate: bool) -> bool:
    """Alone, samples also show a class of their own beside the controls of only the other."""
    lower, upper = specimen.controls
    if truth.shows_two or on_plate or (lower.size and upper.size):
        return truth.shows_two
    label, (x, labels) = UPPER if upper.size else LOWER, specimen.samples
    if np.sum(labels == 1 - label) < max(LEAST_CLASS, np.sum(labels == label)):
        return False
    controls = np.r_[lower, upper].repeat(-(-LEAST_CLASS // (lower.size + upper.size)))
    return truth_of(Samples(np.r_[x, controls], np.r_[labels, [label] * controls.size])).shows_two


def _examples(specimens: list[Specimen]) -> list[Example]:
    truths = [truth_of(each.samples) for each in specimens]
    lengths, on_plate = np.array([len(each.values) for each in truths]), len(specimens) > 1
    values, counts = (np.concatenate(own) for own in list(zip(*truths, strict=True))[:2])
    flags = np.zeros(len(lengths), bool)
    (lower, n_lower), (upper, n_upper) = (
        np.unique(x, return_counts=True) for x in specimens[0].controls
    )
    runs = np.tile([[0, len(lower)], [len(lower), len(lower) + len(upper)]], (len(lengths), 1, 1))
    sketch = Sketches(values, counts, lengths, flags * 0.0, flags, flags)
    controls = Controls(np.r_[lower, upper], np.r_[n_lower, n_upper] * 1.0, runs)
    seen, found = _backend.active.context_features(sketch, controls), []
    some = taken(sketch, slice(MOST_EXAMPLES))
    alone = _backend.active.find_thresholds(some, None, None, None, 1, False, 1)["thresholds"]
    for (cut,), specimen, truth, (features, below) in zip(
        alone, specimens, truths, seen, strict=False
    ):
        of_cuts = _losses(truth, specimen.cut, on_plate)
        losses = of_cuts[truth.values.searchsorted(below, "right")]
        harm = losses - of_cuts[truth.values.searchsorted(cut, "right")]
        losses += np.interp(harm, [SLIGHT_HARM, FULL_HARM], [0, HARM_PENALTY * truth.shows_two])
        losses += CONTROLS_FACTORS[truth.shows_two] * _misplaced(specimen.controls, below)
        two = _shows_two(specimen, truth, on_plate)
        found.append(Example(features.astype(np.float16), 1 - losses, two))
    return found


@np.errstate(all="ignore")
def examples_in_context(r: Random) -> list[Example]:
    plates = r.one_of({_with_controls: 60, _plate: 27, _unlike: 13})(r)
    return [example for plate in plates for example in _examples(plate)]
