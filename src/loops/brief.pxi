# Threads for brief jobs, which one thread that is asleep or has lost its core would hold up.
#
# Such a job gains from OpenMP's team only if that wakes in time and has cores of its own. Nothing
# says beforehand whether that is so. An account of the time that the team has saved or lost says
# whether it has been so lately, and bounds what trying can cost.

from cython.parallel cimport prange
from libc.math cimport sqrt
from libc.stdint cimport int64_t

from cgbthresh import _threads

cdef enum:  # nanoseconds
    THREAD_COST = 2_500  # of each thread that is awake
    LEAST_WORK = 10_000  # that repays two
    UNTIMED = 2_500  # what a team costs outside the timed part, in claims and in cache lines
    TRIAL = 200_000  # of credit, enough to wake the team and see it work
    MOST_CREDIT = 50_000_000  # so that a good past does not excuse a bad present for long
    LIMIT_LIFE = 10_000_000

cdef enum:
    BLOCK_ITEMS = 64  # shares are multiples of this, so that none splits a vector or a cache line

cdef double ALLOWANCE = 0.02  # of the work done without the team, which goes towards a new trial

cdef struct Account:
    double credit, all_work
    bint is_open

cdef struct Limit:  # a recent answer of _threads.limit, which takes as long as a brief job
    int most, openmp_threads
    double expiry

# Callers on several threads may race for these, which can only misjudge the size of a team.
cdef Account account = Account(MOST_CREDIT, 0, True)  # the credit pays for starting the threads
cdef Limit recent = Limit(1, 0, 0)


cdef bint is_brief(Job job, double work_ns, threads) except -1:
    """A caller who names a number of threads is taken at their word instead."""
    if threads is not None or not LEAST_WORK <= work_ns <= FIRST_ROUND:
        return False
    return job.has_even_items and cgb_openmp_threads() and not _threads.forked


cdef int brief_team(double work_ns) except -1:
    """Above 1, it is claimed."""
    global recent
    account.all_work += work_ns
    if account.all_work < 2 * OPENMP_SHARE:  # a program with so little to do starts no thread
        return 1
    if not account.is_open:
        account.credit += ALLOWANCE * work_ns
        account.is_open = account.credit >= TRIAL
        return 1
    cdef int openmp_threads = cgb_openmp_threads()
    cdef double now = cgb_openmp_ns()
    if now > recent.expiry or openmp_threads != recent.openmp_threads:
        recent = Limit(_threads.limit(None, openmp_threads), openmp_threads, now + LIMIT_LIFE)
    # The size at which a share of the work and the cost of the threads add up to the least.
    return claim(min(recent.most, <int> sqrt(work_ns / THREAD_COST)))


cdef int run_in_equal_shares(Job job, int64_t count, double item_ns, int team) noexcept nogil:
    # Each thread has the same share in every call, and so finds it in its own cache.
    cdef double began = cgb_openmp_ns()
    cdef double first_share[2]  # when it began and ended
    cdef int task, own, report = 0
    team = cgb_steady_team(team, max(team, recent.most))
    cdef int64_t share = (count // team // BLOCK_ITEMS + 1) * BLOCK_ITEMS
    for task in prange(team, num_threads=team, schedule="static"):
        own = 0
        if task == 0:
            first_share[0] = cgb_openmp_ns()
            own = job.run(0, min(share, count))
            first_share[1] = cgb_openmp_ns()
        elif task * share < count:
            own = job.run_for_caller(task * share, min(task * share + share, count))
        report |= own  # Cython 3.1.0 rejects a reduction that stands in two branches
    # A caller that lost its core meanwhile would claim too great a saving.
    cdef double alone = min((first_share[1] - first_share[0]) * count / share, 2 * count * item_ns)
    cdef double saving = alone - (cgb_openmp_ns() - began) - UNTIMED
    account.credit = min(account.credit + saving, MOST_CREDIT)
    account.is_open = account.credit >= 0
    return report


cdef int run_briefly(Job job, int64_t count, double item_ns) except -1:
    cdef int report, team = brief_team(count * item_ns)
    if team == 1:
        with nogil:
            return job.run(0, count)
    fegetenv(&job.callers_mode)
    with nogil:
        report = run_in_equal_shares(job, count, item_ns, team)
    _threads.cores_in_use.release()
    return report
