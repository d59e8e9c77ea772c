"""What instruments, and the people who run them, do to any measurement.

Each function takes samples of two classes or, if `two` is false, of one.
"""

import numpy as np
from draws import LOWER, NEITHER, UPPER, Array, Random, Samples


def _body(x: Array) -> tuple[float, float]:
    """Where the samples begin, and how far they reach."""
    low, high = np.quantile(x, [0.01, 0.99])
    return low, (high - low) or float(np.ptp(x)) or 1


def _spread(x: Array) -> float:
    return float(np.median(abs(x - np.median(x))))


def _is_whole(x: Array) -> bool:
    return bool((x == x.round()).all())


def dwell(r: Random, s: Samples, two: bool) -> Samples:
    """Neighbours in time or space are alike, so a histogram is lumpier than its size suggests."""
    n = len(s.x)
    if _is_whole(s.x) or n < 200:
        return s
    order = s.x.argsort()
    # Each sample is drawn from near the rank of one of a few.
    ranks = r.random(round(r.between(40, n / 3)))
    ranks = ranks[r.integers(len(ranks), size=n)] + r.normal(0, r.between(0.003, 0.05), n)
    chosen = order[(n * (1 - abs(1 - abs(ranks)))).astype(int).clip(0, n - 1)]
    return Samples(s.x[chosen] + r.normal(0, _spread(s.of(LOWER)) / 20, n), s.labels[chosen])


def count(r: Random, s: Samples, two: bool) -> Samples:
    """Photons or molecules arrive at random."""
    level = np.median(s.of(LOWER))
    if level <= 0 or _is_whole(s.x):
        return s
    return s._replace(x=r.poisson((s.x / level * r.between(0.05, 150)).clip(0, 1e9)) * 1.0)


def add_noise(r: Random, s: Samples, two: bool) -> Samples:
    """An amplifier's noise hides the low end of a wide range, and may make it negative."""
    if _is_whole(s.x):
        return s
    spread = _spread(s.of(LOWER)) * r.between(0.3, 4)
    return s._replace(x=s.x + r.normal(0, spread, len(s.x)))


def digitise(r: Random, s: Samples, two: bool) -> Samples:
    """A converter has few levels, or a report few digits."""
    if _is_whole(s.x):
        return s
    return s._replace(x=(s.x / _body(s.x)[1] * r.between(6 if two else 2, 400)).round())


def stretch(r: Random, s: Samples, two: bool) -> Samples:
    """Levels that are scaled and rounded again leave a comb."""
    return s._replace(x=(s.x * r.between(0.7, 3)).round()) if _is_whole(s.x) else s


def widen_bins(r: Random, s: Samples, two: bool) -> Samples:
    """A histogram has wider bins in its tail. Spread evenly over each, it falls in steps."""
    start, knee = np.quantile(s.x, [0.001, r.uniform(0.3, 0.9)])
    if knee <= start:
        return s
    pieces = round(r.between(4, 25))  # narrow bins in a wide one
    x = np.floor((s.x - knee) / (knee - start) * r.between(8, 40))
    return s._replace(x=np.where(x < 0, x, x - x % pieces + r.integers(pieces, size=len(x))))


def floor(r: Random, s: Samples, two: bool) -> Samples:
    """What lies below a limit of detection is stored as the limit, as half of it, or as 0."""
    limit = np.quantile(s.of(LOWER), r.uniform(0.01, 0.98 if two else 0.7))
    stored = limit * r.one_of({1: 3, 0.5: 1, 0: 1}) if limit > 0 else limit
    return s._replace(x=np.where(s.x <= limit, stored, s.x))


def ceiling(r: Random, s: Samples, two: bool) -> Samples:
    """A detector saturates."""
    limit = np.quantile(s.of(UPPER), r.uniform(0.05 if two else 0.6, 0.995))
    return s._replace(x=np.minimum(s.x, limit))


def saturate(r: Random, s: Samples, two: bool) -> Samples:
    """A reader's response flattens over a range, so samples pile up under its ceiling."""
    start, limit = np.quantile(s.x, 0.01), np.quantile(s.of(UPPER), r.uniform(0.3, 0.98))
    if limit <= start:
        return s
    load = (s.x - start) / (limit - start)
    knee = r.between(0.03, 0.4)
    curves = {
        lambda: np.tanh(load.clip(0)) + load.clip(None, 0): 2,
        lambda: -np.expm1(-load.clip(0)) + load.clip(None, 0): 1,
        lambda: 1 - knee * np.logaddexp(0, (1 - load) / knee): 3,
    }
    x = r.one_of(curves)() + r.normal(0, r.between(0.001, 0.04) * r.chance(0.6), len(load))
    x = start + x * (limit - start)
    return s._replace(x=x.round() if _is_whole(s.x) else x)


