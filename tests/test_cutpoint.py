"""cutpoint against plain counts, the definitions of its figures, and known populations."""

import math
import tracemalloc
from fractions import Fraction
from statistics import NormalDist

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cgbthresh import cutpoint, threshold

pytestmark = [pytest.mark.usefixtures("backend"), pytest.mark.filterwarnings("error")]

FIGURES = "threshold", "sensitivity", "specificity", "auc"
AIMS = [
    {},
    {"prior": 0.2, "cost": 2},
    {"prior": "sample"},
    {"criterion": "f1"},
    {"criterion": "mcc"},
    {"criterion": "eer"},
    {"specificity": 0.9},
    {"sensitivity": 0.8},
]
normal_cdf = np.vectorize(NormalDist().cdf)


def table_of(cut):
    return np.array([[getattr(cut, name), *cut.interval(name)] for name in FIGURES])


def study(rng, n=60, shift=1.5, columns=()):
    y = np.arange(2 * n) >= n
    return rng.normal(shift * y, 1, (*columns, 2 * n)).T, y


def exact_merit(aim, tp, fp, fn, tn):
    """In fractions, so that ties are ties. The MCC is squared, with its sign."""
    sensitivity, specificity = Fraction(tp, tp + fn), Fraction(tn, tn + fp)
    if aim.get("criterion") == "f1":
        return Fraction(2 * tp, 2 * tp + fp + fn)
    if aim.get("criterion") == "mcc":
        margins = (tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)
        return Fraction((tp * tn - fp * fn) * abs(tp * tn - fp * fn), margins or 1)
    if aim.get("criterion") == "eer":
        return -abs(sensitivity - specificity)
    for name, rate in ("specificity", specificity), ("sensitivity", sensitivity):
        if name in aim:
            is_met = rate >= Fraction(str(aim[name]))
            return (is_met, sensitivity + specificity - rate, -rate)
    prior = aim.get("prior", 0.5)
    prior = Fraction(tp + fn, tp + fn + fp + tn) if prior == "sample" else Fraction(str(prior))
    return prior * aim.get("cost", 1) * sensitivity + (1 - prior) * specificity


