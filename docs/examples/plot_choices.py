"""
One call on six kinds of data
=============================

``find_threshold`` chooses a scale and a cut for each of these simulated problems. Where no
Gaussians fit, the curves only describe the two sides of the cut.
"""

import warnings

import matplotlib.pyplot as plt
import numpy as np

import cgbthresh

rng = np.random.default_rng(0)
normal, lognormal = rng.normal, rng.lognormal
problems = {
    "Hashtag counts": rng.poisson(np.r_[lognormal(2.5, 0.5, 9000), lognormal(6, 0.9, 1200)]),
    "Photon counts": rng.poisson(np.repeat([3, 22], 4000)),
    "40 droplets beside heavy tails": np.r_[
        900 + 40 * rng.standard_t(4, 11_000), normal(2400, 100, 40)
    ],
    "Grey levels with a black border": np.r_[
        np.zeros(4000), normal(70, 9, 9000), normal(150, 22, 4000)
    ].round(),
    "Fluorescence around 0": np.r_[normal(20, 60, 7000), lognormal(8, 0.6, 3000)],
    "One skewed class": rng.gamma(3, 1, 5000),
}

figure, axes = plt.subplots(3, 2, figsize=(8, 9), layout="constrained")
for ax, (title, x) in zip(axes.flat, problems.items(), strict=True):
    with warnings.catch_warnings(action="ignore"):  # the last is not separated
        split = cgbthresh.find_threshold(x)
    split.model.plot(x, ax)
    verdict = f"cut at {split.threshold:,.4g}" if split.separated else "not separated"
    ax.set_title(f"{title}\n{verdict}, confidence {split.confidence:.2f}", size=10)
    ax.get_legend().remove()
plt.show()
