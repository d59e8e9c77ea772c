import os

import numpy as np
import pytest
from calls import CALLS, assert_exact, problems
from samples import assert_same_bits

import cgbthresh
from cgbthresh import _backend

dask, da = pytest.importorskip("dask"), pytest.importorskip("dask.array")


def never(*args, **options):
    pytest.fail("a lazy array was computed")


@pytest.mark.parametrize("name", CALLS)
def test_any_chunks_broadcast_lazily(name, dtype):
    x, mu1, sigma1, mu2, sigma2, prior1, _ = problems((4, 5), dtype)
    arguments = x, mu1, sigma1[0], mu2[:, :1], sigma2, prior1[0, 0, ...], 0.5
    lazy = [da.from_array(a, chunks=1 + i % 3) for i, a in enumerate(arguments[:4])]
    with dask.config.set(scheduler=never):
        results = CALLS[name](*lazy, sigma2, da.from_array(arguments[5]), 0.5)
    for result, expected in zip(results, CALLS[name](*arguments), strict=True):
        assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
        assert_same_bits(result.compute(), expected)


def test_an_array_far_beyond_memory():
    x = da.full((100_000, 1_000_000), 1.5, chunks=(2_000, 1_000))
    with dask.config.set(scheduler=never):
        upper = cgbthresh.boundaries(x, 1, 2.5, 1).upper
    assert upper.size == 10**11
    assert upper[-1, -2:].compute().tolist() == [2, 2]


def test_scalars_masks_and_chunks_of_unknown_size():
    mu = da.arange(6, chunks=2)
    assert cgbthresh.boundaries(mu.max(), 1, 7, 1).upper.compute() == 6
    assert cgbthresh.threshold(mu[mu > 2], 1, 7, 1).compute().tolist() == [5, 5.5, 6]
    masked = cgbthresh.threshold(da.ma.masked_less(mu, 4), 1, np.ma.masked_equal(range(2, 8), 6), 1)
    np.testing.assert_array_equal(masked.compute(), [np.nan] * 5 + [6])


def test_a_filter_that_leaves_one_element():
    mu = da.arange(6, chunks=2)
    last = mu[mu > 4].compute_chunk_sizes()
    assert cgbthresh.threshold(last, 1, np.float64(7), 1).compute().tolist() == [6]
    assert cgbthresh.threshold(last, 1, [7, 9], 1).compute().tolist() == [6, 7]


def test_different_calls_do_not_share_tasks():
    mu = da.zeros(2)
    results = dask.compute(*(cgbthresh.threshold(mu, 1, far, 1) for far in (2, 4, [6, 8])))
    assert [result.tolist() for result in results] == [[1, 1], [2, 2], [3, 4]]


def test_data_arrays_stay_lazy():
    xr = pytest.importorskip("xarray")
    mu = xr.DataArray([0, 2], {"band": ["a", "b"]}).chunk(1)
    with dask.config.set(scheduler=never):
        upper = cgbthresh.boundaries(mu, 1, mu[::-1] + 4, 1).upper
    assert isinstance(upper.data, da.Array)
    assert upper.sel(band=["a", "b"]).values.tolist() == [2, 4]


def test_faults_are_raised_as_early_as_they_can_be():
    sigma = da.from_array(np.array([1, 1, 1, 1, 1, -2.0]), chunks=2)
    with pytest.raises(ValueError, match=r"sigma2\[1, 0\] is 0 and must be positive"):
        cgbthresh.threshold(0, sigma, 3, [[1], [0]])
    with pytest.raises(ValueError, match=r"do not broadcast together: sigma1 \(6,\), mu2 \(2,\)"):
        cgbthresh.threshold(0, sigma, [1, 2], 1)
    with pytest.raises(TypeError, match="sigma1 must hold real numbers"):
        cgbthresh.threshold(0, sigma * 1j, 3, 1)
    lazy = cgbthresh.threshold(da.zeros((3, 1), chunks=1), sigma, 3, 1)
    with pytest.raises(ValueError, match=r"sigma1\[5\] is -2.0 and must be positive"):
        lazy.compute()
    assert np.isnan(cgbthresh.threshold(0, sigma, 3, 1, invalid="nan")[5].compute())


def test_dask_series_are_not_paired_by_position():
    pd, dd = pytest.importorskip("pandas"), pytest.importorskip("dask.dataframe")
    with pytest.raises(TypeError, match="mu1 is a Dask Series"):
        cgbthresh.threshold(dd.from_pandas(pd.Series([0.0]), npartitions=1), 1, 3, 1)


@pytest.mark.parametrize(("asked", "used"), [(None, 1), (2, 2)])
def test_a_task_has_one_thread_unless_asked(asked, used, monkeypatch):
    lazy = cgbthresh.threshold(da.zeros(4, chunks=2), 1, 3, 1, threads=asked)
    seen, elementwise = [], _backend.active.elementwise
    monkeypatch.setattr(
        _backend.active, "elementwise", lambda *call: seen.append(call[6]) or elementwise(*call)
    )
    lazy.compute(scheduler="synchronous")
    assert seen == [used, used]


@pytest.mark.slow
def test_on_worker_processes(cluster):
    assert len(set(cluster.run(os.getpid).values()) - {os.getpid()}) == 2
    arguments = problems((4, 6))
    for name, call in CALLS.items():
        lazy = call(*(da.from_array(a, chunks=2) for a in arguments))
        assert_exact(name, dask.compute(*lazy, scheduler=cluster), arguments)
    with pytest.raises(ValueError, match=r"sigma1\[3\] is 0"):
        cgbthresh.threshold(0, 3 - da.arange(4, chunks=1), 3, 1).compute(scheduler=cluster)


def test_a_delayed_value_is_told_how_to_become_an_array():
    delayed = pytest.importorskip("dask").delayed(1)
    with pytest.raises(TypeError, match=r"mu1 is a Dask Delayed.*from_delayed"):
        cgbthresh.threshold(delayed, 1, 3, 2)
