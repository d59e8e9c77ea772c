"""
Two classes and their threshold
===============================

A model over a histogram of simulated samples. The shaded areas are its errors.
"""

import matplotlib.pyplot as plt
import numpy as np

import cgbthresh

rng = np.random.default_rng(0)
marker = np.r_[rng.normal(4, 0.8, 3500), rng.normal(7.5, 1.4, 1500)]
model = cgbthresh.Classes([4, 7.5], [0.8, 1.4], [0.7, 0.3], labels=["healthy", "ill"])
ax = model.plot(marker)
ax.set_xlabel("marker level")
plt.show()
