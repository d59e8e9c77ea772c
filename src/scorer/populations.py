"""What is measured. Each function draws n samples of two classes or, if `two` is false, of one.

Every number here is part of the scorer's prior: it says how often a thing happens, or how strongly.
"""

from collections.abc import Callable

import numpy as np
from draws import LOWER, NEITHER, UPPER, Array, Random, Samples, logistic

FEWEST_PIXELS = 300  # of a picture with a border; in fewer samples, zeros are mostly a class


def _membership(r: Random, n: int, two: bool, share: float) -> Array:
    """Which samples are of the upper class."""
    return r.some(n, min(max(share, min(5 / n, 0.5)), max(1 - 5 / n, 0.5)) * two)


def _any_share(r: Random) -> float:
    """Classes are often alike in size. A rare one is more often the upper."""
    if r.chance(0.6):
        return float(r.beta(2, 2.3))
    rare = r.between(0.02, 0.4) if r.chance(0.75) else r.between(0.0003, 0.02)
    return rare if r.chance(0.75) else 1 - rare


def _distance(r: Random, share: float) -> float:
    """In sigmas. Nobody looks for a rare class by a threshold unless it lies far out."""
    if min(share, 1 - share) < 0.02:
        return r.between(4, 60)
    return r.between(1.8, 7) if r.chance(0.83) else r.between(7, r.one_of({30: 3, 300: 1}))


def _groups(r: Random, n: int, shares: Array) -> Array:
    return np.asarray(shares.cumsum().searchsorted(r.random(n)).clip(0, len(shares) - 1))


def _scatter(r: Random, n: int, inward: int = 0) -> Array:
    """One class, about 0 and about 1 wide. The other class lies on the side `inward`."""
    z = r.standard_normal(n)
    if r.chance(0.3):  # heavy tails
        z *= np.exp(r.uniform(0.15, 0.6) * r.standard_normal(n) - 0.1)
    elif r.chance(0.12):  # a flat top
        z = r.uniform(-1.7, 1.7, n) + r.uniform(0.03, 0.7) * z
    if r.chance(0.55):  # skew
        bend = r.normal(0.04 * inward, 0.25)
        z = np.expm1(bend * z.clip(-5, 5)) / bend
    if r.chance(0.25):  # a long tail, more often inwards
        side = inward if inward and r.chance(0.7) else r.choice([-1, 1])
        z += side * r.some(n, r.between(0.02, 1)) * r.exponential(r.between(0.6, 3), n)
        z = (z - np.median(z)) / max(float(z.std()), 1) ** 0.7 if n else z
    if r.chance(0.3):  # subgroups, such as donors or batches
        count = r.integers(2, 6)
        group = _groups(r, n, r.dirichlet(np.ones(count)))
        offsets = r.normal(0, r.between(0.3, 1.5 if inward else 0.8), count)
        z = z * np.exp(r.normal(0, 0.3, count))[group] + offsets[group]
        z /= (1 + offsets.var()) ** 0.4
    return z


def _mislabelled(r: Random, upper: Array, most: float) -> Array:
    """The truth that users have is itself imperfect."""
    rarer = min(upper.mean(), 1 - upper.mean())
    return np.where(r.some(len(upper), rarer * r.between(most / 20, most)), ~upper, upper) * 1


def _response(r: Random, z: Array, span: float, middle: float) -> Array:
    """A sensor's curve: straight, exponential, square, saturating at one end, or at both."""
    curve = r.one_of({"linear": 42, "exp": 33, "square": 9, "logistic": 9, "saturating": 7})
    if curve == "exp":
        return np.asarray(np.exp((z * r.between(0.8, 13) / span).clip(-30, 30)))
    if curve == "square":
        return np.maximum(z + r.between(1.5, 9), 0) ** 2
    if curve == "logistic":
        return logistic((z - middle - r.normal(0, span / 4)) * r.between(2, 12) / span)
    if curve == "saturating":
        return np.asarray(-np.exp((-z * r.between(0.8, 6) / span).clip(-30, 30)))
    return z + r.between(1, 4 * span)


