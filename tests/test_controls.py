"""Samples of known classes beside the unlabelled ones."""

import numpy as np
import pytest

from cgbthresh import Classes, Sketch, find_threshold, fit_mixture

pytestmark = pytest.mark.filterwarnings("ignore:.*(not separated|did not converge)")
on_each_backend = pytest.mark.usefixtures("backend")
FITS = {"cut": lambda *a, **k: find_threshold(*a, **k).model, "mixture": fit_mixture}
either_fit = pytest.mark.parametrize("fit", FITS.values(), ids=FITS)


def well(r, positives=0, drift=0):
    negatives = np.r_[r.normal(8500, 280, 13_000), r.normal(5200, 400, 80)] + drift
    return np.r_[negatives, r.normal(18_500, 400, positives)]


def two(r, sizes=(700, 300), distance=7):
    return r.normal(np.repeat([0, distance], sizes))


@on_each_backend
@pytest.mark.parametrize("drift", [-300, 0, 300])
@pytest.mark.parametrize("positives", [0, 1, 3, 50])
def test_a_well_calls_only_what_its_control_lacks(positives, drift):
    r = np.random.default_rng(0)
    x = np.array([well(r, positives, drift) for _ in range(3)])
    split = find_threshold(x, axis=1, controls=(well(r), None))
    assert (x > split.threshold[:, None]).sum(axis=1).tolist() == [positives] * 3
    assert positives == 3 or (split.separated == (positives > 3)).all()


@on_each_backend
@either_fit
@pytest.mark.parametrize("sign", [1, -1])
def test_a_well_like_its_control_is_all_of_that_class(fit, sign):
    r = np.random.default_rng(0)
    x, controls = sign * well(r), (sign * well(r), None)[::sign]
    model = fit(x, controls=controls)
    assert (model.classify(x) == (sign > 0)).sum() <= 3
    assert not model.separated


@either_fit
@pytest.mark.parametrize("n_controls", [30, 1000])
def test_one_gaussian_like_its_controls_gets_a_cut_above_it(fit, n_controls):
    r = np.random.default_rng(0)
    x = r.normal(size=(100, 1000))
    model = fit(x, axis=1, controls=(r.normal(size=(100, n_controls)), None))
    assert np.mean((x > model.threshold[:, None]).mean(axis=1) < 0.03) > 0.9
    assert not model.separated.any()


@on_each_backend
@either_fit
@pytest.mark.parametrize(("sizes", "given"), [((0, 300), 1), ((0, 300), 2), ((300, 0), 2)])
def test_samples_that_are_all_of_one_class_are_called_so(fit, sizes, given):
    r = np.random.default_rng(0)
    x, controls = two(r, sizes), [*two(r, (30, 30)).reshape(2, 30)[:given], None][:2]
    model = fit(x, controls=controls)
    assert np.mean(model.classify(x) == bool(sizes[1])) > 0.99
    assert model.prior[int(not sizes[1])] < 0.01
    assert given == 1 or not model.separated


@on_each_backend
def test_controls_say_which_groups_belong_together():
    r = np.random.default_rng(0)
    x = r.normal(np.repeat([0, 10, 20], 500))
    for controls, called in [((x[::34][:30], None), 500), ((x[:30], None), 1000)]:
        split = find_threshold(x, controls=controls)
        assert (x > split.threshold).sum() == called
        assert split.confidence > 0.9


@on_each_backend
@either_fit
def test_controls_leave_the_priors_alone_and_wrong_ones_do_little_harm(fit):
    r = np.random.default_rng(0)
    x, lower = two(r, (70, 30), 10), np.r_[r.normal(0, 1, 500), [10] * 20, -9999]
    model = fit(x, controls=(lower, np.r_[r.normal(10, 1, 10), 0]))
    np.testing.assert_allclose(model.n, [70, 30], atol=1e-3)
    assert model.separated
    assert 4 < model.threshold < 6.5


@on_each_backend
def test_far_apart_the_classes_are_those_of_samples_and_controls_together():
    r = np.random.default_rng(0)
    x, controls = r.normal(np.repeat([0, 50, 100], 20)), [r.normal(0, 1, 9), None, [99, 100, 102]]
    classes = np.r_[x[:20], controls[0]], x[20:40], np.r_[x[40:], controls[2]]
    model = fit_mixture(x, 3, controls=controls)
    np.testing.assert_allclose(model.mu, [own.mean() for own in classes], 1e-9)
    np.testing.assert_allclose(model.sigma, [own.std() for own in classes], 1e-8)
    pooled = np.sqrt(sum(own.var() * len(own) for own in classes) / 72)
    np.testing.assert_allclose(fit_mixture(x, 3, controls=controls, equal_sigma=True).sigma, pooled)


