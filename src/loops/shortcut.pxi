# Calls on numbers and on plain arrays, answered without the cost of the general path in Python.
# Anything else, and anything to refuse, goes to that path: no error is worded here.

cimport cython
cimport numpy as cnp
from cpython.float cimport PyFloat_AS_DOUBLE
from cpython.long cimport PyLong_AsLongLongAndOverflow
from kernels cimport (
    CGB_COST1, CGB_MAX_RESULTS, CGB_N_ARGUMENTS, CGB_PRIOR1, CGB_PRIOR2, cgb_array,
    cgb_array_add_axis, cgb_array_init, cgb_call, cgb_operand_init, cgb_operation_boundaries,
    cgb_operation_threshold, cgb_result_count,
)
from libc.float cimport FLT_MAX, FLT_MIN
from libc.math cimport fabs
from libc.stdint cimport int64_t

import sys

import numpy

from cgbthresh._operations import PROTECTED_BYTES

cdef object float64 = numpy.float64, ndarray = numpy.ndarray
cdef int64_t protected_bytes = PROTECTED_BYTES

cdef enum:
    FEW = 256  # problems, which take less time than handing the GIL to another thread

cdef struct Numbers:
    double values[CGB_N_ARGUMENTS]
    int arrays, absent  # a bit for each argument
    bint from_numpy


cdef inline bint read_numbers(tuple arguments, Numbers *numbers) except -1:
    cdef int i, overflow = 0
    numbers.arrays = numbers.absent = numbers.from_numpy = 0
    for i in range(CGB_N_ARGUMENTS):
        value = arguments[i]
        numbers.values[i] = 1
        if type(value) is float:
            numbers.values[i] = PyFloat_AS_DOUBLE(value)
        elif type(value) is int:
            numbers.values[i] = <double> PyLong_AsLongLongAndOverflow(value, &overflow)
            if overflow:
                return False
        elif value is None and (i == CGB_PRIOR1 or i == CGB_PRIOR2):
            numbers.absent |= 1 << i
        elif type(value) is ndarray:
            numbers.arrays |= 1 << i
        elif type(value) is float64:
            numbers.values[i] = PyFloat_AS_DOUBLE(value)
            numbers.from_numpy = True
        else:
            return False
    for i in range(CGB_PRIOR1, CGB_PRIOR2 + 1):
        if numbers.absent == 1 << i and not numbers.arrays & 1 << CGB_PRIOR1 + CGB_PRIOR2 - i:
            numbers.values[i] = 1 - numbers.values[CGB_PRIOR1 + CGB_PRIOR2 - i]
            numbers.absent = 0
    return True


cdef inline object on_numbers(int operation, Numbers *numbers, bint refuse):
    cdef double results[CGB_MAX_RESULTS]
    if isa.f64.point(operation, numbers.values, results) and refuse:
        return None
    if cgb_result_count(operation) == 1:
        return float64(results[0]) if numbers.from_numpy else <object> results[0]
    if cgb_result_count(operation) != 3 or numbers.from_numpy:
        return None
    if operation == cgb_operation_boundaries:
        return results[0], results[1], <int> results[2]
    return results[0], results[1], results[2]


cdef inline bint is_like(cnp.ndarray array, cnp.ndarray model) noexcept:
    return (
        cnp.PyArray_ISCARRAY_RO(array)
        and cnp.PyArray_TYPE(array) == cnp.PyArray_TYPE(model)
        and cnp.PyArray_SAMESHAPE(array, model)
    )


cdef inline bint overlap(cnp.ndarray a, cnp.ndarray b) noexcept:
    cdef Py_ssize_t gap = <Py_ssize_t> cnp.PyArray_DATA(a) - <Py_ssize_t> cnp.PyArray_DATA(b)
    return -cnp.PyArray_NBYTES(a) < gap < cnp.PyArray_NBYTES(a)


cdef inline bint describe_arguments(
    cgb_call *call, tuple arguments, Numbers *numbers, double *home, cnp.ndarray model, out
) noexcept:
    """Whether all the arrays are like `model` and clear of `out`. Numbers are copied to `home`."""
    cdef int i, itemsize = <int> cnp.PyArray_ITEMSIZE(model)
    cdef int64_t count = cnp.PyArray_SIZE(model)
    cdef double size
    for i in range(CGB_N_ARGUMENTS):
        size = fabs(numbers.values[i])
        if numbers.arrays & 1 << i:
            array = <cnp.ndarray> arguments[i]
            if not is_like(array, model) or out is not None and overlap(array, <cnp.ndarray> out):
                return False
            cgb_operand_init(&call.arguments[i], cnp.PyArray_DATA(array), itemsize, count, 1)
        elif itemsize == 4 and (0 < size < FLT_MIN or size > FLT_MAX):
            return False
        elif not numbers.absent & 1 << i and (i < CGB_COST1 or numbers.values[i] != 1):
            home[i] = numbers.values[i]
            cgb_operand_init(&call.arguments[i], &home[i], 8, count, 0)
    return True


