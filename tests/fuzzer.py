"""Seeded calls of every fit on extreme samples, weights, bins and ranges.

A call must give a sound result, or a ValueError that says why the problem cannot be fitted.
test_fuzzer.py runs a few seeds, and the target `fuzz` runs this file under the sanitizers:

    python tests/fuzzer.py SECONDS [FIRST_SEED]
"""

import contextlib
import itertools
import math
import pickle
import sys
import time
import warnings

import numpy as np

import cgbthresh
from cgbthresh import _backend

LARGEST, TINY, LEAST = sys.float_info.max, sys.float_info.min, 5e-324
FILL = 9.97e36  # netCDF's
SIZES = [LEAST, 3 * LEAST, TINY, 1e-300, 1e-160, 1e-17, 1e-3, 1, 2**53, FILL, 1e160, 1e300, LARGEST]
SPECIAL = [0.0, np.nan, np.inf, -np.inf, *SIZES, *np.negative(SIZES)]
TRANSFORMS = ["log", "log1p", "sqrt", "logit", "asinh", ("asinh", 1e-300), ("asinh", 1e300)]
LENGTHS = [1, 2, 3, 4, 5, 7, 12, 30, 100, 400]
LONG_LENGTHS = [4000, 15_000, 40_000, 70_000]  # on each side of where pooling changes its method
REFUSALS = "cannot fit "


def pick(r, options):
    return options[r.integers(len(options))]


def sometimes(r, chance, draw):
    return draw() if r.random() < chance else None


def any_size(r):
    return pick(r, SIZES) if r.random() < 0.5 else 10 ** r.uniform(-323, 308)


# ---- Input ----


def length(r):
    is_long = cgbthresh.info()["backend"] == "compiled" and r.random() < 0.02
    return pick(r, LONG_LENGTHS if is_long else LENGTHS)


@np.errstate(all="ignore")
def samples(r, n):
    classes = r.integers(r.integers(1, 4), size=n) * r.uniform(0, 10)
    x = pick(r, [
        lambda: r.normal(classes),
        lambda: r.normal(classes).round(r.integers(2)),
        lambda: r.normal(classes).clip(0, r.uniform(1, 9)),
        lambda: r.lognormal(classes, pick(r, [0.5, 5, 200])),
        lambda: r.poisson(classes**2 + 0.5) + 0.0,
        lambda: r.standard_cauchy(n) ** 3,
        lambda: r.beta(0.1, 0.1, n),
        lambda: r.uniform(-1, 1, n),
        lambda: 1 + r.integers(r.integers(1, 9), size=n) * sys.float_info.epsilon,
        lambda: r.choice(r.choice(SPECIAL, r.integers(1, 6)), n),
        lambda: r.integers(2**64, size=n, dtype=np.uint64).view(float),
    ])()  # fmt: skip
    if r.random() < 0.5:
        x = x / np.nan_to_num(abs(x)).max() * any_size(r) * pick(r, [1, 1, -1])
    if r.random() < 0.15:
        x = x + pick(r, [1, -1]) * any_size(r)
    while r.random() < 0.3:
        x[r.random(n) < pick(r, [1 / n, 0.05, 0.5])] = pick(r, SPECIAL)
    if r.random() < 0.1:
        x = x.astype(pick(r, ["?", "u1", "i2", "i8", "u8", "f2", "f4", ">f8"]))
    return x


@np.errstate(all="ignore")
def weights(r, n):
    w = pick(r, [
        lambda: np.ones(n),
        lambda: r.poisson(pick(r, [1, 100]), n) + 0.0,
        lambda: r.dirichlet(np.ones(n)),
        lambda: r.lognormal(0, pick(r, [1, 30, 300]), n),
        lambda: r.choice(r.choice(SIZES, r.integers(1, 4)), n),
    ])()  # fmt: skip
    if r.random() < 0.4:
        w = w * any_size(r)
    while r.random() < 0.3:
        w[r.random(n) < pick(r, [1 / n, 0.5])] = pick(r, [0, *SIZES])
    w = w.clip(0, LARGEST)
    return w.clip(0, 2**62).astype(np.int64) if r.random() < 0.1 else w