def gaussians(r: Random, n: int, two: bool) -> Samples:
    """The textbook case, on a linear, root or log scale."""
    share, sigma = _any_share(r), np.exp(r.normal(0, 0.6) * r.chance(0.6))
    upper, distance = _membership(r, n, two, share), _distance(r, share) * (1 + sigma) / 2
    z = r.standard_normal(n) * np.where(upper, sigma, 1) + distance * upper
    if r.chance(0.38):
        steepness = r.between(12, 50) if two and r.chance(0.55) else r.between(1, 16)
        z = np.exp(z * steepness / (distance * two + 2 + 2 * sigma))
    elif r.chance(0.15):
        z = (z + r.between(3, 12)) ** 2
    return Samples(z, upper * 1)


def _textbook(r: Random, n: int) -> Array:
    shapes: dict[Callable[[], Array], float] = {
        lambda: r.random(n): 2,
        lambda: r.standard_t(r.between(1, 8), n): 2,
        lambda: r.laplace(size=n): 1,
        lambda: r.gamma(r.between(0.4, 10), 1, n): 3,
        lambda: r.lognormal(0, r.between(0.2, 2), n): 3,
        lambda: r.beta(r.between(0.8, 10), r.between(1, 10), n): 2,
        lambda: r.poisson(r.between(0.02, 30), n) * 1.0: 2,
        lambda: r.poisson(r.gamma(r.between(0.3, 5), r.between(0.05, 30), n)) * 1.0: 2,
    }
    return r.one_of(shapes)()


def textbook(r: Random, n: int, two: bool) -> Samples:
    """The other usual distributions, side by side."""
    lower, upper = _textbook(r, n), _membership(r, n, two, _any_share(r))
    other = _textbook(r, n) * r.one_of({1: 3, -1: 1})
    (start, end), (first, last) = (np.quantile(x, [0.02, 0.98]) for x in (lower, other))
    span = (end - start) or 1
    gap, width = r.between(0.3, 4) - 0.5, r.between(0.5, 8)
    other = end + span * (gap + width * (other - first) / ((last - first) or 1))
    other = other.round() if (lower % 1 == 0).all() else other
    return Samples(np.where(upper, other, lower), upper * 1)


def groups(r: Random, n: int, two: bool) -> Samples:
    """Three or four distinct groups, of which any may begin the upper class. As one, they merge."""
    count = r.one_of({3: 4, 4: 1})
    group = _groups(r, n, r.dirichlet(np.full(count, 4)))
    widths = np.exp(r.normal(0, r.uniform(0, 0.3 if two else 0.6), count))
    distance = r.between(3.5, 14) if two else r.uniform(0.6, 2)
    gaps = distance * (np.exp(r.normal(0, 0.25, count - 1)) * (widths[1:] + widths[:-1]) / 2)
    x = np.append(0, gaps.cumsum())[group] + widths[group] * r.standard_normal(n)
    first_upper = r.one_of(dict(enumerate(gaps**2, 1))) if two else count
    x = np.exp(x * r.between(1, 6) / (gaps.sum() + 4)) if r.chance(0.25) else x
    return Samples(x, (group >= first_upper) * 1)


def rivals(r: Random, n: int, two: bool) -> Samples:
    """Two large groups, and a smaller one far beyond them. That may be the class or a fault, and
    nothing in the histogram says which. The lowest group may be a class of zeros, or a border."""
    is_second, is_flat = r.some(n, r.beta(2.2, 2.2)), r.chance(0.4) and n > FEWEST_PIXELS
    shapes = [_scatter(r, n) if r.chance(0.35) else r.standard_normal(n) for _ in range(3)]
    if is_flat:
        x = is_second * (r.between(3, 30) + shapes[1]).clip(0)
    else:
        width = np.exp(r.normal(0, 0.25))
        distance = r.between(2.7, r.one_of({4.5: 2, 12: 3})) * (1 + width) / 2
        x = np.where(is_second, distance + width * shapes[1], shapes[0]) + r.between(4, 40)
    span = np.ptp(np.quantile(x, [0.01, 0.99]))
    gap = span * (r.between(0.3, 4) if r.chance(0.5) else r.between(4, 100))
    is_far = _membership(r, n, two, r.between(0.0007, 0.06 if is_flat else 0.22))
    is_below = not is_flat and r.chance(0.2)
    start = np.quantile(x, 0.01) - gap if is_below else np.quantile(x, 0.99) + gap
    x = np.where(is_far, start + shapes[2] * (r.between(0.3, 3) + gap * r.between(0.001, 0.1)), x)
    x = (x * r.between(2, 30)).round() if r.chance(0.4) else x
    # The more samples it has, the likelier it is the class.
    chances = [0.35, 0.85] if is_flat else [0.25, 0.65]
    if not r.chance(np.interp(is_far.mean(), [0, 0.03 if is_flat else 0.08], chances)):
        return Samples(x, np.where(is_far, NEITHER, is_second))
    return Samples(x, np.where(is_flat & ~is_second & ~is_far, NEITHER, is_far != is_below))


