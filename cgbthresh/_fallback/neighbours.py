"""Where classes in order of mean meet. src/fitting/neighbours.c is the same."""

import numpy as np

from .._blocks import row_blocks
from .._math.instrument import Instrument
from .._math.transforms import LOGIT, Scale
from .._operations import Operation
from .._types import Array, Models
from .classes import cuts_in_units, solve_pairs
from .elementwise import BLOCK


def _cut_sorted(classes: Array) -> tuple[Array, Array]:
    """Drop each class whose two cuts are out of order, until the rest are in order."""
    last = classes.shape[2] - 1
    rank, is_left = np.arange(last + 1), (classes[2] != 0) & (classes[3] != 0)
    while True:
        below = np.maximum.accumulate(np.where(is_left, rank, -1), axis=1)[:, :-1]
        above = np.minimum.accumulate(np.where(is_left, rank, last + 1)[:, ::-1], axis=1)[:, -2::-1]
        pair = np.maximum(below, 0), np.minimum(above, last)
        low, high = (list(np.take_along_axis(classes, ranks[None], 2)) for ranks in pair)
        (cuts,) = solve_pairs(Operation.THRESHOLD, low, high, 1.0)
        cuts[below < 0], cuts[above > last] = -np.inf, np.inf
        squeezed = is_left[:, 1:-1] & (cuts[:, 1:] < cuts[:, :-1])
        if not squeezed.any():
            return cuts, np.stack(pair, axis=2)
        is_left[:, 1:-1] &= ~squeezed


def cuts_and_classes(tables: tuple[Array, ...]) -> tuple[Array, Array]:
    """The K - 1 cuts of each model, and the two classes that meet at each, the lower first."""
    n_models, n_classes = tables[0].shape
    cuts = np.empty((n_models, n_classes - 1))
    meeting = np.empty((*cuts.shape, 2), np.intp)
    for rows in row_blocks(n_models, n_classes, BLOCK):
        order = tables[0][rows].argsort(axis=1, kind="stable")
        classes = np.array([np.take_along_axis(table[rows], order, 1) for table in tables])
        cuts[rows], ranks = _cut_sorted(classes)
        meeting[rows] = np.take_along_axis(order[..., None], ranks, 1)
        cuts[rows][np.isnan(classes).any(axis=(0, 2))] = np.nan
    return cuts, meeting


def cuts_for_samples(models: Models, cuts: Array) -> Array:
    """In the data's units. A sample on a cut goes below, but a proportion of 1 is above all."""
    cuts = cuts_in_units(Scale(models.kind, models.cofactor), cuts)
    return np.where((cuts == 1) & (models.kind == LOGIT)[:, None], np.nextafter(1, 0), cuts)


def ordered_cuts(models: Models, threads: int | None = None) -> Array:
    """In the data's units."""
    return cuts_for_samples(models, cuts_and_classes(models[:4])[0])


def cuts_of_fits(mu: Array, sigma: Array, prior: Array, instrument: Instrument | None) -> Array:
    kind, cofactor = (
        np.full(len(mu), each) for each in (instrument.scale if instrument else Scale())
    )
    return ordered_cuts(Models(mu, sigma, prior, np.ones_like(mu), kind, cofactor, kind < 0))
