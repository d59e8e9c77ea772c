"""Seeded calls of every function that takes data, and the comparison of their results."""

import itertools
import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.testing import assert_allclose

import cgbthresh

# Each takes Gaussian classes at 0 and 6 to data that are Gaussian on its scale.
SCALES = {
    None: lambda t: 4 * t + 20,
    "log": lambda t: np.exp(t / 2 + 1.5),
    "log1p": lambda t: np.expm1(t / 2 + 2.5),
    "sqrt": lambda t: (t + 5) ** 2,
    "logit": lambda t: 1 / (1 + np.exp(1.5 - t / 2)),
    ("asinh", 5): lambda t: 5 * np.sinh(t / 2),
}
FITS = "fit", "fit_mixture", "find_threshold", "choose_classes"
N_GROUPS, N_COLUMNS, N_SAMPLES = 2, 2, 360


class Case(NamedTuple):
    """The first four have a row for each sample, and the last two of those may be None."""

    x: Any
    y: Any
    weights: Any
    by: Any
    function: str
    options: dict

    def rows(self, index):
        return Case(*(a if a is None else a[index] for a in self[:4]), *self[4:])

    def converted(self, table, column):
        """Into other containers."""
        return Case(table(self.x), *(a if a is None else column(a) for a in self[1:4]), *self[4:])

    def call(self, **options):
        labels = [self.y] * (self.function == "fit")
        options = {"axis": 0, "weights": self.weights, "by": self.by} | self.options | options
        return getattr(cgbthresh, self.function)(self.x, *labels, **options)

    def model(self, **options):
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*(not separated|did not converge)")
            found = self.call(**options)
        return getattr(found, "model", found)

    def fitted(self, **options):
        found = self.model(**options)
        if self.function == "choose_classes":
            return found._asdict()
        names = "mu", "sigma", "n", "threshold", "bic", "separated", "separation", "auc"
        return {name: getattr(found, name) for name in names} | {
            "interval": np.stack(found.interval(), -1),
            "prior_interval": np.stack(found.prior_interval(), -1),
        }

    def applied(self, model):
        """All but the counts have a row for each sample."""
        classes = model.classify(self.x, axis=0, by=self.by)
        return {
            "classify": classes.toarray() if hasattr(classes, "toarray") else classes,
            "posterior": model.posterior(self.x, axis=0, by=self.by),
            "counts": model.evaluate(self.x, self.y, by=self.by).counts,
        }


def case(function, transform, seed):
    """The seed decides whether there are limits, counts, weights, groups and equal sigmas."""
    rng = np.random.default_rng([seed, FITS.index(function), list(SCALES).index(transform)])
    has_limits, are_counts, has_weights, has_groups, equal_sigma = rng.random(5) < 0.5
    y, groups = rng.random(N_SAMPLES) < 0.4, (rng.random(N_SAMPLES) < 0.3).astype(int)
    t = rng.normal(6 * y + groups / 2, 1 + y / 4, (N_COLUMNS, N_SAMPLES)).T
    x, options = SCALES[transform](t), {"transform": transform}
    if are_counts and transform != "logit":
        x = x.round() + (function == "fit" and transform == "log")  # which takes no 0
    if has_limits:
        options["limits"] = SCALES[transform](-0.7), SCALES[transform](7.7)
        x = x.clip(*options["limits"])
    if function == "find_threshold":
        del options["transform"]
    elif function == "choose_classes":
        options["most"] = 2
    else:
        options["equal_sigma"] = equal_sigma
    weights = rng.integers(0, 4, N_SAMPLES) if has_weights else None
    return Case(x, y.astype(int), weights, groups if has_groups else None, function, options)


def crossing(functions=FITS):
    return list(itertools.product(functions, SCALES))


def assert_agree(found, expected, tolerance=1e-6):
    """The default is far inside a standard error, and above where a search stops."""
    assert found.keys() == expected.keys()
    for name, value in expected.items():
        pair = (np.asarray(each).astype(float) for each in (found[name], value))
        assert_allclose(*pair, rtol=tolerance, atol=tolerance, err_msg=name)