@pytest.mark.parametrize("direction", ["above", "below"])
@pytest.mark.parametrize("aim", AIMS, ids=str)
def test_the_count_is_the_exact_optimum_and_the_middle_of_tied_ones(aim, direction, seed):
    rng = np.random.default_rng(seed)
    for _ in range(25):
        x, y = study(rng, rng.choice([5, 20, 70]), rng.uniform(-2, 2))
        x, weights = x.round(rng.choice([0, 1, 8])), rng.integers(1, rng.choice([2, 4]), len(x))
        levels = np.unique(x)
        cuts = np.r_[-np.inf, levels[1:] / 2 + levels[:-1] / 2, np.inf]
        cuts = cuts if direction == "above" else cuts[::-1]  # the most sensitive first
        called = (x > cuts[:, None]) == (direction == "above")
        cells = [(weights * (called == a) * (y == b)).sum(1) for a in (1, 0) for b in (1, 0)]
        merits = [exact_merit(aim, *counts) for counts in np.transpose(cells).tolist()]
        tied = [i for i, merit in enumerate(merits) if merit == max(merits)]
        best = tied[(len(tied) - 1) // 2]
        tp, fp, fn, tn = (cell[best] for cell in cells)

        found = cutpoint(x, y, weights=weights, direction=direction, method="count", **aim)
        assert found.threshold == cuts[best]
        assert_allclose([found.sensitivity, found.specificity], [tp / (tp + fn), tn / (tn + fp)])
        assert found.evaluate(x, y, weights=weights).counts.tolist() == [[tn, fp], [fn, tp]]


def test_the_auc_and_delongs_interval_follow_their_definitions(seed):
    x, y = study(np.random.default_rng(seed), 80, 0.8)
    x, y = x.round(1)[:130], y[:130]
    pairs = (np.sign(x[y, None] - x[~y]) + 1) / 2
    error = math.sqrt(sum(pairs.mean(a).var(ddof=1) / pairs.shape[1 - a] for a in (0, 1)))
    found, reach = cutpoint(x, y, level=0.9), NormalDist().inv_cdf(0.95) * error
    assert_allclose(table_of(found)[3], pairs.mean() + reach * np.array([0, -1, 1]), 1e-13)
    assert found.n.tolist() == [80, 50]
    assert cutpoint(x, y, direction="below").auc == pytest.approx(1 - pairs.mean())


@pytest.mark.parametrize("method", ["auto", "count"])
@pytest.mark.parametrize("aim", AIMS, ids=str)
def test_what_must_not_matter(aim, method, seed):
    """The order of the samples, a mirror, a unit, and repeats in place of weights."""
    rng = np.random.default_rng(seed)
    for power in 1, 3:  # Gaussians fit, and then they do not
        x, y = study(rng)
        x, order, repeats = x**power, rng.permutation(len(x)), rng.integers(0, 4, len(x))

        def table(x, y, **options):
            return table_of(cutpoint(x, y, method=method, **aim, **options))

        plain = table(x, y)
        assert_array_equal(table(x[order], y[order]), plain)
        assert_allclose(table(-x, y), [-plain[0, [0, 2, 1]], *plain[1:]], 1e-11)
        for unit in 2.0**-900, 2.0**900:
            assert_allclose(table(x * unit, y), [plain[0] * unit, *plain[1:]], 1e-11)
        assert_allclose(
            table(x, y, weights=repeats), table(x.repeat(repeats), y.repeat(repeats)), 1e-11
        )
        assert_allclose(table(x, y, weights=np.full(len(x), 0.25), weights_are="survey"), plain)


@pytest.mark.parametrize(
    ("forward", "back"),
    [
        (np.positive, np.positive),
        (np.exp, np.log),
        (lambda t: 1 / (1 + np.exp(-t)), lambda p: np.log(p / (1 - p))),
    ],
)
def test_gaussians_on_some_scale_get_their_bayes_crossing(forward, back):
    scores = np.array([NormalDist().inv_cdf((i + 0.5) / 200) for i in range(200)])
    low, high = scores - 1, 1.5 * scores + 2
    found = cutpoint(forward(np.r_[low, high]), [0] * 200 + [1] * 200, prior=0.3, cost=2)
    wanted = threshold(-1, low.std(), 2, high.std(), 0.7, 0.3, cost2=2)
    assert back(found.threshold) == pytest.approx(wanted, rel=1e-10)


@pytest.mark.parametrize("criterion", ["f1", "mcc"])
def test_gaussians_get_their_own_best_f1_or_mcc(criterion):
    scores = [NormalDist().inv_cdf((i + 0.5) / n) for n in (400, 100) for i in range(n)]
    y = np.arange(500) >= 400
    x, cuts = scores + 1.5 * y, np.linspace(0.5, 2, 3001)
    fp, tp = (own.sum() * normal_cdf((x[own].mean() - cuts) / x[own].std()) for own in (~y, y))
    mcc = (tp * (400 - fp) - fp * (100 - tp)) / np.sqrt((tp + fp) * (500 - tp - fp))
    best = cuts[(tp / (tp + fp + 100) if criterion == "f1" else mcc).argmax()]
    assert cutpoint(x, y, criterion=criterion).threshold == pytest.approx(best, abs=1e-3)


def test_what_defeats_a_gaussian_fit(seed):
    rng = np.random.default_rng(seed)
    y = rng.random(20_000) < 0.78
    assert cutpoint(rng.lognormal(np.where(y, 3.75, 3.3), 0.5), y).threshold == pytest.approx(
        34, 0.05
    )
    chances = 1 / (1 + np.exp(-rng.normal(np.where(y, -1.5, -4.5), 1.5)))
    assert cutpoint(chances, y).threshold == pytest.approx(0.047, 0.1)
    votes = rng.binomial(50, np.where(y, 0.97, 0.03) ** rng.uniform(0.01, 2, len(y))) / 50
    assert 0.5 < cutpoint(votes, y).threshold < 1
    second_group = np.where(y, 4, 3 * (rng.random(len(y)) < 0.13))
    cut = cutpoint(rng.normal(second_group), y, specificity=0.95).threshold
    assert 0.87 * normal_cdf(cut) + 0.13 * normal_cdf(cut - 3) == pytest.approx(0.95, abs=0.01)


@pytest.mark.parametrize("power", [1, 3], ids=["gaussian", "heavy tails"])
@pytest.mark.parametrize("method", ["auto", "count"])
@pytest.mark.parametrize(
    ("aim", "best"),
    [
        ({}, 0.75),
        ({"prior": 0.2}, 0.75 + math.log(4) / 1.5),
        ({"criterion": "eer"}, 0.75),
        ({"specificity": 0.9}, 1.28155),
        ({"sensitivity": 0.9}, 1.5 - 1.28155),
    ],
    ids=str,
)
def test_the_intervals_hold_and_the_rates_do_not_flatter(aim, best, method, power, seed):
    x, y = study(np.random.default_rng(seed), 40, columns=[300])
    found = cutpoint(x**power, y, direction="above", method=method, **aim)
    cuts = np.cbrt(found.threshold) if power == 3 else found.threshold
    truth = best**power, normal_cdf(1.5 - cuts), normal_cdf(cuts), normal_cdf(1.5 / math.sqrt(2))
    for name, true in zip(FIGURES, truth, strict=True):
        lower, upper = found.interval(name)
        assert np.mean((lower <= true) & (true <= upper)) > 0.91, name
        if name != "threshold":
            assert np.median(upper - lower) < 0.35
            assert method == "count" or abs(np.mean(getattr(found, name) - true)) < 0.02, name
    if method == "auto" and "specificity" in aim:
        assert truth[2].mean() == pytest.approx(0.9, abs=0.008)
    if method == "auto" and "sensitivity" in aim:
        assert truth[1].mean() == pytest.approx(0.9, abs=0.008)


@pytest.mark.parametrize("power", [1, 3], ids=["gaussian", "heavy tails"])
def test_auto_does_better_on_new_samples_than_the_count(power, seed):
    x, y = study(np.random.default_rng(seed), 100, columns=[200])
    cuts = np.array([cutpoint(x**power, y, method=m).threshold for m in ("auto", "count")])
    cuts = np.cbrt(cuts) if power == 3 else cuts
    auto, count = (2 * normal_cdf(0.75) - normal_cdf(cuts) - normal_cdf(1.5 - cuts)).mean(axis=1)
    assert auto < 0.7 * count


def test_the_level_moves_only_the_intervals(seed):
    x, y = study(np.random.default_rng(seed), 200)
    narrow, wide = (table_of(cutpoint(x**3, y, level=level)) for level in (0.5, 0.999))
    assert_array_equal(narrow[:, 0], wide[:, 0])
    assert (np.diff([wide[:, 1], narrow[:, 1], narrow[:, 2], wide[:, 2]], axis=0) > 0).all()


# Awkward input


@pytest.mark.parametrize("aim", AIMS[:6], ids=str)
def test_separated_classes_are_cut_in_their_gap(aim, seed):
    rng = np.random.default_rng(seed)
    x = np.r_[rng.uniform(0, 10, 60), rng.uniform(10.1, 11, 15)]
    found = cutpoint(x, x > 10, **aim)
    assert_array_equal(found.classify(x), x > 10)
    assert found.auc == found.interval("auc").upper == found.interval("sensitivity").upper == 1
    assert 0.7 < found.interval("auc").lower < 0.9


def test_a_useless_marker_shows_as_one(seed):
    x, y = study(np.random.default_rng(seed), 100, 0, [300])
    found = cutpoint(x, y)
    assert (found.auc >= 0.5).all()
    assert 0.35 < np.mean(found.direction == "above") < 0.65
    assert np.mean(found.interval("auc").lower < 0.5) > 0.91
    assert np.mean(found.sensitivity + found.specificity - 1) < 0.06
    assert np.median(np.diff(normal_cdf(found.interval()), axis=0)) > 0.9


@pytest.mark.parametrize("dtype", ["?", "u1", "i1", "i2", "f2", ">f8"])
@pytest.mark.parametrize("repeats", [1, 700], ids=["sorted", "tallied"])
def test_a_yes_or_no_test(dtype, repeats):
    counts = np.array([45, 5, 10, 40]) * repeats
    x, y = np.repeat([0, 1, 0, 1], counts).astype(dtype), np.repeat([0, 0, 1, 1], counts)
    found = cutpoint(x, y)
    assert (found.threshold, *found.interval(), found.auc) == (0.5, 0, 1, 0.85)
    assert_allclose([found.sensitivity, found.specificity], [0.8, 0.9], atol=1e-12)


@pytest.mark.parametrize("dtype", ["i1", "i2", "u2"])
def test_narrow_integers_are_tallied_to_the_same_result(dtype, seed):
    rng = np.random.default_rng(seed)
    x, y = study(rng, 35_000)
    ends = np.iinfo(dtype)
    x = np.r_[ends.min, ends.max, (x[2:] * 9 + 60 * (ends.min == 0)).round()]
    x = np.ma.array(x, mask=rng.random(len(x)) < 0.1)
    for weights in None, rng.integers(0, 3, len(x)):
        tallied, plain = (cutpoint(own, y, weights=weights) for own in (x.astype(dtype), x))
        assert_allclose(table_of(tallied), table_of(plain), 1e-11)


def test_ordinal_scores_give_at_least_the_rate():
    x, y, counts = (
        [1, 2, 3, 4, 5] * 2,
        [0] * 5 + [1] * 5,
        [500, 300, 150, 40, 10, 20, 80, 200, 300, 400],
    )
    found = cutpoint(x, y, weights=counts, specificity=[0.7, 0.9, 0.9999])
    assert found.threshold.tolist() == [2.5, 3.5, np.inf]
    assert_allclose(found.specificity, [0.8, 0.95, 1], atol=1e-3)
    assert np.transpose(found.interval())[:2].tolist() == [[2, 3], [3, 4]]
    assert cutpoint(x, y, weights=counts, sensitivity=0.95).threshold == 1.5


def test_a_rate_that_the_samples_cannot_support_shows_in_its_intervals(seed):
    x, y = study(np.random.default_rng(seed), 30, 2)
    found = cutpoint(x, y, specificity=0.999)
    assert x[~y].max() < found.threshold < x.max()
    assert found.specificity == pytest.approx(30 / 31)
    assert found.interval("specificity").lower < 0.9
    assert found.interval().upper == np.inf
    assert cutpoint(x, y, sensitivity=0.999).interval().lower == -np.inf


def test_one_sample_in_a_class_says_almost_nothing():
    found = cutpoint([*range(20), 30], [0] * 20 + [1])
    assert (found.threshold, found.auc, found.interval().upper) == (24.5, 1, np.inf)
    assert max(found.interval(name).lower for name in ("auc", "sensitivity")) < 0.25


@pytest.mark.parametrize("fill", [9999, 1e300, np.inf])
def test_far_values_count_by_their_rank_alone(fill, seed):
    x, y = study(np.random.default_rng(seed), 300)
    signs = np.random.default_rng(seed).choice([-1, 0, 1], len(x), p=[0.03, 0.94, 0.03])
    near, far = (np.where(signs, np.copysign(size, signs), x) for size in (50, fill))
    found = cutpoint(far, y)
    assert_array_equal(table_of(found), table_of(cutpoint(near, y)))
    assert found.threshold == pytest.approx(0.75, abs=0.35)


@pytest.mark.parametrize(
    "x",
    [
        [-np.inf, -np.inf, 1, 2],
        [1, 2, np.inf, np.inf],
        [-np.inf, -np.inf, np.inf, np.inf],
        [1, 1, 1 + 2e-16, 1 + 2e-16],
        [0, 0, 5e-324, 5e-324],
        [-1.7e308, 1.6e308, 1.7e308, 1.7e308],
    ],
    ids=str,
)
def test_the_cut_parts_any_two_neighbours(x):
    for y in [0, 0, 1, 1], [1, 1, 0, 0]:
        found = cutpoint(x, y)
        assert math.isfinite(found.threshold)
        assert found.classify(x).tolist() == y


def test_missing_samples_and_labels_are_left_out(seed):
    x, y = study(np.random.default_rng(seed))
    more = np.ma.array(np.r_[x, np.nan, 5, -9], mask=np.r_[0 * y, 0, 1, 0])
    assert_array_equal(table_of(cutpoint(more, [*y, 0, 0, None])), table_of(cutpoint(x, y)))


def test_a_surveys_classes_have_their_effective_sizes_and_its_shares():
    x, y, weights = [1, 2, 8, 3, 7, 9], [0, 0, 0, 1, 1, 1], [9e3, 9e3, 9e3, 500, 500, 2000]
    options = {"weights": weights, "weights_are": "survey", "method": "count"}
    found = cutpoint(x, y, prior="sample", **options)
    assert_allclose(found.n, [3, 2])
    assert found.threshold == cutpoint(x, y, prior=0.1, **options).threshold == 8.5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": [3, 3, 3, 3]}, "cannot fit x: it has no spread"),
        ({"x": [1, 2, np.nan, np.nan]}, "class 1 has no samples"),
        ({"weights": [0, 0, 1, 1], "positive": 0}, "class 0 has no samples"),
        ({"weights": [1, 1, 1e308, 1e308]}, "class 1 has weights whose sum is infinite"),
        ({"weights": [0.5] * 4}, "must be a whole number"),
        ({"y": [1, 1, 1, 1]}, "y has only the label 1"),
        ({"y": [0, 1, 2, 2]}, r"y has 3 classes, \[0, 1, 2\], but a cutpoint lies between two"),
        ({"y": [1, 1, 2, 2]}, "say which is positive"),
        ({"positive": "ill"}, "positive is 'ill', but the classes are"),
        ({"direction": ">"}, "direction is '>' and must be None, 'above' or 'below'"),
        ({"method": None}, "method is None and must be 'auto' or 'count'"),
        ({"criterion": "youden"}, "must be 'eer', 'f1' or 'mcc'"),
        ({"level": 95}, "level is 95 and must be between 0 and 1"),
        ({"prior": "equal"}, "prior is 'equal' and must be 'sample' or between"),
        ({"prior": [0.5, 1]}, r"prior\[1\] is 1 and must be between 0 and 1"),
        ({"cost": np.nan}, "cost is nan and must be positive and finite"),
        ({"specificity": 95}, "specificity is 95 and must be between 0 and 1"),
        ({"specificity": 0.9, "sensitivity": 0.9}, "specificity and sensitivity are two aims"),
        ({"criterion": "f1", "prior": "sample"}, "criterion and prior are two aims"),
        ({"sensitivity": 0.9, "cost": 2}, "sensitivity and cost are two aims"),
    ],
    ids=str,
)
def test_errors_name_their_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        cutpoint(**{"x": [1, 2, 3, 4], "y": [0, 0, 1, 1]} | arguments)


