"""The three fits on Dask arrays. Short problems are fitted whole on the workers, as in memory;
long ones by passes that bring back only sums."""

from functools import partial, reduce
from typing import Any

import dask
import numpy as np

from ... import _backend
from ..._inputs.dask import as_dask_array
from ..._inputs.encoding import check_labels, codes_among, combine, encode
from ..._inputs.libraries import is_lazy
from ..._inputs.pairing import Paired
from ..._math import newton
from ..._math.moments import Moments, merge
from ..._types import Array
from ..data.histogram import Summary, fences, sample_weight, standardise
from ..data.samples import Samples
from ..methods import mixtures, moments, splits
from ..methods.mixtures import Results, Settings
from ..methods.search import Maxima, best_maxima, constraints_for, in_order_of_mean, is_sound
from .samples import DaskSamples, Rows, tree
from .sketch import Sketch, histogram_between, merge_sketches, sketch_chunk

_MOST_TO_RECHUNK = 1 << 16  # samples in a problem
_SKETCH_POINTS = 4096


def _add(parts: list[Rows]) -> Rows:
    return [sum(fields[1:], fields[0]) for fields in zip(*parts, strict=True)]


def _labels_of(y: Any) -> tuple[Array, Array]:
    return encode(y)[:2]


def class_moments(
    given: Paired, refuse: bool, threads: int | None
) -> tuple[DaskSamples, Array, Moments]:
    y = given.arguments.get("y")
    if is_lazy(y):
        y = as_dask_array("y", y, numbers=False)
        pieces = [dask.delayed(_labels_of)(piece) for piece in y.to_delayed().flat]
        labels, counts = tree(pieces, combine).compute()
        codes = y.map_blocks(partial(codes_among, labels=labels), meta=np.empty((0,), np.int32))
    else:
        labels, counts, codes = encode(y)
    problems = DaskSamples(given.replace(y=codes), refuse)
    check_labels(labels, counts)
    task = partial(moments.class_moments, n_classes=len(labels), threads=threads or 1)
    return problems, labels, Moments(*problems.reduce(task, partial(reduce, merge)))


def _sketch(problems: DaskSamples, size: int, bounds: Rows, threads: int | None) -> Sketch:
    return Sketch(*problems.reduce(partial(sketch_chunk, size, threads), merge_sketches, bounds))


def _no_bounds(problems: DaskSamples) -> Rows:
    return [np.full((len(problems.invalid), 1), end) for end in (-np.inf, np.inf)]


def smallest_steps(problems: DaskSamples, threads: int | None, wanted: Array) -> Array:
    return _sketch(problems, 256, _no_bounds(problems), threads or 1).step


def _fit_whole(settings: Settings, problems: Samples) -> Rows:
    return list(mixtures.fit_mixtures(problems, settings).values())


def _sum_chunk(threads: int | None, problems: Samples, *rows: Array) -> Rows:
    low, high, shift, scale, models = rows
    data = histogram_between(problems, low, high, threads)
    wanted = np.flatnonzero(np.isfinite(models).all(axis=(1, 2)))
    standard = (data.values[wanted] - shift[wanted, None]) / scale[wanted, None]
    data.values[wanted] = np.where(data.weights[wanted] > 0, standard, 0)
    found = _backend.active.mixture_sums(data, None, wanted, models[wanted], threads)
    sums = np.zeros((len(models), found.shape[1]))
    sums[wanted] = found
    return [sums]


def fit_mixtures(
    given: Paired, refuse: bool, settings: Settings, bar: Any
) -> tuple[DaskSamples, dict[str, Array]]:
    problems = DaskSamples(given, refuse)
    settings = settings._replace(threads=settings.threads or 1)
    results = Results(problems, settings.n_classes)
    if bar is not None:
        bar.reset(len(problems.invalid))
    if problems.make_whole(_MOST_TO_RECHUNK):
        found = problems.reduce(partial(_fit_whole, settings))
        results.arrays = dict(zip(results.arrays, found, strict=True))
    else:
        _fit_long(problems, settings, results)
    if bar is not None:
        bar.update(len(problems.invalid))
    return problems, results.arrays