def rising(r, x, count):
    """Distinct numbers, from among the samples and elsewhere."""
    with np.errstate(all="ignore"):
        among = r.choice(x, count).astype(float) * pick(r, [1, 1, 1.01])
    found = np.unique(r.choice(np.r_[among, among, r.choice(SPECIAL, count), 0.5, 3], count))
    return found[~np.isnan(found)]


def two_ends(r, x):
    ends = rising(r, x, 2)
    return tuple(ends) if len(ends) == 2 else pick(r, [(0.5, None), (None, 3)])


@np.errstate(all="ignore")
def edges(r, n_bins):
    steps = pick(r, [np.ones(n_bins), r.lognormal(0, pick(r, [1, 20]), n_bins)])
    found = pick(r, [
        lambda: np.r_[0, steps.cumsum()] * pick(r, [1, any_size(r)]) - pick(r, [0, 0.5, 3]),
        lambda: rising(r, samples(r, n_bins + 1), n_bins + 1),
    ])()  # fmt: skip
    found = np.unique(found[np.isfinite(found)])
    found = found if len(found) > 1 else np.array([0.0, 1])
    return np.r_[[-np.inf] * r.integers(2), found, [np.inf] * r.integers(2)]


def weighing(r, w):
    return {} if w is None else {"weights": w, "weights_are": pick(r, ["counts", "survey"])}


def sketch_in_pieces(r, x, w):
    sketch, given = cgbthresh.Sketch(), weighing(r, w)
    for part in np.array_split(np.arange(len(x)), r.integers(1, 4)):
        sketch.add(x[part], **given | ({"weights": w[part]} if given else {}))
    return sketch


@np.errstate(all="ignore")
def keeps_its_weight(sketch, w):
    found, wanted = sketch.__getstate__()["sketches"]["weights"].sum(), w.sum(dtype=float)
    rounding = len(w) * LEAST
    return wanted > LARGEST / 2 or math.isclose(found, wanted, rel_tol=1e-9, abs_tol=rounding)


def unlabelled(r):
    """Some samples, and the keywords that pass them to a fit in one of its forms."""
    if r.random() < 0.25:
        x = edges(r, pick(r, LENGTHS))
        sketch = cgbthresh.Sketch.from_histogram(
            w := weights(r, len(x) - 1), x, weights_are="counts"
        )
        assert keeps_its_weight(sketch, w)
        return x, {"x": sketch}
    x = samples(r, length(r))
    w = sometimes(r, 0.5, lambda: weights(r, len(x)))
    if r.random() < 0.8:
        return x, {"x": x, **weighing(r, w)}
    sketch = pickle.loads(pickle.dumps(sketch_in_pieces(r, x, w)))
    assert keeps_its_weight(sketch, (np.ones(len(x)) if w is None else w)[np.isfinite(x)])
    return x, {"x": sketch}


def controls(r, x, n_classes):
    parts = np.array_split(np.sort(r.choice(x, 9 * n_classes)).astype(float), n_classes)
    return tuple(pick(r, [None, part, samples(r, 5).astype(float)]) for part in parts)


def scale_and_limits(r, x):
    return {
        "transform": sometimes(r, 0.3, lambda: pick(r, TRANSFORMS)),
        "limits": sometimes(r, 0.2, lambda: two_ends(r, x)),
    }


# ---- What must hold of the results ----


def perhaps_auto(r, options):
    """It draws from a generator of its own, so that the seeds that have failed keep their cases."""
    is_auto = options["transform"] is None and r.spawn(1)[0].random() < 0.08
    return options | {"transform": "auto"} if is_auto else options


def check_model(model):
    assert np.isfinite([model.mu, model.sigma, model.n]).all()
    assert (model.sigma > 0).all()
    assert (model.prior >= 0).all()
    assert math.isclose(model.prior.sum(), 1)
    assert not np.isnan(model.thresholds).any()
    assert 0 <= model.n_outliers < np.inf
    rates = model.confusion()
    assert ((rates >= 0) & (rates <= 1) if model.gaussian else np.isnan(rates)).all()
    for lower, upper in model.interval(), model.prior_interval():
        assert not (lower > upper).any()
    copy = pickle.loads(pickle.dumps(model))
    assert (copy.thresholds == model.thresholds).all()


