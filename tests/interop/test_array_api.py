import itertools
import math
from functools import partial

import numpy as np
import pytest
from calls import CALLS, assert_exact, exact, exact_row, problems
from numpy.testing import assert_allclose
from oracle import Pair
from samples import any_magnitude, hard_families

import cgbthresh

pytest.importorskip("array_api_compat")
INF, NAN = math.inf, math.nan
NEED_ERFC = ("error_rates", "cut", "overlap")


class Library:
    """Arrays to and from one library, and its gradients."""

    def __init__(self, name):
        self.name, self.module = name, pytest.importorskip(name)
        self.array = self.module.numpy.asarray if name == "jax" else self.module.asarray

    def call(self, name, *arguments, **options):
        if self.name == "array_api_strict" and name in NEED_ERFC:
            pytest.skip("the standard has no erfc")
        arrays = [self.array(a) if isinstance(a, np.ndarray) else a for a in arguments]
        results = CALLS[name](*arrays, **options)
        assert {type(result) for result in results} == {type(self.array(1.0))}
        return [np.from_dlpack(result) for result in results]

    def gradients(self, function, arguments):
        """Of the sum of the function's values, with respect to each argument."""
        arrays = [self.array(np.array(a)) for a in arguments]
        if self.name == "jax":
            return self.module.grad(lambda a: function(*a).sum())(arrays)
        total = function(*(a.requires_grad_() for a in arrays)).sum()
        return self.module.autograd.grad(total, arrays, materialize_grads=True)


def using(name):
    library = Library(name)
    if name == "jax":
        before = library.module.config.jax_enable_x64
        library.module.config.update("jax_enable_x64", True)
    yield library
    if name == "jax":
        library.module.config.update("jax_enable_x64", before)


DIFFERENTIABLE = [pytest.param(name, marks=pytest.mark.slow) for name in ("jax", "torch")]


@pytest.fixture(params=["array_api_strict", *DIFFERENTIABLE])
def library(request):
    yield from using(request.param)


@pytest.fixture(params=DIFFERENTIABLE)
def autograd(request):
    yield from using(request.param)


N = 24  # one length throughout, since JAX compiles each operation for each shape


@pytest.mark.parametrize("name", CALLS)
def test_values(library, name, dtype):
    arguments = problems(N, dtype)
    results = library.call(name, *arguments)
    assert [r.dtype for r in results] == [r.dtype for r in CALLS[name](*arguments)]
    assert_exact(name, results, arguments, 500 * np.finfo(dtype).eps)


def test_hard_problems_keep_their_digits(library, dtype):
    families = hard_families(N, dtype)
    for beyond_the_limits in ("any distance", "any distance, two sigmas", "subnormal", "anything"):
        del families[beyond_the_limits]
    for family, arguments in families.items():
        arguments[4:] = [np.maximum(a, np.finfo(dtype).smallest_normal) for a in arguments[4:]]
        lower, upper, inside = library.call("boundaries", None, *arguments)
        for i, row in enumerate(zip(*arguments, strict=True)):
            pair = Pair(*row)
            *roots, winner = pair.boundaries()
            errors = map(partial(pair.error_of, dtype=dtype), (lower[i], upper[i]), roots)
            assert (inside[i], max(errors) < 3) == (winner, True), (family, row)


@pytest.mark.parametrize("name", CALLS)
def test_valid_input_never_gives_nan(library, name, dtype):
    rng, least = np.random.default_rng(0), np.finfo(dtype).smallest_normal
    for _ in range(20 if library.name == "jax" else 1):
        n = N if library.name == "jax" else 20_000
        x, mu1, sigma1, mu2, sigma2, *priors = np.maximum(any_magnitude(rng, (7, n), dtype), least)
        sigma2[::3], mu2[::4], x[::5], priors[0][::7] = sigma1[::3], -mu1[::4], -INF, 0
        assert not np.isnan(library.call(name, x, -mu1, sigma1, mu2, sigma2, *priors)).any()


@pytest.mark.parametrize("name", CALLS)
def test_conventions_are_those_of_numpy_arrays(library, name):
    cases = itertools.product(
        [-INF, 1, INF, NAN], [0], [1], [-3, 0, 3, INF], [0.5, 1, 2, 0], [0, 1, 2], [0, 1]
    )
    arguments = np.array(list(cases)).T.copy()
    results = library.call(name, *arguments, invalid="nan")
    assert_allclose(results, CALLS[name](*arguments, invalid="nan"), 1e-13)


