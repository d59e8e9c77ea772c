# cgbthresh for Cython: `from cgbthresh.cython_api cimport threshold`.
#
# A weight is a prior times a cost, on any scale. Invalid input gives NaN. Every function is serial,
# needs no GIL, and gives the same bits as its namesake in Python.

from libc.stdint cimport int8_t

ctypedef struct Boundaries:
    double lower, upper
    int inside

ctypedef struct ErrorRates:
    double total, class1, class2

cdef double threshold(
    double mu1, double sigma1, double mu2, double sigma2, double weight1, double weight2
) noexcept nogil

cdef Boundaries boundaries(
    double mu1, double sigma1, double mu2, double sigma2, double weight1, double weight2
) noexcept nogil

cdef double log_odds(
    double x, double mu1, double sigma1, double mu2, double sigma2, double weight1, double weight2
) noexcept nogil

cdef double posterior(
    double x, double mu1, double sigma1, double mu2, double sigma2, double weight1, double weight2
) noexcept nogil

cdef ErrorRates error_rates(
    double mu1, double sigma1, double mu2, double sigma2, double weight1, double weight2
) noexcept nogil

cdef double overlap(
    double mu1, double sigma1, double mu2, double sigma2
) noexcept nogil


# The batch forms solve n problems with the vector kernels, and return whether any is invalid.
# A result holds n values, or is NULL if it is not wanted. It may be the memory of an argument, but
# must not partly overlap one.

ctypedef struct Column:  # an argument of a batch: make it with `column` or `constant`
    const double *data
    double value


cdef inline Column column(const double *data) noexcept nogil:
    """n contiguous values."""
    return Column(data, 0)


cdef inline Column constant(double value) noexcept nogil:
    """One value for all n problems."""
    return Column(NULL, value)


cdef bint threshold_batch(
    Py_ssize_t n, Column mu1, Column sigma1, Column mu2, Column sigma2, Column weight1,
    Column weight2, double *out
) noexcept nogil

cdef bint boundaries_batch(
    Py_ssize_t n, Column mu1, Column sigma1, Column mu2, Column sigma2, Column weight1,
    Column weight2, double *lower, double *upper, int8_t *inside
) noexcept nogil

cdef bint log_odds_batch(
    Py_ssize_t n, Column x, Column mu1, Column sigma1, Column mu2, Column sigma2, Column weight1,
    Column weight2, double *out
) noexcept nogil

cdef bint posterior_batch(
    Py_ssize_t n, Column x, Column mu1, Column sigma1, Column mu2, Column sigma2, Column weight1,
    Column weight2, double *out
) noexcept nogil

cdef bint error_rates_batch(
    Py_ssize_t n, Column mu1, Column sigma1, Column mu2, Column sigma2, Column weight1,
    Column weight2, double *total, double *class1, double *class2
) noexcept nogil

cdef bint overlap_batch(
    Py_ssize_t n, Column mu1, Column sigma1, Column mu2, Column sigma2, double *out
) noexcept nogil


# The fits take n contiguous samples, leave out any that are not finite, and do not change them. A
# problem that cannot be fitted gives NaN, as does a lack of memory, and is not `separated`.

ctypedef struct Split:
    double threshold, confidence
    bint separated

ctypedef struct Mixture:  # of two classes, in order of mean
    double threshold
    double mu[2]
    double sigma[2]
    double prior[2]
    double log_likelihood
    bint converged, separated

cdef Split find_threshold(const double *x, Py_ssize_t n) noexcept nogil

cdef Mixture fit_mixture(const double *x, Py_ssize_t n) noexcept nogil
