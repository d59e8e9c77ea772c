# Information matrices in the form that a Fit keeps, which cgbthresh/_math/information.py describes.

cimport numpy as cnp
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.stdint cimport int64_t


cdef extern from "Python.h":
    int PyFloat_Pack8(double value, char *to, bint little_endian) except -1


cdef bytes packed_matrix(const double *matrix, int size, char *is_free):
    cdef int row, column, n_free = 0
    for row in range(size):
        is_free[row] = matrix[row * size + row] != 0
        n_free += is_free[row]
    cdef bytes packed = PyBytes_FromStringAndSize(NULL, n_free * (n_free + 1) // 2 * sizeof(double))
    cdef char *to = PyBytes_AS_STRING(packed)
    for row in range(size):
        for column in range(row + 1 if is_free[row] else 0):
            if is_free[column]:
                PyFloat_Pack8(matrix[row * size + column], to, True)
                to += sizeof(double)
    return packed


cdef dict with_packed_information(dict results):
    cdef cnp.ndarray matrices = results["information"]
    cdef int64_t i, count = matrices.shape[0]
    cdef int size = <int> matrices.shape[1]
    results["is_free"] = cnp.PyArray_EMPTY(2, matrices.shape, cnp.NPY_BOOL, 0)
    results["information"] = information = cnp.PyArray_EMPTY(1, matrices.shape, cnp.NPY_OBJECT, 0)
    cdef const double *first = doubles(matrices, count * size * size)
    cdef char *is_free = flags(results["is_free"], count * size)
    for i in range(count):
        information[i] = packed_matrix(first + i * size * size, size, is_free + i * size)
    return results
