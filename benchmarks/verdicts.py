"""How often a mixture is called separated, for one class and for two."""

import warnings

import numpy as np
from timing import table

from cgbthresh import fit_mixture

PROBLEMS = {100: 1000, 200: 1000, 1000: 500, 10_000: 200, 100_000: 50}  # for each size


def apart(distance, share):
    return lambda r, shape: r.normal(distance * (r.random(shape) < share))


KINDS = {
    "log1p of Poisson(1)": lambda r, shape: np.log1p(r.poisson(1, shape)),
    "uniform": lambda r, shape: r.random(shape),
    "normal with a floor": lambda r, shape: np.maximum(r.normal(size=shape), -0.5),
    "Student's t(3), equal sigmas": lambda r, shape: r.standard_t(3, shape),
    "lognormal": lambda r, shape: r.lognormal(size=shape),
    "lognormal with a ceiling": lambda r, shape: np.minimum(r.lognormal(size=shape), 5),
    "two halves, D = 3": apart(3, 0.5),
    "two halves, D = 4": apart(4, 0.5),
    "two halves, D = 6": apart(6, 0.5),
    "a class of 2%, D = 5": apart(5, 0.02),
}


def run():
    rng, rows = np.random.default_rng(0), []
    for name, draw in KINDS.items():
        rows.append({"samples": name})
        for n, count in PROBLEMS.items():
            with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
                model = fit_mixture(draw(rng, (count, n)), axis=1, equal_sigma="equal" in name)
            rows[-1][f"{n:,}"] = 100 * model.separated.mean()
    table("Percent of mixtures that are separated, by the number of samples", rows)
