"""The thread policy, and living with other threads."""

import math
import signal
import sys
import types
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from processes import run_python, starts_threads
from samples import assert_same_bits, ordinary

import cgbthresh
from cgbthresh import _threads, threshold

linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc or sets affinity")
several_cores = pytest.mark.skipif(_threads.limit(2, 0) < 2, reason="needs two cores")

pytestmark = pytest.mark.usefixtures("compiled")


def threads_started(call, before="", **environment):
    code = f"""
        import os, numpy as np, cgbthresh
        from cgbthresh import threshold
        large, small = np.zeros((2, 2_000_000), np.int8)[:, ::2], np.zeros(1000)
        {before}
        count = len(os.listdir("/proc/self/task"))
        {call}
        print(len(os.listdir("/proc/self/task")) - count)
    """
    return int(run_python(code, **environment).stdout)


@linux
@several_cores
def test_who_starts_threads():
    large = "threshold(large, 1, [[3], [4]], 2)"
    assert threads_started(large) >= 1
    assert threads_started("threshold(small, 1, 3, 2)") == 0
    assert threads_started("threshold(large, 1, 3, 2, threads=1)") == 0
    brief = "for _ in range({}): threshold(np.zeros(10_000), 1, 3, 2)"
    assert threads_started(brief.format(1)) == 0
    assert (threads_started(brief.format(50)) >= 1) == cgbthresh.info()["openmp"]
    assert threads_started(brief.format(50), OMP_NUM_THREADS="1") == 0
    assert threads_started(large, OMP_NUM_THREADS="1") == 0
    assert threads_started("threshold(large, 1, 3, 2, threads=2)", OMP_NUM_THREADS="1") == 1
    assert threads_started(large, "os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])") == 0
    assert threads_started(large, OMP_PROC_BIND="true") >= 1


@linux
@several_cores
@pytest.mark.parametrize("transform", [None, "log", "auto"])
def test_a_wide_fit_keeps_to_one_thread(transform):
    before = "y = np.arange(10) % 2; x = np.random.default_rng(0).normal(9 + y, 1, (100_000, 10))"
    call = f"cgbthresh.fit(x, y, axis=1, transform={transform!r}, threads=1)"
    assert threads_started(call, before, PYTHONWARNINGS="ignore") == 0


@linux
def test_calls_of_mixed_sizes_keep_their_threads():
    if not cgbthresh.info()["openmp"]:
        pytest.skip("our own workers need larger calls than these")
    run_python("""
        import os, numpy as np, cgbthresh
        cgbthresh._threads.limit = lambda *_: 16
        def threads_after(size):
            cgbthresh.threshold(np.zeros(size), 1, 3, 2)
            return set(os.listdir("/proc/self/task"))
        alone, few, all_of_them = map(threads_after, (1, 100_000, 2_000_000))
        assert len(alone) < len(few) < len(alone) + 15 <= len(all_of_them)
        kept = set.intersection(*map(threads_after, (100_000, 2_000_000, 200_000, 2_000_000)))
        assert len(kept & all_of_them) == len(alone) + 15
    """)


def test_brief_jobs_give_the_same_bits_and_errors_on_a_team():
    if not cgbthresh.info()["openmp"]:
        pytest.skip("our own workers wake too slowly for them")
    # A new process, since this one's team may have lost its credit.
    run_python("""
        import numpy as np, cgbthresh
        from unittest import mock
        lock = cgbthresh._threads.cores_in_use = mock.Mock(wraps=cgbthresh._threads.cores_in_use)
        cgbthresh._threads.limit = lambda requested, _: requested or 3
        for n in (100_003, 5000, 7681):
            sigma, out = np.linspace(1, 2, n), np.zeros(n)
            expected = cgbthresh.threshold(0, sigma, 3, 2, threads=1)
            assert (cgbthresh.threshold(0, sigma, 3, 2, out=out) == expected).all()
            sigma[-1] = -1
            try:
                cgbthresh.threshold(1, sigma, 3, 2, out=out)
            except ValueError:
                assert (out == expected).all()
            else:
                raise AssertionError("the last share's invalid problem was missed")
        assert lock.release.called and not lock.locked()
    """)


@linux
@several_cores
def test_an_interrupt_never_leaves_the_team_claimed():
    run_python("""
        import signal, numpy as np, cgbthresh
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        mu = np.zeros(60_000)
        for i in range(1000):
            try:
                signal.setitimer(signal.ITIMER_REAL, 1e-6 * (20 + i % 200))
                while True:
                    cgbthresh.threshold(mu, 1, 3, 2, threads=(None, 2)[i % 2])
            except KeyboardInterrupt:
                assert not cgbthresh._threads.cores_in_use.locked()
    """)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a fast timer")
