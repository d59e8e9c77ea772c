"""The cut of each problem, from as many looks at its samples as it takes."""

import numpy as np

from ..._math.criteria import separation
from ..._math.instrument import Instrument
from ..._math.transforms import LINEAR
from ..._types import Array, Results, Sizes, Sketch, Status
from ..batches.runs import reduce_runs
from .cells import LEAST_CLASS, Ranked, levelled, pooled, ranked
from .looks import DISPUTE, STRAYS, Answer, look
from .rows import padded_blocks
from .sides import constant, two_sides

_TAIL = 0.001  # the share of the samples at each end whose places have no say in the first look
_MOST_STRAYS = 0.1  # at each end of a sample in which STRAYS is under LEAST_CLASS
_MARGIN = 1.2  # times a small class: the samples to set aside, since its size is an estimate
_GUESS_SAMPLES = 200  # two Gaussians fit fewer than these from almost any one class
_GUESS_SEPARATION = 2.5  # Ashman's D; two that are closer fit many a skewed class
_WIDE_GAP = 0.25  # of the span of the other samples


def _was_misled(own: Answer, other: Answer) -> Array:
    """Whether a look that shows classes is better than one that had strays among its samples."""
    improves = other.separated & (~own.separated | (other.fits & ~own.fits))
    return np.asarray(improves | ~own.parts(other))


def _without_piles(
    answer: Answer, rest: Ranked, rows: Array, threads: int | None
) -> tuple[Array, Array]:
    """A pile takes no class from samples that have classes without it.

    Returns which show such classes, and which only fit them.
    """
    own, rest = answer.rows(rows), rest.rows(rows)
    other = look(rest, _TAIL * rest.total, threads)
    shows = other.separated | other.dips
    is_pulled = other.separated & ~own.fits & (own.disputed(other, rest) > DISPUTE)
    # Two like Gaussians that fit give a guess, though they overlap too much to show.
    overlap = other.found & other.fits & other.equal_sigma & ~(other.is_one_class | other.is_rare)
    overlap &= separation(other.mu, other.sigma, other.step) > _GUESS_SEPARATION
    overlap &= other.n.sum(axis=1) >= _GUESS_SAMPLES
    is_guess = overlap & ~own.parts(other)
    answer.adopt(rows, other, is_pulled | is_guess | (shows & _was_misled(own, other)))
    return shows, overlap


def _across_the_gap(answer: Answer, data: Ranked, wanted: Array, threads: int | None) -> None:
    """An open cell hides the gap beside a pile, and a class that is not Gaussian may then claim the
    pile as its tail. Where that shows no classes, a wide gap is the better guess."""
    if not (rows := np.flatnonzero(wanted)).size:
        return
    some = data.rows(rows)
    cells = pooled(some, _TAIL * some.total)
    gaps = abs(some.value(cells.inner) - some.value(cells.inner - 1))
    piled = cells.detached & (gaps > _WIDE_GAP * np.diff(cells.edges[:, [0, -1]]))
    if (rows := rows[has_gap := piled.any(axis=1)]).size:
        # A cell for samples at a limit ends at the limit, which leaves the gap in view.
        some = data.rows(rows)._replace(censored=data.censored[rows] | piled[has_gap])
        other = look(some, _TAIL * some.total, threads)
        answer.adopt(rows, other._replace(separated=np.zeros_like(other.found)), other.separated)


def _without_strays(answer: Answer, data: Ranked, may_be_pile: Array, threads: int | None) -> None:
    """Nor do a few wild samples, where the others have a dip. A mere shoulder gives only a guess,
    which replaces a cut that parts off a pile or a few samples."""
    strays = np.clip(LEAST_CLASS, STRAYS * data.total, _MOST_STRAYS * data.total)
    is_small = ~(answer.n.min(axis=1) > strays[:, 0])
    is_settled = answer.is_one_class | (answer.separated & answer.fits & ~is_small)
    if (rows := np.flatnonzero(~is_settled)).size:
        own, other = answer.rows(rows), look(data.rows(rows), strays[rows], threads)
        is_doubtful = ~own.separated | (other.fits & ~own.fits & ~own.parts(other))
        is_guess = (is_small[rows] & is_doubtful) | (may_be_pile[rows] & ~own.parts(other))
        better = other.separated & ((other.dips & _was_misled(own, other)) | is_guess)
        better |= other.found & ~own.separated & ~(own.n.min(axis=1) >= LEAST_CLASS)
        answer.adopt(rows, other._replace(separated=other.separated & other.dips), better)


