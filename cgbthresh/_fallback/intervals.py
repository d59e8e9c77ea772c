"""Where the log-odds of two fitted classes is not significantly different from 0.

The log-odds is a quadratic in x and its variance a quartic, so the ends are roots of a quartic.
Polynomials here have their constant first, on the last axis. src/fitting/intervals.c is the same.
"""

import numpy as np

from .._blocks import row_blocks
from .._math.information import STORED, kept_entries
from .._operations import Operation
from .._types import Array, Knowledge, Models
from .classes import solve_pairs
from .neighbours import cuts_and_classes, cuts_for_samples

_LEAST_INFORMATION = 1e-12  # as a share of that with all else fixed; less is only rounding
_SAMPLES_FOR_TAILS = 100  # for each unit of excess kurtosis, among which it is about half known
_CHANCE_TAILS = 3  # a lesser statistic of Jarque and Bera's is only noise
_MOST_VARIANCE = 1e11  # of a mixture's mean; one that has more is unknown
_LEAST_DRIFT = 1.5  # of a mean with the sigma, which then has a long ridge
_MOST_REACH = 3  # of a log sigma along a ridge, which bends further out
_N_TRIALS = 8  # of a censored class's sigma, each way


@np.errstate(all="ignore")
def cut_intervals(models: Models, known: Knowledge, rivals: Array, critical: float) -> Array:
    """In the data's units and the shape (models, K - 1, 2). `critical` is the level's normal score.

    On the scale they reach further by `rivals`, which has a distance down and up for each model.
    """
    count, n_classes = models.mu.shape
    ends = np.empty((count, n_classes - 1, 2))
    for rows in row_blocks(count, 36 * n_classes):
        found = _ends(models.rows(rows), known.rows(rows), critical)
        ends[rows] = np.column_stack(found).reshape(-1, n_classes - 1, 2)
    # An infinite cut has no distance from another.
    ends = np.where(np.isinf(ends), ends, ends + rivals[:, None] * [-1, 1])
    return cuts_for_samples(models, ends.reshape(count, 2 * n_classes - 2)).reshape(ends.shape)


def _ends(own: Models, known: Knowledge, critical: float) -> tuple[Array, Array]:
    cuts, meeting = cuts_and_classes(own[:4])
    # From here on there is a row for each cut, about the two classes that meet there.
    models, classes = np.arange(len(cuts)).repeat(cuts.shape[1]), meeting.reshape(-1, 2)
    freedom = None
    if known.curvatures is None:
        variables = (3 * classes[..., None] + np.arange(3)).reshape(-1, 6)
        whole = covariance_of(known)
        covariance = whole[models[:, None, None], variables[..., None], variables[:, None]]
    else:
        freedom = known.n[models[:, None], classes].sum(axis=1) - 2
        covariance = _of_labelled(known.n, known.curvatures, known.equal_sigma, models, classes)
    *pair, n, tails = (
        table[models[:, None], classes] for table in (*own[:4], known.n, tails_of(known))
    )
    pulls = covariance.reshape(-1, 6, 1, 2, 3)
    added = of_tails(n[:, None, None], tails[:, None, None], pulls, pulls.swapaxes(1, 2))
    both = np.array([covariance, covariance + added.sum(axis=-1)])
    is_given = known.prior_is_known[models]
    both[:, is_given, ::3] = both[:, is_given, :, ::3] = 0
    lower, upper = _around(critical, cuts.ravel(), pair, both, freedom)
    is_free = ~known.equal_sigma[models] & np.isfinite(both[0]).all(axis=(1, 2))
    is_free &= ~np.isnan(tails_of(known)[models, 0, 0])
    is_free &= ~np.isnan(lower) & (pair[2] != 0).all(axis=1) & (pair[3] != 0).all(axis=1)
    for c in 0, 1:
        drift = both[0, :, 3 * c + 1, 3 * c + 2] / both[0, :, 3 * c + 2, 3 * c + 2]
        rows = np.flatnonzero(is_free & (abs(drift) > _LEAST_DRIFT))
        low, high = _along_ridge(critical, np.array(pair)[:, rows], both[0, rows], c, drift[rows])
        lower[rows], upper[rows] = np.minimum(lower[rows], low), np.maximum(upper[rows], high)
    return lower, upper