def filled(r: Random, n: int, two: bool) -> Samples:
    """One value far from a single peak. It is a class or, in a large table or a picture, a fill
    beside classes without a dip."""
    is_fill, is_one_value = r.chance(0.5) and n > FEWEST_PIXELS, r.some(n, r.between(0.02, 0.55))
    upper = _membership(r, n, is_fill, r.beta(5, 5))
    x = r.standard_normal(n) + upper * r.uniform(1.75, 2.6)
    if r.chance(0.45):  # a broad peak, whose classes meet anywhere
        x = r.uniform(-2, 2, n) + r.between(0.1, 1) * _scatter(r, n) + upper * r.uniform(0, 3)
        upper = x > np.quantile(x, r.uniform(0.05, 0.95))
    x += r.between(3, 40)
    x = (x * r.between(3, 30)).round() if r.chance(0.5) else x
    if not is_fill:
        return Samples(np.where(is_one_value, 0, x), np.where(is_one_value, LOWER, UPPER))
    value = r.one_of({0: 6, -x.max() * r.between(1, 1e4): 3, x.max() * r.between(1.2, 1e4): 1})
    return Samples(np.where(is_one_value, value, x), np.where(is_one_value, NEITHER, upper))


def shoulders(r: Random, n: int, two: bool) -> Samples:
    """Smooth classes that lie so close that they leave a shallow dip, or only a shoulder."""
    upper, width = _membership(r, n, two, r.beta(2.2, 2.6)), np.exp(r.normal(0.1, 0.4))
    bends = r.normal(0, r.between(0.04, 0.3), 2)[upper * 1]
    z = np.expm1(bends * r.standard_normal(n)) / bends
    z = np.where(upper, r.uniform(2, 4.2) * (1 + width) / 2 + width * z, z)
    return _bordered(
        r,
        Samples(_response(r, z, 12, 1.5) if r.chance(0.5) else z + r.between(3, 15), upper * 1),
        two,
    )


def tails(r: Random, n: int, two: bool) -> Samples:
    """A class that thins out far to one side, with no second peak. Another may lie beyond it."""
    reach = r.pareto(r.between(1.5, 12), n) if r.chance(0.6) else r.weibull(r.uniform(0.5, 1), n)
    reach *= r.between(1, 10) / np.median(reach)
    x = _scatter(r, n) + r.some(n, r.between(0.03, 1)) * reach
    upper, far = _membership(r, n, two, _any_share(r)), np.quantile(x, 0.97) - np.median(x)
    own = np.median(x) + far * r.between(1.5, 20) * r.lognormal(0, r.between(0.1, 0.7), n)
    samples = Samples(np.where(upper, own, x), upper * 1)
    return samples.mirrored() if r.chance(0.2) else samples


