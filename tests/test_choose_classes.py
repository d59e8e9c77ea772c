"""choose_classes, on mixtures whose number of classes is known."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cgbthresh import Choice, choose_classes, fit_mixture

pytestmark = pytest.mark.usefixtures("backend")


def three(n, sigma=(1, 1, 1)):
    r = np.random.default_rng(0)
    classes = r.integers(0, 3, n)
    return r.normal(8 * classes, np.take(sigma, classes))


@pytest.mark.parametrize(("n", "sigma"), [(500, (1, 1, 1)), (50_000, (0.5, 1, 2))])
def test_the_table_holds_the_bic_of_each_fit(n, sigma):
    x = three(n, sigma)
    choice = choose_classes(x, 4)
    assert choice[:2] == (3, sigma[0] == sigma[1])
    assert_allclose(choice.bic[0], 2 * np.log(n) + n * (1 + np.log(2 * np.pi * x.var())))
    for k, e in (2, 0), (2, 1), (3, 0), (3, 1):
        assert choice.bic[k - 1, e] == pytest.approx(fit_mixture(x, k, equal_sigma=e).bic, 1e-6)


def test_one_gaussian_is_one_class(backend):
    x = np.random.default_rng(0).normal(size=(10 if backend == "numpy" else 100, 100))
    assert np.mean(choose_classes(x, 4, axis=1).n_classes == 1) >= 0.95


@pytest.mark.parametrize(("n", "n_bins"), [(10**8, 9000), (10**9, 20_000)])
def test_pooling_a_huge_sample_makes_no_class(n, n_bins, backend):
    if backend == "numpy":
        pytest.skip("the fallback takes 20 s to fit five classes to one")
    x = np.linspace(-7, 7, n_bins)
    density = np.exp(-x * x / 2)
    counts = np.random.default_rng(0).multinomial(n, density / density.sum())
    assert choose_classes(x, 5, weights=counts).n_classes == 1


@pytest.mark.parametrize(
    ("spoil", "options"),
    [
        (lambda x: x.clip(0, 16), {}),
        (lambda x: x.clip(0, 16), {"limits": (0, 16)}),
        (lambda x: [*x, 1e9], {}),
        (lambda x: [*x, 8.5, 8.5001, 8.5002], {}),
        (lambda x: [*x, *[9e36] * 3], {}),
        (lambda x: [*x, *[4] * 200], {}),
        (lambda x: np.exp(x / 4), {"transform": "log"}),
        (lambda x: np.exp(x / 3).round(), {"transform": "log"}),
    ],
)
def test_no_class_is_degenerate(spoil, options):
    assert choose_classes(spoil(three(600)), 4, **options).n_classes == 3


def test_a_far_tie_is_a_class_beside_a_lone_sample():
    x = np.r_[np.random.default_rng(0).normal(0, 0.12, 105), 0.984, np.ones(74)]
    assert choose_classes(x, 3).n_classes == 2


@pytest.mark.parametrize("far", [33, 40])
def test_three_far_samples_that_lie_together_are_a_class(far):
    """As in the velocities of galaxies, where the nearer case has an Ashman's D of about 7."""
    mixture = pytest.importorskip("sklearn.mixture").GaussianMixture
    r = np.random.default_rng(0)
    x = np.r_[r.normal(10, 0.5, 7), r.normal(21, 2.2, 72), far + np.array([-1, -0.2, 1.2])]
    reference = mixture(3, means_init=[[10], [21], [far]], tol=1e-10, reg_covar=0, random_state=0)
    choice = choose_classes(x, 3)
    assert choice.n_classes == 3
    assert choice.bic[2, 0] == pytest.approx(reference.fit(x[:, None]).bic(x[:, None]))


@pytest.mark.parametrize(("share", "sigma"), [(0.3, 3), (0.45, 5)])
def test_samples_set_to_the_median_of_rounded_data_are_no_class(share, sigma):
    r = np.random.default_rng(0)
    x = (r.random(30_000) > share) * r.normal(0, sigma, 30_000).round()
    assert choose_classes(x, 3).n_classes == 1


def test_a_count_that_leaves_out_most_samples_warns():
    r = np.random.default_rng(0)
    x = [r.normal(5 * r.integers(0, 3, 2000), sigma).round() for sigma in (0.2, 1)]
    with pytest.warns(UserWarning, match="samples on a few tied values.* 1 of 2 problems"):
        assert choose_classes(x, 3, axis=1).n_classes[1] == 3


def test_small_and_invalid_problems():
    x = np.full((4, 100), np.nan)
    x[0], x[1, :2], x[2] = np.arange(100) % 2, [1, 2], 7
    choice = choose_classes(x, 3, axis=1, invalid="nan")
    assert_array_equal(choice.n_classes, [1, 1, -1, -1])
    assert_array_equal(np.isnan(choice.bic).sum(axis=(1, 2)), [4, 4, 6, 6])
    with pytest.raises(ValueError, match=r"x\[2, :\]: it has no spread"):
        choose_classes(x[:3], axis=1)
    with pytest.raises(ValueError, match="most is 0 and must be from 1 to 32"):
        choose_classes(x, 0)


def test_weights():
    values, counts = np.unique(three(3000).round(1), return_counts=True)
    expected = choose_classes(values.repeat(counts), 4)
    assert_allclose(choose_classes(values, 4, weights=counts).bic, expected.bic)
    choice = choose_classes(values, 4, weights=counts / 2, weights_are="counts")
    assert choice.n_classes == 3
    assert type(pickle.loads(pickle.dumps(choice))) is Choice


def test_columns_and_groups_are_labelled():
    pd = pytest.importorskip("pandas")
    table = pd.DataFrame({"a": three(300), "b": np.random.default_rng(1).normal(size=300)})
    long = table.melt()
    for choice in (choose_classes(table, 3), choose_classes(long.value, 3, by=long.variable)):
        assert (choice.n_classes.to_dict(), choice.bic.shape) == ({"a": 3, "b": 1}, (2, 3, 2))
