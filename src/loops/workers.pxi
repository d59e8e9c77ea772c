# The threads that stand in for OpenMP's: in builds without it, in a forked child, and for jobs
# whose items are too slow to wait for without hearing Ctrl-C.
#
# They run no Python, and nothing raises between handing out the shares and collecting them. So
# neither Ctrl-C nor a lack of memory can end a call while one of them writes, or lose a report.

from libc.stdint cimport int64_t
from libc.stdlib cimport calloc, free

from cgbthresh._forks import at_fork


cdef extern from "pythread.h" nogil:
    ctypedef void *PyThread_type_lock
    enum:
        WAIT_LOCK, PY_LOCK_ACQUIRED
    unsigned long PYTHREAD_INVALID_THREAD_ID

    unsigned long PyThread_start_new_thread(void (*)(void *) noexcept nogil, void *)
    PyThread_type_lock PyThread_allocate_lock()
    void PyThread_free_lock(PyThread_type_lock)
    int PyThread_acquire_lock(PyThread_type_lock, int wait)
    int PyThread_acquire_lock_timed(PyThread_type_lock, long long microseconds, int interruptible)
    void PyThread_release_lock(PyThread_type_lock)

cdef enum:
    LONGEST_WAIT = 20_000  # microseconds, between two looks for Ctrl-C

cdef struct Worker:
    PyThread_type_lock given, done  # each is held until there is a share, or a report
    void *job
    int64_t start, stop
    int report
    Worker *next

cdef Worker *workers = NULL  # only the call that holds `cores_in_use` touches them


def _forget_workers():
    global workers
    workers = NULL


at_fork(after_in_child=_forget_workers)


cdef void serve(void *argument) noexcept nogil:
    cdef Worker *own = <Worker *> argument
    while True:
        PyThread_acquire_lock(own.given, WAIT_LOCK)
        own.report = (<Job> own.job).run_for_caller(own.start, own.stop)
        PyThread_release_lock(own.done)


cdef PyThread_type_lock held_lock() noexcept:
    cdef PyThread_type_lock lock = PyThread_allocate_lock()
    if lock:
        PyThread_acquire_lock(lock, WAIT_LOCK)
    return lock


cdef void free_held(PyThread_type_lock lock) noexcept:
    if lock:
        PyThread_release_lock(lock)
        PyThread_free_lock(lock)


cdef Worker *new_worker() noexcept:
    """NULL if the system has no thread or no memory to give."""
    cdef Worker *worker = <Worker *> calloc(1, sizeof(Worker))
    if not worker:
        return NULL
    worker.given, worker.done = held_lock(), held_lock()
    if worker.given and worker.done:
        if PyThread_start_new_thread(serve, worker) != PYTHREAD_INVALID_THREAD_ID:
            return worker
    free_held(worker.given)
    free_held(worker.done)
    free(worker)
    return NULL


cdef int start_workers(int wanted) noexcept:
    """How many of so many there are, once the missing ones have been started."""
    cdef Worker **link = &workers
    cdef int count
    for count in range(wanted):
        if not link[0]:
            link[0] = new_worker()
        if not link[0]:
            return count
        link = &link[0].next
    return wanted


cdef int run_with_workers(Job job, int64_t start, int64_t stop, int team) noexcept nogil:
    """In equal shares, of which the caller runs the first. The workers must have started."""
    cdef Worker *first = workers
    cdef Worker *worker = first
    cdef int i
    for i in range(1, team):
        worker.job = <void *> job
        worker.start = start + (stop - start) * i // team
        worker.stop = start + (stop - start) * (i + 1) // team
        PyThread_release_lock(worker.given)
        worker = worker.next
    cdef int report = job.run(start, start + (stop - start) // team)
    worker = first
    for i in range(1, team):
        while PyThread_acquire_lock_timed(worker.done, LONGEST_WAIT, False) != PY_LOCK_ACQUIRED:
            job.is_cancelled()
        report |= worker.report
        worker = worker.next
    return report
