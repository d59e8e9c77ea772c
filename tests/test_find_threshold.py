"""find_threshold, on generated data of the kinds that instruments give."""

import json
import pickle
import warnings
from statistics import NormalDist

import numpy as np
import pytest

import cgbthresh
from cgbthresh import find_threshold


def counts(rng, mean, size, n):
    return rng.negative_binomial(size, size / (size + mean), n)


def two_gaussians(rng, n=2000):
    return rng.normal(0, 1, n * 7 // 10), rng.normal(6, 1, n * 3 // 10)


def grey_levels(rng):
    return rng.normal(60, 10, 6000).round(), rng.normal(130, 15, 3000).round()


def with_floor(x, floor, stored):
    return np.where(x > floor, x, stored)


# The lower class, the upper one, and perhaps samples of neither.
SPLITS = {
    "hashtags": lambda r: (r.poisson(r.lognormal(2.5, 0.5, 9000)), counts(r, 400, 2, 1000)),
    "guides": lambda r: (counts(r, 0.1, 0.5, 9500), 1 + counts(r, 80, 3, 500)),
    "titres": lambda r: (r.lognormal(1.5, 0.6, 400), r.lognormal(5, 0.7, 900)),
    "substituted": lambda r: (with_floor(r.lognormal(0, 1, 900), 1, 0.5), r.lognormal(7, 1, 600)),
    "rain": lambda r: (r.normal(20, 1, 8000), r.normal(80, 3, 3000), r.uniform(23, 74, 600)),
    "40 in heavy tails": lambda r: (1000 + 50 * r.standard_t(3, 11_000), r.normal(4000, 150, 40)),
    "20 in 60,000": lambda r: (r.normal(1000, 50, 60_000), r.normal(2000, 100, 20)),
    "losses": lambda r: (r.gamma(0.5, 0.1, 4000), r.normal(3, 0.5, 1000)),
    "30 samples": lambda r: (r.normal(0, 1, 15), r.normal(12, 1, 15)),
    "decibels": lambda r: (r.normal(-60, 2.5, 3000), -15 - r.gamma(4, 3, 2000)),
    "cytometry": lambda r: (r.normal(30, 60, 7000), r.lognormal(8, 0.6, 3000)),
    "photons": lambda r: (r.poisson(0.5, 2000), r.poisson(12, 2000)),
    "decay": lambda r: (r.normal(0, 1, 3000), r.normal(6 * r.exponential(20, 3000).clip(0, 1))),
    "probabilities": lambda r: (r.beta(1, 20, 3000), r.beta(12, 1.5, 2000)),
    "dark zeros": lambda r: (np.zeros(100), r.poisson(15, 100)),
    "clipped": lambda r: tuple(x.clip(0.5, 6.5) for x in two_gaussians(r)),
    "two point masses": lambda r: (np.zeros(3000), np.full(2000, 255), r.integers(1, 255, 200)),
    "border": lambda r: (*grey_levels(r), np.zeros(4000)),
    "no data": lambda r: (*grey_levels(r), np.full(300, -9999), np.full(50, 1e308)),
    "wild": lambda r: (*two_gaussians(r, 5000), r.uniform(-500, 500, 40)),
    "a few wild": lambda r: (*two_gaussians(r, 100), [300, 410, 520]),
}

ONE_CLASS = {
    "normal": lambda r, n: r.normal(3, 1, n),
    "uniform": lambda r, n: r.random(n),
    "Student": lambda r, n: r.standard_t(3, n),
    "Cauchy": lambda r, n: r.standard_cauchy(n),
    "log-normal": lambda r, n: r.lognormal(0, 1, n),
    "exponential": lambda r, n: r.exponential(1, n),
    "Poisson": lambda r, n: r.poisson(0.7, n),
    "rare counts": lambda r, n: r.poisson(0.05, n),
    "logs of counts": lambda r, n: np.log1p(r.poisson(1.5, n)),
    "overdispersed": lambda r, n: counts(r, 8, 1, n),
    "rounded": lambda r, n: r.normal(0, 2, n).round(),
    "floored": lambda r, n: r.normal(0.5, 1, n).clip(0),
    "saturated": lambda r, n: r.gamma(2, 1, n).clip(0, 4),
    "floored skew": lambda r, n: (r.gamma(3, 1, n) - 2).clip(0),
    "softly saturated": lambda r, n: r.normal(np.tanh(r.lognormal(0, 0.8, n)), 0.003),
    "half the limit": lambda r, n: with_floor(r.lognormal(0, 0.7, n), 0.8, 0.4),
}


def beside_two_classes(rng, place):
    return np.r_[rng.normal(10, 1, 2500), rng.normal(20, 1, 2500), rng.normal(place, 1, 150)]


# The samples, and where the cut belongs.
MISLEADING = {
    "jittered counts": (
        lambda r: np.r_[r.poisson(2, 2700), r.poisson(30, 300)] + r.normal(0, 1e-6, 3000),
        (8, 16),
    ),
    "a signal on a pedestal": (
        lambda r: np.r_[r.normal(500, 3, 2500), 500 + r.lognormal(5, 0.6, 2500)].round(),
        (509, 524),
    ),
    "a cluster below": (lambda r: beside_two_classes(r, -10), (14.5, 15.5)),
    "a cluster far above": (lambda r: beside_two_classes(r, 200), (14.5, 15.5)),
    "probabilities near 0 and 1": (
        lambda r: 1 / (1 + np.exp(-np.r_[r.normal(-10, 3, 1900), r.normal(10, 3, 100)])),
        (0.1, 0.99),
    ),
    "small objects in a black border": (
        lambda r: np.r_[np.zeros(5000), r.normal(100, 8, 5000), r.normal(200, 10, 100)].round(),
        (125, 180),
    ),
    "rare counts above dropouts": (
        lambda r: np.r_[r.poisson(3, 10_000) * r.integers(2, size=10_000), counts(r, 200, 8, 20)],
        (10, 100),
    ),
    "logs ten decades apart": (
        lambda r: 10 ** np.r_[r.normal(0, 1, 1000), r.normal(10, 1, 1000)],
        (1e3, 1e7),
    ),
}


def quietly(*arguments, **options):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*not separated")
        return find_threshold(*arguments, **options)


def padded(problems):
    table = np.full((len(problems), max(map(len, problems))), np.nan)
    for row, x in zip(table, problems, strict=True):
        row[: len(x)] = x
    return table


def share_of_best(lower, upper, cut):
    """The Matthews correlation of `x > cut`, over the best that any cut reaches."""
    cuts = np.r_[cut, np.unique(np.r_[lower, upper])]
    a, b = (np.searchsorted(np.sort(x), cuts, "right") * 1.0 for x in (lower, upper))
    spread = np.sqrt(len(lower) * len(upper) * (a + b) * (len(lower) + len(upper) - a - b))
    correlation = (a * len(upper) - b * len(lower)) / np.maximum(spread, 1)
    return correlation[0] / correlation.max()


@pytest.fixture(scope="module")
def every_split():
    return padded([np.concatenate(draw(np.random.default_rng(0))) for draw in SPLITS.values()])


@pytest.fixture
def x():
    return np.concatenate(two_gaussians(np.random.default_rng(0)))


@pytest.mark.parametrize("kind", SPLITS)
def test_the_cut_is_nearly_the_best(kind):
    problems = [SPLITS[kind](np.random.default_rng(seed)) for seed in range(4)]
    split = find_threshold(padded([np.concatenate(parts) for parts in problems]), axis=1)
    assert split.separated.all()
    for (lower, upper, *_), cut in zip(problems, split.threshold, strict=True):
        assert share_of_best(lower, upper, cut) > 0.96


@pytest.mark.parametrize("kind", MISLEADING)
def test_what_misleads_a_mixture(kind):
    draw, (low, high) = MISLEADING[kind]
    split = quietly([draw(np.random.default_rng(seed)) for seed in range(10)], axis=1)
    assert ((low <= split.threshold) & (split.threshold <= high)).all()
    assert split.separated.all() or kind == "logs ten decades apart"


@pytest.mark.parametrize("kind", [kind for kind in SPLITS if kind != "no data"])
def test_neither_an_offset_nor_slight_noise_decides_the_split(kind):
    rng = np.random.default_rng(0)
    lower, upper, *_ = parts = SPLITS[kind](rng)
    x = np.concatenate(parts)
    moves = np.array([0, -np.median(x), 10 * x.std(), -1000 * x.std()])
    split = find_threshold(x + moves[:, None], axis=1)
    np.testing.assert_allclose(split.confidence, split.confidence[0], atol=1e-4)
    cuts = [*split.threshold - moves, find_threshold(x + rng.normal(0, 1e-6, len(x))).threshold]
    assert np.ptp([share_of_best(lower, upper, cut) for cut in cuts]) < 0.02


def test_a_far_cluster_beside_classes_without_a_dip_takes_no_class():
    rng = np.random.default_rng(0)
    x = np.r_[rng.normal(10, 1, 800), rng.normal(13.1, 1, 4000), rng.normal(200, 5, 30)]
    assert 10 < quietly(x).threshold < 13


# Shapes that can be read in two ways, each given as in SPLITS.
AMBIGUOUS = {
    "rare objects in a black border": lambda r: (
        r.normal(100, r.uniform(4, 12), 20_000).round(),
        r.normal(200, 10, r.integers(30, 200)).round(),
        np.zeros(r.integers(4000, 20_000)),
    ),
    "zeros and far outliers": lambda r: (
        np.zeros(r.integers(1000, 4000)),
        r.normal(100, r.uniform(5, 20), 2000),
        r.normal(r.uniform(300, 5000), 20, r.integers(10, 100)),
    ),
    "a large far cluster": lambda r: (
        r.normal(10, 1, 2500),
        r.normal(r.uniform(15, 20), 1, r.integers(500, 2500)),
        r.normal(r.uniform(50, 500), 3, r.integers(250, 1000)),
    ),
    "a fill value beside classes without a dip": lambda r: (
        r.normal(10, 1, 3000),
        r.normal(r.uniform(11.8, 12.5), 1, 2000),
        np.full(r.integers(200, 4000), r.choice([0, -9999])),
    ),
    "a far class beside a doubled band": lambda r: (
        r.normal([2000] * 7000 + [2400] * 3000, r.uniform(60, 110)),
        r.normal(r.uniform(5000, 30_000), 300, r.choice([50, 100, 200, 400, 800, 1500])),
    ),
}


@pytest.mark.parametrize("kind", AMBIGUOUS)
def test_an_ambiguous_shape_gets_its_cut_or_is_doubted(kind):
    problems = [AMBIGUOUS[kind](np.random.default_rng(seed)) for seed in range(20)]
    split = quietly(padded([np.concatenate(parts) for parts in problems]), axis=1)
    for parts, cut, confidence in zip(problems, split.threshold, split.confidence, strict=True):
        assert share_of_best(*parts[:2], cut) > 0.9 or confidence < 0.87


def test_the_logs_of_rare_counts_are_not_surely_two_classes():
    x = np.log1p(np.random.default_rng(0).poisson(np.geomspace(0.002, 0.04, 30), (2000, 30)))
    assert quietly(x, axis=0).confidence.max() < 0.87


def test_gaussians_with_a_shallow_dip_are_separated():
    x = np.random.default_rng(0).normal([0] * 1200 + [3] * 800, size=(20, 2000))
    assert quietly(x, axis=1).separated.mean() >= 0.9


@pytest.mark.parametrize("clipped", [0, 0.1])
def test_an_equalised_picture_is_not_cut_at_its_clipped_end(clipped):
    rng = np.random.default_rng(0)
    is_object = rng.random(100_000) < 0.4
    grey = rng.normal(np.where(is_object, 120, 80), 12).round()
    ranks = np.sort(grey).searchsorted(grey, "right") / len(grey)
    x = (255 * ranks / (1 - clipped)).clip(0, 255).round()
    assert share_of_best(x[~is_object], x[is_object], quietly(x).threshold) > 0.9


def test_a_small_wild_cluster_yields_to_a_rare_class():
    rng = np.random.default_rng(0)
    x = np.r_[rng.normal(10, 1, 5000), rng.normal(18, 1, 75), rng.normal(200, 3, 15)]
    assert 13 < find_threshold(x).threshold < 16


@pytest.mark.parametrize("fill", [0, -9999])
def test_a_fill_value_takes_no_class_from_gaussians_that_overlap(fill):
    rng = np.random.default_rng(0)
    x = np.c_[rng.normal([10] * 3000 + [12.7] * 2000, size=(8, 5000)), np.full((8, 250), fill)]
    bayes = 11.35 + np.log(3 / 2) / 2.7
    np.testing.assert_allclose(quietly(x, axis=1).threshold, bayes, atol=0.3)


def test_the_guess_lies_in_a_wide_gap_beside_a_point_mass():
    x = np.c_[np.zeros((8, 300)), 8 + np.random.default_rng(0).gamma(2, 1, (8, 1000))]
    np.testing.assert_array_equal(x > quietly(x, axis=1).threshold[:, None], x > 0)


def test_two_point_masses_with_a_few_samples_between_are_separated():
    table = [
        np.concatenate(SPLITS["two point masses"](np.random.default_rng(s))) for s in range(20)
    ]
    assert find_threshold(table, axis=1).separated.all()


@pytest.mark.parametrize("kind", ONE_CLASS)
def test_one_class_is_not_separated(kind):
    rng = np.random.default_rng(0)
    table = padded([ONE_CLASS[kind](rng, n) for n in [60, 400, 3000] * 6 + [30_000] * 2])
    with pytest.warns(UserWarning, match="not separated.* of 20 problems") as caught:
        split = find_threshold(table, axis=1)
    assert (len(caught), split.separated.sum() <= 2) == (1, True)
    assert (np.nanmin(table, axis=1) <= split.threshold).all()
    assert (split.threshold <= np.nanmax(table, axis=1)).all()


@pytest.mark.parametrize(
    ("transform", "undo"), [(None, np.positive), ("sqrt", np.square), ("log", np.exp)]
)
@pytest.mark.parametrize(("sigma", "share"), [(1, 0.2), (2.5, 0.3), (0.3, 0.6)])
def test_true_gaussians_get_their_own_model_and_the_bayes_cut(transform, undo, sigma, share):
    rng, n = np.random.default_rng(0), 200_000
    t = np.where(rng.random(n) < share, rng.normal(14, sigma, n), rng.normal(8, 1, n))
    grid = np.linspace(8, 14, 60_001)
    odds = np.log(share / sigma / (1 - share)) + ((grid - 8) ** 2 - ((grid - 14) / sigma) ** 2) / 2
    bayes = grid[np.argmax(odds > 0)]
    threshold, separated, model = find_threshold(undo(t))
    assert separated
    assert undo(bayes - 0.04) < threshold < undo(bayes + 0.04)
    assert (model.transform, model.sigma[0] == model.sigma[1]) == (transform, sigma == 1)
    np.testing.assert_allclose([model.mu, model.sigma], [[8, 14], [1, sigma]], atol=0.04)


def test_gaussians_around_zero_get_an_asinh_scale():
    rng = np.random.default_rng(0)
    lower, upper = rng.normal(0, 0.25, 7000), rng.normal(3, 0.5, 3000)
    threshold, _, model = find_threshold(np.sinh(np.r_[lower, upper]))
    assert model.transform[0] == "asinh"
    assert np.sinh(0.9) < threshold < np.sinh(1.25)


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("kind", ["losses", "decibels", "probabilities", "decay", "dark zeros"])
def test_where_no_gaussians_fit_the_model_describes_the_sides_of_the_middle_of_a_gap(kind):
    x = np.concatenate(SPLITS[kind](np.random.default_rng(0)))
    threshold, _, model = find_threshold(x)
    sides = x[x <= threshold], x[x > threshold]
    assert threshold == pytest.approx((sides[0].max() + sides[1].min()) / 2, 1e-9)
    np.testing.assert_array_equal(model.n, [len(side) for side in sides])
    name, cofactor = (model.transform, 1) if np.ndim(model.transform) == 0 else model.transform
    scale = {None: np.positive, "sqrt": np.sqrt, "log": np.log, "asinh": np.arcsinh}[name]
    np.testing.assert_allclose(model.mu, [scale(side / cofactor).mean() for side in sides], 1e-9)
    np.testing.assert_allclose(model.sigma, [scale(side / cofactor).std() for side in sides], 1e-9)
    assert not model.gaussian


def test_the_confidence_holds():
    rng = np.random.default_rng(0)
    distances, shares = rng.uniform(0, 7, (2, 600, 1)) / [[[1]], [[9]]]
    is_upper = rng.random((600, 500)) < 0.1 + shares
    x = rng.gumbel(distances * is_upper)
    split = quietly(x, axis=1)
    found = zip(x, is_upper, split.threshold, strict=True)
    is_good = np.array([share_of_best(a[~b], a[b], cut) >= 0.9 for a, b, cut in found])
    is_sure = split.confidence >= 0.9
    assert (is_sure.mean() > 0.25, is_good[is_sure].mean() > 0.9) == (True, True)
    assert split.confidence[distances[:, 0] < 1].mean() < 0.3


def test_three_like_groups_leave_the_split_open():
    x = np.random.default_rng(0).normal([0, 8, 16] * 1000, size=(10, 3000))
    split = find_threshold(x, axis=1)
    assert split.separated.all()
    assert ((split.confidence > 0.25) & (split.confidence < 0.75)).all()


def test_the_confidence_is_stored_with_the_model(x):
    split = find_threshold(np.stack([x, x**3, np.nan * x]), axis=1, invalid="nan")
    assert (len(split), (split.confidence > 0.9).tolist()) == (3, [True, True, False])
    restored = cgbthresh.Classes.from_dict(json.loads(json.dumps(split.model.to_dict())))
    for copy in pickle.loads(pickle.dumps(split)), split._replace(model=restored):
        np.testing.assert_array_equal(copy.confidence, split.confidence)
    assert isinstance(find_threshold(x).confidence, float)


def test_a_model_without_a_confidence_has_nan(x):
    split = find_threshold(x)
    for model in split.model.replace(prior=[1, 99]), cgbthresh.fit_mixture(x):
        assert np.isnan(split._replace(model=model).confidence)


def test_the_interval_covers_the_bayes_cut():
    rng = np.random.default_rng(0)
    samples = rng.normal(4.0 * (rng.random((400, 1000)) < 0.3))
    lower, upper = find_threshold(samples, axis=1).model.interval()
    bayes = 2 + np.log(0.7 / 0.3) / 4
    assert 0.9 < np.mean((lower < bayes) & (bayes < upper)) < 0.98


def test_the_likelihood_is_in_the_datas_units(x):
    model = find_threshold(np.exp(x)).model
    z = (x[:, None] - model.mu) / model.sigma
    densities = (model.prior * np.exp(-z * z / 2) / model.sigma).sum(axis=1) / np.sqrt(2 * np.pi)
    assert model.log_likelihood == pytest.approx((np.log(densities) - x).sum(), abs=0.02 * len(x))
    assert model.bic == pytest.approx(4 * np.log(len(x)) - 2 * model.log_likelihood)
    assert model.n.sum() == pytest.approx(len(x))


def test_the_model_is_that_of_the_split(every_split):
    split = find_threshold(every_split, axis=1)
    text = json.dumps(split.model.to_dict(), allow_nan=False)
    copies = pickle.loads(pickle.dumps(split)).model, cgbthresh.Classes.from_dict(json.loads(text))
    expected = np.where(np.isnan(every_split), -1, every_split > split.threshold[:, None])
    for model in (split.model, *copies):
        np.testing.assert_array_equal([model.threshold, model.separated], split[:2])
        np.testing.assert_array_equal(model.classify(every_split, axis=1), expected)
    assert isinstance(split, cgbthresh.Split)
    assert "'log'" in repr(split.model[list(SPLITS).index("titres")])


def test_a_problem_does_not_feel_its_neighbours_or_the_threads(every_split, on_three_threads):
    together = on_three_threads(find_threshold, every_split, axis=1).threshold
    alone = [find_threshold(row[~np.isnan(row)][::-1], threads=1).threshold for row in every_split]
    np.testing.assert_allclose(together, alone, rtol=1e-9)


def test_the_backends_agree(every_split, core_and_fallback):
    *found, expected = core_and_fallback(lambda: find_threshold(every_split, axis=1))
    for split in found:
        np.testing.assert_allclose(split.confidence, expected.confidence, atol=1e-4)
        for name in ("threshold", "mu", "sigma", "n", "log_likelihood"):
            own, other = getattr(split.model, name), getattr(expected.model, name)
            np.testing.assert_allclose(own, other, rtol=1e-5, atol=1e-9)


@pytest.mark.parametrize("kind", SPLITS)
def test_the_scorer_sees_the_same_on_each_backend(kind, core_and_fallback):
    x = np.concatenate(SPLITS[kind](np.random.default_rng(0)), dtype=float)
    values, counts = np.unique(x, return_counts=True)
    *found, expected = core_and_fallback(
        lambda: cgbthresh._backend.active.candidate_features(values, counts * 1.0)
    )
    for features, n_lower in found:
        np.testing.assert_array_equal(n_lower, expected[1])
        np.testing.assert_allclose(features, expected[0], atol=1e-3)


@pytest.mark.usefixtures("backend")
def test_any_floats_and_weights_give_a_cut_among_them():
    rng = np.random.default_rng(0)
    x = rng.integers(1 << 64, size=(150, 40), dtype=np.uint64).view(float)
    x[:50] = rng.normal(size=(50, 40)).round(1) * 10.0 ** rng.integers(-322, 307, (50, 1))
    x[~np.isfinite(x) | (np.arange(40) >= rng.integers(2, 41, (150, 1)))] = np.nan
    weights = np.ceil(10 ** (rng.random((150, 40)) * rng.choice([0, 2, 250], (150, 1))))
    split = quietly(x, axis=1, weights=weights)
    assert ((np.nanmin(x, 1) <= split.threshold) & (split.threshold <= np.nanmax(x, 1))).all()
    assert ((split.confidence >= 0) & (split.confidence <= 1)).all()


@pytest.mark.parametrize("factor", [1e-200, 0.37, 3, 1e200])
def test_scaling_scales_the_cut(every_split, factor):
    table = np.where(every_split < 1e100, every_split, np.nan)
    cuts = find_threshold(table, axis=1).threshold
    np.testing.assert_allclose(
        find_threshold(table * factor, axis=1).threshold / factor, cuts, 1e-4
    )


def test_an_offset_costs_no_digits(x):
    expected = find_threshold(x).threshold
    assert find_threshold(x + 1e13).threshold - 1e13 == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16", "int32", ">i2"])
def test_counted_integers_give_the_cut_of_sorted_floats(dtype):
    rng = np.random.default_rng(0)
    tiles = rng.normal(30 + 50 * (rng.random((3, 40, 50)) < 0.3), 6).round().astype(dtype)
    tiles = np.ma.masked_equal(tiles, 31)
    expected = find_threshold(tiles.astype(float).filled(np.nan), axis=(1, 2)).threshold
    np.testing.assert_allclose(find_threshold(tiles, axis=(1, 2)).threshold, expected, rtol=1e-12)


def test_weights_are_frequencies(x):
    values, frequencies = np.unique(x.round(1), return_counts=True)
    expected = find_threshold(x.round(1))
    found = find_threshold(values, weights=frequencies)
    assert (found[:2], found.model.bic) == (expected[:2], expected.model.bic)


def test_what_is_stored_beyond_a_limit_changes_nothing(x):
    stored = np.select([x <= 0.5, x >= 6.5], [-999, 1e30], x)
    split = find_threshold(np.stack([x, stored]), axis=1, limits=(0.5, 6.5))
    assert split.threshold[0] == split.threshold[1]
    np.testing.assert_allclose(split.model.mu[0], [0, 6], atol=0.15)
    np.testing.assert_allclose(split.model.n[0], [1400, 600], atol=5)


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("limit", [3, 4])
def test_a_class_that_is_mostly_clipped_keeps_its_gaussian(sign, limit):
    x = sign * np.random.default_rng(0).normal(np.repeat([0, 4], 5000), size=(6, 10_000))
    limits = (None, limit) if sign > 0 else (-limit, None)
    model = find_threshold(x, axis=1, limits=limits).model
    np.testing.assert_allclose(np.sort(sign * model.mu), [[0, 4]] * 6, atol=0.15)
    within = sum(np.exp(-((sign * x - mu) ** 2) / 2) for mu in (0, 4)) / np.sqrt(2 * np.pi)
    beyond = sum(1 - NormalDist(mu).cdf(limit) for mu in (0, 4))
    densities = np.where(sign * x < limit, within, beyond)
    expected = np.log(densities / 2).mean(axis=1)
    np.testing.assert_allclose(model.log_likelihood / 10_000, expected, atol=0.015)


@pytest.mark.usefixtures("backend")
def test_the_least_and_the_greatest_floats_get_an_answer():
    largest = np.finfo(float).max
    for x, weights in ([-largest, 0, 5e-324, largest], [1] * 4), ([1, 2, 9], [1e-322] * 3):
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            split = find_threshold(x, weights=weights, weights_are="survey")
        assert x[0] <= split.threshold < x[-1]
        assert 0 <= split.confidence < 0.9


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("value", [0, 3.3, -7, 1 - 2**-53, 5e-324, -np.finfo(float).max])
def test_constant_data_give_their_value(value, x):
    with pytest.warns(UserWarning, match=r"x\[0, :\] is not separated.* 1 of 2 problems"):
        split = find_threshold(np.stack([np.full_like(x, value), x]), axis=1)
    assert (split.threshold[0], split.separated.tolist()) == (value, [False, True])
    with np.errstate(over="ignore"):
        assert split.model[0].classify(value) == 0


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize(
    ("samples", "between", "separated"),
    [
        (np.repeat(np.uint8([0, 255]), [9000, 40]), (0, 255), True),
        (np.repeat([False, True], 50), (0, 1), True),
        (np.repeat([0, 1], [900, 40]), (0, 1), False),  # as rare counts of one class are
        (np.repeat([1, 2, 3, 4, 5], [100, 20, 2, 30, 90]), (2, 4), True),
        (np.repeat([0, 1000], [9999, 1]), (0, 1000), False),
        ([1.5, 2.5], (1.5, 2.5), False),
        ([1, 2, 10, 11], (2, 10), False),
    ],
)
def test_few_values(samples, between, separated):
    split = quietly(samples)
    assert (between[0] < split.threshold < between[1], split.separated) == (True, separated)


@pytest.mark.parametrize("samples", [[], [np.nan, np.inf], np.ma.masked_all(4)])
def test_no_samples(samples):
    with pytest.raises(ValueError, match="no samples"):
        find_threshold(samples)
    split = find_threshold(samples, invalid="nan")
    assert (np.isnan(split.threshold), split.separated) == (True, False)


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("lower", [1, 1 + 2**-52, -3e300])
def test_neighbouring_floats_are_parted(lower):
    assert quietly(np.repeat([lower, np.nextafter(lower, np.inf)], 50)).threshold == lower


def test_a_weight_that_the_total_loses():
    assert 0 < quietly([0, 1], weights=[5, 1e-30], weights_are="counts").threshold < 1


def test_an_invalid_problem_is_named_or_stops_no_other(x):
    table = np.stack([x, np.full_like(x, np.nan)], axis=1)
    with pytest.raises(ValueError, match="column 1 of x"):
        find_threshold(table, axis=0)
    split = find_threshold(table, axis=0, invalid="nan")
    np.testing.assert_allclose(split.threshold, [find_threshold(x).threshold, np.nan])
    assert find_threshold(np.zeros((0, 5)), axis=1).threshold.shape == (0,)


def test_progress(x, capsys):
    pytest.importorskip("tqdm")
    find_threshold(np.stack([x, x, x]), axis=1, progress=True)
    assert "3/3" in capsys.readouterr().err


def upright_and_turned(name):
    image = getattr(pytest.importorskip("skimage.data"), name)()
    rotate = pytest.importorskip("skimage.transform").rotate
    return image, rotate(image, 25, resize=True, order=0, preserve_range=True)


@pytest.mark.parametrize("name", ["camera", "text", "cell", "clock"])
def test_zero_fill_leaves_the_cut_of_a_picture_in_its_valley(name):
    image, turned = upright_and_turned(name)
    masks = [image > find_threshold(each).threshold for each in (image, turned)]
    assert np.mean(masks[0] != masks[1]) < 0.01


def test_zero_fill_takes_no_class_from_a_picture_without_a_valley():
    for split in map(quietly, upright_and_turned("coins")):
        assert 100 < split.threshold < 145  # from Otsu's cut to the last shallow dip
        assert split.confidence < 0.9
