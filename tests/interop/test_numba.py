import importlib.metadata
import pickle

import numpy as np
import pytest
from calls import CALLS, assert_exact, problems
from oracle import Pair
from processes import run_python
from samples import kinds_of_samples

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


@pytest.mark.filterwarnings("ignore:.*not separated")
def test_find_threshold_gives_the_bits_of_python(seed):
    compiled = numba.njit(lambda x: cgbthresh.find_threshold(x))
    long = kinds_of_samples(100_000, seed)
    levels = np.round(long["gaussian"] * 10)
    for x in (
        *kinds_of_samples(500, seed).values(),
        np.empty(0),
        long["lognormal"][::-3],
        long["lognormal"].astype("float32"),
        long["bilevel"],
        levels.astype("int8"),
        (levels + 100).astype("uint8"),
        (long["gaussian"] * 2000).astype("int64"),  # counted, where floats would be pooled
        (long["gaussian"] * 1e6).astype("int64"),
    ):
        expected = cgbthresh.find_threshold(x, invalid="nan")
        for name, value in compiled(x)._asdict().items():
            np.testing.assert_array_equal(value, getattr(expected, name), name)


def test_find_threshold_raises_only_on_request():
    raising = numba.njit(lambda x: cgbthresh.find_threshold(x, invalid="raise").threshold)
    assert raising(np.repeat([0.5, 4.5], 50)) == 2.5
    with pytest.raises(ValueError, match="x has no samples"):
        raising(np.full(3, np.nan))


def test_what_cannot_be_compiled_is_named():
    with pytest.raises(numba.TypingError, match="mu1 must be a real number inside Numba"):
        numba.njit(lambda mu: cgbthresh.threshold(mu, 1, 3, 2))(np.zeros(2))
    for x in (np.zeros((2, 2)), np.zeros(2, complex), 1.0):
        with pytest.raises(numba.TypingError, match="x must be a 1-D array of real numbers"):
            numba.njit(lambda x: cgbthresh.find_threshold(x))(x)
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

@numba.njit(parallel=True, cache=True)
def splits(rows):
    result = numpy.empty(len(rows))
    for i in numba.prange(len(rows)):
        result[i] = cgbthresh.find_threshold(rows[i]).threshold
    return result, cgbthresh.find_threshold(rows[0])
""")
    code = f"""
        import sys, numpy
        sys.path.insert(0, {str(tmp_path)!r})
        from loop import cuts, splits
        print(cuts(numpy.array([2.0, 4.0, 6.0])).tolist(), len(cuts.stats.cache_hits))
        found, first = splits(numpy.repeat([[0.5, 4.5], [1.5, 6.5]], 50, axis=1))
        print(found.tolist(), first.separated, len(splits.stats.cache_hits))
    """
    for hits in (0, 1):
        done = run_python(code, PYTHONWARNINGS="error", NUMBA_CACHE_DIR=str(tmp_path))
        assert done.stdout.splitlines() == [f"[1.0, 2.0, 3.0] {hits}", f"[2.5, 4.0] True {hits}"]
