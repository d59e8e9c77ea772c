# Every compiled primitive is a Job that `execute` spreads over threads.

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cython.parallel cimport prange
from libc.stdint cimport int64_t

from time import perf_counter_ns

from cgbthresh import _threads


cdef extern from "openmp.h" nogil:
    int cgb_openmp_threads()
    double cgb_openmp_ns()
    int cgb_steady_team(int wanted, int most)

cdef extern from "<fenv.h>" nogil:
    ctypedef struct fenv_t:
        pass
    int fegetenv(fenv_t *)
    int fesetenv(const fenv_t *)

cdef enum:  # what a job reports, as bits
    INVALID = 1
    NO_MEMORY = 2
    CANCELLED = 4

cdef enum:  # nanoseconds of work
    OPENMP_SHARE = 50_000  # the least that repays waking a thread
    WORKER_SHARE = 300_000
    FIRST_ROUND = 1_000_000  # for each thread, until the first look for Ctrl-C
    ROUND = 8_000_000  # and between later ones
    TASK = 3_000

OPENMP = cgb_openmp_threads() > 0


def default_threads():
    return _threads.limit(None, cgb_openmp_threads())


@cython.auto_pickle(False)
@cython.no_gc
cdef class Job:
    """Independent items, numbered from 0, whose results do not depend on who runs them.

    It points into arrays that its caller keeps alive. No thread outlasts `execute`.
    """

    cdef int fatal  # reports, besides NO_MEMORY, after which the rest is not worth running
    cdef bint has_slow_items  # OpenMP's wait for another thread's item cannot be interrupted
    cdef bint has_even_items  # so equal shares take equally long
    cdef fenv_t callers_mode

    cdef int run(self, int64_t start, int64_t stop) noexcept nogil:
        return 0

    cdef bint is_cancelled(self) noexcept nogil:
        """Looks for Ctrl-C, in a job whose items can be given up halfway."""
        return False

    @cython.final
    cdef int run_for_caller(self, int64_t start, int64_t stop) noexcept nogil:
        # Threads can differ in floating-point mode, as MinGW's do in the precision of exp and log.
        cdef fenv_t own_mode
        fegetenv(&own_mode)
        fesetenv(&self.callers_mode)
        cdef int report = self.run(start, stop)
        fesetenv(&own_mode)
        return report


cdef int claim(int team) except -1:
    """The team that a call gets if it asks for `team`. Above 1, it holds `cores_in_use`.

    One call at a time gets a team: callers on several threads are parallel already. The lock is
    taken and released here and not in Python, in whose frames Ctrl-C could leave it held.
    """
    return team if team > 1 and _threads.cores_in_use.acquire(False) else 1


cdef inline int64_t task_start(
    int64_t start, int64_t stop, int64_t least, int task, int n_tasks
) noexcept nogil:
    # The tasks shrink steadily, so that the threads finish together even if one of them woke late.
    cdef double left = 1 - task / <double> n_tasks
    cdef int64_t pieces = (stop - start + least - 1) // least
    return min(stop, start + least * (pieces - <int64_t> (pieces * left * left)))


cdef int run_with_openmp(
    Job job, int64_t start, int64_t stop, int64_t least, int team, int most
) noexcept nogil:
    cdef int task, n_tasks = 4 * team, report = 0
    cdef int64_t first, last
    team = cgb_steady_team(team, most)
    for task in prange(n_tasks, num_threads=team, schedule="dynamic"):
        first = task_start(start, stop, least, task, n_tasks)
        last = task_start(start, stop, least, task + 1, n_tasks)
        if first < last:
            report |= job.run_for_caller(first, last)
    return report


cdef int run_in_rounds(Job job, int64_t count, double item_ns, threads) except -1:
    cdef bint use_openmp = False
    cdef int team = 1, most = 1, n_workers, report = 0
    cdef double shares = count * item_ns / OPENMP_SHARE, round_ns = FIRST_ROUND, began = 0
    cdef int64_t start = 0, stop, least = 1
    if shares >= 2 and count > 1:
        use_openmp = cgb_openmp_threads() and not (_threads.forked or job.has_slow_items)
        if not use_openmp:
            shares = count * item_ns / WORKER_SHARE
        fegetenv(&job.callers_mode)
        most = _threads.limit(threads, cgb_openmp_threads())
        team = claim(min(most, <int64_t> shares, count))
    while 2 * least * item_ns <= TASK:  # a power of two, so that tasks hold whole blocks
        least *= 2
    try:
        while start < count and not report & (job.fatal | NO_MEMORY):
            stop = min(count, start + team * least * <int64_t> (round_ns / (least * item_ns) + 1))
            if stop < count:
                began = perf_counter_ns()
            if team > 1 and not use_openmp:
                n_workers = start_workers(team - 1)
                with nogil:
                    report |= run_with_workers(job, start, stop, 1 + n_workers)
            else:
                with nogil:
                    if team > 1:
                        report |= run_with_openmp(job, start, stop, least, team, most)
                    else:
                        report |= job.run(start, stop)
            if stop < count:  # extreme input can take a hundred times the estimate
                round_ns = min(ROUND, round_ns * 4 * ROUND / (perf_counter_ns() - began + 1))
            start = stop
            PyErr_CheckSignals()
    finally:
        if team > 1:
            _threads.cores_in_use.release()
    return report


cdef int execute(Job job, int64_t count, double item_ns, threads) except -1:
    """Run `count` items of about `item_ns` each, and return what they report."""
    cdef int report
    if is_brief(job, count * item_ns, threads):
        report = run_briefly(job, count, item_ns)
    else:
        report = run_in_rounds(job, count, item_ns, threads)
    if report & NO_MEMORY:
        raise MemoryError("cgbthresh could not allocate its working memory")
    return report