def drop_out(r: Random, s: Samples, two: bool) -> Samples:
    """Counts of the lower class are often missed altogether, and read as 0."""
    # Beside one class, the zeros would be a second.
    if not two or s.x.min() < 0 or not _is_whole(s.x):
        return s
    missed = (s.labels == LOWER) & r.some(len(s.x), r.uniform(0.05, 0.7))
    return s._replace(x=np.where(missed, 0, s.x))


def take_logs(r: Random, s: Samples, two: bool) -> Samples:
    """Counts come as logs or roots, which opens wide gaps between the smallest."""
    if s.x.min() < 0 or not _is_whole(s.x):
        return s
    if r.chance(0.8):
        return s._replace(x=np.log(s.x + r.one_of({1: 5, 0.5: 1, 0.1: 1})))
    return s._replace(x=s.x**0.5)


def _replaced(s: Samples, which: Array, values: Array | float) -> Samples:
    return Samples(np.where(which, values, s.x), np.where(which, NEITHER, s.labels))


def fill(r: Random, s: Samples, two: bool) -> Samples:
    """Missing samples are stored as 0, or as a value that no sample could have."""
    low, span = _body(s.x)
    far = span * (r.between(0.3, 10) if r.chance(0.5) else r.between(10, 1e6))
    value = r.one_of({min(low - span / 10, 0): 4, low - far: 3, low + span + far: 2})
    # Many of them beside one class would be a second class.
    share = r.between(0.002, 0.1) if r.chance(0.65) else r.between(0.05, 0.7)
    share = share if two else r.between(0.001, 0.02)
    return _replaced(s, r.some(len(s.x), share), value)


def glitch(r: Random, s: Samples, two: bool) -> Samples:
    """A few samples are wild."""
    (low, span), n = _body(s.x), len(s.x)
    if r.chance(0.6):
        reach = r.standard_cauchy(n) * r.between(0.2, 3)
    else:
        reach = r.uniform(-1, 1, n) * r.between(1, 100)
    wild = low + span * (abs(reach) if r.chance(0.6) else 0.5 + reach)
    share = max(r.between(0.0003, 0.015), r.chance(0.3) * min(2 / n, 0.04))
    return _replaced(s, r.some(n, share), wild.round() if _is_whole(s.x) else wild)


def contaminate(r: Random, s: Samples, two: bool) -> Samples:
    """A cluster lies beyond both classes. The larger it is, the more often it is the class."""
    if not two:  # beside one class it would always be another
        return s
    (low, span), n = _body(s.x), len(s.x)
    gap = span * (r.between(0.3, 3) if r.chance(0.5) else r.between(3, 100))
    centre = low - gap if r.chance(0.5) else low + span + gap
    foreign = r.normal(centre, span * r.between(0.02, 0.2) + gap * r.between(0.002, 0.05), n)
    rarer = min(np.mean(s.labels == LOWER), np.mean(s.labels == UPPER))
    which = r.some(n, rarer * r.between(0.01, 0.7))
    s = _replaced(s, which, foreign.round() if _is_whole(s.x) else foreign)
    if r.chance(np.clip(which.mean() / 0.12, 0.23, 0.75)):  # the other two were subgroups
        return s._replace(labels=np.where(which == (centre > low), UPPER, LOWER))
    return s


def carry_over(r: Random, s: Samples, two: bool) -> Samples:
    """Debris, or what is left of the last sample, spreads thinly above the rest."""
    (low, span), n = _body(s.x), len(s.x)
    debris = low + span * (0.5 + r.between(1.5, 15) * r.random(n) ** r.uniform(1, 1.6))
    which = r.some(n, r.between(0.002, 0.02) if two else r.between(0.005, 0.06))
    return _replaced(s, which, debris.round() if _is_whole(s.x) else debris)


def jitter(r: Random, s: Samples, two: bool) -> Samples:
    """Arithmetic, or noise that was added on purpose, breaks the ties."""
    return s._replace(x=s.x + r.normal(0, _body(s.x)[1] * r.between(1e-8, 1e-4), len(s.x)))


def invert(r: Random, s: Samples, two: bool) -> Samples:
    """The scale runs the other way."""
    return s.mirrored()


# The chance of each, in the order in which they happen.
INSTRUMENTS = {
    dwell: 0.1,
    saturate: 0.075,
    count: 0.12,
    add_noise: 0.1,
    digitise: 0.15,
    stretch: 0.05,
    widen_bins: 0.035,
    contaminate: 0.12,
    carry_over: 0.05,
    floor: 0.1,
    ceiling: 0.08,
    drop_out: 0.06,
    take_logs: 0.15,
    fill: 0.1,
    glitch: 0.1,
    jitter: 0.04,
    invert: 0.12,
}
