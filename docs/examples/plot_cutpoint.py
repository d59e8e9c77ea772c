"""
The figure of a diagnostic study
================================

Youden's cut for two markers of the breast cancer data, with its interval and the ROC curve.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_breast_cancer

import cgbthresh

cancer = load_breast_cancer()
diagnosis = np.take(cancer.target_names, cancer.target)

figure, axes = plt.subplots(2, 2, figsize=(9, 6.5), width_ratios=[1.7, 1], layout="constrained")
for row, name in zip(axes, ["area error", "mean texture"], strict=True):
    marker = cancer.data[:, list(cancer.feature_names).index(name)]
    cgbthresh.cutpoint(marker, diagnosis, positive="malignant").plot(marker, diagnosis, row)
    row[0].set_title(name)
plt.show()
