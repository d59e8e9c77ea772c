"""threshold and boundaries, beside the textbook formula and a loop that only adds the inputs."""

import multiprocessing
import os
from functools import partial

import c_peer
import chart
import crowded
import jax
import numexpr
import numpy as np
import peers
from mpmath import mp
from timing import peak_bytes, race, table

import cgbthresh

OURS, LIMIT = "cgbthresh", "adding"
SIZES = 10**5, 10**7
CHECKED = 100_000  # the largest size at which errors are measured


def problems(n, dtype="float64"):
    """Problems that all have a crossing, with mu1 < mu2, so that the peers' formula applies."""
    rng = np.random.default_rng(0)
    ranges = (-1, 1), (0.5, 2), (5, 8), (0.5, 2), (0.2, 0.8)
    return [low + (high - low) * rng.random(n, dtype) for low, high in ranges]


def worst_errors(arguments, results):
    """Each contestant's largest relative error, in units of the dtype's epsilon."""
    mp.prec = 200
    # The textbook formula is worst where the sigmas are closest; other rows are a sample.
    closest = np.argsort(abs(arguments[1] - arguments[3]))[:100]
    rows = np.union1d(closest, np.arange(min(500, len(arguments[0]))))
    root = peers.textbook(mp.log, mp.sqrt)
    exact = [root(*(mp.mpf(float(a[i])) for a in arguments), 1, 1) for i in rows]
    eps = float(np.finfo(arguments[0].dtype).eps)
    return {
        name: max(float(abs(float(v) / e - 1)) for v, e in zip(values[rows], exact, strict=True))
        / eps
        for name, values in results.items()
    }


def contestants(arguments, serial):
    out = np.zeros_like(arguments[0])
    numexpr.set_num_threads(1 if serial else os.cpu_count())
    in_c = c_peer.bound("threshold", *arguments, out, serial=serial)
    calls = {
        OURS: lambda: cgbthresh.threshold(*arguments, out=out, threads=1 if serial else None),
        "NumPy": lambda: peers.with_numpy(*arguments),
        "numexpr": lambda: peers.with_numexpr(*arguments, out),
        "Numba": lambda: (peers.with_serial_numba if serial else peers.with_numba)(*arguments, out),
        "C": lambda: in_c() or out,
    }
    if not serial:  # JAX has no switch for one thread
        on_device = jax.device_put(arguments)
        calls["JAX"] = lambda: peers.with_jax(*on_device).block_until_ready()
    return calls | {LIMIT: c_peer.bound("adding", *arguments, out, serial=serial)}


def scored(seconds, n):
    row = {name: taken / n * 1e9 for name, taken in seconds.items()}
    rivals = [taken for name, taken in seconds.items() if name not in (OURS, LIMIT)]
    return row | {"lead": min(rivals) / seconds[OURS]}


def by_size(largest, chart_path):
    rows = []
    for dtype in ("float64", "float32"):
        for serial in (False, True):
            label = {"dtype": dtype, "threads": "1" if serial else "all"}
            for n in (10**power for power in range(9) if 10**power <= largest):
                calls = contestants(problems(n, dtype), serial)
                rows.append(label | {"n": f"{n:.0e}"} | scored(race(calls, 3 if n > 1e7 else 9), n))
        arguments = problems(CHECKED, dtype)
        calls = contestants(arguments, serial=False)
        results = {name: np.array(call()) for name, call in calls.items() if name != LIMIT}
        rows.append({"dtype": dtype, "n": "worst error"} | worst_errors(arguments, results))
    table("threshold, five arrays: ns for each problem, and worst error in epsilons", rows)
    if chart_path:
        chart.draw(rows, chart_path)


def on_floats():
    a, b, c, d, e = (float(column[0]) for column in problems(1))
    threshold, with_math = cgbthresh.threshold, peers.with_math
    calls = {
        OURS: lambda: threshold(a, b, c, d, e),
        "math": lambda: with_math(a, b, c, d, e),
        "np.roots": lambda: peers.with_roots(a, b, c, d, e),
    }
    table("One call on Python floats: ns", [scored(race(calls, 25), 1)])


