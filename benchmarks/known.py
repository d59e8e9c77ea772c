"""What a range, controls, related problems and known classes cost, and how fast a sketch fills."""

import warnings
from functools import partial

import numpy as np
from timing import race, table, versus

from cgbthresh import Classes, Sketch, find_threshold, fit_mixture


def streamed(batches):
    sketch = Sketch()
    for batch in batches:
        sketch.add(batch)


def run():
    warnings.filterwarnings("ignore", ".*(did not converge|not separated)")
    rng, rows = np.random.default_rng(0), []
    for distance, highest in (4, 0.5), (3, 0):
        x = rng.normal(
            distance * (rng.random((10_000, 1000)) < rng.uniform(0, highest, (10_000, 1)))
        )
        ours = partial(Classes([0, distance], 1).fit_prior, x, axis=1)
        work = f"10,000 x 1,000, D = {distance}, prevalence up to {highest}"
        rows += versus(work, ours, {"fit_mixture": partial(fit_mixture, x, axis=1)}, 3)
    table("fit_prior", rows)

    x, rows = rng.normal(5 * (rng.random((2000, 1000)) < 0.3)), []
    known = {"controls": (rng.normal(size=30), None)}
    for fit, options in (
        (find_threshold, {"within": (1, 4)}),
        (find_threshold, known),
        (fit_mixture, known),
    ):
        plain = partial(fit, x, axis=1)
        seconds = race({"with": partial(plain, **options), "without": plain})
        rows.append(
            {
                "call": f"{fit.__name__}, {next(iter(options))}",
                "ratio": seconds["with"] / seconds["without"],
            }
        )
    table("2,000 x 1,000, as a multiple of the time without", rows)

    rows = []
    for count in 24, 96, 1000, 10_000:
        shares = rng.uniform(-0.1, 0.6, (count, 1))
        plain = partial(
            find_threshold, rng.normal(5 * (rng.random((count, 1000)) < shares)), axis=1
        )
        seconds = race({"related": partial(plain, related=True), "alone": plain})
        each, ratio = seconds["related"] / count * 1e6, seconds["related"] / seconds["alone"]
        rows.append({"wells": count, "microseconds each": each, "ratio": ratio})
    table("related=True on wells of 1,000, as a multiple of the time without", rows)

    x, rates = rng.normal(5 * (rng.random(10**7) < 0.3)), {}
    for size in 10**3, 10**4, 10**5, 10**6, 10**7:
        batches = x.reshape(-1, size)[:100]
        (seconds,) = race({size: partial(streamed, batches)}).values()
        rates[f"{size:,}"] = batches.size / seconds / 1e6
    table("Million samples a second into a Sketch, by the size of a batch", [rates])
