"""Ctrl-C in long calls, running out of memory, and leaks."""

import os
import platform
import sys

import pytest
from processes import run_python

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("compiled")]

caps_memory = pytest.mark.skipif(
    sys.platform != "linux" or "asan" in os.environ.get("LD_PRELOAD", ""),
    reason="AddressSanitizer reserves terabytes of address space, and enlarges the stack",
)


@pytest.mark.parametrize("name", ["compiled", "numpy"])
def test_ctrl_c_stops_every_long_call(name):
    done = run_python(
        """
        import _thread, signal, threading, numpy as np, cgbthresh as cg
        signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs ignore it
        rng = np.random.default_rng(0)
        x, shape = rng.normal(size=10**6), (10**6, 10**6)
        nowhere = np.lib.stride_tricks.as_strided(np.zeros(1), shape, (0, 0))
        many = cg.Classes(rng.normal(size=(1000, 4096)), rng.uniform(1, 2, 4096))
        calls = {
            "threshold": lambda: cg.threshold(x, 1, 3, 2, out=nowhere),
            "extreme scales": lambda: cg.overlap(x, 1e-200, 3, 1e200, out=nowhere),
            "regions": many.regions,
            "fit": lambda: cg.fit(np.broadcast_to(x, (10**5, 10**6)), x > 0, axis=1),
            "one mixture": lambda: cg.fit_mixture(x, 32),
            "batch": lambda: cg.fit_mixture(np.broadcast_to(x[:9999], (10**6, 9999)), axis=1),
            "cuts": lambda: cg.find_threshold(np.broadcast_to(x[:999], (10**5, 999)), axis=1),
            "cutpoints": lambda: cg.cutpoint(np.broadcast_to(x, (10**5, 10**6)), x > 0, axis=1),
            "image": lambda: cg.threshold_minimum_error(np.broadcast_to(x, (10**5, 10**6))),
        }
        for name, call in calls.items():
            threading.Timer(0.4, _thread.interrupt_main).start()
            try:
                call()
                print("finished:", name)
            except KeyboardInterrupt:
                pass
        print(cg.threshold(np.zeros(10**6), 1, 3, 1).mean())
        """,
        CGBTHRESH_BACKEND=name,
    )
    assert done.stdout.strip() == "1.5"


@pytest.mark.parametrize("lengths", [[60_000], [100, 60_000], [60_000, 100]], ids=str)
def test_ctrl_c_is_heard_inside_one_problem_whichever_thread_has_it(lengths):
    # A core that did not listen would run the handler only before and after its slow problem.
    done = run_python(f"""
        import _thread, signal, threading, time, traceback, numpy as np, cgbthresh as cg
        core, heard = cg._backend.active.fit_mixtures, []

        def in_the_core(*arguments, **options):
            return core(*arguments, **options)

        def handler(_, frame):
            if any(f.f_code is in_the_core.__code__ for f, _ in traceback.walk_stack(frame)):
                heard.append(True)
                if len(heard) == 10:
                    raise KeyboardInterrupt

        def keep_pressing():
            while len(heard) < 10:
                _thread.interrupt_main()
                time.sleep(0.001)

        cg._backend.active.fit_mixtures = in_the_core
        signal.signal(signal.SIGINT, handler)
        threading.Thread(target=keep_pressing, daemon=True).start()
        keys = np.arange({len(lengths)}).repeat({lengths})
        try:
            cg.fit_mixture(np.random.default_rng(0).normal(size=len(keys)), 12, by=keys, threads=2)
        except KeyboardInterrupt:
            print("interrupted")
        print(*cg.fit_mixture([1, 2, 3, 11, 12, 13]).mu.round(6))
    """)
    assert done.stdout.split() == ["interrupted", "2.0", "12.0"]


@caps_memory
def test_a_long_problem_with_an_inner_point_mass_needs_little_memory():
    # The peak of the resident set, since tracemalloc does not see what the core takes from malloc.
    done = run_python("""
        import re, numpy as np, cgbthresh as cg

        def resident(field):
            with open("/proc/self/status") as status:
                return 1024 * int(re.search(field + r":\\s*(\\d+)", status.read())[1])

        x = np.random.default_rng(0).normal(size=2 * 10**6)  # with no temporary, to leave no peak
        x[:600_000] += 6
        x[::5] = 1.25
        cg.fit_mixture(x[::1001])  # for the imports
        before = resident("VmRSS")
        model = cg.fit_mixture(x)
        print((resident("VmHWM") - before) / x.nbytes, *model.mu, *model.sigma, *model.n / len(x))
    """)
    growth, *parameters = map(float, done.stdout.split())
    assert growth <= 3
    assert parameters == pytest.approx([0, 6, 1, 1, 0.56, 0.24], abs=0.005)


