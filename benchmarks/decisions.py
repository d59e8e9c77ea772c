"""Classes and error_rates, beside scikit-learn, Numba and SciPy."""

from functools import partial

import c_peer
import numpy as np
import peers
from sklearn.naive_bayes import GaussianNB
from thresholds import problems
from timing import race, table, versus

import cgbthresh


def run():
    rng = np.random.default_rng(0)
    y = rng.random(2_000_000) < 0.3
    x = rng.normal(3 * y, 1 + y)
    bayes = GaussianNB().fit(x[:, None], y)
    model, five = cgbthresh.Classes.from_sklearn(bayes)[0], problems(10**6)
    parameters = [np.array(values) for values in (model.mu, model.sigma, model.prior)]
    rows = versus(
        "classify, 2e6 samples",
        partial(model.classify, x),
        {"GaussianNB.predict": partial(bayes.predict, x[:, None])},
        9,
    )
    rows += versus(
        "posterior, 2e6 samples",
        partial(model.posterior, x),
        {
            "GaussianNB.predict_proba": partial(bayes.predict_proba, x[:, None]),
            "Numba": partial(peers.posteriors_with_numba, x, *parameters),
            "C": c_peer.allocating("posteriors", [x, *parameters], [(len(x), 2)]),
        },
        9,
    )
    rows += versus(
        "error_rates, 1e6 problems",
        partial(cgbthresh.error_rates, *five),
        {"NumPy and ndtr": partial(peers.error_rates_with_scipy, *five)},
    )
    image = np.clip(100 + 20 * x[: 2**20], 0, 255).astype("uint8").reshape(1024, 1024)
    split, classes = cgbthresh.Classes([100, 160], [20, 40]), np.zeros(image.shape, "int8")
    rows += versus(
        "classify, a uint8 megapixel into int8",
        partial(split.classify, image, out=classes),
        {"image > t": partial(np.greater, image, int(split.threshold))},
        15,
    )
    table("Decisions", rows)

    growth = {"classes": "µs for each model"}
    for n_classes, n_models in ((2, 10**5), (8, 10**5), (32, 10**4), (128, 500), (1024, 20)):
        shape = n_models, n_classes
        batch = cgbthresh.Classes(rng.normal(0, n_classes, shape), rng.lognormal(0, 0.3, shape))
        growth[str(n_classes)] = race({None: batch.regions}, 5)[None] / n_models * 1e6
    table("regions", [growth])