def markers(r: Random, n: int, two: bool) -> Samples:
    """Any measurement that tells two groups apart, each with a shape of its own."""
    share = _any_share(r)
    upper = _membership(r, n, two, share)
    # The rarer class is mostly the more varied: the ill, the faulty, the active. But a study of
    # the ill has only a few controls, and those are alike.
    rarer_is_wider = r.one_of({1: 50, 0: 38, -1: 12})
    width = np.exp(r.normal(0.1, 0.45) + rarer_is_wider * r.uniform(0, 1.4) * np.sign(0.6 - share))
    distance = _distance(r, share) * (1 + width) / 2
    z = np.empty(n)
    z[~upper] = _scatter(r, n - upper.sum(), int(two))
    z[upper] = distance + width * _scatter(r, upper.sum(), -1)
    if two and r.chance(0.25):  # samples on their way from one class to the other
        moving = r.some(n, min(share, 1 - share) * r.between(0.03, 1))
        way = r.beta(r.between(0.5, 2), r.between(0.5, 2), moving.sum())
        z[moving] = way * distance + min(width, 1) * r.standard_normal(len(way))
        upper[moving] = way > r.uniform(0.35, 0.6)
    if two and r.chance(0.15):  # a third group, which belongs to the class next to it
        is_high = r.chance(0.6)
        far = (upper == is_high) & r.some(n, r.between(0.02, 0.25))
        reach = distance * r.between(0.4, 2)
        spread = r.between(0.3, 2) * (width if is_high else 1) * r.standard_normal(far.sum())
        z[far] = (distance + reach if is_high else -reach) + spread
    labels = _mislabelled(r, upper, 0.1) if two and r.chance(0.4) else upper * 1
    span = distance + 2 + 2 * width if two else r.uniform(4, 10)
    if not two:  # a steep curve would make two classes of one
        return Samples(_response(r, z, 1.5 * span, 0), labels)
    return Samples(_response(r, z, span, distance / (1 + width)), labels)


def signals(r: Random, n: int, two: bool) -> Samples:
    """A background, to which some samples add a signal whose strength varies widely."""
    upper = _membership(r, n, two, r.beta(1.3, 1.7) if r.chance(0.8) else r.between(0.005, 0.2))
    skew = r.between(0.05, 0.9)
    background = np.expm1(skew * _scatter(r, n).clip(-8, 8)) / skew
    if r.chance(0.6):
        strength = np.exp(r.between(0.25, 1.6) * _scatter(r, n, -1).clip(-8, 5))
    else:
        shape = r.between(1.2, 8)
        strength = r.gamma(shape, 1 / shape, n)
    strength *= r.between(4, 300)
    if r.chance(0.25):  # the strongest signals saturate
        strength /= 1 + strength / (np.median(strength) * r.between(0.5, 5))
    x = background + 1 / skew + upper * strength
    if r.chance(0.35):  # reported in decibels, or on a cytometer's axis
        x = np.arcsinh(x * r.between(0.1, 10))
    return Samples(x, _mislabelled(r, upper, 0.08) if two and r.chance(0.4) else upper * 1)


def tags(r: Random, n: int, two: bool) -> Samples:
    """Counts of a tag or a transcript: an ambient level, and far more in the cells that have it."""
    share = r.between(0.03, 0.7) if r.chance(0.85) else r.between(0.003, 0.05)
    upper = _membership(r, n, two, share)
    spread = r.uniform(0.2, 0.9)
    ambient = spread * r.standard_normal(n)
    is_sticky = r.some(n, r.between(0.01, 0.4))
    ambient += is_sticky * r.exponential(r.uniform(0.2, 0.9), n)
    own = r.uniform(0.35, 1.2) * (_scatter(r, n, -1) if r.chance(0.6) else r.standard_normal(n))
    level = r.between(0.02, 60)
    gain = r.uniform(1.8, 5.5) + max(-np.log(level), 0)
    rate = level * (np.exp(ambient) + upper * np.exp(gain + own.clip(-8, 4)))
    return Samples(r.poisson(rate) * 1.0, _mislabelled(r, upper, 0.05) if two else upper * 1)


def photons(r: Random, n: int, two: bool) -> Samples:
    """An atom, an ion or a pixel is dark or bright, and may change while it is watched."""
    upper, dark = _membership(r, n, two, _any_share(r)), r.between(0.005, 30)
    bright = (dark**0.5 + r.between(1, 6)) ** 2
    lit = np.where(r.some(n, r.between(0.003, 0.15) * r.chance(0.5)), r.random(n), 1)
    return Samples(r.poisson(dark + upper * lit * (bright - dark)) * 1.0, upper * 1)


