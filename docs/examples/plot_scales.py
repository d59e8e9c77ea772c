"""
A skewed biomarker on two scales
================================

Gaussians miss the shape of the breast cancer data's "area error", but fit its logarithm.
So only the second model states an error rate. The counted one is 13%.
"""

import warnings

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_breast_cancer

import cgbthresh

cancer = load_breast_cancer()
marker = cancer.data[:, list(cancer.feature_names).index("area error")]
diagnosis = np.take(cancer.target_names, cancer.target)

figure, axes = plt.subplots(2, figsize=(7, 6), layout="constrained")
for ax, scale in zip(axes, [None, "log"], strict=True):
    with warnings.catch_warnings(action="ignore"):  # it warns that the first is not Gaussian
        model = cgbthresh.fit(marker, diagnosis, transform=scale)
    model.plot(marker, ax)
    ax.set_title(f"transform={scale!r}, BIC {model.bic:.0f}")
plt.show()