@on_each_backend
@pytest.mark.parametrize("limits", [None, (0, None)])
def test_a_floor_censors_the_controls_too(limits):
    r = np.random.default_rng(0)
    x, controls = two(r, (600, 400)).clip(0), r.normal(0, 1, 3000).clip(0)
    model = fit_mixture(x, controls=(controls, None), limits=limits)
    np.testing.assert_allclose([model.mu[0], model.sigma[0]], [0, 1], atol=0.06)


@on_each_backend
def test_controls_decide_whether_a_fill_value_is_a_class():
    r = np.random.default_rng(0)
    x = np.r_[np.zeros(300), r.normal(100, 5, 300), r.normal(140, 5, 300)]
    assert 110 < fit_mixture(x, controls=(r.normal(100, 5, 20), None)).threshold < 130
    assert 0 < fit_mixture(x[:600], controls=(np.zeros(20), None)).threshold < 80
    assert not fit_mixture(x[:600], controls=(r.normal(100, 5, 20), None)).separated


@on_each_backend
@pytest.mark.parametrize("positives", [3, 100])
def test_a_mixture_calls_far_positives_beside_debris(positives):
    r = np.random.default_rng(0)
    x = well(r, positives)
    assert fit_mixture(x, controls=(well(r), None)).classify(x).sum() == positives


@on_each_backend
@pytest.mark.parametrize(
    ("sizes", "distance", "means"),
    [((700, 300), 10, (None, 20)), ((4900, 100), 20, (-4, None)), ((13_000, 6), 35, (-4, None))],
)
def test_controls_beyond_all_samples_leave_their_clear_split(sizes, distance, means):
    r = np.random.default_rng(0)
    x, controls = two(r, sizes, distance), [mean and r.normal(mean, 1, 3000) for mean in means]
    assert (x > find_threshold(x, controls=controls).threshold).sum() == sizes[1]


@pytest.mark.parametrize("background", [0, 0.05, 1])
def test_controls_that_lack_the_samples_background_leave_their_clear_split(background):
    r = np.random.default_rng(0)
    x = r.poisson([4] * 2000 + [60] * 800, (10, 2800))
    split = find_threshold(x, axis=1, controls=(r.poisson(background, 200), None))
    assert ((split.threshold > 12) & (split.threshold < 40)).all()


@pytest.mark.parametrize("n_controls", [30, 5000])
@pytest.mark.parametrize("n_unstained", [0, 150])
def test_a_stained_tube_within_the_tail_of_its_blank_is_called(n_controls, n_unstained):
    r = np.random.default_rng(0)
    x = np.c_[r.lognormal(3, 1, (10, n_unstained)), r.lognormal(6, 0.5, (10, 5000))]
    split = find_threshold(x, axis=1, controls=(r.lognormal(3, 1, (10, n_controls)), None))
    assert ((x > split.threshold[:, None])[:, n_unstained:].mean(axis=1) > 0.95).all()


@pytest.mark.parametrize("distance", [2, 2.5, 3])
def test_a_few_true_controls_rarely_spoil_the_cut_of_classes_that_overlap(distance):
    r = np.random.default_rng(0)
    truth = r.random((300, 500)) < r.uniform(0.25, 0.7, (300, 1))
    x = r.normal(100 + 10 * distance * truth, 10).astype(np.uint8)
    controls = r.normal(100, 10, (300, 30)).astype(np.uint8)
    alone, helped = (
        np.mean((x > find_threshold(x, axis=1, **known).threshold[:, None]) != truth, axis=1)
        for known in ({}, {"controls": (controls, None)})
    )
    assert helped.mean() < alone.mean() + 0.002
    assert np.mean(helped > alone + 0.1) < 0.02


def test_the_cut_below_a_stained_tube_lies_above_its_blank():
    r = np.random.default_rng(0)
    x, blank = r.lognormal(6, 0.4, (10, 5000)), r.lognormal(3, 0.6, 5000)
    split = find_threshold(x, axis=1, controls=(blank, None))
    assert (np.quantile(blank, 0.95) < split.threshold).all()
    assert (split.threshold < np.quantile(x, 0.01)).all()