@caps_memory
@pytest.mark.parametrize(
    ("workers", "spare_bytes", "environment"),
    [(False, 1.5e6, {}), (True, 1.5e6, {}), (False, 30e6, {"OMP_STACKSIZE": "64 M"})],
)
def test_a_call_goes_on_without_threads_that_cannot_start(workers, spare_bytes, environment):
    code = f"""
        import resource, numpy as np, cgbthresh as cg
        cg._threads.forked = {workers}
        cg._threads.limit = lambda requested, _: requested  # even on one core
        mu, out = np.zeros((2, 10**6))
        with open("/proc/self/statm") as sizes:
            used = int(sizes.read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + int({spare_bytes}),) * 2)
        print(cg.threshold(mu, 1, 3, 1, out=out, threads=2).mean())
    """
    assert run_python(code, **environment).stdout.strip() == "1.5"


@caps_memory
@pytest.mark.parametrize("workers", [False, True])
def test_a_limit_that_only_just_lets_a_thread_start_never_hangs_or_kills(workers):
    # Each limit gets a process of its own. The threads' stacks are made small, for few to try.
    code = f"""
        import os, resource, signal, threading, numpy as np, cgbthresh as cg
        STACK, PAGE = 256 << 10, resource.getpagesize()
        threading.stack_size(STACK)
        cg._threads.limit = lambda requested, _: requested
        mu, out = np.zeros((2, 10**6))
        x = np.random.default_rng(0).normal(np.arange(200) % 2 * 6, 1, (40, 200))
        calls = (
            lambda threads: cg.threshold(mu, 1, 3, 1, out=out, threads=threads).min(),
            lambda threads: cg.fit_mixture(x, axis=1, threads=threads).threshold.sum(),
        )
        for call in calls:
            expected = call(1)
            for spare in range(STACK - 4 * PAGE, STACK + 48 * PAGE, PAGE):
                if not (child := os.fork()):
                    signal.alarm(60)
                    cg._threads.forked = {workers}  # no team has started that it could miss
                    with open("/proc/self/statm") as sizes:
                        used = int(sizes.read().split()[0]) * PAGE
                    resource.setrlimit(resource.RLIMIT_AS, (used + spare,) * 2)
                    try:
                        os._exit(int(call(2) != expected))
                    except MemoryError:
                        os._exit(0)
                assert os.waitpid(child, 0)[1] == 0, spare
    """
    run_python(code, OMP_STACKSIZE="256 K", OPENBLAS_NUM_THREADS="1")


@caps_memory
def test_a_team_that_has_shrunk_grows_only_as_far_as_it_can():
    done = run_python("""
        import resource, time, numpy as np, cgbthresh as cg
        cg._threads.limit = lambda requested, _: requested  # as if there were cores for all
        mu, out = np.zeros((2, 4 * 10**6))
        for threads in (16, 2):
            cg.threshold(mu, 1, 3, 1, out=out, threads=threads)
        time.sleep(0.5)  # for spare threads to end, or the cap would leave room for new ones
        with open("/proc/self/statm") as sizes:
            used = int(sizes.read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 1_500_000,) * 2)
        print(cg.threshold(mu, 1, 5, 1, out=out, threads=16).mean())
    """)
    assert done.stdout.strip() == "2.5"


@caps_memory
@pytest.mark.skipif(platform.machine() != "x86_64", reason="others allow no stack so small")
def test_a_thread_with_a_small_stack():
    done = run_python("""
        import threading, numpy as np, cgbthresh as cg
        def call():
            print(*(cg.threshold(np.zeros(n), 1, 3, 1).mean() for n in (10, 1000, 10**6)))
        threading.stack_size(65536)
        threading.Thread(target=call).start()
    """)
    assert done.stdout.split() == ["1.5"] * 3