def test_numbers_are_read_in_float64(library):
    mu = np.zeros(N, "float32")
    cuts = [
        (library.call("threshold", None, mu, 1, 3, 1, 1 - 1e-12), (1 - 1e-12, 1 - (1 - 1e-12))),
        (
            library.call("threshold", None, mu, 1, 3, 1, 1e-200, 1, cost2=1e200),
            (1e-200, 1, 1, 1e200),
        ),
        (library.call("threshold", None, mu, 1, [3], 1, None, mu + 0.25), (0.75, 0.25)),
    ]
    for (cut,), weights in cuts:
        assert cut.dtype == "float32"
        assert_allclose(cut, float(Pair(0, 1, 3, 1, *weights).threshold()), 1e-6)
    with pytest.raises(ValueError, match=r"sigma1 holds 1e-60, which is beyond .* float32"):
        library.call("threshold", None, mu, 1e-60, 3, 1)


def test_bad_input_raises_the_usual_errors(library):
    with pytest.raises(
        ValueError, match=r'sigma2\[1\] is -2.0 and must be positive.*invalid="nan"'
    ):
        library.call("threshold", None, 0, 1, 3, np.array([1.0, -2.0]))
    with pytest.raises(ValueError, match=r"prior1 is 1\.5 and must be from 0 to 1"):
        library.call("threshold", None, np.zeros(2), 1, 3, 1, 1.5)
    with pytest.raises(ValueError, match="sigma1 is 0 and"):
        library.call("threshold", None, np.zeros(0), 0, 3, 1)
    with pytest.raises(ValueError, match=r"do not broadcast together: mu1 \(2,\), mu2 \(3,\)"):
        library.call("threshold", None, np.zeros(2), 1, np.zeros(3), 1)
    with pytest.raises(TypeError, match="mu1 must hold real numbers"):
        library.call("threshold", None, np.zeros(2, complex), 1, 3, 1)


def test_results_stay_on_their_device():
    xp = pytest.importorskip("array_api_strict")
    mu = xp.asarray([0, 2], device=xp.Device("device1"))
    results = cgbthresh.boundaries(mu, 1, np.array([4, 6]), 1)
    assert {result.device for result in results} == {mu.device}
    assert [float(results.upper[i]) for i in range(2)] == [2, 4]
    with pytest.raises(ValueError, match=r"sigma1\[0\] is 0"):
        cgbthresh.threshold(0, mu, 3, 1)
    with pytest.raises(TypeError, match="need erfc, which array_api_strict does not have"):
        cgbthresh.overlap(mu, 1, 3, 1)


SMOOTH_POINTS = [
    (0.5, 0, 1, 3, 2, 0.25, 0.75),
    (0.5, 3, 0.5, -1, 0.25, 2, 1),
    (0.5, 0, 1, 3, 1, 1, 3),  # equal sigmas
    (1.5, 0, 1, 3, 1, 1, 1),  # and k = 0, and log-odds of 0
    (0.5, 3, 2, 0, 2, 1, 1),
    (0.5, 0, 1, 3, 2, 1, 2),  # k = 0 alone
    (1.0, 1, 1, 1, 2, 1, 1),  # equal means
    (0.0, 0, 2, 0, 1, 1, 1),
]


@pytest.mark.parametrize("name", CALLS)
def test_gradients_match_finite_differences_of_the_oracle(autograd, name):
    points, step = np.array(SMOOTH_POINTS * 3, float).T, 2.0**-40
    if name == "boundaries":  # at equal sigmas, the far crossing passes through infinity
        points[4] += 0.5 * (points[2] == points[4])
    which = int(name == "boundaries")
    found = autograd.gradients(lambda *a: CALLS[name](*a)[which], points)
    for j, i in itertools.product(range(7), range(len(SMOOTH_POINTS))):
        moved = points[:, i].copy()
        signed = -step if j == 1 else step  # keep mu2 >= mu1 at equal means
        moved[j] += signed
        rise = exact_row(name, *moved)[which] - exact_row(name, *points[:, i])[which]
        assert float(found[j][i]) == pytest.approx(float(rise / signed), 1e-8, 1e-9), (j, i)


