"""The fits, beside scikit-learn's and scikit-image's defaults."""

import warnings
from functools import partial

import numpy as np
from skimage.filters import threshold_otsu
from sklearn.mixture import GaussianMixture
from sklearn.naive_bayes import GaussianNB
from timing import race, table, versus

from cgbthresh import Classes, choose_classes, fit, fit_mixture, threshold_minimum_error


def two_classes(shape):
    rng = np.random.default_rng(0)
    y = rng.random(shape) < 0.3
    return rng.normal(4 * y, 1 + 0.5 * y), y


def image(pixels):
    return (two_classes((pixels // 1000, 1000))[0] * 18 + 70).clip(0, 255).astype(np.uint8)


def mixtures_with_scikit_learn(batch, n_classes=2):
    return [GaussianMixture(n_classes, random_state=0).fit(x[:, None]) for x in batch]


def choice_with_scikit_learn(x):
    """The 16 BICs that choose_classes compares by default."""
    return [
        GaussianMixture(k, covariance_type=kind, random_state=0).fit(x[:, None]).bic(x[:, None])
        for k in range(1, 9)
        for kind in ("full", "tied")
    ]


def instruments():
    warnings.filterwarnings("ignore", ".*is not Gaussian")  # one sample serves for every scale
    rows = []
    for shape in (10**7,), (100_000, 200), (1000, 10_000):
        y = two_classes(shape[0])[1]
        x = np.exp(np.random.default_rng(1).normal(4 * y, 1, shape[::-1]).T, order="C")
        log, limits = {"transform": "log"}, {"limits": (0.6, 200)}
        options = {None: {}, "log": log, "asinh": {"transform": "asinh"}, "limits": limits}
        options["log and limits"] = log | limits
        seconds = race({name: partial(fit, x, y, **own) for name, own in options.items()}, 5)
        plain, work = seconds.pop(None), " x ".join(f"{length:,}" for length in shape)
        rows.append({"samples": work} | {name: taken / plain for name, taken in seconds.items()})
    table("Time for fit with an instrument, as a multiple of that without", rows)


def mixture_instruments():
    rows = []
    for shape in (1, 10**6), (2000, 1000):
        t = two_classes(shape)[0]
        x, log = np.exp(t), {"transform": "log"}
        calls = {
            None: (t, {}),
            "log": (x, log),
            "limits": (t, {"limits": (-0.5, 6)}),
            "log and limits": (x, log | {"limits": (0.6, 400)}),
            "log of counts": ((3 * x).round(), log),
            "an undeclared floor": (np.maximum(t, -0.5), {}),
        }
        calls = {name: partial(fit_mixture, a, axis=1, **own) for name, (a, own) in calls.items()}
        seconds = race(calls, 5)
        plain, work = seconds.pop(None), " x ".join(f"{length:,}" for length in shape)
        rows.append({"samples": work} | {name: taken / plain for name, taken in seconds.items()})
    table("Time for fit_mixture with an instrument, as a multiple of that without", rows)


def small_calls():
    batch, labels = two_classes((1000, 1000))
    x, y = batch[0], labels[0]
    seconds = race(
        {
            "mixture": partial(fit_mixture, x),
            "batch": partial(fit_mixture, batch, axis=1, threads=1),
            "GaussianMixture": partial(mixtures_with_scikit_learn, batch[:1]),
            "fit": partial(fit, x, y),
            "GaussianNB.fit": partial(GaussianNB().fit, x[:, None], y),
            "model": lambda: Classes([0, 3], [1, 2]).threshold,
            "np.roots": partial(np.roots, [3, 6, -9 - 8 * np.log(2)]),
        }
    )
    seconds["its share of a batch on one thread"] = seconds["batch"] / len(batch)
    pairs = [
        ("fit_mixture of 1,000", "mixture", "GaussianMixture"),
        ("fit_mixture of 1,000", "mixture", "its share of a batch on one thread"),
        ("fit of 1,000", "fit", "GaussianNB.fit"),
        ("Classes([0, 3], [1, 2]).threshold", "model", "np.roots"),
    ]
    rows = [
        {"work": work, "µs": seconds[own] * 1e6, "peer": peer, "peer µs": seconds[peer] * 1e6}
        | {"lead": seconds[peer] / seconds[own]}
        for work, own, peer in pairs
    ]
    table("Small calls", rows)


def harder_problems():
    rng, x = np.random.default_rng(1), two_classes(1000)[0]
    floored, counts = np.maximum(x, -0.5), rng.poisson(np.exp(0.6 * x + 0.7))
    three = rng.normal(5 * rng.integers(0, 3, 1000))
    calls = {
        "with an undeclared floor": (
            partial(fit_mixture, floored),
            partial(mixtures_with_scikit_learn, [floored]),
        ),
        'counts, transform="log"': (
            partial(fit_mixture, counts, transform="log"),
            partial(mixtures_with_scikit_learn, [np.log1p(counts)]),
        ),
        "three classes": (
            partial(fit_mixture, three, 3),
            partial(mixtures_with_scikit_learn, [three], 3),
        ),
        "choose_classes, against its 16 fits": (
            partial(choose_classes, x),
            partial(choice_with_scikit_learn, x),
        ),
    }
    rows = []
    for work, (ours, peer) in calls.items():
        rows += versus(work, ours, {"GaussianMixture": peer})
    table("One problem of 1,000 samples", rows)


def run():
    rows = []
    for work, batch in {
        "one mixture of 1e6": two_classes((1, 10**6))[0],
        "2,000 mixtures of 1,000": two_classes((2000, 1000))[0],
    }.items():
        peer = {"GaussianMixture": partial(mixtures_with_scikit_learn, batch)}
        rows += versus(work, partial(fit_mixture, batch, axis=1), peer, 3)
    y = two_classes(100_000)[1]
    x = np.random.default_rng(1).normal(4 * y, 1 + 0.5 * y, (200, len(y))).T
    for order in "CF":
        x = np.asarray(x, order=order)
        peer = {"GaussianNB.fit": partial(GaussianNB().fit, x, y)}
        rows += versus(f"fit, 100,000 x 200, {order} order", partial(fit, x, y), peer)
    picture = image(10**6)
    peer = {"threshold_otsu": partial(threshold_otsu, picture)}
    rows += versus("uint8 megapixel", partial(threshold_minimum_error, picture), peer, 15)
    table("Fits", rows)

    small_calls()
    harder_problems()
    instruments()
    mixture_instruments()

    growth = {}
    for name, prepare in {
        "fit": lambda n: partial(fit, *two_classes(n)),
        "one mixture": lambda n: partial(fit_mixture, two_classes(n)[0]),
        "many mixtures": lambda n: partial(fit_mixture, two_classes((n // 1000, 1000))[0], axis=1),
        "image": lambda n: partial(threshold_minimum_error, image(n)),
    }.items():
        seconds = race({n: prepare(n) for n in (10**6, 10**7)}, 5)
        growth[name] = seconds[10**7] / seconds[10**6]
    table("Time for 1e7 samples, as a multiple of that for 1e6", [growth])
