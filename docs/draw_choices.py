"""Draw docs/choices.png: what find_threshold chooses on unlike, generated problems."""

import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import cgbthresh


def problems():
    rng = np.random.default_rng(0)
    normal, lognormal = rng.normal, rng.lognormal
    return {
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


def draw():
    figure, axes = plt.subplots(2, 3, figsize=(12, 6.4), layout="constrained")
    for ax, (title, x) in zip(axes.flat, problems().items(), strict=True):
        with warnings.catch_warnings(action="ignore"):  # the last is not separated
            threshold, separated, model = split = cgbthresh.find_threshold(x)
        model.plot(x, ax)
        verdict = f"cut at {threshold:,.4g}" if separated else "not separated"
        ax.set_title(f"{title}\n{verdict}, confidence {split.confidence:.2f}", size=10)
        ax.get_legend().remove()
    return figure


if __name__ == "__main__":
    draw().savefig(Path(__file__).with_name("choices.png"), dpi=90)