def _along_ridge(
    normal: float, pair: Array, covariance: Array, c: int, drift: Array
) -> tuple[Array, Array]:
    """The mean of a mostly censored class moves with its sigma, far further than a straight line
    can follow if few samples are left. So the interval takes in the cuts along that ridge of the
    likelihood, each with the part of the error that the step along it has not used."""
    variance, used = covariance[:, 3 * c + 2, 3 * c + 2], np.linspace(-1, 1, 2 * _N_TRIALS + 1)
    score = _student_score(normal, np.maximum(1 / variance, 1))
    reach = np.fmin(score * np.sqrt(variance), _MOST_REACH)
    mu, sigma, prior, cost = pair[:, None].repeat(len(used), axis=1)
    sigma[..., c] *= np.exp(reach * used[:, None])
    mu[..., c] += drift * (sigma[..., c] - pair[1, :, c])

    def cuts(raised: Array) -> Array:
        low, high = (
            [mu[..., k], sigma[..., k], (prior * cost)[..., k], np.exp(k * raised)] for k in (0, 1)
        )
        return np.asarray(solve_pairs(Operation.THRESHOLD, low, high, 1.0)[0])

    z = (cuts(np.zeros(mu.shape[:2]))[..., None] - mu) / sigma
    slopes = _slopes(z.reshape(-1, 2)).reshape(*z.shape[:2], 6)
    pulls = np.einsum("nij,tnj->tni", covariance, slopes)
    rest = (slopes * pulls).sum(axis=2) - pulls[..., 3 * c + 2] ** 2 / variance
    raised = normal * np.sqrt(np.fmax(rest * (1 - used[:, None] ** 2), 0))
    return np.fmax(cuts(raised), -np.inf).min(axis=0), np.fmin(cuts(-raised), np.inf).max(axis=0)


def tails_of(known: Knowledge) -> Array:
    return np.full((*known.n.shape, 3), np.nan) if known.tails is None else known.tails


def of_tails(n: Array, tails: Array, one: Array, two: Array) -> Array:
    """What a class's tails add to the covariance of two sums of the variables, by Huber's sandwich.

    `one` and `two` have their covariances with its own three, on the last axis. A sample mostly
    shows less of heavy tails than there is, so they count up to twice.
    """
    (second, third, fourth), a, b = (np.moveaxis(each, -1, 0) for each in (tails, one, two))
    excess = fourth / n
    unseen = np.where(excess > 0, np.sqrt(1 / (1 + n / _SAMPLES_FOR_TAILS / excess)), 0)
    added = second * (a[0] * b[2] + a[1] * b[1] + a[2] * b[0]) + third * (a[1] * b[2] + a[2] * b[1])
    are_shown = second**2 / 2 + third**2 / 6 + fourth**2 / 24 > _CHANCE_TAILS * n
    return np.where(are_shown, (1 + unseen) * (added + fourth * a[2] * b[2]), 0)


def _of_labelled(
    n: Array, curvatures: Array, equal_sigma: Array, models: Array, classes: Array
) -> Array:
    """Of the log weight, the mean in sigmas and the log sigma of each of some classes."""
    size = 3 * classes.shape[1]
    of_means, mixed, of_sigmas = np.moveaxis(curvatures, -1, 0)
    drift = -mixed / of_means  # of each mean with the log sigma
    left = of_sigmas + drift * mixed  # what is known of the log sigma while the means are free
    left = np.where(equal_sigma[:, None], left.sum(axis=1, keepdims=True), left)
    left = np.where(left > _LEAST_INFORMATION * of_sigmas, left.clip(0), 0)
    n, of_means, drift, left = np.array([n, of_means, drift, left])[:, models[:, None], classes]
    moves = np.stack([0 * n, drift, np.ones_like(n)], axis=2)  # with the log sigma
    covariance: Array = moves.reshape(-1, size, 1) * (moves / left[..., None]).reshape(-1, 1, size)
    owners, alone = np.arange(size) // 3, np.stack([1 / n, 1 / of_means, 0 * n], 2)
    covariance[~equal_sigma[models, None, None] & (owners != owners[:, None])] = 0
    covariance[:, range(size), range(size)] += alone.reshape(-1, size)
    return covariance