def droplets(r: Random, n: int, two: bool) -> Samples:
    """Two narrow bands far apart, with rain between them and debris below."""
    upper = _membership(r, n, two, r.between(0.0005, 0.9))
    distance = r.between(10, 70)
    x = _scatter(r, n) * np.exp(r.uniform(0, 0.4) * r.standard_normal(n))
    x = x * np.where(upper, r.between(0.8, 3), 1) + distance * upper
    larger = ~upper & r.some(n, r.between(0.02, 0.35) * r.chance(0.7))  # droplets that have merged
    shape = r.between(1, 8)
    x[larger] += r.gamma(shape, r.between(1, 4) / shape, larger.sum())
    labels, rain = upper * 1, upper & r.some(n, r.between(0.01, 0.3))
    x[rain] -= distance * r.random(rain.sum()) ** r.between(1, 3)
    labels[rain & (abs(x / distance - 0.4) < 0.2)] = NEITHER
    if r.chance(0.5):
        debris = ~upper & r.some(n, r.between(0.0005, 0.02 if two else 0.005))
        depth = distance * r.uniform(0.15, 0.6)
        x[debris] = r.normal(-depth, depth * r.between(0.08, 0.4), debris.sum())
    return Samples(x + 2 * distance, labels)


def _patches(r: Random, n: int) -> Array:
    """Something that differs between a few regions of a picture, and smoothly within each."""
    count = r.integers(2, 30)
    return r.normal(0, 0.8, count)[r.integers(count, size=n)] + r.normal(0, 0.6, n)


def _coverage(r: Random, n: int, area: float, blur: float) -> tuple[Array, Array]:
    """How much of each pixel a blurred object covers, and which pixels a generous outline holds."""
    depth = r.logistic(np.log(area / (1 - area)), 1, n) / blur
    return logistic(depth), depth + r.normal(0, r.uniform(0.1, 0.7), n) > r.normal(-0.55, 0.4)


def _bordered(r: Random, s: Samples, two: bool) -> Samples:
    """A picture that was turned, padded or masked has black where it has no data."""
    has_border = two and len(s.x) > FEWEST_PIXELS and s.x.min() >= 0 and r.chance(0.35)
    blank = r.some(len(s.x), r.uniform(0.03, 0.6) * has_border)
    return Samples(np.where(blank, 0, s.x), np.where(blank, NEITHER, s.labels))


def pages(r: Random, n: int, two: bool) -> Samples:
    """Dark strokes on shaded paper, with stains and with ink that shows through from the back."""
    cover, is_ink = _coverage(r, n, r.between(0.015, 0.3), r.between(0.12, 0.7))
    contrast = r.uniform(0.25, 1.1) * np.exp(r.between(0.05, 0.35) * _patches(r, n))
    paper = 1 - r.between(0.005, 0.12) * _scatter(r, n)
    typical = np.median(contrast)
    if r.chance(0.5):
        back = _coverage(r, n, r.between(0.02, 0.3), r.between(0.3, 1))[0]
        paper -= back * typical * r.uniform(0.05, 0.45 if two else 0.12) * r.lognormal(0, 0.25, n)
    if r.chance(0.4):
        paper -= np.maximum(_patches(r, n) - r.uniform(0, 1.5), 0) * typical * r.between(0.03, 0.2)
    if r.chance(0.25):  # a shadow across the page
        paper -= r.random(n) ** r.between(0.7, 4) * typical * r.between(0.05, 0.4)
    x = paper * (1 - two * cover * contrast) + r.normal(0, r.between(0.003, 0.04), n)
    if r.chance(0.1):  # the scanner's lid beyond the page
        lid = r.some(n, r.between(0.003, 0.1 if two else 0.01)) & ~is_ink
        x[lid] = r.normal(r.uniform(1.1, 1.4), 0.01, lid.sum())
    grey = (x * r.uniform(130, 250)).round().clip(0, 255)
    return _bordered(r, Samples(grey, np.where(is_ink & two, LOWER, UPPER)), two)


