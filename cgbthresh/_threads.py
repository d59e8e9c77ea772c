"""How many threads a call may use."""

import math
import os
import sys
import threading
from collections.abc import Iterator
from functools import cache

from ._forks import at_fork


def _read(*path: str) -> str:
    try:
        with open(os.path.join(*path), encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def _was_forked_before_import() -> bool:
    fields = _read("/proc/self/stat").rpartition(")")[2].split()
    forked_without_exec = 0x40
    return len(fields) > 6 and bool(int(fields[6]) & forked_without_exec)


# A forked child inherits OpenMP's record of threads that it does not have, and would wait for them.
forked = sys.platform == "linux" and _was_forked_before_import()
cores_in_use = threading.Lock()

# OpenMP then pins this thread to one core, and the thread's affinity no longer counts the cores.
_OPENMP_PINS = os.environ.get("OMP_PROC_BIND", "false").lower() != "false" or any(
    name in os.environ for name in ("OMP_PLACES", "GOMP_CPU_AFFINITY")
)


def _after_fork() -> None:
    global forked, cores_in_use
    forked, cores_in_use = True, threading.Lock()


at_fork(after_in_child=_after_fork)


def _cgroup_folders(root: str, membership: str) -> Iterator[str]:
    """This process's CPU control groups and their ancestors, in version 1 and 2."""
    for line in _read(membership).splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or "cpu" in controllers.split(","):
            parts = path.split("/")
            for depth in range(len(parts)):
                yield os.path.join(root, controllers, *parts[: depth + 1])


@cache
def cpu_quota(root: str = "/sys/fs/cgroup", membership: str = "/proc/self/cgroup") -> float:
    """How many cores' worth of time a container grants, rounded up."""
    quota = math.inf
    for folder in _cgroup_folders(root, membership):
        setting = _read(folder, "cpu.max").split() or [
            _read(folder, name).strip() for name in ("cpu.cfs_quota_us", "cpu.cfs_period_us")
        ]
        if len(setting) == 2 and all(field.isdigit() and int(field) for field in setting):
            quota = min(quota, math.ceil(int(setting[0]) / int(setting[1])))
    return quota


def _count_in(variable: str) -> int:
    """The first number in one of OpenMP's variables, or 0."""
    setting = os.environ.get(variable, "").partition(",")[0].strip()
    return int(setting) if setting.isdecimal() else 0


# OpenMP reads this once, and then gives no more threads whatever a loop asks for.
_THREAD_LIMIT = _count_in("OMP_THREAD_LIMIT") or math.inf


def _default(openmp_threads: int) -> float:
    # A module is listed as soon as any thread begins to import it, before it has its names.
    parent_process = getattr(sys.modules.get("multiprocessing"), "parent_process", None)
    is_child = forked or (parent_process is not None and parent_process())
    if is_child and not _count_in("OMP_NUM_THREADS"):
        return 1  # a pool's workers already fill the cores between them
    return openmp_threads or _count_in("OMP_NUM_THREADS") or math.inf


def limit(requested: int | None, openmp_threads: int) -> int:
    """The most threads for a call. `openmp_threads` is OpenMP's current setting, 0 without it."""
    if hasattr(os, "sched_getaffinity") and not (openmp_threads and _OPENMP_PINS):
        cores = len(os.sched_getaffinity(0))
    else:
        cores = os.cpu_count() or 1
    return int(min(requested or _default(openmp_threads), cores, cpu_quota(), _THREAD_LIMIT))