def other_shapes(n):
    mu1, sigma1, mu2, sigma2, _ = five = problems(n)
    out, side = np.zeros(n), int(n**0.5)
    scalars = mu1, 1.0, mu2, 2.0, 0.3
    outer = mu1[:side, None].copy(), sigma1[:side, None].copy(), mu2[:side], sigma2[:side], 0.3
    numexpr.set_num_threads(os.cpu_count())
    rows = []
    square = out[: side**2].reshape(side, side)
    for work, arguments, target, loop, in_c in (
        ("scalar sigmas and prior", scalars, out, peers.scalar_sigmas_with_numba, "scalar_sigmas"),
        ("outer broadcast", outer, square, peers.outer_with_numba, "outer"),
    ):
        on_device = jax.device_put(arguments)
        calls = {
            OURS: partial(cgbthresh.threshold, *arguments, out=target),
            "NumPy": partial(peers.with_numpy, *arguments),
            "numexpr": partial(peers.with_numexpr, *arguments, target),
            "Numba": partial(loop, *arguments, target),
            "C": c_peer.bound(in_c, *map(np.asarray, arguments), target),
            "JAX": lambda a=on_device: peers.with_jax(*a).block_until_ready(),
        }
        rows.append({"work": work, "n": f"{n:.0e}"} | scored(race(calls), target.size))
    on_device = jax.device_put(five)
    calls = {
        OURS: lambda: cgbthresh.boundaries(*five),
        "numexpr": lambda: [peers.with_numexpr(*five, None, sign) for sign in "-+"],
        "Numba": lambda: peers.both_with_numba(*five, np.empty(n), np.empty(n)),
        "C": c_peer.allocating("boundaries", five, [n, n]),
        "JAX": lambda: jax.block_until_ready(peers.both_with_jax(*on_device)),
    }
    return [*rows, {"work": "boundaries", "n": f"{n:.0e}"} | scored(race(calls), n)]


def by_shape():
    table("Other shapes: ns for each problem", [row for n in SIZES for row in other_shapes(n)])


def by_input():
    table("Other input: time as a multiple of clean float64's", list(map(variants, SIZES)))


def variants(n):
    """Our own time on other input, as a multiple of that on clean float64."""
    clean, chance = problems(n), np.random.default_rng(1).random(n)
    mu1, sigma1, mu2, sigma2, prior1 = clean
    hopeless = np.where(sigma1 < sigma2, 1e-3, 1 - 1e-3)
    inputs = {
        "clean": (clean, "raise"),
        "float32": (problems(n, "float32"), "raise"),
        "10% NaN": ([np.where(chance < 0.1, np.nan, mu1), *clean[1:]], "raise"),
        "10% invalid": ([mu1, np.where(chance < 0.1, -1, sigma1), *clean[2:]], "nan"),
        "half with no crossing": (
            [mu1, sigma1, *np.where(chance < 0.5, [mu1, sigma2, hopeless], [mu2, sigma2, prior1])],
            "raise",
        ),
    }
    calls = {
        name: partial(cgbthresh.threshold, *arrays, out=np.zeros_like(arrays[0]), invalid=invalid)
        for name, (arrays, invalid) in inputs.items()
    }
    seconds = race(calls, 15)
    clean_seconds = seconds.pop("clean")
    return {"n": f"{n:.0e}"} | {name: taken / clean_seconds for name, taken in seconds.items()}


def default_against_serial(n):
    arguments, out = problems(n), np.zeros(n)
    calls = {t: partial(cgbthresh.threshold, *arguments, out=out, threads=t) for t in (None, 1)}
    seconds = race(calls, 15)
    return seconds[None] / seconds[1]


def in_a_pool(n):
    return default_against_serial(n), scored(race(contestants(problems(n), False), 5), n)["lead"]


def threading():
    rows, cores = [], os.cpu_count()
    with multiprocessing.get_context("spawn").Pool(cores) as pool:
        for n in (1000, 10_000, 30_000, 100_000, 1_000_000, 10_000_000):
            pooled, lead = np.mean(pool.map(in_a_pool, [n] * cores, 1), axis=0)
            row = {"n": f"{n:.0e}", "alone": default_against_serial(n)}
            row |= {"in a full pool": pooled, "lead there": lead}
            rows.append(row | {"beside other programs": crowded.cost(n, cores)})
    table("Default threading: time as a multiple of one thread's", rows)


def memory():
    column, row = np.arange(5000)[:, None], np.linspace(1, 2, 4000).astype(">f4")
    rows = []
    for work, arguments in {
        "five arrays, 1e5": problems(10**5),
        "five arrays, 1e7": problems(10**7),
        "integer column by byte-swapped row, 2e7": (column, 1, 3, row),
    }.items():
        call = partial(cgbthresh.threshold, *arguments, out=cgbthresh.threshold(*arguments))
        rows.append({"work": work, "kB": peak_bytes(call) / 1000})
    table("Heap memory beyond the result", rows)
