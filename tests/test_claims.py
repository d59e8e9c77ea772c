"""What a fit states holds for the population, or is NaN."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cgbthresh
from cgbthresh import Classes, choose_classes, find_threshold, fit, fit_mixture

stats = pytest.importorskip("scipy.stats")

# Here each warning that is not asked for is an error, whatever the other tests ignore.
pytestmark = pytest.mark.filterwarnings("error")
on_each_backend = pytest.mark.usefixtures("backend")

Y = np.arange(1000) < 100
X = np.random.default_rng(0).normal(6 * Y)


def quietly(call, *arguments, **options):
    with warnings.catch_warnings(action="ignore"):
        return call(*arguments, **options)


def coverage(ends, truth):
    stated = ~np.isnan(ends[0])
    return np.mean(((ends[0] <= truth) & (truth <= ends[1]))[stated])


# Whether a fit is gaussian


@on_each_backend
@pytest.mark.parametrize("call", [lambda x, y: fit(x, y), lambda x, _: fit_mixture(x)])
def test_a_fit_that_is_not_gaussian_keeps_its_cut_and_withholds_its_figures(call):
    r = np.random.default_rng(0)
    y = r.random(4000) < 0.4
    x = np.column_stack([r.lognormal(3 * y, 2), r.normal(4 * y)]).T
    with pytest.warns(UserWarning, match="x is not Gaussian.*transform='auto'") as caught:
        model = call(x[0], y)
    assert (len(caught), model.gaussian, call(x[1], y).gaussian) == (1, False, True)
    figures = model.auc, model.threshold_at(specificity=0.9), *model.grey_zone(), *model.interval()
    tables = model.confusion(), model.posterior(1), model.prior_interval(), model.fit_prior(x[0]).n
    assert np.isnan([*figures, *np.concatenate(tables, axis=None)]).all()
    assert_array_equal(model.classify(x[0]), x[0] > model.threshold)
    assert model.replace(prior=[1, 1]).threshold == model.classes.replace(prior=[1, 1]).threshold
    assert np.isfinite([model.classes.auc, *model.evaluate(x[0], y).expected.flat]).all()


@on_each_backend
@pytest.mark.parametrize("fill", [9999, -9999, 1e30])
@pytest.mark.parametrize("labels", [Y[::20], Y[:1], ~Y[:3]])
def test_fill_values_make_a_labelled_fit_not_gaussian(fill, labels):
    with pytest.warns(UserWarning, match="not Gaussian"):
        assert not fit(np.r_[X, np.full(len(labels), fill)], np.r_[Y, labels]).gaussian


@pytest.mark.parametrize("n", [5, 30, 300])
@pytest.mark.parametrize("limits", [None, (-0.3, 3)])
def test_gaussian_classes_are_gaussian(n, limits):
    y = np.arange(3 * n) % 3
    x = np.random.default_rng(0).normal(1.2 * y, 1 + y / 2, (500, 3 * n))
    model = quietly(fit, x, y, axis=1, limits=limits, invalid="nan")
    assert model.gaussian[model.converged].mean() >= 0.98


@pytest.mark.parametrize("shape", [0.1, 0.4, 0.7, 1, 1.5])
@pytest.mark.parametrize("distance", [0.5, 1.5, 3])
def test_the_stated_figures_of_log_normal_classes_are_near_the_truth(shape, distance):
    y = np.arange(40_000) % 2
    x = np.random.default_rng(0).lognormal(distance * shape * y, shape)
    model = quietly(fit, x, y)
    assert model.gaussian or shape > 0.1
    scores = np.log(np.fmax(model.threshold, 1e-9)) / shape - np.array([0, distance])
    truth = [stats.norm.cdf(distance / 2**0.5), *stats.norm.cdf(scores * [1, -1])]
    stated = [model.auc, *model.confusion(at=model.threshold).diagonal()]
    assert not (abs(np.subtract(stated, truth)) > [0.035, 0.06, 0.06]).any()


@on_each_backend
@pytest.mark.parametrize("n", [20, 400])
def test_a_test_of_yes_and_no_has_no_gaussians(n):
    truth, right = np.arange(n) % 2 == 1, np.arange(n) % 20 >= 2
    with pytest.warns(UserWarning, match="not Gaussian"):
        panel = fit(truth == right, truth)
    assert np.isnan(panel.fit_prior(np.arange(1000) < 140).prior).all()


# Intervals


def test_the_interval_allows_for_heavy_tails():
    r, y = np.random.default_rng(0), np.arange(1000) % 2
    x = r.standard_t(6, (1000, 1000)) * (1 + y) + 5 * y
    truth = cgbthresh.threshold(0, 1.5**0.5, 5, 2 * 1.5**0.5)
    assert 0.93 < coverage(quietly(fit, x, y, axis=1).interval(), truth) < 0.99


def test_the_interval_of_a_split_allows_for_its_choice_of_sigmas():
    r = np.random.default_rng(0)
    y = r.random((500, 1000)) < 0.3
    model = find_threshold(20 + r.normal(5 * y, 1 + 0.2 * y), axis=1).model
    assert 0.92 < coverage(model.interval(), cgbthresh.threshold(20, 1, 25, 1.2, 0.7)) < 0.99


@pytest.mark.parametrize("distance", [4, 6])
def test_the_interval_of_a_class_with_three_samples_left(distance):
    y = np.arange(2000) % 2
    x, limit = np.random.default_rng(0).normal(distance * y, 1, (600, 2000)), stats.norm.isf(0.003)
    model = quietly(fit, x, y, axis=1, limits=(limit, None), invalid="nan")
    assert coverage(model.interval(), distance / 2) > 0.92


@pytest.mark.parametrize("left", [3, 8])
def test_the_same_without_labels(left):
    x = np.random.default_rng(0).normal(6 * (np.arange(2000) % 2), 1, (300, 2000))
    model = quietly(fit_mixture, x, axis=1, limits=(stats.norm.isf(left / 1000), None))
    assert coverage(model.interval(), 3) > 0.9


def test_the_share_of_a_mixture_allows_for_its_misfit():
    r = np.random.default_rng(0)
    x = r.gamma(3, size=(200, 3000)) + 8 * (r.random((200, 3000)) < 0.3)
    model = fit_mixture(x, axis=1)
    assert abs(model.prior[:, 1].mean() - 0.3) > 0.03  # several standard errors
    assert coverage(np.array(model.prior_interval())[..., 1], 0.3) > 0.95


@pytest.mark.parametrize("share", [0, 0.05, 0.4])
def test_the_share_allows_for_a_small_panel(share):
    r, y = np.random.default_rng(0), np.arange(60) % 2
    panel = quietly(fit, r.normal(2 * y, 1, (500, 60)), y, axis=1)
    survey = quietly(panel.fit_prior, r.normal(2 * (r.random((500, 2000)) < share)), axis=1)
    assert survey.gaussian.mean() > 0.97
    assert coverage(np.array(survey.prior_interval())[..., 1], share) > 0.9


# Far values

FAR = [
    [15],
    [30],
    [-12],
    [1e9],
    [9999] * 5,
    [9999] * 50,
    [-9999] * 50,
    [20, 35, 50],
    [-30, 40, 1e6],
]


@on_each_backend
@pytest.mark.parametrize("far", FAR, ids=lambda far: f"{len(far)} of {far[0]}")
@pytest.mark.parametrize("call", [fit_mixture, Classes([0, 6], [1, 1.3]).fit_prior])
def test_what_no_class_explains_is_left_out_and_counted(call, far):
    model, clean = call(np.r_[X, far]), call(X)
    assert_allclose([model.mu, model.sigma, model.n], [clean.mu, clean.sigma, clean.n], rtol=1e-6)
    assert (model.n_outliers, clean.n_outliers, model.gaussian) == (len(far), 0, True)


@on_each_backend
def test_a_split_counts_its_outliers():
    model = find_threshold(np.r_[X, [9999] * 50]).model
    assert_allclose([model.n_outliers, model.n.sum()], [50, 1000])


@on_each_backend
@pytest.mark.parametrize("count", [3, 6, 40])
def test_a_rare_far_class_is_no_outlier(count):
    r = np.random.default_rng(0)
    model = fit_mixture(np.r_[r.normal(0, 1, 3000), r.normal(30, 1, count)])
    assert_allclose([model.n[1], model.n_outliers], [count, 0])


@on_each_backend
def test_fill_values_among_few_controls():
    controls, x = np.r_[X[-6:], -9999, -9999], np.r_[X, [-9999] * 50]
    assert fit_mixture(x, controls=(controls, None)).threshold == pytest.approx(3.36, abs=0.02)


@on_each_backend
def test_a_class_that_has_drifted_away_is_not_just_left_out():
    with pytest.warns(UserWarning, match="no mixture of these classes"):
        found = Classes([0, 6], 1).fit_prior(X + 20 * (np.arange(1000) < 300))
    assert np.isnan(found.prior_interval()).all()


@on_each_backend
@pytest.mark.parametrize("n", [2000, 20_000])
@pytest.mark.parametrize("stray", [-0.05, 0.1])
def test_a_large_tie_beside_the_data_is_no_outlier(n, stray):
    r = np.random.default_rng(0)
    copies = r.choice(3, n, p=[0.65, 0.31, 0.04])
    x = np.where(copies, r.normal(copies, 0.12), (r.random(n) < 0.04) * r.normal(stray, 0.03, n))
    model = quietly(fit_mixture, x, 3)
    assert_allclose(model.n, np.bincount(copies), atol=0.002 * n)
    assert model.n_outliers == 0


@on_each_backend
@pytest.mark.parametrize("exact", [0.3, 0.6])
def test_a_large_tie_at_the_centre_of_a_class_belongs_to_it(exact):
    r = np.random.default_rng(0)
    copies = r.choice(3, 1000, p=[0.65, 0.31, 0.04])
    x = np.where((copies == 0) & (r.random(1000) < exact), 0, r.normal(copies, 0.1))
    assert_allclose(quietly(fit_mixture, x, 3).n, np.bincount(copies), atol=2)


@on_each_backend
def test_a_floor_that_holds_most_samples_is_a_class():
    model = quietly(fit_mixture, [1, 2, 4, 8, 16, 32], weights=[1900, 10, 20, 20, 20, 60])
    assert model.threshold < 4


@on_each_backend
def test_several_codes_for_missing_samples_are_outliers():
    x = np.random.default_rng(0).normal(6 * (np.arange(1000) < 100))
    model = quietly(fit_mixture, [*x, *np.repeat([997, 998, 999, 9999, 99999], 10)])
    assert model.threshold == pytest.approx(fit_mixture(x).threshold)
    assert model.n_outliers == 50


@on_each_backend
@pytest.mark.parametrize("fill", [20, 99, -99])
def test_a_fill_value_does_not_choose_the_scale(fill):
    x = np.random.default_rng(0).normal(6 * (np.arange(1000) < 100))
    model = quietly(fit_mixture, [*x, *[fill] * 50], transform="auto")
    assert (model.transform, model.n_outliers) == (None, 50)


@on_each_backend
def test_many_far_fill_values_are_no_class():
    x = np.random.default_rng(0).normal(6 * (np.arange(1000) < 100))
    filled = [*x, *[9999] * 150]
    assert find_threshold(filled).threshold == pytest.approx(find_threshold(x).threshold, abs=0.1)
    assert quietly(choose_classes, filled).n_classes == 2


@on_each_backend
def test_one_far_value_among_many_makes_a_labelled_fit_not_gaussian():
    y = np.arange(10_000) < 1000
    x = np.random.default_rng(0).normal(6 * y)
    assert not quietly(fit, [*x, -99], [*y, False]).gaussian


@on_each_backend
def test_a_class_that_is_censored_whole_has_no_bounds_for_its_cut():
    r = np.random.default_rng(3)
    x = r.normal(6 * (r.random(20_000) < 0.5)).clip(3.4)
    lower, upper = quietly(fit_mixture, x, limits=(3.4, None)).interval()
    assert lower < 3 < upper


@on_each_backend
@pytest.mark.parametrize("decimals", [0, 9])
@pytest.mark.parametrize("count", [3, 25])
def test_fill_values_at_both_ends_make_a_labelled_fit_not_gaussian(count, decimals):
    y = np.arange(1000) < 100
    x = np.random.default_rng(0).normal(6 * y).round(decimals)
    assert not quietly(fit, [*x, *[-9999, 9999] * count], [*y, *[False] * 2 * count]).gaussian


@on_each_backend
@pytest.mark.parametrize("count", [2, 20])
def test_two_codes_beside_overlapping_classes_are_no_class(count):
    x = np.random.default_rng(0).normal(3 * (np.arange(1000) < 100))
    model = quietly(fit_mixture, [*x, *[9998, 9999] * count])
    assert model.threshold == pytest.approx(quietly(fit_mixture, x).threshold)
    assert model.n_outliers == 2 * count


@on_each_backend
def test_a_far_group_does_not_widen_a_class():
    x = np.random.default_rng(0).normal(6 * (np.arange(1000) < 100))
    model = quietly(fit_mixture, [*x, *np.linspace(100, 200, 12)])
    assert model.threshold == pytest.approx(fit_mixture(x).threshold)
    assert model.n_outliers == 12


@on_each_backend
def test_a_saturated_class_with_a_fringe_is_no_fill_value():
    r = np.random.default_rng(0)
    image = np.r_[r.normal(10, 2, 8000), r.normal(20, 3, 50), [255] * 2000].round()
    assert quietly(find_threshold, image).model.prior[1] == pytest.approx(0.2, abs=0.01)


# Grids


@on_each_backend
@pytest.mark.parametrize("transform", [None, "sqrt"])
@pytest.mark.parametrize("rates", [(0.1, 4), (0.1, 7), (0.3, 5)])
def test_the_share_allows_for_the_tail_of_dark_counts(rates, transform):
    x = np.random.default_rng(0).poisson(np.repeat(rates, [14_000, 6000]))
    lower, upper = quietly(fit_mixture, x, transform=transform).prior_interval()
    assert lower[1] < 0.3 < upper[1] < lower[1] + 0.4


def titres(mu, sigma, n=20_000):
    r = np.random.default_rng(0)
    y = r.random(n) < 0.28
    true = r.lognormal(np.where(y, 5, mu), np.where(y, 0.9, sigma))
    return np.clip(10 * 2.0 ** np.floor(np.log2(true / 10)), 5, 1280), y


ON_LOGS = {"transform": "log", "limits": (5, 1280)}


@on_each_backend
@pytest.mark.parametrize(("mu", "sigma"), [(2, 0.8), (1.5, 1)])
@pytest.mark.parametrize("has_labels", [False, True])
@pytest.mark.parametrize("factor", [1, 0.0123])
def test_dilutions_stand_for_their_intervals(mu, sigma, has_labels, factor):
    x, y = titres(mu, sigma)
    x, options = x * factor, ON_LOGS | {"limits": (5 * factor, 1280 * factor)}
    model = fit(x, y, **options) if has_labels else fit_mixture(x, **options)
    assert_allclose(model.sigma, [sigma, 0.9], rtol=0.08)
    assert_allclose([model.prior[1], model.fit_prior(x).prior[1]], y.mean(), atol=0.012)
    by_rank = stats.mannwhitneyu(x[y], x[~y]).statistic / y.sum() / (~y).sum()
    assert model.auc == pytest.approx(by_rank, abs=0.003)
    assert_allclose(model.confusion(), model.evaluate(x, y).observed, atol=0.025)
    for rate in 0.3, 0.9, 0.97:
        assert np.mean(x[~y] <= model.threshold_at(specificity=rate)) >= rate
        assert np.mean(x[y] > model.threshold_at(sensitivity=rate)) >= rate


@on_each_backend
def test_dilutions_may_be_written_short_and_have_a_zero():
    x, y = titres(2, 0.8)
    short = np.array([0, 0.06, 0.12, 0.25, 0.5, 1, 2, 4, 8])[np.log2(x / 5).astype(int)]
    model = fit_mixture(short, transform="log", limits=(0.03, 8))
    assert model.prior[1] == pytest.approx(y.mean(), abs=0.012)


@on_each_backend
@pytest.mark.parametrize("step", [1, 1.5])
def test_rounding_does_not_widen_a_class(step):
    r = np.random.default_rng(0)
    y = r.random(100_000) < 0.4
    x = step * np.round(r.normal(0.3 + 6 * y) / step)
    assert_allclose([fit(x, y).sigma, fit_mixture(x).sigma], 1, rtol=0.01)


@on_each_backend
def test_a_fine_grid_and_a_few_numbers_are_taken_as_they_stand():
    x = (10 * X).round()
    assert_allclose(fit(x, Y).sigma, [x[~Y].std(), x[Y].std()])
    assert_allclose(fit([1, 2, 3, 7, 8, 9], [0, 0, 0, 1, 1, 1]).sigma, (2 / 3) ** 0.5)


@on_each_backend
def test_no_cut_for_a_rate_parts_the_censored_samples():
    model = fit(X.clip(1, 6), Y, limits=(1, 6))
    assert model.threshold_at(specificity=0.5) == 1
    assert 5.999 < model.threshold_at(sensitivity=0.2) < 6


# The rule


@on_each_backend
@pytest.mark.parametrize("call", [lambda x, y: fit(x, y), lambda x, _: fit_mixture(x)])
def test_only_nested_classes_give_both_tails_to_one(call):
    r = np.random.default_rng(0)
    y = r.random(5000) < 0.5
    apart, nested = (call(r.normal(mu * y, 1 + 3 * y), y) for mu in (12, 1))
    assert apart.classify([-99, 0, 99]).tolist() == [0, 0, 1]
    assert apart.classes.classify([-99, 0, 99]).tolist() == [1, 0, 1]
    assert_allclose(apart.confusion(), apart.confusion(at=apart.threshold))
    assert nested.classify([-99, 0, 99]).tolist() == [1, 0, 1]
    assert_allclose(nested.confusion(), nested.classes.confusion())


# The number of classes


def levels(r, count, n=2000):
    return r.integers(0, count, n)


SHAPES = {
    "log-normal": (lambda r: r.lognormal(0, 1, 2000), 1),
    "heavy tails": (lambda r: r.standard_t(3, 2000), 1),
    "two log-normals": (lambda r: r.lognormal(3 * levels(r, 2), 0.5), 2),
    "skewed beside two": (
        lambda r: np.r_[r.lognormal(0, 0.6, 2000), r.normal(15 + 10 * levels(r, 2), 1.5)],
        3,
    ),
    "five close Gaussians": (lambda r: r.normal(4 * levels(r, 5)), 5),
}


@pytest.mark.parametrize("name", SHAPES)
def test_a_class_of_any_shape_counts_once(name):
    make, count = SHAPES[name]
    choice = choose_classes(make(np.random.default_rng(0)))
    assert choice.n_classes == count
    assert np.nanargmin(choice.bic) // 2 + 1 > count or "Gaussians" in name


@on_each_backend
def test_more_classes_than_most_are_reported():
    x = np.random.default_rng(0).normal(7 * np.arange(900) % 21)
    with pytest.warns(UserWarning, match="more classes than most=2"):
        assert choose_classes(x, 2).n_classes == 2
    assert choose_classes(x, 3).n_classes == 3


# The choice of a scale


@on_each_backend
@pytest.mark.parametrize("has_labels", [False, True])
def test_each_problem_gets_the_scale_that_fits_it(has_labels):
    r = np.random.default_rng(0)
    y = r.random(3000) < 0.4
    t = r.normal(5 * y)
    x = [
        t + 50,
        np.exp(t / 2),
        (t + 5) ** 2,
        1 / (1 + np.exp(2 - t)),
        100 * np.sinh(t - 0.5),
        t * np.nan,
    ]
    scales = [None, "log", "sqrt", "logit", ("asinh", 100), None]

    def call(x, **options):
        return (fit if has_labels else fit_mixture)(x, *[y] * has_labels, axis=-1, **options)

    model = call(x, transform="auto", invalid="nan")
    assert model.transform.tolist() == scales
    assert model.gaussian.tolist() == [True] * 5 + [False]
    for i, scale in enumerate(scales[:-1]):
        named = call(x[i], transform=scale)
        assert_allclose([model[i].threshold, model[i].bic], [named.threshold, named.bic])
        assert model[i].interval().lower <= named.interval().lower


def test_the_interval_allows_for_the_choice_of_a_scale():
    r, y = np.random.default_rng(0), np.arange(400) % 2
    x = r.lognormal(y, 0.2, (1000, 400))
    model = fit(x, y, axis=1, transform="auto")
    assert 0.1 < np.mean(model.transform == "log") < 0.9
    assert coverage(model.interval(), np.exp(0.5)) > 0.9


def test_heavy_tails_make_the_choice_of_a_scale_less_sure():
    def fitted(*shape):
        y = np.arange(shape[-1]) % 5 == 0
        x = np.random.default_rng(0).standard_t(5, shape) + 7 * y
        return quietly(fit, x, y, axis=-1, transform="auto")

    assert coverage(fitted(300, 3000).interval(), fitted(10**6).threshold) > 0.85


@on_each_backend
def test_choose_classes_takes_the_scale_that_fits():
    x = np.exp(X[:400] / 2)
    found, on_logs = (choose_classes(x, 2, transform=scale) for scale in ("auto", "log"))
    assert_array_equal(found.bic, on_logs.bic)


def test_given_classes_have_no_scale_to_choose():
    with pytest.raises(ValueError, match="must be None, 'log'"):
        Classes([0, 1], 1, transform="auto")


# What a fit shows


def test_the_repr_shows_the_verdicts():
    text = repr(fit_mixture(np.r_[X, 30]))
    assert text.endswith("threshold=3.36443, separated=True, gaussian=True, n_outliers=1)")
    assert repr(fit([X, X], Y, axis=1)).endswith("separated=2 of 2, gaussian=2 of 2)")


def test_the_table_of_priors_has_their_intervals():
    pytest.importorskip("pandas")
    found = Classes([0, 6], 1, labels=["well", "ill"]).fit_prior(X, by=np.arange(1000) % 2)
    ends = found.to_frame()[["prior_lower_ill", "prior_upper_ill"]]
    assert_array_equal(ends.T, np.array(found.prior_interval())[..., 1])