def find_threshold(r):
    x, given = unlabelled(r)
    options = {
        "within": sometimes(r, 0.3, lambda: two_ends(r, x)),
        "limits": sometimes(r, 0.15, lambda: two_ends(r, x)),
        "controls": sometimes(r, 0.2, lambda: controls(r, x, 2)),
    }
    cut, _, model = split = cgbthresh.find_threshold(**given, **options)
    low, high = options["within"] or (None, None)
    assert (low is None or low <= cut) and (high is None or cut <= high)  # noqa: PT018
    assert math.isfinite(cut)
    assert 0 <= split.confidence <= 1
    finite = x[np.isfinite(x)].astype(float)
    if not any(options.values()) and given["x"] is x:
        assert finite.min() <= cut <= finite.max()
    assert (model.classify(finite) == (finite > cut)).all()
    if model.gaussian:
        check_model(model)
    else:
        assert np.isfinite([model.mu, model.sigma])[:, model.n > 0].all()
        assert np.isnan([model.auc, *model.interval(), *model.confusion().flat]).all()


def related(r):
    """Specimens that are parts of the same samples, or have nothing in common."""
    first = unlabelled(r)[0].astype(float)
    parts = [r.choice(first, 40) if r.random() < 0.6 else samples(r, 40) for _ in range(4)]
    x = np.array([np.resize(part, 40) for part in parts], float)
    low, high = within = sometimes(r, 0.3, lambda: two_ends(r, first)) or (None, None)
    known = sometimes(r, 0.2, lambda: controls(r, first, 2))
    split = cgbthresh.find_threshold(x, axis=1, related=True, within=within, controls=known)
    cuts = split.threshold
    assert np.isfinite(cuts).all()
    assert (low is None or low <= cuts.min()) and (high is None or cuts.max() <= high)  # noqa: PT018
    assert ((split.confidence >= 0) & (split.confidence <= 1)).all()
    assert ((split.model.classify(x, axis=1) == 1) == (x > cuts[:, None]))[np.isfinite(x)].all()


def fit_mixture(r):
    (x, given), n_classes = unlabelled(r), pick(r, [2, 2, 2, 3, 5])
    model = cgbthresh.fit_mixture(
        **given,
        **perhaps_auto(r, scale_and_limits(r, x)),
        n_classes=n_classes,
        equal_sigma=r.random() < 0.3,
        trim=r.random() < 0.2,
        controls=sometimes(r, 0.2, lambda: controls(r, x, n_classes)),
    )
    check_model(model)
    assert (model.mu[1:] >= model.mu[:-1]).all()


def choose_classes(r):
    (x, given), most = unlabelled(r), pick(r, [1, 2, 3])
    choice = cgbthresh.choose_classes(**given, **perhaps_auto(r, scale_and_limits(r, x)), most=most)
    assert 1 <= choice.n_classes <= most


def fit_prior(r):
    x, given = unlabelled(r)
    mu = rising(r, x, pick(r, [2, 3, 6]))
    mu = mu[np.isfinite(mu)] if np.isfinite(mu).sum() > 1 else np.array([0, 3])
    sigma = pick(r, [1, any_size(r), [any_size(r) for _ in mu]])
    classes = cgbthresh.Classes(mu, sigma, transform=scale_and_limits(r, x)["transform"])
    check_model(classes.fit_prior(**given))


def fit(r):
    x = samples(r, max(length(r), 4))
    with np.errstate(all="ignore"):
        y = pick(r, [np.arange(len(x)) % pick(r, [2, 3]), x.argsort().argsort() < len(x) / 2])
    model = cgbthresh.fit(
        x,
        y,
        **perhaps_auto(r, scale_and_limits(r, x)),
        **weighing(r, sometimes(r, 0.5, lambda: weights(r, len(x)))),
        equal_sigma=r.random() < 0.3,
        ddof=pick(r, [0, 1]),
    )
    check_model(model)


