"""Groups and sparse matrices, beside the same samples as a rectangle and beside a groupby."""

import timeit
import warnings
from functools import partial

import numpy as np
import pandas as pd
from fits import two_classes
from scipy import sparse
from sklearn.mixture import GaussianMixture
from timing import peak_bytes, race, table

from cgbthresh import find_threshold, fit, fit_mixture


def with_groupby(df):
    def means(x):
        return GaussianMixture(2, random_state=0).fit(x.to_numpy()[:, None]).means_.max()

    return df.groupby("plate").x.apply(means)


def many_groups():
    x = two_classes((2000, 500))[0]
    codes = np.random.default_rng(1).integers(0, len(x), x.size)
    df = pd.DataFrame({"x": x.ravel(), "number": codes})
    df["plate"] = pd.Series([f"plate {code}" for code in codes.tolist()])
    keys = {"integers": df.number, "strings": df.plate, "categories": df.plate.astype("category")}
    calls = {name: partial(fit_mixture, df.x, by=key) for name, key in keys.items()}
    seconds = race(calls | {None: partial(fit_mixture, x, axis=1)}, 5)
    rectangle, peer = seconds.pop(None), timeit.timeit(partial(with_groupby, df), number=1)
    rows = [
        {"keys": name, "ms": taken * 1e3, "over a rectangle": taken / rectangle}
        | {"lead over groupby": peer / taken}
        for name, taken in seconds.items()
    ]
    table("fit_mixture of 2,000 groups of about 500, rows shuffled", rows)


def unequal_groups():
    x, y = two_classes(1_200_000)
    y[1_000_000::10], y[1_000_001::10] = True, False  # so that each group has both classes
    by = np.r_[np.full(10**6, -1), np.arange(10_000).repeat(20)]
    order = np.random.default_rng(1).permutation(len(x))
    rows = []
    for name, call in {
        "fit": lambda x, y, **options: fit(x, y, **options),
        "fit_mixture": lambda x, y, **options: fit_mixture(x, **options),
    }.items():
        grouped = partial(call, x[order], y[order], by=by[order])
        large = partial(call, x[: 10**6], y[: 10**6])
        small = partial(call, *(a[10**6 :].reshape(-1, 20) for a in (x, y)), axis=1)
        seconds = race({"grouped": grouped, "large": large, "small": small}, 3)
        row = {"call": name, "ms": seconds["grouped"] * 1e3, "peak MB": peak_bytes(grouped) / 1e6}
        rows.append(row | {"ms as two rectangles": (seconds["large"] + seconds["small"]) * 1e3})
    table("One group of 1e6 beside 10,000 of 20, which are 9.6 MB", rows)


def sparse_counts(n_rows, n_stored):
    """With 1,000 columns, in which a tenth of the stored entries are high."""
    rng = np.random.default_rng(0)
    places = rng.integers(0, n_rows, n_stored), rng.integers(0, 1000, n_stored)
    values = np.where(rng.random(n_stored) < 0.1, rng.poisson(60, n_stored), 1)
    return sparse.csc_array((values.astype(np.float32), places), (n_rows, 1000))


def sparse_matrices():
    rows = []
    for n_rows, n_stored in (10**6, 10**6), (10**7, 10**6), (10**6, 10**7):
        x, y = sparse_counts(n_rows, n_stored), np.arange(n_rows) % 2
        calls = {
            "fit": partial(fit, x, y),
            "fit_mixture": partial(fit_mixture, x, axis=0, transform="sqrt"),
            "find_threshold": partial(find_threshold, x, axis=0),
            "classify": partial(find_threshold(x, axis=0).model.classify, x),
        }
        row = {"rows": f"{n_rows:,}", "stored": f"{x.nnz:,}"}
        for name, taken in race(calls, 1).items():
            row[f"{name} ms, MB"] = f"{taken * 1e3:,.0f}, {peak_bytes(calls[name]) / 1e6:,.0f}"
        rows.append(row)
    table("Sparse matrices of 1,000 columns: time, and peak memory", rows)


def run():
    with warnings.catch_warnings(action="ignore"):  # some groups of 20 are too small to converge
        many_groups()
        unequal_groups()
        sparse_matrices()
