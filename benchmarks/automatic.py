"""find_threshold, beside what people run when they choose for themselves."""

import warnings
from functools import partial

import numpy as np
from fits import image, mixtures_with_scikit_learn, two_classes
from skimage import data
from skimage.filters import threshold_otsu
from timing import peak_bytes, race, table, versus

from cgbthresh import find_threshold, fit_mixture


def run():
    warnings.filterwarnings("ignore", ".*not separated")
    rows, memory = [], []
    for work, batch in {
        "one problem of 1,000": two_classes(1000)[0],
        "1e6 floats": two_classes(10**6)[0],
        "2,000 problems of 1,000": two_classes((2000, 1000))[0],
        "500 of 1,000, with one skewed class": np.random.default_rng(0).gamma(2, 1, (500, 1000)),
    }.items():
        ours = partial(find_threshold, batch, axis=-1)
        peer = {"GaussianMixture": partial(mixtures_with_scikit_learn, np.atleast_2d(batch))}
        rows += versus(work, ours, peer, 3 if batch.size > 1000 else 50)
        with warnings.catch_warnings(action="ignore"):
            calls = {"find_threshold": ours, "fit_mixture": partial(fit_mixture, batch, axis=-1)}
            memory.append({"work": work} | {n: peak_bytes(c) / 1e6 for n, c in calls.items()})
    for work, picture in {
        "uint8 megapixel, two Gaussians": image(10**6),
        "uint8 megapixel, camera": np.tile(data.camera(), (2, 2)),
        "uint8 megapixel, coins": np.tile(data.coins(), (3, 3)),
    }.items():
        peer = {"threshold_otsu": partial(threshold_otsu, picture)}
        rows += versus(work, partial(find_threshold, picture), peer, 15)
    table("find_threshold", rows)
    table("Peak MB", memory)

    tiny = partial(find_threshold, two_classes((10**5, 5))[0], axis=1)
    table("Seconds", [race({"1e5 problems of five samples": tiny}, 3)])

    growth = {}
    for name, prepare in {
        "one problem": lambda n: partial(find_threshold, two_classes(n)[0]),
        "many": lambda n: partial(find_threshold, two_classes((n // 1000, 1000))[0], axis=1),
        "image": lambda n: partial(find_threshold, image(n)),
    }.items():
        seconds = race({n: prepare(n) for n in (10**6, 10**7)}, 3)
        growth[name] = seconds[10**7] / seconds[10**6]
    table("Time for 1e7 samples, as a multiple of that for 1e6", [growth])
