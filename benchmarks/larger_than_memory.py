"""The fits on a Dask cluster, with several times more data than its workers may hold."""

import resource
import sys
import time

import dask.array as da
from distributed import Client, LocalCluster
from timing import table

import cgbthresh

WORKERS, LIMIT_BYTES, SAMPLES = 2, 400e6, 300_000_000


def peak_megabytes():
    if sys.platform == "linux":  # where ru_maxrss starts from the parent's
        with open("/proc/self/status") as status:
            return next(int(line.split()[1]) for line in status if "VmHWM" in line) * 1024 / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def run():
    rng = da.random.default_rng(0)
    y = rng.random(SAMPLES, chunks=1_000_000) < 0.3
    x = rng.standard_normal(SAMPLES, chunks=1_000_000) * (1 + 0.5 * y) + 4 * y
    rows = []
    with (
        LocalCluster(
            n_workers=WORKERS,
            threads_per_worker=1,
            memory_limit=int(LIMIT_BYTES),
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster) as client,
    ):
        for name, call in {
            "fit": lambda: cgbthresh.fit(x, y).threshold,
            "fit_mixture": lambda: cgbthresh.fit_mixture(x).threshold,
            "find_threshold": lambda: cgbthresh.find_threshold(x).threshold,
            "threshold_minimum_error": lambda: cgbthresh.threshold_minimum_error(x),
        }.items():
            start = time.perf_counter()
            row = {"work": name, "threshold": f"{call():.4f}", "s": time.perf_counter() - start}
            peak = max(client.run(peak_megabytes).values())
            rows.append(row | {"peak MB of a worker so far": peak})
    size = f"{x.nbytes / 1e9:.1f} GB on {WORKERS} workers of {LIMIT_BYTES / 1e6:.0f} MB"
    table(f"{size}; the true threshold is {cgbthresh.threshold(0, 1, 4, 1.5, 0.7):.4f}", rows)
