# The shape and dtype of a result in C order, for the shortcut, with no Python object made.

cimport numpy as cnp
from cpython.pyport cimport PY_SSIZE_T_MAX
from kernels cimport CGB_MAX_AXES, cgb_operand
from libc.stdint cimport int64_t
from libc.string cimport memcmp

cdef struct Result:
    cnp.npy_intp lengths[CGB_MAX_AXES]  # the shape is the last `ndim` of them
    int ndim
    int64_t count
    bint single


cdef inline cnp.npy_intp *shape_of(Result *result) noexcept:
    return &result.lengths[0] + CGB_MAX_AXES - result.ndim


cdef inline bint broadcast(Result *result, cnp.ndarray array) noexcept:
    """Take in one more array, unless it is unusual, does not fit, or calls for another order."""
    cdef int axis, dtype = cnp.PyArray_TYPE(array)
    cdef cnp.npy_intp *length
    if array.ndim > 1 and not cnp.PyArray_IS_C_CONTIGUOUS(array) or not (
        cnp.PyTypeNum_ISFLOAT(dtype) or cnp.PyTypeNum_ISINTEGER(dtype)
    ):
        return False
    result.single &= dtype == cnp.NPY_FLOAT
    while result.ndim < array.ndim:
        result.ndim += 1
        shape_of(result)[0] = 1
    for axis in range(array.ndim):
        length = &result.lengths[CGB_MAX_AXES - array.ndim + axis]
        if array.shape[axis] == length[0] or array.shape[axis] == 1:
            continue
        if length[0] != 1 or not 0 < array.shape[axis] <= PY_SSIZE_T_MAX // 8 // result.count:
            return False
        length[0] = array.shape[axis]
        result.count *= length[0]
    return True


cdef inline int dtype_of(Result *result) noexcept:
    return cnp.NPY_FLOAT if result.single else cnp.NPY_DOUBLE


cdef inline int64_t bytes_of(Result *result) noexcept:
    return result.count * (4 if result.single else 8)


cdef inline bint can_receive(cnp.ndarray out, Result *result) noexcept:
    return (
        cnp.PyArray_ISCARRAY(out)
        and cnp.PyArray_TYPE(out) == dtype_of(result)
        and out.ndim == result.ndim
        and not memcmp(out.shape, shape_of(result), result.ndim * sizeof(cnp.npy_intp))
    )


cdef inline bint may_overlap(cnp.ndarray array, cnp.ndarray out, Result *result) noexcept:
    """`array` has passed `broadcast`, and `out` can receive the result."""
    cdef Py_ssize_t itemsize = cnp.PyArray_ITEMSIZE(array), first, last
    first = <Py_ssize_t> cnp.PyArray_DATA(array) - <Py_ssize_t> cnp.PyArray_DATA(out)
    if array.ndim == 1:
        last = first + (array.shape[0] - 1) * array.strides[0]
    else:
        last = first + cnp.PyArray_NBYTES(array) - itemsize
    return min(first, last) < bytes_of(result) and max(first, last) + itemsize > 0


cdef inline void describe_as(cgb_operand *to, cnp.ndarray array, Result *result) noexcept:
    cdef int back
    start_array(&to.values, array)
    to.mask.data = NULL
    for back in range(result.ndim, 0, -1):
        add_axis(&to.values, array, back, result.lengths[CGB_MAX_AXES - back])
