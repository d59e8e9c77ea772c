"""
A plate in one picture
======================

A map has a row for each well, which is shaded by the logarithm of its histogram. These simulated
wells drift, and have from none to all of their droplets positive. A well with one class is not
separated, and has the cut that the others suggest.

Up to 100 models can also get a panel each. Because of the debris no Gaussians fit, so the curves
only describe the two sides of each cut. A panel has a logarithmic y axis where a class would be
too low to see.
"""

import warnings

import matplotlib.pyplot as plt
import numpy as np

import cgbthresh

rng = np.random.default_rng(0)


def droplets(share):
    bands = rng.choice([5200, 8500, 15_000], 5000, p=[0.005, 0.995 * (1 - share), 0.995 * share])
    return rng.normal(bands, 400) * rng.lognormal(0, 0.06)


shares = [0, 0.002, 0.02, 0.1, 0.3, 0.6, 0.9, 1]
wells = {f"{row}{i + 1}": droplets(share) for row in "ABC" for i, share in enumerate(shares)}
x = np.concatenate(list(wells.values()))
with warnings.catch_warnings(action="ignore"):  # some wells are not separated
    split = cgbthresh.find_threshold(x, by=np.repeat(list(wells), 5000), related=True)
shown = ["A1", "A3", "A5"]
_, axes = plt.subplot_mosaic(
    [["map"] * 3, shown], figsize=(9, 7), height_ratios=(2.4, 1), layout="constrained"
)
split.model.plot(wells, axes["map"], kind="map")
split.model[shown].plot(wells, [axes[name] for name in shown])
plt.show()