@caps_memory
def test_a_failed_allocation_is_a_memory_error():
    done = run_python("""
        import resource, numpy as np, cgbthresh as cg
        large = np.broadcast_to(np.arange(1000.0), (10**6, 1000))
        ramp, levels = np.arange(3e6), np.arange(1, 1e7)
        cg.threshold(ramp, 1, 3, 2), cg.threshold_minimum_error(hist=ramp[:9])
        with open("/proc/self/statm") as sizes:
            used = int(sizes.read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 200_000_000,) * 2)
        for call in (
            lambda: cg.boundaries(large, 1, 3, 2),
            lambda: cg.Classes([0, 1, 2], 1).posterior(large),
            lambda: cg.fit_mixture(large, trim=True),  # which must sort
            lambda: cg._backend.active.candidate_features(levels, levels),  # fails in C
        ):
            try:
                call()
            except MemoryError:
                print("refused")
        print(cg.threshold(ramp * 0, 1, 3, 1).mean())
    """)
    assert done.stdout.split() == ["refused"] * 4 + ["1.5"]


def test_a_million_calls_leak_nothing():
    # In a process of its own, where no other test has left threads that allocate.
    run_python("""
        import gc, sys, tracemalloc, numpy as np, cgbthresh
        mu, out, model = np.zeros(3), np.zeros(3), cgbthresh.Classes([0, 1, 2], 1)
        samples = np.array([1.0, 2, 4, 11, 12, 15])

        def refused():
            try:
                cgbthresh.threshold(mu, -1, 3, 2, out=out)
            except ValueError:
                return

        calls = {
            lambda: cgbthresh.threshold(0.0, 1, 3, 2): 800_000,
            lambda: cgbthresh.threshold(mu, 1, 3, 2, out=out): 150_000,
            lambda: cgbthresh.boundaries(mu, 1, 3, 2): 50_000,
            refused: 500,
            lambda: (model.classify(mu), model.posterior(mu)): 1000,
            lambda: cgbthresh.fit(samples, samples > 5): 200,
            lambda: cgbthresh.fit_mixture(samples): 100,
        }
        for call, count in calls.items():
            for _ in range(100):  # caches fill
                call()
            gc.collect()
            references = list(map(sys.getrefcount, (mu, out, samples)))
            tracemalloc.start()
            for _ in range(count):
                call()
            gc.collect()
            grown = tracemalloc.get_traced_memory()[0]
            tracemalloc.stop()
            assert grown < 30_000, (count, grown)
            assert list(map(sys.getrefcount, (mu, out, samples))) == references
    """)


@caps_memory
@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="asks glibc what malloc has lent")
def test_the_core_frees_what_it_takes_from_malloc():
    # tracemalloc does not see that memory.
    done = run_python("""
        import ctypes, gc, numpy as np, cgbthresh as cg

        class Mallinfo(ctypes.Structure):
            names = "arena ordblks smblks hblks hblkhd usmblks fsmblks uordblks fordblks keepcost"
            _fields_ = [(name, ctypes.c_int) for name in names.split()]

        mallinfo = ctypes.CDLL(None).mallinfo
        mallinfo.restype = Mallinfo

        def lent_after(call):
            for _ in range(COUNT):
                call()
            gc.collect()
            info = mallinfo()
            return info.uordblks + info.hblkhd

        COUNT, SMALLEST_CHUNK = 20, 32
        rng = np.random.default_rng(0)
        long = rng.normal(6 * (rng.random(140_000) < 0.4))
        x, model = long[:300], cg.Classes([0, 1, 2], 1)
        calls = {
            "threshold": lambda: cg.threshold(x, 1, 3, 2),
            "classify": lambda: cg.Classes([0, 1, 2], 1).classify(x),
            "posterior": lambda: model.posterior(x),
            "fit": lambda: cg.fit(long, long > 3),
            "two classes": lambda: cg.fit_mixture(x),
            "three classes": lambda: cg.fit_mixture(x, 3),
            "a long problem": lambda: cg.fit_mixture(long),
            "a point mass": lambda: cg.fit_mixture(x.clip(0)),
            "find_threshold": lambda: cg.find_threshold(x),
            "an image": lambda: cg.threshold_minimum_error(x),
        }
        for name, call in calls.items():
            # Caches fill in some rounds, but a leak grows in all.
            if np.diff([lent_after(call) for _ in range(5)]).min() >= COUNT * SMALLEST_CHUNK // 2:
                print(name)
    """)
    assert done.stdout.splitlines() == []
