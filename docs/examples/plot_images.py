"""
Images under uneven light
=========================

One cut suits the cell as it is, but not the page. It suits both once a top-hat filter has
subtracted the background, and the confidence rises.
"""

import matplotlib.pyplot as plt
from scipy.ndimage import white_tophat
from skimage import data

import cgbthresh

images = [(data.cell(), 201), (255 - data.page(), 31)]  # bright objects, and the filter's window

figure, axes = plt.subplots(2, 3, figsize=(8, 5), height_ratios=[2.4, 1], layout="constrained")
for row, (image, window) in zip(axes, images, strict=True):
    row[0].imshow(image, cmap="gray")
    versions = {"as it is": image, "filtered": white_tophat(image, size=window)}
    for ax, (name, x) in zip(row[1:], versions.items(), strict=True):
        split = cgbthresh.find_threshold(x)
        ax.imshow(x > split.threshold, cmap="gray")
        ax.set_title(f"{name}: confidence {split.confidence:.2f}", size=10)
for ax in axes.flat:
    ax.set_axis_off()
plt.show()