def covariance_of(known: Knowledge) -> Array:
    """The inverse of the information, over the free variables; not finite where it does not
    determine them."""
    if known.curvatures is not None:
        models, classes = np.arange(len(known.n)), np.indices(known.n.shape)[1]
        return _of_labelled(known.n, known.curvatures, known.equal_sigma, models, classes)
    assert known.is_free is not None
    assert known.information is not None
    free, equal_sigma = known.is_free, known.equal_sigma
    information = np.zeros(free.shape + free.shape[1:])
    information[kept_entries(free)] = np.frombuffer(b"".join(known.information), STORED)
    diagonal = information.diagonal(axis1=1, axis2=2)
    scale = np.where(free, 1 / np.sqrt(abs(diagonal)), 0)
    scaled = (
        information * scale[:, None] * scale[..., None] + np.eye(free.shape[1]) * ~free[:, None]
    )
    values, vectors = np.linalg.eigh(np.nan_to_num(scaled, posinf=0, neginf=0), UPLO="L")
    vectors *= scale[..., None]
    is_tied = (equal_sigma[:, None] & ~free[:, 2::3])[
        ..., None
    ]  # it moves with the one that is free
    vectors[:, 2::3] += is_tied * vectors[:, 2::3].sum(axis=1, keepdims=True)
    covariance = (vectors / values[:, None]) @ vectors.swapaxes(1, 2)
    return np.where((values[:, 0] > _LEAST_INFORMATION)[:, None, None], covariance, np.inf)


def _products(a: Array, b: Array) -> Array:
    """Of quadratics, summed over the middle axis."""
    result = np.zeros((len(a), 5))
    for power in range(3):
        result[:, power : power + 3] += (a[..., power, None] * b).sum(axis=1)
    return result


def _nearest_roots(quartic: Array) -> tuple[Array, Array]:
    """Below and above 0. The roots' inverses are found, since the quartic may be a quadratic."""
    companion = np.zeros((len(quartic), 4, 4))
    companion[:, 0] = np.nan_to_num(-quartic[:, 1:] / quartic[:, :1], posinf=0, neginf=0)
    companion[:, [1, 2, 3], [0, 1, 2]] = 1
    inverses = np.linalg.eigvals(companion)
    real = np.where(inverses.imag == 0, inverses.real, 0)
    return -1 / abs(real.min(axis=1, initial=0)), 1 / abs(real.max(axis=1, initial=0))


def _slopes(z: Array) -> Array:
    """The derivatives of the log-odds at a point that has these scores in the two classes."""
    return np.reshape(np.stack([np.ones_like(z), z, z * z - 1], axis=2) * [[-1], [1]], (-1, 6))


def _deviation(z: Array, covariance: Array) -> Array:
    """The standard error of the log-odds there."""
    return np.asarray(np.sqrt(np.einsum("ni,nij,nj->n", _slopes(z), covariance, _slopes(z))))


def _student_score(normal: float, freedom: Array) -> Array:
    """By Fisher's expansion."""
    student = normal + (normal**3 + normal) / (4 * freedom)
    return np.asarray(student + (5 * normal**5 + 16 * normal**3 + 3 * normal) / (96 * freedom**2))