# Batches and long problems


def test_each_problem_and_target_comes_out_as_it_does_alone(seed):
    x, y = study(np.random.default_rng(seed), columns=[3])
    x[:, 1] *= -1
    costs, groups = [[1], [5]], np.arange(len(y)) % 2
    found = cutpoint(x, y, prior=[0.2, 0.5, 0.7], cost=costs)
    assert found.direction.tolist() == [["above", "below", "above"]] * 2
    for (i, j), prior in np.ndenumerate([[0.2, 0.5, 0.7]] * 2):
        alone = cutpoint(x[:, j], y, prior=prior, cost=costs[i][0])
        assert_array_equal(table_of(found[i, j]), table_of(alone))
    grouped = cutpoint(x.T, y, axis=1, by=groups, specificity={1: 0.9, 0: 0.6})
    assert_array_equal(table_of(grouped[1]), table_of(cutpoint(x[1::2], y[1::2], specificity=0.9)))
    assert cutpoint(x[:, :0], y, cost=costs).threshold.shape == (2, 0)


def test_an_invalid_problem_is_nan_beside_the_others():
    found = cutpoint([[1, 5], [2, 5], [3, 5], [4, 5]], [0, 0, 1, 1], invalid="nan")
    assert found.direction.tolist() == ["above", None]
    assert np.isnan([*table_of(found[1]).flat, *found.n[1], *found[1].prevalence([1, 9])]).all()
    assert found.classify([9, 9]).tolist() == found.classify([9, 9], at=1).tolist() == [1, -1]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("shape", ["smooth", "mostly zeros", "sorted", "periodic"])
