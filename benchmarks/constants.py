"""The shapes of call in which some arguments are constant, beside C at every size."""

from functools import partial

import c_peer
import numpy as np
from thresholds import problems
from timing import race, table, versus

import cgbthresh

SIZES = 10**3, 10**4, 10**5, 10**6, 10**7
MU, SIGMA, PRIOR = (0.0, 6.0), (1.0, 2.0), (0.3, 0.7)


def shapes(n, serial=False):
    """For each shape, our call and the same work in C."""
    mu1, _, mu2, _, prior1 = five = problems(n)
    x, out = np.random.default_rng(0).normal(3, 3, n), np.zeros(n)
    mu, sigma, prior = map(np.array, (MU, SIGMA, PRIOR))
    classes = MU[0], SIGMA[0], MU[1], SIGMA[1]
    options = {"out": out, "threads": 1 if serial else None}
    in_c = partial(c_peer.bound, serial=serial)
    calls = {
        "threshold, five arrays": (
            partial(cgbthresh.threshold, *five, **options),
            in_c("threshold", *five, out),
        ),
        "threshold, only the prior": (
            partial(cgbthresh.threshold, *classes, prior1, **options),
            in_c("only_prior", prior1, mu, sigma, out),
        ),
        "threshold, only the means": (
            partial(cgbthresh.threshold, mu1, SIGMA[0], mu2, SIGMA[1], PRIOR[0], **options),
            in_c("scalar_sigmas", mu1, sigma[:1], mu2, sigma[1:], prior, out),
        ),
        "posterior, only x": (
            partial(cgbthresh.posterior, x, *classes, PRIOR[0], **options),
            in_c("posterior", x, mu, sigma, prior, out),
        ),
    }
    if not serial:  # it has no argument for threads, and none for its result
        calls["Classes.posterior"] = (
            partial(cgbthresh.Classes(MU, SIGMA, PRIOR).posterior, x),
            c_peer.allocating("posteriors", [x, mu, sigma, prior], [(n, 2)]),
        )
    return calls


def run():
    for serial in (False, True):
        rows = {}
        for n in SIZES:
            for name, (ours, peer) in shapes(n, serial).items():
                seconds = race({"ours": ours, "C": peer}, 11)
                rows.setdefault(name, {"call": name})[f"{n:.0e}"] = seconds["C"] / seconds["ours"]
        table(f"Lead over C, on {'one thread' if serial else 'all threads'}", list(rows.values()))
    five, out = problems(SIZES[-1]), np.zeros(SIZES[-1])
    ours, adding = partial(cgbthresh.threshold, *five, out=out), c_peer.bound("adding", *five, out)
    table("At the speed of memory", versus("1e7 thresholds", ours, {"adding": adding}, 15))
