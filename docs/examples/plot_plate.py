"""
Wells with a blank control
==========================

A batch of models gets a panel for each. The blank keeps the cut of these simulated wells above
their negative droplets, even where none is positive. Because of the debris no Gaussians fit, so the
curves only describe the two sides of each cut. The empty side of A4 gets a nominal one. A panel
has a logarithmic y axis where a class would be too low to see.
"""

import warnings

import matplotlib.pyplot as plt
import numpy as np

import cgbthresh

rng = np.random.default_rng(0)


def droplets(positives):
    negatives = np.r_[rng.normal(8500, 280, 13_000), rng.normal(5200, 400, 80)]
    return np.r_[negatives, rng.normal(18_500, 400, positives)]


wells = {"A1": droplets(4000), "A2": droplets(300), "A3": droplets(6), "A4": droplets(0)}
x = np.concatenate(list(wells.values()))
names = np.repeat(list(wells), [len(well) for well in wells.values()])
with warnings.catch_warnings(action="ignore"):  # A4 is not separated
    split = cgbthresh.find_threshold(x, by=names, controls=(droplets(0), None))
split.model.plot(wells)
plt.show()