def test_the_count_is_exact_on_a_long_problem(shape, weighted, seed):
    rng = np.random.default_rng(seed)
    x, y = study(rng, 70_000)
    x = {
        "smooth": x,
        "mostly zeros": np.maximum(x - 2, 0),
        "sorted": np.r_[np.sort(x[~y]), np.sort(x[y])[::-1]],
        "periodic": np.arange(len(x)) % 1111 + 300.5 * y,
    }[shape]
    weights = rng.integers(1, 4, len(x)) if weighted else np.ones(len(x), int)
    ranks = np.unique(x, return_inverse=True)[1]
    low, high = (np.bincount(ranks, weights * own) / weights[own].sum() for own in (~y, y))
    found = cutpoint(x, y, weights=weights if weighted else None, method="count")
    assert found.auc == pytest.approx(high @ (low.cumsum() - low / 2), rel=1e-10)
    youden = (low - high).cumsum().max()
    assert found.sensitivity + found.specificity - 1 == pytest.approx(youden, rel=1e-10)


def test_threads_change_no_bit(on_three_threads, seed):
    rng = np.random.default_rng(seed)
    for x, y in study(rng, 150_000), study(rng, 200, columns=[300]):
        found = on_three_threads(cutpoint, x, y)
        assert_array_equal(table_of(found), table_of(cutpoint(x, y, threads=1)))


