import importlib.metadata
import pickle

import numpy as np
import pytest
from calls import CALLS, assert_exact, problems
from oracle import Pair
from processes import run_python

import cgbthresh
from cgbthresh._numba import register

numba = pytest.importorskip("numba")
pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("compiled")]


@pytest.fixture(autouse=True)
def registered():
    register()  # a checkout that is built but not installed has no entry point


def test_every_function():
    @numba.njit
    def everything(x, m1, s1, m2, s2, p1, p2):
        return (
            (cgbthresh.threshold(m1, s1, m2, s2, p1, p2),),
            cgbthresh.boundaries(m1, s1, m2, s2, p1, p2),
            (cgbthresh.log_odds(x, m1, s1, m2, s2, p1, p2),),
            (cgbthresh.posterior(x, m1, s1, m2, s2, p1, p2),),
            cgbthresh.error_rates(m1, s1, m2, s2, p1, p2),
            cgbthresh.error_rates(m1, s1, m2, s2, p1, p2, at=x),
            (cgbthresh.overlap(m1, s1, m2, s2),),
        )

    for row in np.transpose(problems(10)).tolist():
        for name, results in zip(CALLS, everything(*row), strict=True):
            assert_exact(name, results, row)
            assert repr(results) == repr(CALLS[name](*row))


def test_priors_costs_and_types_of_number():
    @numba.njit
    def cuts(p, give):
        return (
            cgbthresh.threshold(np.uint8(0), np.float32(1), 3, 2),
            cgbthresh.threshold(0, 1, 3, 2, p),
            cgbthresh.threshold(0, 1, 3, sigma2=2, prior2=p),
            cgbthresh.threshold(0, 1, 3, 2, None, None, cost2=p, cost1=3),
            cgbthresh.threshold(0, 1, 3, 2, p if give else None),
            cgbthresh.threshold(0, 1, 3, 2, None if give else p),
        )

    weights = [(), (0.25, 0.75), (0.75, 0.25), (3, 0.25), (0.25, 0.75), ()]
    expected = [float(Pair(0, 1, 3, 2, *each).threshold()) for each in weights]
    assert cuts(0.25, True) == pytest.approx(expected, 1e-14)


def test_invalid_input():
    raising = numba.njit(
        lambda sigma, prior: cgbthresh.threshold(0, sigma, 3, 2, prior, invalid="raise")
    )
    with pytest.raises(ValueError, match=r'sigma1 is -1.0 and must be positive.*"nan"') as caught:
        raising(-1.0, 0.5)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    with pytest.raises(ValueError, match=r"prior1 is 1\.5 and must be from 0 to 1"):
        raising(1.0, 1.5)
    assert np.isnan(raising(np.nan, 0.5))
    quiet = numba.njit(lambda sigma: cgbthresh.boundaries(0, sigma, 3, 2, invalid="nan"))
    np.testing.assert_array_equal(quiet(-1.0), [np.nan, np.nan, 0])


def test_an_invalid_element_does_not_cut_a_parallel_loop_short():
    @numba.njit(parallel=True)
    def cuts(sigmas):
        result = np.zeros(len(sigmas))
        for i in numba.prange(len(sigmas)):
            result[i] = cgbthresh.threshold(0, 1, 3, sigmas[i])
        return result

    np.testing.assert_array_equal(cuts(np.tile([-1.0, 1], 4)), [np.nan, 1.5] * 4)


def test_what_cannot_be_compiled_is_named():
    with pytest.raises(numba.TypingError, match="mu1 must be a real number inside Numba"):
        numba.njit(lambda mu: cgbthresh.threshold(mu, 1, 3, 2))(np.zeros(2))
    with pytest.raises(numba.TypingError, match="invalid must be the constant 'raise' or 'nan'"):
        numba.njit(lambda: cgbthresh.threshold(0, 1, 3, 2, invalid="skip"))()


def test_a_parallel_loop_is_cached_across_processes(tmp_path):
    entries = importlib.metadata.entry_points(group="numba_extensions")
    if not any(entry.module.startswith("cgbthresh.") for entry in entries):
        pytest.skip("cgbthresh is not installed, so Numba cannot find it")
    (tmp_path / "loop.py").write_text("""
import numba, numpy, cgbthresh

@numba.njit(parallel=True, cache=True)
def cuts(means):
    result = numpy.empty(len(means))
    for i in numba.prange(len(means)):
        result[i] = cgbthresh.boundaries(0, 1, means[i], 1).upper
    return result
""")
    code = f"""
        import sys, numpy
        sys.path.insert(0, {str(tmp_path)!r})
        from loop import cuts
        print(cuts(numpy.array([2.0, 4.0, 6.0])).tolist(), len(cuts.stats.cache_hits))
    """
    for hits in (0, 1):
        done = run_python(code, PYTHONWARNINGS="error", NUMBA_CACHE_DIR=str(tmp_path))
        assert done.stdout.strip() == f"[1.0, 2.0, 3.0] {hits}"
