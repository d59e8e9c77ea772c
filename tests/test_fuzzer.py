"""A quick run of fuzzer.py, and the faults that it and its like have found."""

import fuzzer
import numpy as np
import pytest

from cgbthresh import Classes, Sketch, choose_classes, find_threshold, fit, fit_mixture

pytestmark = [pytest.mark.usefixtures("backend"), pytest.mark.filterwarnings("ignore::UserWarning")]

HAVE_FAILED = {
    "cutpoint": [2420, 3166],
    "fit_mixture": [281, 2605, 14429, 14869, 1058535],
    "find_threshold": [3924, 12304, 106668, 13024, 1006646],
    "threshold_minimum_error": [100341, 102309],
    "fit": [250232],
    "damaged_sketch": [137447],
}


@pytest.mark.parametrize("first", range(len(fuzzer.CASES)), ids=lambda i: fuzzer.CASES[i].__name__)
def test_extreme_input_gives_a_sound_result_or_a_refusal(first, backend):
    count = 6 if backend == "numpy" else 40
    seeds = range(first, count * len(fuzzer.CASES), len(fuzzer.CASES))
    assert sum(map(fuzzer.run, seeds)) > 0


@pytest.mark.parametrize(("case", "seed"), [(c, s) for c in HAVE_FAILED for s in HAVE_FAILED[c]])
def test_seeds_that_have_failed(case, seed):
    fuzzer.run(seed, getattr(fuzzer, case))  # which asserts what must hold


@pytest.mark.parametrize("counts", [[1000, 5e-324], [5e-324, 1000]], ids=str)
@pytest.mark.parametrize("edges", [[0, 1, 5], [0, 4, 5]], ids=str)
def test_the_least_count_is_no_class(counts, edges):
    cut, separated, model = find_threshold(
        Sketch.from_histogram(counts, edges, weights_are="counts")
    )
    assert edges[0] < cut < edges[-1]
    assert not separated
    assert model.prior.sum() == pytest.approx(1)


def test_the_least_weights_give_the_cut_of_any_others():
    cut, separated, model = find_threshold([1e300], weights=[5e-324], weights_are="survey")
    assert (cut, separated, *model.prior) == (1e300, False, 1, 0)
    x = np.random.default_rng(0).normal(np.arange(400) % 2 * 8)
    split = find_threshold(x, weights=np.full(400, 5e-324), weights_are="survey")
    assert split.threshold == pytest.approx(find_threshold(x).threshold)
    assert split.separated


def test_the_fits_refuse_counts_that_would_cost_them_their_digits():
    x, least = np.array([1.0, 2, 4, 11, 12, 15]), np.full(6, 1e-322)
    for call in (
        lambda: fit(x, x > 5, weights=least, weights_are="counts"),
        lambda: choose_classes(x, weights=least, weights_are="counts"),
        lambda: find_threshold(x, weights=least, weights_are="counts"),
        lambda: Classes([2, 12], 1).fit_prior(x, weights=least, weights_are="counts"),
    ):
        with pytest.raises(ValueError, match="weighs under 1e-303 in all, so multiply"):
            call()
    with pytest.raises(ValueError, match="variance beyond the range of float64"):
        fit(x * 1e-15, x > 5, weights=np.full(6, 1e-292), weights_are="counts")


def test_a_mixture_may_span_all_the_floats():
    x = np.random.default_rng(0).normal(np.repeat([-1.6, 1.6], [950, 50]), 0.02)
    np.testing.assert_allclose(fit_mixture(x * 1e308).mu, fit_mixture(x).mu * 1e308, 1e-9)


@pytest.mark.filterwarnings("ignore:.*did not converge")
def test_zeros_stay_below_a_limit_that_censors_all_other_counts():
    counts = np.r_[[0] * 30, 1:71]
    model = fit_mixture(counts, transform="log", limits=(None, 0.1), trim=True)
    assert model.n.sum() == pytest.approx(100)


def test_values_that_meet_on_the_scale_are_one_level():
    x = np.r_[np.random.default_rng(0).normal(size=398) * 1e-301, 1e-17, 1e-17]
    assert choose_classes(x, transform=("asinh", 1e300), most=1).n_classes == 1


def test_open_bins_beside_the_last_floats_keep_their_counts():
    edges = [-np.inf, -1.7e308, 0, 1.7e308, np.inf]
    assert repr(Sketch.from_histogram([1, 2, 3, 4], edges)) == "Sketch(weight=10, bins=4)"


def test_a_count_of_classes_is_never_missing_unasked():
    sketch = Sketch.from_histogram([50, 0, 90], [-np.inf, 1, 2, np.inf])  # which no sigma fits best
    with pytest.raises(ValueError, match="no fit converges"):
        choose_classes(sketch)
    assert choose_classes(sketch, invalid="nan").n_classes == -1


@pytest.mark.filterwarnings("ignore:.*did not converge")
def test_the_ends_of_an_interval_are_in_order_whatever_overflows():
    lower, upper = Classes([0, 1e300], 1).fit_prior([0, 0, 1e300]).interval()
    assert lower <= 5e299 <= upper
    model = fit([1, 2, 50, 70], [0, 0, 1, 1], weights=[1e40, 1e40, 1e10, 1e10])
    lower, upper = model.prior_interval()
    assert (lower <= upper).all()


def test_a_cofactor_whose_inverse_overflows():
    x = np.array([0, 1, 3, 2000, 5000, 9000]) * 2.0**-1060
    model = fit(x, [0, 0, 0, 1, 1, 1], transform=("asinh", 2.0**-1060))
    assert model.mu == pytest.approx(np.arcsinh([[0, 1, 3], [2000, 5000, 9000]]).mean(axis=1))