def _critical_value(normal: float, z: Array, covariance: Array, freedom: Array | None) -> Array:
    """What the log-odds over its standard error must exceed, at a cut with the scores `z`.

    In a small sample, an error in the fit also inflates the estimated standard error, and the
    normal quantile would cover too much. So move the parameters by Student's quantile of true
    standard errors, each way, and see what the statistic reads there. Mixtures, whose covariance
    itself changes with the parameters, pass no `freedom` and get the normal quantile.
    """
    if freedom is None:
        return np.full(len(z), normal)
    student, slopes, readings = _student_score(normal, np.maximum(freedom, 1)), _slopes(z), []
    error = (
        np.einsum("nij,nj->ni", covariance, slopes) * (student / _deviation(z, covariance))[:, None]
    )
    for side in (error, -error):
        log_weight, mean, log_sigma = side.reshape(-1, 2, 3).transpose(2, 0, 1)
        moved = (z - mean) * np.exp(-log_sigma)
        odds = np.diff(log_weight - log_sigma - (moved**2 - z**2) / 2, axis=1)[:, 0]
        readings.append(abs(odds) / _deviation(moved, covariance))
    return np.asarray(np.fmin(np.mean(readings, axis=0), normal))


def _around(
    normal: float, cuts: Array, pair: list[Array], both: Array, freedom: Array | None
) -> tuple[Array, Array]:
    """The ends of the stretch around each cut. `pair` has the classes that meet there, and `both`
    their covariance without and with the tails."""
    (mu, sigma, prior, cost), covariance = pair, both[0]
    unit = sigma.min(axis=1)
    slope = unit[:, None] / sigma
    # Where the densities do not cross, start from where they come closest.
    closeness = slope[:, 1] ** 2 / (slope[:, 1] ** 2 - slope[:, 0] ** 2)
    closest = mu[:, 0] + np.nan_to_num(closeness, posinf=0, neginf=0) * (mu[:, 1] - mu[:, 0])
    crosses = np.isfinite(cuts)
    origin = np.where(crosses, cuts, closest)

    # The derivatives of the log-odds, as polynomials in (x - origin) / unit.
    z, zero = (origin[:, None] - mu) / sigma, np.zeros_like(mu)
    terms = np.array(
        [[zero + 1, zero, zero], [z, slope, zero], [z * z - 1, 2 * z * slope, slope**2]]
    )
    derivatives = (terms * [-1, 1]).transpose(2, 3, 0, 1).reshape(-1, 6, 3)
    odds = -(derivatives[:, 2] + derivatives[:, 5]) / 2
    heights = np.log(prior) + np.log(cost) - np.log(sigma)
    odds[:, 0] = np.where(crosses, 0, odds[:, 0] + heights[:, 1] - heights[:, 0])

    # Light tails may be chance, and so narrow no interval.
    has_tails = _deviation(z, both[1]) > _deviation(z, covariance)
    widest = np.where(has_tails[:, None, None], both[1], covariance)
    variance = _products(derivatives, widest @ derivatives)
    variance[(sigma[:, 0] == sigma[:, 1]) & (covariance[:, 2, 5] == covariance[:, 2, 2]), 3:] = 0
    critical = _critical_value(normal, np.where(crosses[:, None], z, np.nan), covariance, freedom)
    excess = _products(odds[:, None], odds[:, None]) - critical[:, None] ** 2 * variance
    below, above = (origin + unit * root for root in _nearest_roots(excess))

    doubtful = crosses | ~(excess[:, 0] > 0)  # also where the terms overflow
    lower = np.where(cuts == -np.inf, -np.inf, np.where(doubtful, below, above))
    upper = np.where(cuts == np.inf, np.inf, np.where(doubtful, above, below))
    undetermined = ~np.isfinite(covariance).all(axis=(1, 2))
    if freedom is None:
        undetermined |= (covariance[:, [1, 4], [1, 4]] >= _MOST_VARIANCE).any(axis=1)
    lower[undetermined], upper[undetermined] = -np.inf, np.inf
    certain = np.isinf(heights).any(axis=1)  # a class of weight 0 never wins
    lower, upper = (np.where(certain | np.isnan(cuts), cuts, end) for end in (lower, upper))
    return lower, upper