def test_the_intervals_of_a_mixture_with_controls_cover():
    r = np.random.default_rng(0)
    x = r.normal(2.5 * (r.random((1500, 1000)) < 0.3))
    model = fit_mixture(x, axis=1, controls=(r.normal(size=(1500, 100)), None), equal_sigma=True)
    cut = 1.25 + np.log(7 / 3) / 2.5
    for (low, high), truth in (model.interval(), cut), (model.prior_interval(), [0.7, 0.3]):
        assert 0.93 < np.mean((low <= truth) & (truth <= high)) < 0.97


@either_fit
def test_the_backends_agree(fit, core_and_fallback):
    r = np.random.default_rng(0)
    x = np.exp([two(r, (300 - k, k), d) for k in (0, 5, 100, 300) for d in (2, 4, 7)]).round(1) + 1
    for controls in (np.exp(r.normal(0, 1, 30)) + 1, None), ([1.5, 2, 3], [50, 60, 2]):
        *others, last = core_and_fallback(lambda c=controls: fit(x, axis=1, controls=c))
        for model in others:
            np.testing.assert_allclose(model.threshold, last.threshold, 1e-4)
            np.testing.assert_array_equal(model.separated, last.separated)


@either_fit
def test_each_problem_gets_its_own_controls(fit):
    r = np.random.default_rng(0)
    x = np.array([two(r, distance=3) + shift for shift in (0, 1, 2)])
    lower = r.normal([[0], [1], [2]], size=(3, 40))
    alone = [fit(own, controls=(c, None)).threshold for own, c in zip(x, lower, strict=True)]
    by_key = dict(zip("cbaz", [*lower[::-1], [0]], strict=True))
    for model in (
        fit(x, axis=1, controls=(lower, None)),
        fit(x.T, axis=0, controls=[lower.T.tolist(), None]),
        fit([x, x], axis=-1, controls=(lower, None))[1],
        fit(x.ravel(), by=np.repeat(list("abc"), 1000), controls=(by_key, None)),
    ):
        np.testing.assert_array_equal(model.threshold, alone)


@either_fit
def test_absent_controls_change_nothing(fit):
    x = two(np.random.default_rng(0))
    for controls in (None, None), ([], [np.nan]):
        assert fit(x, controls=controls).threshold == fit(x).threshold


@on_each_backend
@either_fit
@pytest.mark.parametrize(
    ("controls", "error", "message"),
    [
        (([5, 6], [0, 1]), ValueError, "controls of a lower class lie above"),
        (([True, False], None), TypeError, r"pass x\[mask\], not the mask"),
        ((np.zeros((3, 5)), None), ValueError, r"has shape \(3,\), but needs one value for each"),
        (np.zeros(5), TypeError, "an entry for each of the 2 classes"),
        (([0],), TypeError, "an entry for each of the 2 classes"),
        ((["a"], None), TypeError, r"controls\[0\]"),
        (({"a": [0]}, None), ValueError, r"controls\[0\] lacks the group 'b'"),
        ((None, {"z": [0]}), ValueError, r"controls\[1\] lacks the group 'a'"),
    ],
)
def test_bad_controls(fit, controls, error, message):
    with pytest.raises(error, match=message):
        fit(np.arange(20), by=["a", "b"] * 10, controls=controls)


def awkward(r, size):
    x = r.normal(r.choice([0, 5, 40], size)) * r.choice([1, 1, 1e-300, 1e300])
    return [x, x.round(), np.full(size, 3.0), np.where(r.random(size) < 0.3, 0, x)][r.integers(4)]


@on_each_backend
def test_awkward_samples_controls_and_bins_get_an_answer_or_are_invalid(seed):
    r = np.random.default_rng(seed)
    for _ in range(40):
        x = awkward(r, r.choice([1, 3, 60]))
        if r.random() < 0.4:
            edges = np.r_[-np.inf, np.unique(np.r_[-1, 1, awkward(r, 12)]), np.inf]
            x = Sketch.from_histogram(np.histogram(x, edges)[0], edges)
        controls = [awkward(r, r.choice([0, 1, 20])) for _ in range(2)]
        known = {"controls": controls, "limits": (r.choice([-np.inf, 0]), None), "invalid": "nan"}
        split = find_threshold(x, within=(r.choice([-np.inf, 2]), None), **known)
        assert np.isnan(split.threshold) == np.isnan(split.confidence)
        model = fit_mixture(x, transform=r.choice([None, "sqrt"]), **known)
        assert np.isfinite(model.mu).all() or not model.converged
        assert Classes([0, 5], 1e308).fit_prior(x).prior.sum() == pytest.approx(1)
