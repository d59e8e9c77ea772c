"""
Eight flash levels from a histogram
===================================

The fit sees only the counts of a simulated sweep. The dashed lines are the best read voltages.
"""

import matplotlib.pyplot as plt
import numpy as np

import cgbthresh

rng = np.random.default_rng(0)
mu, sigma = np.r_[-80, 60:421:60], np.r_[25, [9] * 7]
level = rng.integers(0, 8, 1_000_000)
counts, edges = np.histogram(rng.normal(mu[level], sigma[level]), np.r_[-200:481:10])

block = cgbthresh.fit_mixture(cgbthresh.Sketch.from_histogram(counts, edges), 8)
ax = block.plot()
ax.stairs(counts / counts.sum() / np.diff(edges), edges, fill=True, color="0.87", zorder=0)
ax.set_xlabel("voltage")
plt.show()
