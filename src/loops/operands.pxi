# NumPy arrays, described for the kernels.

cimport numpy as cnp
from kernels cimport cgb_array, cgb_array_add_axis, cgb_array_init, cgb_operand
from libc.stdint cimport int64_t, intptr_t


cdef inline void start_array(cgb_array *to, cnp.ndarray array) noexcept:
    cgb_array_init(
        to, cnp.PyArray_DATA(array), (<cnp.dtype> cnp.PyArray_DESCR(array)).kind,
        <int> cnp.PyArray_ITEMSIZE(array), cnp.PyArray_ISBYTESWAPPED(array),
    )


cdef inline void add_axis(cgb_array *to, cnp.ndarray array, int back, int64_t length) noexcept:
    """Append the axis that is `back` from the end, broadcast to `length`."""
    cdef int own = array.ndim - back
    cgb_array_add_axis(to, length, array.strides[own] if own >= 0 and array.shape[own] != 1 else 0)


cdef int describe_array(cgb_array *to, cnp.ndarray array, tuple shape, axes) except -1:
    """Broadcast `array` to `shape`, and number its elements with `axes` from outer to inner."""
    cdef int axis
    if array is None:
        to.data = NULL
        return 0
    start_array(to, array)
    for axis in axes:
        add_axis(to, array, <int> len(shape) - axis, shape[axis])
    return 0


cdef int describe(cgb_operand *to, operand, tuple shape, axes=None) except -1:
    """`operand` is None, an array, or a pair of an array and its mask."""
    values, mask = operand if isinstance(operand, tuple) else (operand, None)
    if axes is None:
        axes = range(len(shape))
    describe_array(&to.values, values, shape, axes)
    describe_array(&to.mask, mask, shape, axes)
    return 0


cdef void *table_data(cnp.ndarray array, int dtype) except? NULL:
    if array is None:
        return NULL
    if not cnp.PyArray_ISCARRAY_RO(array) or not cnp.PyArray_EquivTypenums(
        cnp.PyArray_TYPE(array), dtype
    ):
        raise TypeError("a table must be C-contiguous and of the kernel's dtype")
    return cnp.PyArray_DATA(array)


cdef double *doubles(array) except? NULL:
    return <double *> table_data(array, cnp.NPY_DOUBLE)


cdef intptr_t *indices(array) except? NULL:
    return <intptr_t *> table_data(array, cnp.NPY_INTP)


cdef char *flags(array) except? NULL:
    return <char *> table_data(array, cnp.NPY_BOOL)
