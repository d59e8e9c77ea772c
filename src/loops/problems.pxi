# A job whose items are problems, each of which one thread estimates in a workspace of its own.

cimport cython
cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from fitting cimport (
    CGB_CANCELLED, CGB_FINISHED, CGB_LINEAR, cgb_attempt, cgb_piece, cgb_scale, cgb_workspace,
)
from kernels cimport cgb_equip
from libc.math cimport INFINITY
from libc.stdint cimport int64_t


cdef extern from "pythread.h" nogil:
    unsigned long PyThread_get_thread_ident()


@cython.auto_pickle(False)
cdef class OnProblems(Job):
    cdef cgb_scale scale
    cdef const double *lows  # the limits of each problem, or NULL
    cdef const double *highs
    cdef dict results
    cdef int64_t count
    cdef unsigned long caller
    cdef bint cancelled
    cdef bint shares_out  # whether the threads take the pieces of one problem at a time
    cdef object interruption, threads

    def __init__(self, int64_t count, instrument):
        self.count, self.results = count, {}
        self.scale.kind, self.scale.cofactor = CGB_LINEAR, 1
        if instrument is not None:
            self.scale.kind, self.scale.cofactor = instrument.scale
            self.lows, self.highs = doubles(instrument.low, count), doubles(instrument.high, count)

    @cython.final
    cdef double limit(self, int64_t i, int end) noexcept nogil:
        if end:
            return self.highs[i] if self.highs else INFINITY
        return self.lows[i] if self.lows else -INFINITY

    @cython.final
    cdef void *result(self, str name, int dtype, tuple shape=()) except NULL:
        """A new array of zeros, with a row of this shape for each problem."""
        cdef cnp.npy_intp lengths[3]
        lengths[0] = self.count
        cdef int axis
        for axis in range(len(shape)):
            lengths[1 + axis] = shape[axis]
        self.results[name] = array = cnp.PyArray_ZEROS(1 + <int> len(shape), lengths, dtype, 0)
        return cnp.PyArray_DATA(array)

    cdef void estimate(self, cgb_workspace *work, int64_t i) noexcept nogil:
        pass

    cdef int run(self, int64_t start, int64_t stop) noexcept nogil:
        cdef cgb_workspace work
        cdef int64_t i
        cdef int outcome
        cgb_equip(&work, isa)
        work.is_cancelled, work.context = is_cancelled, <void *> self
        if self.shares_out:
            work.share_out = share_out
        for i in range(start, stop):
            outcome = CGB_CANCELLED if self.cancelled else cgb_attempt(&work, estimate_one, i)
            if outcome != CGB_FINISHED:
                return CANCELLED if outcome == CGB_CANCELLED else NO_MEMORY
        return 0

    cdef bint is_cancelled(self) noexcept nogil:
        # Only the calling thread can check for signals. The others learn of it from the job.
        if PyThread_get_thread_ident() == self.caller:
            with gil:
                self.hear_signals()
        return self.cancelled

    @cython.final
    cdef void hear_signals(self) noexcept:
        try:
            PyErr_CheckSignals()
        except BaseException as error:
            self.interruption, self.cancelled = error, True

    @cython.final
    cdef dict solve(self, double problem_ns, threads):
        self.caller, self.fatal = PyThread_get_thread_ident(), CANCELLED
        self.threads = threads
        execute(self, self.count, problem_ns, 1 if self.shares_out else threads)
        if self.interruption is not None:
            error, self.interruption = self.interruption, None
            raise error
        return self.results


cdef void estimate_one(cgb_workspace *work, int64_t i) noexcept nogil:
    (<OnProblems> work.context).estimate(work, i)


cdef int is_cancelled(void *job) noexcept nogil:
    return (<OnProblems> job).is_cancelled()


@cython.auto_pickle(False)
cdef class Pieces(OnProblems):
    cdef cgb_piece *piece
    cdef void *shared

    cdef void estimate(self, cgb_workspace *work, int64_t i) noexcept nogil:
        self.piece(work, self.shared, i)


cdef int share_out(
    void *context, cgb_piece *piece, void *shared, int64_t count, double ns_each
) noexcept with gil:
    """Whatever stops the pieces cancels the job that they belong to, which then raises it."""
    cdef OnProblems job = <OnProblems> context
    cdef Pieces pieces
    try:
        pieces = Pieces(count, None)
        pieces.piece, pieces.shared = piece, shared
        pieces.solve(ns_each, job.threads)
    except BaseException as error:
        job.interruption, job.cancelled = error, True
    return job.cancelled