@pytest.mark.parametrize("unit", [2.0**-100, 2.0**100])
def test_float32_gradients_in_extreme_units(autograd, unit):
    lengths = np.array(SMOOTH_POINTS * 3, "float32").T[1:5]
    usual, scaled = (autograd.gradients(cgbthresh.threshold, lengths * u) for u in (1, unit))
    assert_allclose(
        np.array([np.asarray(g) for g in scaled]), [np.asarray(g) for g in usual], 1e-5, 1e-6
    )


@pytest.mark.parametrize("name", CALLS)
def test_awkward_elements_leave_shared_gradients_alone(autograd, name):
    x, sigma2, prior1 = np.full(N, 0.5), np.full(N, 2.0), np.ones(N)
    sigma2[1:5], prior1[5:8] = (NAN, -1, 0, INF), (0, -1, NAN)
    x[8:11], sigma2[11], x[11] = (INF, -INF, NAN), 1, INF
    awkward = slice(1, 12 if name in ("log_odds", "posterior") else 5 if name == "overlap" else 8)

    def gradients(x, sigma2, prior1):
        x, sigma2, prior1 = map(autograd.array, (x, sigma2, prior1))

        def function(mu1, sigma1, mu2, prior2):
            return CALLS[name](x, mu1, sigma1, mu2, sigma2, prior1, prior2, invalid="nan")[0]

        return [float(g) for g in autograd.gradients(function, [0.0, 1.0, 3.0, 1.0])]

    assert np.isfinite(gradients(x, sigma2, prior1)).all()
    if name != "cut":  # a cut has error rates whatever the weights
        only_awkward = (np.resize(a[awkward], N) for a in (x, sigma2, prior1))
        assert gradients(*only_awkward) == [0, 0, 0, 0]


def test_traced_invalid_elements_become_nan(autograd):
    module, sigmas = autograd.module, autograd.array(np.array([2, -1], "float32"))
    expected = [*exact("threshold", 0, 0, 1, 3, 2), NAN]

    def cut(sigma):
        return cgbthresh.threshold(0, 1, 3, sigma)

    assert_allclose(module.vmap(cut)(sigmas), expected, 1e-6)
    if autograd.name == "jax":
        assert_allclose(module.jit(cut)(sigmas), expected, 1e-6)
    grad = module.grad if autograd.name == "jax" else module.func.grad
    with pytest.raises(ValueError, match=r"sigma2 is -1\.0 and must be positive"):
        grad(cut)(sigmas[1])


def test_vmap_over_x_alone_gives_nan_for_invalid_parameters(autograd):
    x, sigma = autograd.array(np.zeros(3)), autograd.array(np.array([2.0, -1.0]))
    found = autograd.module.vmap(lambda x: cgbthresh.posterior(x, 0, 1, 3, sigma))(x)
    assert_allclose(found, [[*exact("posterior", 0, 0, 1, 3, 2), NAN]] * 3, 1e-13)


@pytest.mark.slow
@pytest.mark.parametrize("name", CALLS)
def test_valid_input_passes_the_nan_check_of_jax(name):
    jax, arguments = pytest.importorskip("jax"), problems(N, "float32")
    with jax.debug_nans(True):
        results = Library("jax").call(name, *arguments)
    assert_exact(name, results, arguments, 500 * np.finfo("float32").eps)


@pytest.mark.slow
def test_jit_keeps_the_scaling_without_float64():
    jax = pytest.importorskip("jax")
    for family in ("any unit", "near the largest", "close sigmas"):
        arguments = hard_families(N, "float32")[family]
        cuts = np.asarray(jax.jit(cgbthresh.threshold)(*arguments))
        for cut, *row in zip(cuts, *arguments, strict=True):
            pair = Pair(*row)
            assert pair.error_of(cut, pair.threshold(), "float32") < 3, (family, row)


@pytest.mark.slow
def test_libraries_do_not_mix():
    jax, xp = pytest.importorskip("jax"), pytest.importorskip("array_api_strict")
    with pytest.raises(TypeError, match="the arrays must be of one library"):
        cgbthresh.threshold(jax.numpy.zeros(2), 1, xp.ones(2), 1)


def test_a_bad_array_is_refused_beside_an_empty_one(library):
    empty, sigma = library.array(np.zeros((0, 1))), library.array(np.array([1.0, -1.0]))
    with pytest.raises(ValueError, match=r"sigma1\[1\] is -1"):
        cgbthresh.threshold(empty, sigma, 3, 2)
    assert cgbthresh.threshold(empty, abs(sigma), 3, 2).shape == (0, 2)
