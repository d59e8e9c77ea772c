# NumPy arrays, described for the kernels.
#
# The kernels check no bounds. So every length, shape and offset is checked here against the array
# that it speaks of, whatever Python has done before.

cimport numpy as cnp
from kernels cimport cgb_array, cgb_array_add_axis, cgb_array_init, cgb_operand
from libc.stdint cimport int64_t, intptr_t


cdef int require(bint holds, str fault) except -1:
    if not holds:
        raise ValueError(f"cgbthresh's core was given inconsistent arrays: {fault}")
    return 0


cdef cnp.ndarray zeros(cnp.npy_intp length, int dtype):
    return cnp.PyArray_ZEROS(1, &length, dtype, 0)


cdef inline void start_array(cgb_array *to, cnp.ndarray array) noexcept:
    cgb_array_init(
        to, cnp.PyArray_DATA(array), (<cnp.dtype> cnp.PyArray_DESCR(array)).kind,
        <int> cnp.PyArray_ITEMSIZE(array), cnp.PyArray_ISBYTESWAPPED(array),
    )


cdef inline void add_axis(cgb_array *to, cnp.ndarray array, int back, int64_t length) noexcept:
    """Append the axis that is `back` from the end, broadcast to `length`."""
    cdef int own = array.ndim - back
    cgb_array_add_axis(to, length, array.strides[own] if own >= 0 and array.shape[own] != 1 else 0)


cdef bint broadcasts(cnp.ndarray array, tuple shape) except -1:
    cdef int axis, added = <int> len(shape) - array.ndim
    for axis in range(array.ndim):
        if added < 0 or array.shape[axis] not in (1, <int64_t> shape[added + axis]):
            return False
    return True


cdef int describe_array(cgb_array *to, cnp.ndarray array, tuple shape, axes) except -1:
    """Broadcast `array` to `shape`, and number its elements with `axes` from outer to inner.

    By default those are in C order.
    """
    cdef int place, axis, ndim = <int> len(shape)
    if array is None:
        to.data = NULL
        return 0
    require(array.descr.kind in b"biuf", "an operand holds no real numbers")
    require(broadcasts(array, shape), "an operand does not broadcast to the shape of the call")
    start_array(to, array)
    for place in range(ndim):
        axis = place if axes is None else axes[place]
        add_axis(to, array, ndim - axis, shape[axis])
    return 0


cdef int describe(cgb_operand *to, operand, tuple shape, axes=None) except -1:
    """`operand` is None, an array, or a pair of an array and its mask."""
    values, mask = operand if isinstance(operand, tuple) else (operand, None)
    describe_array(&to.values, values, shape, axes)
    describe_array(&to.mask, mask, shape, axes)
    return 0


cdef void *table_data(cnp.ndarray array, int dtype, int64_t size) except? NULL:
    """`size` is the number of elements that the kernel will use."""
    if array is None:
        return NULL
    if not cnp.PyArray_ISCARRAY_RO(array) or not cnp.PyArray_EquivTypenums(
        cnp.PyArray_TYPE(array), dtype
    ):
        raise TypeError("a table must be C-contiguous and of the kernel's dtype")
    require(cnp.PyArray_SIZE(array) == size, "a table has the wrong size")
    return cnp.PyArray_DATA(array)


cdef double *doubles(array, int64_t size) except? NULL:
    return <double *> table_data(array, cnp.NPY_DOUBLE, size)


cdef char *flags(array, int64_t size) except? NULL:
    return <char *> table_data(array, cnp.NPY_BOOL, size)


cdef intptr_t *integers(array, int64_t size) except? NULL:
    return <intptr_t *> table_data(array, cnp.NPY_INTP, size)


cdef intptr_t *indices(array, int64_t size, int64_t stop) except? NULL:
    """Integers from 0 up to `stop`."""
    cdef intptr_t *found = integers(array, size)
    cdef int64_t i
    cdef bint strays = False
    for i in range(size):
        strays |= (found[i] < 0) | (found[i] >= stop)
    require(not strays, "an index lies outside its table")
    return found


cdef cnp.ndarray starts_of(lengths):
    """The offsets of runs of these lengths, which are still to be checked."""
    cdef int64_t i, count = len(lengths)
    cdef cnp.ndarray starts = zeros(count + 1, cnp.NPY_INTP)
    cdef const intptr_t *length = integers(lengths, count)
    cdef size_t *start = <size_t *> cnp.PyArray_DATA(starts)  # unsigned, since a sum may wrap
    for i in range(count):
        start[i + 1] = start[i] + length[i]
    return starts


cdef intptr_t *offsets_into(array, int64_t n_runs, int64_t n_elements) except? NULL:
    """Where each run of the elements starts, and then where the last one ends."""
    require(n_runs >= 0, "there are no offsets")
    cdef intptr_t *offsets = indices(array, n_runs + 1, n_elements + 1)
    cdef int64_t i
    for i in range(n_runs):
        require(offsets[i] <= offsets[i + 1], "a run has a negative length")
    return offsets
