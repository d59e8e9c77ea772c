# The element-wise operations, on any arrays.

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from kernels cimport (
    CGB_MAX_RESULTS, CGB_N_ARGUMENTS, cgb_call, cgb_kernels, cgb_operand,
    cgb_operation_error_rates, cgb_scatter,
)
from libc.stdint cimport int64_t
from libc.stdlib cimport free, malloc

import math

cdef enum:
    FEW = 256  # problems, which take less time than handing the GIL to another thread


@cython.auto_pickle(False)
@cython.final
@cython.no_gc
cdef class Elementwise(Job):
    cdef cgb_call *call  # on its own, since Cython would clear all 25 kB of it
    cdef const cgb_kernels *kernels
    cdef double numbers[CGB_N_ARGUMENTS]  # a home for arguments that no array holds

    def __cinit__(self):
        cdef int i
        self.call = <cgb_call *> malloc(sizeof(cgb_call))
        if not self.call:
            raise MemoryError
        self.call.backup = NULL
        for i in range(CGB_N_ARGUMENTS):
            self.call.arguments[i].values.data = NULL
        for i in range(CGB_MAX_RESULTS):
            self.call.results[i].values.data = self.call.results[i].mask.data = NULL

    def __dealloc__(self):
        if self.call:
            PyMem_Free(self.call.backup)
        free(self.call)

    cdef int run(self, int64_t start, int64_t stop) noexcept nogil:
        return self.kernels.elementwise(self.call, start, stop)

    cdef int execute(self, int64_t count, bint single, bint refuse, bint undo, threads) except -1:
        cdef bint has_tails = self.call.operation >= cgb_operation_error_rates
        cdef double item_ns = (1.0 if single else 2.0) * (6 if has_tails else 1)
        cdef cgb_operand *out = &self.call.results[0]
        self.has_even_items = True
        self.kernels = isa.f32 if single else isa.f64
        self.fatal = INVALID if refuse and not undo else 0  # only a whole backup can be restored
        if count == 0:
            return 0
        if undo:
            self.call.backup = PyMem_Malloc(count * out.values.itemsize)
            if not self.call.backup:
                raise MemoryError
        cdef int report = (
            self.run(0, count) if count <= FEW else execute(self, count, item_ns, threads)
        )
        if report and undo:
            cgb_scatter(out, 0, <int> count, self.call.backup, out.values.itemsize)
        return report


def elementwise(
    int operation, operands, results, tuple shape, dtype, bint refuse, threads, bint undo=False
):
    """Fill `results`, computing in `dtype`, and return whether any problem is invalid.

    With `refuse` it may stop at the first that is, and with `undo` it then leaves the one result
    as it was. Without `results` it only checks.
    """
    cdef Elementwise job = Elementwise.__new__(Elementwise)
    cdef int i
    axes = None
    if results and len(shape) > 1:  # walk through memory in the order of the result
        axes = [axis for _, axis in sorted([
            (-abs(stride), axis) for axis, stride in enumerate(results[0].strides)
        ])]
    job.call.operation = operation
    for i in range(CGB_N_ARGUMENTS):
        describe(&job.call.arguments[i], operands[i], shape, axes)
    for i in range(CGB_MAX_RESULTS):
        describe(&job.call.results[i], results[i] if i < len(results) else None, shape, axes)
    return job.execute(math.prod(shape), dtype.itemsize == 4, refuse, undo, threads) != 0