cdef inline object describe_result(cgb_call *call, int index, cnp.ndarray model, cnp.ndarray array):
    """`array`, or a new one like `model`."""
    cdef bint is_class = call.operation == cgb_operation_boundaries and index == 2
    if array is None:
        array = cnp.PyArray_SimpleNew(
            model.ndim, model.shape, cnp.NPY_INT8 if is_class else cnp.PyArray_TYPE(model)
        )
    cdef int itemsize = <int> cnp.PyArray_ITEMSIZE(array)
    cdef cgb_array *to = &call.results[index].values
    cgb_array_init(to, cnp.PyArray_DATA(array), b"i" if is_class else b"f", itemsize, 0)
    cgb_array_add_axis(to, cnp.PyArray_SIZE(array), itemsize)
    return array


cdef object on_arrays(int operation, tuple arguments, Numbers *numbers, out, bint refuse, threads):
    cdef int i = 0
    while not numbers.arrays & 1 << i:
        i += 1
    cdef cnp.ndarray model = <cnp.ndarray> arguments[i]
    cdef int64_t count = cnp.PyArray_SIZE(model)
    cdef bint single = cnp.PyArray_TYPE(model) == cnp.NPY_FLOAT
    if model.ndim == 0 or count == 0 or not (
        cnp.PyArray_TYPE(model) == cnp.NPY_DOUBLE or single and not numbers.from_numpy
    ):
        return None
    if out is not None and not (
        type(out) is ndarray and cnp.PyArray_ISWRITEABLE(out) and is_like(out, model)
    ):
        return None

    cdef cgb_call small_call
    cdef double small_backup[FEW]
    cdef Elementwise job = None if count <= FEW else Elementwise.__new__(Elementwise, operation)
    cdef cgb_call *call = &small_call if job is None else job.call
    cdef double *home = &numbers.values[0] if job is None else &job.numbers[0]
    start_call(call, operation)
    if not describe_arguments(call, arguments, numbers, home, model, out):
        return None
    if cgb_result_count(operation) == 1:
        results = describe_result(call, 0, model, out)
    else:
        results = tuple([
            describe_result(call, i, model, None) for i in range(cgb_result_count(operation))
        ])

    cdef bint invalid
    cdef bint undo = refuse and out is not None and cnp.PyArray_NBYTES(model) <= protected_bytes
    if job is None:
        call.backup = &small_backup[0] if undo else NULL
        invalid = (isa.f32 if single else isa.f64).elementwise(call, 0, count)
        if invalid and undo:
            restore(call, count)
    else:
        job.arrays = arguments, results
        invalid = job.execute(count, single, refuse, undo, threads)
    return None if invalid and refuse else results


cdef inline object answer(int operation, tuple arguments, out, invalid, threads):
    """The result, or None."""
    cdef Numbers numbers
    if type(invalid) is not str or not (threads is None or type(threads) is int and threads > 0):
        return None
    cdef bint refuse = <str> invalid == "raise"
    if not (refuse or <str> invalid == "nan") or not read_numbers(arguments, &numbers):
        return None
    if numbers.arrays:
        return on_arrays(operation, arguments, &numbers, out, refuse, threads)
    return on_numbers(operation, &numbers, refuse) if out is None else None


def shortcut(general, operation, tuple arguments, out, invalid, threads):
    """What `general(operation, arguments, out, invalid, threads)` returns."""
    result = answer(operation, arguments, out, invalid, threads)
    return general(operation, arguments, out, invalid, threads) if result is None else result


def compiled_threshold(general, operation, dict backend):
    """`threshold` without a Python frame, which would cost a call on numbers as much as the rest.

    `backend` holds the variables of cgbthresh._backend, where another may be made active.
    """
    core = sys.modules[__name__]

    @cython.binding(True)
    def threshold(
        mu1, sigma1, mu2, sigma2, prior1=None, prior2=None, *, cost1=1, cost2=1, out=None,
        invalid="raise", threads=None,
    ):
        arguments = mu1, sigma1, mu2, sigma2, prior1, prior2, cost1, cost2, 1
        if backend["active"] is core:
            result = answer(cgb_operation_threshold, arguments, out, invalid, threads)
            if result is not None:
                return result
        return general(operation, arguments, out, invalid, threads)

    return threshold