def cutpoint(r):
    x = samples(r, max(length(r), 2))
    with np.errstate(all="ignore"):
        y = pick(r, [np.arange(len(x)) % 2, x.argsort().argsort() < len(x) / 2])
    rate = pick(r, [r.random(), LEAST, 1e-17, 0.5, 1 - 1e-16])
    aim = pick(r, [
        {},
        {"prior": pick(r, [rate, "sample"]), "cost": any_size(r)},
        {"criterion": pick(r, ["eer", "f1", "mcc"])},
        {pick(r, ["specificity", "sensitivity"]): rate},
    ])  # fmt: skip
    given = weighing(r, sometimes(r, 0.5, lambda: weights(r, len(x))))
    direction, method = pick(r, [None, "above", "below"]), pick(r, ["auto", "count"])
    cut = cgbthresh.cutpoint(x, y, direction=direction, method=method, **aim, **given)
    assert cut.interval().lower <= cut.threshold <= cut.interval().upper
    for name in "sensitivity", "specificity", "auc":
        lower, upper = cut.interval(name)
        assert 0 <= lower <= getattr(cut, name) + 1e-15 <= upper + 2e-15 <= 1 + 2e-15
    if method == "count" and not given:
        assert np.allclose(
            cut.evaluate(x, y).observed.diagonal(), [cut.specificity, cut.sensitivity]
        )
    estimate, lower, upper = cut.prevalence(x)
    assert 0 <= lower <= upper <= 1
    assert not abs(estimate - (lower + upper) / 2) > (upper - lower) / 2 + 1e-9


def threshold_minimum_error(r):
    x = samples(r, length(r))
    if r.random() < 0.5:
        nbins = pick(r, [2, 3, 256, 5000]) if x.dtype.kind == "f" else None
        cut = cgbthresh.threshold_minimum_error(x, nbins)
    else:
        x = np.unique(x.astype(float))
        cut = cgbthresh.threshold_minimum_error(hist=(weights(r, len(x)), x))
    finite = x[np.isfinite(x)].astype(float)
    assert finite.min() <= cut <= finite.max()


def batch(r):
    """A problem comes out as it does alone, whatever its neighbours are."""
    x = np.array([samples(r, n) for n in [pick(r, LENGTHS)] * 3], float)
    w = sometimes(r, 0.5, lambda: np.array([weights(r, x.shape[1]) for _ in x], float))
    call = pick(r, [cgbthresh.find_threshold, cgbthresh.fit_mixture])
    options = {"invalid": "nan", "weights_are": None if w is None else "counts"}
    together = call(x, axis=1, weights=w, **options).threshold
    alone = call(x[1], weights=None if w is None else w[1], **options).threshold
    assert np.array_equal(together[1], alone, equal_nan=True)


def damaged_sketch(r):
    """One bit of one stored array is flipped. If it still loads, it is some other sketch."""
    sketch = unlabelled(r)[1]["x"]
    sketch = sketch if isinstance(sketch, cgbthresh.Sketch) else cgbthresh.Sketch(sketch)
    state = pickle.loads(pickle.dumps(sketch.__getstate__()))
    arrays = [a for a in (*state["sketches"].values(), state["edges"]) if np.any(a)]
    stored = pick(r, arrays).reshape(-1).view(np.uint8)
    stored[r.integers(len(stored))] ^= 1 << int(r.integers(8))
    loaded = cgbthresh.Sketch()
    with contextlib.suppress(ValueError):
        loaded.__setstate__(state)
        pick(r, [cgbthresh.find_threshold, cgbthresh.fit_mixture])(loaded)


CASES = [
    *[find_threshold, fit_mixture] * 3,
    *[choose_classes, fit_prior, fit, threshold_minimum_error, batch, damaged_sketch],
    *[cutpoint, related],
]


def run(seed, case=None):
    """Returns whether the call had a result. By default the seed also picks the case."""
    with warnings.catch_warnings(action="error"):  # NumPy's would show an overflow in our code
        warnings.simplefilter("ignore", UserWarning)
        warnings.filterwarnings("ignore", ".*did not converge")
        try:
            (case or CASES[seed % len(CASES)])(np.random.default_rng(seed))
        except Exception as error:
            if isinstance(error, ValueError) and str(error).startswith(REFUSALS):
                return False
            error.add_note(f"The seed was {seed}, on {cgbthresh.info()['isa'] or 'the fallback'}.")
            raise
    return True


def main(seconds, first_seed=0):
    isas = _backend.active.usable_isas() if cgbthresh.info()["isa"] else []
    deadline, n_results = time.monotonic() + seconds, 0
    for seed in itertools.count(first_seed):
        print(f"seed {seed}", end="\r", flush=True)  # a sanitizer's report leaves no traceback
        if isas:
            _backend.select("compiled", isas[seed // len(CASES) % len(isas)])
        n_results += run(seed)
        if time.monotonic() > deadline:
            print(f"seeds {first_seed} to {seed} passed: {n_results} results, the rest refused")
            return


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
