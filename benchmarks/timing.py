"""Side-by-side timing, and tables."""

import ctypes
import re
import statistics
import time
import timeit
import tracemalloc
from pathlib import Path

BATCH_SECONDS = 0.02
SETTLE_SECONDS = 0.03  # for the previous contestant's threads to stop spinning
RESET_HIGH_WATER_MARK = "5"


def race(contestants, rounds=7):
    """Median seconds for one call of each, taken in turns so that all meet the same noise."""
    repeats, seconds = {}, {name: [] for name in contestants}
    for name, call in contestants.items():
        call()  # the first may compile
        repeats[name] = max(1, int(BATCH_SECONDS / timeit.timeit(call, number=1)))
    for _ in range(rounds):
        for name, call in contestants.items():
            time.sleep(SETTLE_SECONDS)
            if repeats[name] > 1:
                call()
            seconds[name].append(timeit.timeit(call, number=repeats[name]) / repeats[name])
    return {name: statistics.median(taken) for name, taken in seconds.items()}


def versus(work, ours, peers, rounds=5):
    """A row for each peer: both times in milliseconds, their ratio, and our peak heap memory."""
    seconds = race({None: ours} | peers, rounds)
    own = seconds.pop(None)
    common = {"cgbthresh ms": own * 1e3, "peak MB": peak_bytes(ours) / 1e6}
    return [
        {"work": work} | common | {"peer": name, "peer ms": taken * 1e3, "lead": taken / own}
        for name, taken in seconds.items()
    ]


def _status_bytes(field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def peak_bytes(call):
    """The larger of two measures. tracemalloc is exact, but blind to the core's malloc. The growth
    of the resident set sees all that is touched, but only to some hundreds of kilobytes."""
    ctypes.CDLL(None).malloc_trim(0)  # or memory that was freed earlier would be reused unseen
    Path("/proc/self/clear_refs").write_text(RESET_HIGH_WATER_MARK)
    before = _status_bytes("VmRSS")
    call()
    resident = _status_bytes("VmHWM") - before
    tracemalloc.start()
    call()
    traced = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return max(resident, traced)


def figure(value):
    if isinstance(value, str):
        return value
    return f"{value:,.0f}" if 100 <= value < 1e7 else f"{value:.3g}"


def table(title, rows):
    """Print dicts as a Markdown table, with a column for every key."""
    columns = list(dict.fromkeys(key for row in rows for key in row))
    cells = [columns] + [[figure(row.get(column, "")) for column in columns] for row in rows]
    widths = [max(len(line[i]) for line in cells) for i in range(len(columns))]
    cells.insert(1, ["-" * width for width in widths])
    print(f"\n### {title}\n")
    for line in cells:
        print("| " + " | ".join(map(str.ljust, line, widths)) + " |", flush=True)