def _fit_long(problems: DaskSamples, settings: Settings, results: Results) -> None:
    """Search on a sketch of the data, then maximise on the data, with one pass for each step."""
    n_classes, equal_sigma, trim, threads = settings
    bounds = _no_bounds(problems)
    if trim:
        bounds = fences(_sketch(problems, _SKETCH_POINTS, bounds, threads).data)
    sketch = _sketch(problems, _SKETCH_POINTS, bounds, threads)
    data = sketch.data
    shift, deviation, step, total, _ = standardise(data, threads)
    lost = np.sqrt(sketch.lost_squares / total)
    scale = np.hypot(deviation, lost)
    data.values[:] *= np.nan_to_num(deviation / scale)[:, None]
    unit = sample_weight(total, sketch.least_weight, data.lengths)
    whole = Summary(shift, scale, np.where(lost > 0, sketch.step / scale, step), total, unit)
    valid = np.flatnonzero(results.screen(slice(0, None), data.lengths, whole))
    if not valid.size:
        return
    summary = whole.rows(valid)
    found = best_maxima(data.rows(valid), summary, n_classes, equal_sigma, threads)

    def sums_at(some: Array, at: Array) -> Array:
        models = np.full((len(shift), 3, n_classes), np.nan)
        models[valid[some]] = at
        rows = *bounds, shift, scale, models
        return problems.reduce(partial(_sum_chunk, threads), _add, rows)[0][valid[some]]

    if lost[valid].any():
        models = found.models
        models[:, 2] = np.maximum(models[:, 2], (lost / scale)[valid, None])
        maxima = newton.maximise(sums_at, models, constraints_for(summary, equal_sigma))
        found = in_order_of_mean(Maxima(models, *maxima))
        found = found._replace(converged=is_sound(found, summary, equal_sigma))
    results.record(valid, summary, found)


def _split_whole(nbins: int, threads: int, problems: Samples) -> Rows:
    return [splits.best_splits(problems, nbins, threads)]


def _extents(threads: int, problems: Samples) -> Rows:
    lows, highs = _backend.active.extents(problems.x, len(problems.batch), threads)
    return lows, highs


def _widest(parts: list[Rows]) -> Rows:
    return np.min([part[0] for part in parts], 0), np.max([part[1] for part in parts], 0)


def _count(n_bins: int, threads: int, problems: Samples, lows: Array, widths: Array) -> Rows:
    return [
        _backend.active.bin_counts(problems.x, len(problems.batch), lows, widths, n_bins, threads)
    ]


def split_images(given: Paired, refuse: bool, nbins: int, threads: int | None) -> Array:
    problems, threads = DaskSamples(given, refuse), threads or 1
    if problems.make_whole(_MOST_TO_RECHUNK):
        return problems.reduce(partial(_split_whole, nbins, threads))[0].reshape(problems.batch)
    lows, highs = problems.reduce(partial(_extents, threads), _widest)
    bins = splits.Bins(lows, highs, problems.dtype.kind != "f", nbins)
    if np.isinf(bins.widths).any():  # the extent overflows, but that of half the image does not
        half = as_dask_array("image", given.arguments["image"]) / 2
        return 2 * split_images(given.replace(image=half), refuse, nbins, threads)
    if bins.count > splits.MAX_BINS:
        size = min(splits.MAX_BINS, problems.n_samples)
        data = _sketch(problems, size, _no_bounds(problems), threads).data
    else:
        task = partial(_count, bins.count, threads)
        data = bins.data(problems.reduce(task, _add, (bins.lows, bins.widths))[0], threads)
    return splits.best_split(problems, slice(0, None), data, threads).reshape(problems.batch)
