"""The cut of each problem, from as many looks at its samples as it takes."""

from collections.abc import Iterable

import numpy as np

from ..._math.instrument import Instrument
from ..._math.transforms import inverse
from ..._types import Array
from ..data.cells import Ranked, levelled, ranked
from ..data.samples import Batch
from .candidates import Settings
from .looks import Answer, look
from .mixtures import Block, empty_results
from .sides import LEAST_CLASS, constant, two_sides

_TAIL = 0.001  # the share of the samples at each end that has no say in the first look
_STRAYS = 0.02  # the most at each end that may be strays, not a class
_MOST_STRAYS = 0.1  # the same, in a sample so small that this is under LEAST_CLASS


def _reconsider(answer: Answer, rows: Array, other: Answer) -> None:
    """Let a look that sets strays aside overrule one that they have misled."""
    own = answer.rows(rows)
    means, cuts = inverse(other.scale, other.mu), own.cuts()[:, 0]
    agrees = (means[:, 0] < cuts) & (cuts < means[:, 1])
    better = other.separated() & (~own.separated() | ~agrees | (other.fits & ~own.fits))
    answer.put(rows[better], other.rows(better))


def _best_answers(data: Ranked, threads: int | None) -> Answer:
    answer = look(data, _TAIL * data.total, threads)

    rows, rest = levelled(data, _TAIL)
    if rows.size:
        _reconsider(answer, rows, look(rest.rows(rows), _TAIL * rest.total[rows], threads))

    strays = np.clip(LEAST_CLASS, _STRAYS * rest.total, _MOST_STRAYS * rest.total)
    has_room = answer.n.min(axis=1) > strays[:, 0]
    rows = np.flatnonzero(~(answer.separated() & answer.fits & has_room))
    if rows.size:
        _reconsider(answer, rows, look(rest.rows(rows), strays[rows], threads))

    # A rare class may have been hidden in an open cell.
    rows = np.flatnonzero(~answer.separated() & (_TAIL * data.total[:, 0] >= 2))
    if rows.size:
        other = look(data.rows(rows), np.zeros((len(rows), 1)), threads)
        better = other.separated() | ~answer.found[rows]
        answer.put(rows[better], other.rows(better))

    rows = np.flatnonzero(~answer.found)
    if rows.size:
        answer.put(rows, two_sides(data.rows(rows), threads))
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


def find_thresholds(
    problems: Batch, blocks: Iterable[Block], instrument: Instrument | None, settings: Settings
) -> dict[str, Array]:
    """The arrays of a Fit, and the `kind`, `cofactor` and `equal_sigma` of each problem."""
    count = len(problems.invalid)
    arrays = empty_results(count, 2) | {
        "kind": np.zeros(count, np.int8),
        "cofactor": np.ones(count),
        "equal_sigma": np.zeros(count, bool),
        "one_cut": np.ones(count, bool),
    }
    for rows, histogram, sizes, _ in blocks:
        with np.errstate(all="ignore"):
            data = ranked(histogram, sizes.unit, instrument and instrument.rows(rows))
            total = data.total[:, 0]
            problems.reject(
                data.lengths == 0,
                lambda _: (
                    "it has no samples: it is empty, or all are NaN, infinite, masked or of no weight"
                ),
                rows,
            )
            problems.reject(np.isinf(total), lambda _: "the sum of its weights is infinite", rows)
            arrays["has_size"][rows] = sizes.has_size
            valid = ~problems.invalid[rows]
            if (some := np.flatnonzero(valid & (data.lengths == 1))).size:
                answer = constant(data.values[some, 0], total[some])
                _record(arrays, rows.start + some, answer, sizes.unit[some])
            if (some := np.flatnonzero(valid & (data.lengths > 1))).size:
                answer = _best_answers(data.rows(some), settings.threads)
                _record(arrays, rows.start + some, answer, sizes.unit[some])
    return arrays