def objects(r: Random, n: int, two: bool) -> Samples:
    """Bright objects of uneven brightness on a dark ground, each with a halo."""
    area = r.between(0.01, 0.5) if r.chance(0.8) else r.between(0.001, 0.02)
    cover, is_object = _coverage(r, n, area, r.between(0.04, 0.4))
    brightness = np.exp(r.between(0.12, 0.6) * _patches(r, n))
    halo = r.between(0.01, 0.25) * r.random(n) ** r.between(0.5 / area**0.5, 2 / area)
    light = two * (cover * brightness + (1 - cover) * halo)
    light += r.between(0.002, 0.12) * _scatter(r, n)
    light += r.between(0.02, 1)
    if r.chance(0.5):  # dim corners, or shadows
        light *= 1 - r.uniform(0.15, 1) * r.random(n) ** r.between(2, 25) * (1 - two * cover)
    exposure = r.between(15, 3000)
    x = r.poisson(exposure * np.maximum(light, 0)) / exposure
    x *= r.between(15, 400)
    return _bordered(r, Samples(x.round(), (is_object & two) * 1), two)


def enhanced(r: Random, n: int, two: bool) -> Samples:
    """A picture whose few grey levels were spread over all 256, which clips its ends."""
    x, labels = r.one_of({pages: 3, objects: 3, shoulders: 3, markers: 2})(r, n, two)
    if not (x == x.round()).all():
        x = (x / (np.ptp(np.quantile(x, [0.01, 0.99])) or 1) * r.between(20, 250)).round()
    if r.chance(0.45):  # equalised
        levels, counts = np.unique(x, return_counts=True)
        counts = counts.clip(0, counts.max() * r.between(0.05, 1)) if r.chance(0.3) else counts
        x = counts.cumsum()[levels.searchsorted(x)]
    clipped = [r.between(0.003, 0.2) * r.chance(0.7) for _ in range(2)]
    black, white = np.quantile(x, [clipped[0], 1 - clipped[1]])
    x = ((x - black) / ((white - black) or 1)).clip(0, 1)
    return Samples((255 * x ** (r.between(0.4, 2.5) if r.chance(0.25) else 1)).round(), labels)


def blanks(r: Random, n: int, two: bool) -> Samples:
    """A picture with nothing in it. A black border is then the only other class."""
    picture = r.one_of({pages: 2, objects: 1})(r, n, False).x
    is_border = _membership(r, n, two, r.uniform(0.03, 0.6))
    return Samples(np.where(is_border, 0, picture), np.where(is_border, LOWER, UPPER))


def scores(r: Random, n: int, two: bool) -> Samples:
    """A classifier's probabilities, which crowd at both ends and are only roughly calibrated."""
    share = _any_share(r)
    upper, distance = _membership(r, n, two, share), r.between(2.2, 8)
    z = np.where(upper, distance + r.between(0.6, 2) * _scatter(r, n, -1), _scatter(r, n, 1))
    even = distance / 2 + np.log((1 - share) / share) / distance + r.normal(0, 0.4)
    return Samples(logistic((z - even) * r.between(0.8, 5)), upper * 1)


def p_values(r: Random, n: int, two: bool) -> Samples:
    """Even for the many tests that find nothing, and spread over many decades for the others."""
    is_found = _membership(r, n, two, r.between(0.02, 0.6))
    decades = r.gamma(r.between(2, 10), 1, n)
    decades *= r.between(3, 40) / decades.mean()
    x = np.where(is_found, 10**-decades, 1) * r.random(n)
    return Samples(x, np.where(is_found, LOWER, UPPER))


def states(r: Random, n: int, two: bool) -> Samples:
    """A machine, a room or a muscle: each class is a few states that it dwells in."""
    upper, x = _membership(r, n, two, r.beta(2.5, 3)), np.empty(n)
    distance, noise = r.between(2.5, 9), r.between(0.15, 1) if two else r.between(0.9, 2)
    for members, centre, spread in (~upper, 0, 1), (upper, distance, r.between(0.5, 2.5)):
        count = r.integers(1, 7)
        state = _groups(r, n, r.dirichlet(np.ones(count)))
        widths = noise * np.exp(r.normal(0, 0.4, count))
        own = r.normal(0, 0.8, count)[state] + widths[state] * r.standard_normal(n)
        x[members] = centre + spread * own[members]
    if two:  # it takes a while to settle after a change
        settling = r.some(n, r.between(0.01, 0.25))
        x[settling] += (r.permutation(x) - x)[settling] * r.random(settling.sum()) ** 2
    return Samples(np.exp(x * r.between(0.05, 0.6)) if r.chance(0.4) else x, upper * 1)


