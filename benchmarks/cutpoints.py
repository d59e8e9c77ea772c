"""cutpoint, with all its intervals, beside a bare ROC curve."""

from functools import partial

import numpy as np
from scipy.special import expit
from sklearn.metrics import roc_curve
from timing import table, versus

from cgbthresh import cutpoint

FIGURES = "threshold", "sensitivity", "specificity", "auc"
FORMS = {"Gaussian": np.positive, "probabilities": expit, "float32": np.float32}


def with_intervals(x, y, **options):
    cut = cutpoint(x, y, **options)
    return [cut.interval(name) for name in FIGURES]


def each_curve(x, y):
    return [roc_curve(y, marker) for marker in x.reshape(len(y), -1).T]


def run():
    rng, rows = np.random.default_rng(0), []
    for work, shape in {
        "1e6 samples": (10**6,),
        "2,000 markers of 500 samples": (2000, 500),
        "one such marker": (500,),
    }.items():
        y = rng.random(shape[-1]) < 0.4
        scores = rng.normal(rng.uniform(0.5, 2, (*shape[:-1], 1)) * y).T
        for name, form in FORMS.items():
            x = np.ascontiguousarray(form(scores))
            peer = {"roc_curve": partial(each_curve, x, y)}
            (row,) = versus(f"{work}, {name}", partial(with_intervals, x, y), peer)
            rows.append(row | {"input MB": (x.nbytes + y.nbytes) / 1e6})
    table("cutpoint", rows)