def _without_small_class(answer: Answer, data: Ranked, threads: int | None) -> None:
    """A small class yields to a larger one that was set aside with the strays.

    If that is small too, nothing says which of the two is wild, and the cut is a guess.
    """
    size = answer.n.min(axis=1, keepdims=True)
    if (rows := np.flatnonzero(answer.found & answer.is_rare)).size:
        own, other = answer.rows(rows), look(data.rows(rows), _MARGIN * size[rows] + 1, threads)
        better = other.separated & other.dips & ~own.parts(other)
        answer.adopt(rows, other._replace(separated=~other.is_rare), better)


def _into_the_tails(answer: Answer, data: Ranked, wanted: Array, threads: int | None) -> None:
    """Where no look has shown classes, a rare one may be hidden in an open cell."""
    if (rows := np.flatnonzero(wanted & (_TAIL * data.total[:, 0] >= 2))).size:
        other = look(data.rows(rows), np.zeros((len(rows), 1)), threads, rare=True)
        answer.adopt(rows, other, (other.separated & other.is_rare) | ~answer.found[rows])


def _best_answers(data: Ranked, may_be_counts: bool, threads: int | None) -> Answer:
    answer = look(data, _TAIL * data.total, threads)
    was_separated = answer.separated.copy()
    # Two piles at the ends leave a model nothing to tell it where between them to cut.
    ends = np.hstack([data.up_to[:, :1], data.total - data.before(data.lengths[:, None] - 1)])
    ends /= data.total
    two_piles = (ends > STRAYS).all(axis=1) & (ends.sum(axis=1) > 0.5)

    rows, rest = levelled(data, _TAIL)
    may_be_pile = np.zeros_like(two_piles)
    if rows.size:
        shows, overlap = _without_piles(answer, rest, rows, threads)
        may_be_pile[rows] = ~(shows | overlap)
        two_piles[rows] &= ~shows
    _without_strays(answer, rest, may_be_pile, threads)
    _across_the_gap(answer, data, may_be_pile & ~answer.separated, threads)
    _into_the_tails(answer, data, ~(was_separated | answer.separated), threads)
    _without_small_class(answer, rest, threads)

    two_piles &= ~(answer.separated & answer.fits & answer.dips)
    if (rows := np.flatnonzero(~answer.found | two_piles)).size:
        sides = two_sides(data.rows(rows), may_be_counts, threads)
        answer.adopt(rows, sides, sides.found)
    return answer


def _record(arrays: dict[str, Array], rows: Array, answer: Answer, unit: Array) -> None:
    """Samples become weights again."""
    answer = answer._replace(
        n=answer.n * unit[:, None],
        log_likelihood=answer.log_likelihood * unit,
        information=answer.information * unit[:, None, None],
    )
    for name, values in answer._asdict().items():
        if name in arrays:
            arrays[name][rows] = values


@np.errstate(all="ignore")
def find_thresholds(
    sketch: Sketch,
    instrument: Instrument | None,
    sizes: Sizes | None,
    may_be_counts: bool,
    threads: int | None,
) -> Results:
    """The arrays of a Fit, and the `kind`, `cofactor` and `equal_sigma` of each problem."""
    count, lengths = len(sketch.lengths), sketch.lengths
    arrays: Results = {
        **{name: np.zeros((count, 2)) for name in ("n", "mu", "sigma")},
        **{name: np.zeros(count) for name in ("log_likelihood", "step", "culprit")},
        **{name: np.zeros(count, bool) for name in ("converged", "equal_sigma", "separated")},
        **{name: np.zeros(count, np.int8) for name in ("status", "kind")},
        "information": np.zeros((count, 6, 6)),
        "cofactor": np.ones(count),
        "one_cut": np.ones(count, bool),
    }
    unit = sizes.unit if sizes else np.ones(count)
    total = reduce_runs(np.add, sketch.weights, lengths, 0) / unit
    arrays["status"][lengths == 0] = Status.NO_SAMPLES
    arrays["status"][np.isinf(total)] = Status.INFINITE_WEIGHT
    valid = arrays["status"] == Status.VALID
    if (rows := np.flatnonzero(valid & (lengths == 1))).size:
        values = sketch.values[lengths.cumsum()[rows] - 1]
        _record(arrays, rows, constant(values, total[rows]), unit[rows])
    for rows, histogram in padded_blocks(sketch, np.flatnonzero(valid & (lengths > 1))):
        own = instrument and instrument.rows(rows)
        data = ranked(histogram, unit[rows], sketch.is_pooled[rows], own)
        _record(arrays, rows, _best_answers(data, may_be_counts, threads), unit[rows])
    arrays["counts"] = (arrays["kind"] != LINEAR) & sketch.are_whole
    arrays["distinct"] = arrays["separated"]
    return arrays