def dilutions(r: Random, n: int, two: bool) -> Samples:
    """Titres in steps of two, of which only a few are tested."""
    upper, distance = _membership(r, n, two, _any_share(r)), r.uniform(2.5, 9)
    step = np.where(upper, distance + r.between(0.7, 2.5) * _scatter(r, n, -1), 0)
    step += ~upper * r.between(0.5, 1.3) * _scatter(r, n, int(two))
    lowest = int(r.integers(-4, 2))
    step = step.round().clip(lowest, max(round(distance + r.uniform(-2, 4)), lowest + 2))
    labels = _mislabelled(r, upper, 0.15) if two else upper * 1
    return Samples(2**step if r.chance(0.6) else step, labels)


def spectra(r: Random, n: int, two: bool) -> Samples:
    """How often each thing was seen: errors a few times, and real ones at multiples of a depth."""
    upper, depth = _membership(r, n, two, r.uniform(0.05, 0.7)), r.between(12, 300)
    copies = np.where(r.some(n, r.uniform(0, 0.7)), 0.5, 1) if depth > 25 else np.ones(n)
    copies *= np.where(r.some(n, r.between(0.02, 0.3)), 1 + r.zipf(2.2, n).clip(1, 1000), 1)
    real = r.poisson(depth * copies * r.lognormal(0, r.between(0.03, 0.3), n))
    errors = r.zipf(r.uniform(2.2, 4), n) if r.chance(0.6) else r.geometric(r.uniform(0.4, 0.9), n)
    return Samples(np.where(upper, real, errors) * 1.0, upper * 1)


def masks(r: Random, n: int, two: bool) -> Samples:
    """Nearly all samples of one class or of both are one value: off and on, or black and white."""
    is_bilevel = r.chance(0.35)
    rare = r.between(0.0005, 0.5) if is_bilevel else _any_share(r)
    upper = _membership(r, n, two, rare if r.chance(0.8) else 1 - rare)
    x = upper * 1.0
    if not is_bilevel and r.chance(0.7):
        x = r.gamma(r.between(1, 30), 1, n) if r.chance(0.7) else abs(_scatter(r, n) + 5)
        x = (x + r.chance(0.6) * x.std() * r.between(1, 30)) * (upper | (not two))
        if two and r.chance(0.08):  # a few that are on read far too high
            is_wild = upper & r.some(n, r.between(0.001, 0.012))
            wild = x.max() * r.between(1.5, 20) * r.lognormal(0, r.between(0.01, 0.2), n)
            return Samples(np.where(is_wild, wild, x), np.where(is_wild, NEITHER, upper))
    elif not two and is_bilevel:  # counts so rare that hardly any reaches 2
        x[:] = r.poisson(r.between(2 / n, (3 / n) ** 0.5 + 2 / n), n)
    elif not two:
        x[: r.integers(1, 4)] = 1
    elif not is_bilevel:
        between = r.some(n, min(upper.mean(), 1 - upper.mean()) * r.between(0.01, 0.5))
        x[between] = r.random(between.sum())
    return Samples(x, upper * 1)


# How often each is drawn.
POPULATIONS = {  # with two classes, and with one
    markers: (33, 30),
    gaussians: (11.5, 5),
    shoulders: (5.5, 3),
    tails: (1.5, 2),
    textbook: (4, 16),
    groups: (3, 10),
    rivals: (6, 0),
    filled: (3.5, 0),
    signals: (11, 10),
    tags: (9, 8),
    photons: (2.5, 1),
    droplets: (5, 4),
    pages: (9, 10),
    objects: (8.5, 2),
    enhanced: (4.5, 1.5),
    blanks: (0.8, 0),
    scores: (4, 1),
    p_values: (0.7, 0),
    states: (5, 4),
    dilutions: (3, 2),
    spectra: (1.5, 0.5),
    masks: (4, 0.7),
}
