"""The minimum-error split of images in Dask arrays."""

from functools import partial

import numpy as np

from ... import _backend
from ..._inputs.dask import as_dask_array
from ..._inputs.pairing import Paired
from ..._types import Array
from ..data.samples import Rows, Samples
from ..methods import splits
from .samples import DaskSamples, added
from .sketch import sketch_of


def _split_whole(nbins: int, threads: int, problems: Samples) -> Rows:
    return splits.best_splits(problems, nbins, threads)


def _extents(threads: int, problems: Samples) -> Rows:
    lows, highs = _backend.active.extents(problems.x, len(problems.batch), threads)
    return lows, highs


def _widest(parts: list[Rows]) -> Rows:
    return np.min([part[0] for part in parts], 0), np.max([part[1] for part in parts], 0)


def _count(n_bins: int, threads: int, problems: Samples, lows: Array, widths: Array) -> Rows:
    return [
        _backend.active.bin_counts(problems.x, len(problems.batch), lows, widths, n_bins, threads)
    ]


def split_images(given: Paired, refuse: bool, nbins: int, threads: int | None) -> splits.Splits:
    problems, threads = DaskSamples(given, refuse), threads or 1
    if problems.make_whole():
        found = problems.reduce(partial(_split_whole, nbins, threads))
        return splits.Splits(*found).shaped(problems.batch)
    lows, highs = problems.reduce(partial(_extents, threads), _widest)
    bins = splits.Bins(lows, highs, problems.dtype.kind != "f", nbins)
    if np.isinf(bins.widths).any():  # the extent overflows, but that of half the image does not
        half = as_dask_array("image", given.arguments["image"]) / 2
        cuts, is_marginal = split_images(given.replace(image=half), refuse, nbins, threads)
        return splits.Splits(np.asarray(2 * cuts), is_marginal)
    if bins.count > splits.MAX_BINS:
        size = min(splits.MAX_BINS, problems.n_samples)
        data = sketch_of(problems, size, threads).data
    else:
        task = partial(_count, bins.count, threads)
        data = bins.data(problems.reduce(task, added, (bins.lows, bins.widths))[0], threads)
    return splits.best_split(problems, slice(0, None), data, threads).shaped(problems.batch)
