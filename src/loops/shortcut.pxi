# Calls on numbers and on plain arrays, answered without the cost of the general path in Python.
# Anything else, and anything to refuse, goes to that path: no error is worded here.

cimport cython
cimport numpy as cnp
from cpython.float cimport PyFloat_AS_DOUBLE
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.object cimport PyObject
from cpython.sequence cimport PySequence_Fast_ITEMS
from kernels cimport (
    CGB_COST1, CGB_MAX_RESULTS, CGB_N_ARGUMENTS, CGB_PRIOR1, CGB_PRIOR2, cgb_call, cgb_operand_init,
    cgb_operation_both_posteriors, cgb_operation_boundaries, cgb_operation_threshold,
    cgb_result_count,
)
from libc.float cimport FLT_MAX, FLT_MIN
from libc.math cimport fabs
from libc.stdint cimport int64_t

import sys

import numpy

from cgbthresh._operations import PROTECTED_BYTES

cdef object float64 = numpy.float64, ndarray = numpy.ndarray
cdef object one = 1  # the default of the costs and of x
cdef int64_t protected_bytes = PROTECTED_BYTES

cdef struct Numbers:
    double values[CGB_N_ARGUMENTS]
    int arrays, absent  # a bit for each argument
    bint from_numpy


cdef inline bint read_numbers(PyObject **arguments, Numbers *numbers) except -1:
    cdef int i, overflow = 0
    cdef PyObject *value  # borrowed, since counting references would cost as much as the rest
    numbers.arrays = numbers.absent = numbers.from_numpy = 0
    for i in range(CGB_N_ARGUMENTS):
        value = arguments[i]
        numbers.values[i] = 1
        if type(<object> value) is float:
            numbers.values[i] = PyFloat_AS_DOUBLE(<object> value)
        elif value == <PyObject *> one:
            pass
        elif <object> value is None and (i == CGB_PRIOR1 or i == CGB_PRIOR2):
            numbers.absent |= 1 << i
        elif type(<object> value) is int:
            numbers.values[i] = <double> PyLong_AsLongLongAndOverflow(<object> value, &overflow)
            if overflow:
                return False
        elif type(<object> value) is ndarray:
            numbers.arrays |= 1 << i
        elif type(<object> value) is float64:
            numbers.values[i] = PyFloat_AS_DOUBLE(<object> value)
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
    if isa.narrow.solve_one(operation, numbers.values, results) and refuse:
        return None
    if cgb_result_count(operation) == 1:
        return float64(results[0]) if numbers.from_numpy else <object> results[0]
    if cgb_result_count(operation) != 3 or numbers.from_numpy:
        return None
    if operation == cgb_operation_boundaries:
        return results[0], results[1], <int> results[2]
    return results[0], results[1], results[2]


cdef inline bint describe_arguments(
    Elementwise job, PyObject **arguments, Numbers *numbers, Result *result, out
) noexcept:
    """Whether the arrays are clear of `out`, and the numbers fit the dtype."""
    cdef int i
    cdef double size
    for i in range(CGB_N_ARGUMENTS):
        size = fabs(numbers.values[i])
        if numbers.arrays & 1 << i:
            array = <cnp.ndarray> arguments[i]
            if out is not None and may_overlap(array, <cnp.ndarray> out, result):
                return False
            describe_as(&job.call.arguments[i], array, result)
        elif result.single and (0 < size < FLT_MIN or size > FLT_MAX):
            return False
        elif not numbers.absent & 1 << i and (i < CGB_COST1 or numbers.values[i] != 1):
            job.numbers[i] = numbers.values[i]
            cgb_operand_init(&job.call.arguments[i], &job.numbers[i], 8, result.count, 0)
    return True


cdef inline object describe_result(cgb_call *call, int index, Result *result, out):
    """`out`, or a new array."""
    cdef int dtype = dtype_of(result)
    if call.operation == cgb_operation_boundaries and index == 2:
        dtype = cnp.NPY_INT8
    if out is None:
        out = cnp.PyArray_SimpleNew(result.ndim, shape_of(result), dtype)
    describe_as(&call.results[index], <cnp.ndarray> out, result)
    return out


cdef inline object describe_posteriors(cgb_call *call, Result *result):
    """One new table of doubles, with the classes in their order on its last axis."""
    cdef cnp.npy_intp lengths[CGB_MAX_AXES]
    cdef int i
    for i in range(result.ndim):
        lengths[i] = shape_of(result)[i]
    lengths[result.ndim] = 2
    table = cnp.PyArray_SimpleNew(result.ndim + 1, lengths, cnp.NPY_DOUBLE)
    cdef double *first = doubles(table, 2 * result.count)
    for i in range(2):
        cgb_operand_init(&call.results[i], first + 1 - i, 8, result.count, 2)
    return table


cdef object on_arrays(
    int operation, PyObject **arguments, Numbers *numbers, out, bint refuse, threads
):
    cdef int i
    cdef Result result
    cdef bint is_table = operation == cgb_operation_both_posteriors
    result.ndim, result.count, result.single = 0, 1, not (numbers.from_numpy or is_table)
    for i in range(CGB_N_ARGUMENTS):
        if numbers.arrays & 1 << i and not broadcast(&result, <cnp.ndarray> arguments[i]):
            return None
    if result.ndim == 0 or result.ndim + is_table > CGB_MAX_AXES:
        return None
    if out is not None and not (type(out) is ndarray and can_receive(<cnp.ndarray> out, &result)):
        return None

    cdef Elementwise job = Elementwise.__new__(Elementwise)
    job.call.operation = operation
    if not describe_arguments(job, arguments, numbers, &result, out):
        return None
    if is_table:
        results = describe_posteriors(job.call, &result)
    elif cgb_result_count(operation) == 1:
        results = describe_result(job.call, 0, &result, out)
    else:
        results = tuple([
            describe_result(job.call, i, &result, None) for i in range(cgb_result_count(operation))
        ])
    cdef bint undo = refuse and out is not None and bytes_of(&result) <= protected_bytes
    cdef bint invalid = job.execute(result.count, result.single, refuse, undo, threads)
    return None if invalid and refuse else results


cdef inline object answer(int operation, PyObject **arguments, out, invalid, threads):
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
    if len(arguments) != CGB_N_ARGUMENTS:
        raise TypeError(f"an operation takes {CGB_N_ARGUMENTS} arguments")
    result = answer(operation, PySequence_Fast_ITEMS(arguments), out, invalid, threads)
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
        cdef PyObject *borrowed[CGB_N_ARGUMENTS]  # a tuple would take a tenth of the time
        borrowed[:] = [
            <PyObject *> mu1, <PyObject *> sigma1, <PyObject *> mu2, <PyObject *> sigma2,
            <PyObject *> prior1, <PyObject *> prior2, <PyObject *> cost1, <PyObject *> cost2,
            <PyObject *> one,
        ]
        if backend["active"] is core:
            result = answer(cgb_operation_threshold, borrowed, out, invalid, threads)
            if result is not None:
                return result
        arguments = mu1, sigma1, mu2, sigma2, prior1, prior2, cost1, cost2, one
        return general(operation, arguments, out, invalid, threads)

    return threshold