@pytest.mark.parametrize("workers", [False, True])
@pytest.mark.parametrize("call", ["threshold(x, 1, 3, 2, out=floats)", "classify(x, out=classes)"])
def test_nothing_writes_to_out_once_an_interrupted_call_has_returned(workers, call):
    # The presses keep coming, so that one strikes while the caller waits for another thread.
    run_python(f"""
        import signal, time, numpy as np, cgbthresh
        from cgbthresh import threshold
        cgbthresh._threads.forked = {workers}
        cgbthresh._threads.limit = lambda *_: 4
        classify = cgbthresh.Classes(np.arange(40), 1).classify
        x = np.full(1_500_000, 1e-200)
        floats, classes = np.empty_like(x), np.empty(len(x), int)

        def interrupt(_, frame):
            if frame.f_code.co_name != "<module>":
                raise KeyboardInterrupt

        signal.signal(signal.SIGALRM, interrupt)
        n_interrupted = 0
        for trial in range(30):
            signal.setitimer(signal.ITIMER_REAL, 1e-4 * (1 + trial), 1e-4)
            try:
                (lambda: {call})()
            except KeyboardInterrupt:
                n_interrupted += 1
            signal.setitimer(signal.ITIMER_REAL, 0)
            floats[::-4096], classes[::-4096] = -7, -7
            time.sleep(0.01)
            assert (floats[::-4096] == -7).all() and (classes[::-4096] == -7).all()
        assert n_interrupted
    """)


@several_cores
def test_the_thread_limit_of_openmp():
    code = "import cgbthresh; print(cgbthresh.info()['threads'])"
    assert int(run_python(code, OMP_THREAD_LIMIT="1").stdout) == 1


@several_cores
def test_threadpoolctl():
    threadpoolctl = pytest.importorskip("threadpoolctl")
    if not cgbthresh.info()["openmp"]:
        pytest.skip("threadpoolctl steers OpenMP")
    with threadpoolctl.threadpool_limits(1, "openmp"):
        assert cgbthresh.info()["threads"] == 1
    with threadpoolctl.threadpool_limits(2, "openmp"):
        assert cgbthresh.info()["threads"] == 2


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/", {"cpu.max": "150000 100000\n"}, 2),
        ("0::/", {"cpu.max": "max 100000\n"}, math.inf),
        ("0::/a/b", {"a/cpu.max": "100000 100000", "a/b/cpu.max": "400000 100000"}, 1),
        ("2:cpu:/host/path", {"cpu/cpu.cfs_quota_us": "300\n", "cpu/cpu.cfs_period_us": "100"}, 3),
        ("2:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, math.inf),
    ],
)
def test_cgroup_quotas(tmp_path, membership, files, cores):
    for name, text in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert _threads.cpu_quota(str(tmp_path), str(tmp_path / "membership")) == cores


@several_cores
def test_a_quota_caps_even_an_explicit_request(monkeypatch):
    monkeypatch.setattr(_threads, "cpu_quota", lambda: 1)
    assert _threads.limit(8, 8) == 1


@starts_threads
@pytest.mark.parametrize("workers", [False, True])
def test_many_callers_at_once(monkeypatch, workers):
    monkeypatch.setattr(_threads, "limit", lambda requested, _: requested)  # even on one core
    monkeypatch.setattr(_threads, "forked", workers)
    problems = [ordinary(size, seed=size) for size in (5, 1000, 400_000, 400_001)]
    expected = [threshold(*problem, threads=1) for problem in problems]
    with ThreadPoolExecutor(8) as pool:
        results = pool.map(lambda problem: threshold(*problem, threads=2), problems * 10)
        for result, single in zip(results, expected * 10, strict=True):
            assert_same_bits(result, single)


@several_cores
def test_workers_of_a_process_pool_are_serial():
    run_python("""
        import multiprocessing, cgbthresh
        if __name__ == "__main__":
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                assert pool.apply(cgbthresh.info)["threads"] == 1
    """)


@several_cores
def test_workers_go_on_while_the_interpreter_exits():
    done = run_python("""
        import atexit, numpy as np, cgbthresh
        cgbthresh._threads.forked = True
        def call():
            print(cgbthresh.threshold(np.zeros(10**6), 1, 3, 1, threads=2).sum())
        call()
        atexit.register(call)

        class CallsLast:  # after Python has stopped its other threads
            def __del__(self):
                call()

        last = CallsLast()
    """)
    assert done.stdout.split() == ["1500000.0"] * 3


@pytest.mark.slow
def test_indices_beyond_32_bits():
    # Every index lands in a few real elements, so this needs no memory. Only the last row is bad.
    sigma = np.ones((2**11 + 1, 1), np.float32)
    sigma[-1] = -1
    rows = np.zeros(len(sigma), np.float32)
    out = np.lib.stride_tricks.as_strided(rows, (len(sigma), 2**20), (4, 0))
    threshold(0, sigma, 3, 1, out=out, invalid="nan")
    assert (rows[:-1] == 1.5).all()
    assert np.isnan(rows[-1])


@pytest.mark.parametrize("name", ["multiprocessing", "numpy.ma", "pandas"])
def test_a_call_goes_on_while_another_thread_imports(name, monkeypatch):
    expected = _threads.limit(None, 0)
    monkeypatch.setitem(sys.modules, name, types.ModuleType(name))  # as its import begins
    assert _threads.limit(None, 0) == expected
    assert_same_bits(threshold([0, None], 1, [3, 3], 1)[:1], np.array([1.5]))