def test_the_labels_are_not_copied_at_eight_bytes_each(backend, seed):
    if backend == "numpy":
        pytest.skip("the fallback keeps a table of all the gaps")
    x, y = study(np.random.default_rng(seed), 500_000)
    tracemalloc.start()
    cutpoint(x, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * y.nbytes


def test_the_cut_is_not_in_the_valley_between_two_optima():
    weights = [40, 10, 40, 10, 10, 40, 10, 40]
    assert cutpoint([0, 1, 2, 3] * 2, [0] * 4 + [1] * 4, weights=weights).threshold in (0.5, 2.5)


def test_a_marker_that_runs_the_other_way_does_no_worse_than_one_call_for_all(seed):
    y = np.repeat([0, 1], 30)
    x = np.random.default_rng(seed).lognormal(size=(60, 50)) - 3 * y[:, None]
    calls = x > cutpoint(x, y, direction="above").threshold
    assert (calls[30:].sum(axis=0) >= calls[:30].sum(axis=0)).all()


def test_the_interval_holds_the_cut_with_the_best_mcc():
    y = np.repeat([0, 1], 500)
    x = np.random.default_rng(0).normal(size=(1000, 200)) + y[:, None]
    lower, upper = cutpoint(x, y, criterion="mcc").interval()
    assert np.mean((lower <= 0.5) & (upper >= 0.5)) >= 0.95
