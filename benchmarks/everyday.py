"""The calls that people make most, beside the fastest tools that they would otherwise use."""

import warnings
from functools import partial

import cv2
import numpy as np
import pandas as pd
from fits import image, two_classes
from timing import race, table

from cgbthresh import Sketch, find_threshold, fit, fit_mixture


def lead(work, ours, peer, theirs, rounds=15):
    seconds = race({"ours": ours, "theirs": theirs}, rounds)
    own, other = seconds["ours"], seconds["theirs"]
    return {
        "work": work,
        "ms": own * 1e3,
        "peer": peer,
        "peer ms": other * 1e3,
        "lead": other / own,
    }


def images():
    x = two_classes((1000, 1000))[0]
    pictures = {
        "uint8": image(10**6),
        "uint16 with 4,096 levels": (x * 250 + 1200).clip(0, 4095).astype(np.uint16),
        "uint16 with 50,000 levels": (x * 5200 + 16_000).clip(0, 65_535).astype(np.uint16),
    }
    for name, picture in pictures.items():
        top, out = np.iinfo(picture.dtype).max, np.empty_like(picture)
        otsu = partial(cv2.threshold, picture, 0, top, cv2.THRESH_OTSU, out)
        work = f"find_threshold, a megapixel of {name}"
        yield lead(work, partial(find_threshold, picture), "OpenCV's Otsu", otsu)


def with_masks(x, y):
    lower, upper = x[~y], x[y]
    return lower.mean(), lower.std(), upper.mean(), upper.std()


def small_calls():
    batch, labels = two_classes((1000, 1000))
    x, y = batch[0], labels[0]
    ours, masks = lambda: fit(x, y).threshold, partial(with_masks, x, y)
    yield lead("fit(x, y).threshold, 1,000 samples", ours, "masks, mean and std", masks)
    model = fit(x, y)
    yield lead("interval() of that fit", model.interval, "the fit", ours)
    yield lead("to_frame() of that fit", model.to_frame, "the fit", ours)
    for call in find_threshold, fit_mixture:
        # The problems differ in their cost, so both sides get the same ones.
        singly = lambda call=call: [call(own) for own in batch[:100]]  # noqa: E731
        at_once = partial(call, batch[:100], axis=1, threads=1)
        work = f"{call.__name__}, 100 calls of 1,000 samples"
        yield lead(work, singly, "one batch on one thread", at_once, 7)
    short, long = (partial(fit_mixture, batch[:, :n], axis=1) for n in (100, 1000))
    yield lead("fit_mixture, 1,000 problems of 100 samples", short, "the same of 1,000", long, 7)


def groups():
    x, y = two_classes(4_000_000)
    numbers = np.random.default_rng(1).integers(0, 100_000, len(x))
    for name, keys in {"numbers from 0": numbers, "scattered numbers": numbers * 7_777_777}.items():
        df = pd.DataFrame({"key": keys, "y": y, "x": x})
        ours = partial(fit, df.x, df.y, by=df.key, invalid="nan")
        peer = lambda df=df: df.groupby(["key", "y"]).x.agg(["mean", "std"])  # noqa: E731
        yield lead(f"fit, 4e6 rows in 1e5 groups, by {name}", ours, "pandas' groupby", peer, 5)


def added(pieces, **options):
    sketch = Sketch()
    for piece in pieces:
        sketch.add(piece, **options)
    return find_threshold(sketch)  # so that no work is left for later


def streams():
    x = two_classes(10**6)[0]
    for length in 1000, 100_000:
        ours, whole = partial(added, x.reshape(-1, length)), partial(added, [x])
        yield lead(f"Sketch.add, 1e6 samples, {length:,} at a time", ours, "all at once", whole, 5)
    frames = two_classes((1000, 16, 16))[0]
    ours, whole = partial(added, frames[:, None], axis=0), partial(added, [frames], axis=0)
    yield lead("Sketch.add, 1,000 frames of 16 x 16, singly", ours, "all at once", whole, 3)


def run():
    with warnings.catch_warnings(action="ignore"):  # a few small problems are not separated
        table("Everyday calls", [*images(), *small_calls(), *groups(), *streams()])
