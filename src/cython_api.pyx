"""The kernels for other Cython modules; cgbthresh/cython_api.pxd is the interface."""

from cpython.pycapsule cimport PyCapsule_GetPointer
from fitting cimport CGB_VALID, cgb_mixture, cgb_split
from kernels cimport (
    CGB_MAX_RESULTS, CGB_N_ARGUMENTS, cgb_array_add_axis, cgb_array_init, cgb_call, cgb_core,
    cgb_cut_mixture, cgb_isa, cgb_operand, cgb_operand_init, cgb_operation_boundaries,
    cgb_operation_error_rates, cgb_operation_log_odds, cgb_operation_overlap,
    cgb_operation_posterior, cgb_operation_threshold,
)
from libc.math cimport NAN
from libc.stdint cimport int8_t, int64_t

from cgbthresh._core import CAPSULE

cdef const cgb_core *core = <const cgb_core *> PyCapsule_GetPointer(CAPSULE, "cgb_core")
cdef const cgb_isa **isa = core.isa

ctypedef struct Results:
    double at[CGB_MAX_RESULTS]


cdef int solve_one(int operation, const double *arguments, double *results) noexcept nogil:
    return isa[0].narrow.solve_one(operation, arguments, results)


_SOLVE_ONE_ADDRESS = <size_t> &solve_one  # for Numba


cdef inline Results solve(
    int operation, double x, double mu1, double sigma1, double mu2, double sigma2,
    double weight1, double weight2
) noexcept nogil:
    cdef double[9] arguments = [mu1, sigma1, mu2, sigma2, weight1, weight2, 1, 1, x]
    cdef Results results
    solve_one(operation, arguments, results.at)
    return results


cdef bint solve_batch(
    int operation, Py_ssize_t n, const Column *x, Column mu1, Column sigma1, Column mu2,
    Column sigma2, Column weight1, Column weight2, void *first, void *second, void *third
) noexcept nogil:
    cdef const Column *columns[CGB_N_ARGUMENTS]
    cdef void *results[CGB_MAX_RESULTS]
    cdef cgb_call call
    cdef int i, size
    if n <= 0:
        return False
    columns[:] = [&mu1, &sigma1, &mu2, &sigma2, &weight1, &weight2, NULL, NULL, x]
    results[:] = [first, second, third]
    call.operation = operation
    call.backup = NULL
    for i in range(CGB_N_ARGUMENTS):
        if not columns[i]:
            cgb_operand_init(&call.arguments[i], NULL, 8, n, 0)
        elif columns[i].data:
            cgb_operand_init(&call.arguments[i], columns[i].data, 8, n, 1)
        else:
            cgb_operand_init(&call.arguments[i], &columns[i].value, 8, n, 0)
    for i in range(CGB_MAX_RESULTS):
        size = 1 if operation == cgb_operation_boundaries and i == 2 else 8
        cgb_array_init(&call.results[i].values, results[i], b"i" if size == 1 else b"f", size, 0)
        cgb_array_add_axis(&call.results[i].values, n, size)
        call.results[i].mask.data = NULL
    return isa[0].f64.elementwise(&call, 0, n) != 0


cdef double threshold(
    double mu1, double sigma1, double mu2, double sigma2, double weight1, double weight2
) noexcept nogil:
    return solve(cgb_operation_threshold, 1, mu1, sigma1, mu2, sigma2, weight1, weight2).at[0]


cdef Boundaries boundaries(
    double mu1, double sigma1, double mu2, double sigma2, double weight1, double weight2
) noexcept nogil:
    cdef Results found = solve(
        cgb_operation_boundaries, 1, mu1, sigma1, mu2, sigma2, weight1, weight2
    )
    return Boundaries(found.at[0], found.at[1], <int> found.at[2])


cdef double log_odds(
    double x, double mu1, double sigma1, double mu2, double sigma2, double weight1, double weight2
) noexcept nogil:
    return solve(cgb_operation_log_odds, x, mu1, sigma1, mu2, sigma2, weight1, weight2).at[0]


cdef double posterior(
    double x, double mu1, double sigma1, double mu2, double sigma2, double weight1, double weight2
) noexcept nogil:
    return solve(cgb_operation_posterior, x, mu1, sigma1, mu2, sigma2, weight1, weight2).at[0]


cdef ErrorRates error_rates(
    double mu1, double sigma1, double mu2, double sigma2, double weight1, double weight2
) noexcept nogil:
    cdef Results found = solve(
        cgb_operation_error_rates, 1, mu1, sigma1, mu2, sigma2, weight1, weight2
    )
    return ErrorRates(found.at[0], found.at[1], found.at[2])


cdef double overlap(
    double mu1, double sigma1, double mu2, double sigma2
) noexcept nogil:
    return solve(cgb_operation_overlap, 1, mu1, sigma1, mu2, sigma2, 1, 1).at[0]


cdef bint threshold_batch(
    Py_ssize_t n, Column mu1, Column sigma1, Column mu2, Column sigma2, Column weight1,
    Column weight2, double *out
) noexcept nogil:
    return solve_batch(
        cgb_operation_threshold, n, NULL, mu1, sigma1, mu2, sigma2, weight1, weight2,
        out, NULL, NULL,
    )


cdef bint boundaries_batch(
    Py_ssize_t n, Column mu1, Column sigma1, Column mu2, Column sigma2, Column weight1,
    Column weight2, double *lower, double *upper, int8_t *inside
) noexcept nogil:
    return solve_batch(
        cgb_operation_boundaries, n, NULL, mu1, sigma1, mu2, sigma2, weight1, weight2,
        lower, upper, inside,
    )


cdef bint log_odds_batch(
    Py_ssize_t n, Column x, Column mu1, Column sigma1, Column mu2, Column sigma2, Column weight1,
    Column weight2, double *out
) noexcept nogil:
    return solve_batch(
        cgb_operation_log_odds, n, &x, mu1, sigma1, mu2, sigma2, weight1, weight2,
        out, NULL, NULL,
    )


cdef bint posterior_batch(
    Py_ssize_t n, Column x, Column mu1, Column sigma1, Column mu2, Column sigma2, Column weight1,
    Column weight2, double *out
) noexcept nogil:
    return solve_batch(
        cgb_operation_posterior, n, &x, mu1, sigma1, mu2, sigma2, weight1, weight2,
        out, NULL, NULL,
    )


cdef bint error_rates_batch(
    Py_ssize_t n, Column mu1, Column sigma1, Column mu2, Column sigma2, Column weight1,
    Column weight2, double *total, double *class1, double *class2
) noexcept nogil:
    return solve_batch(
        cgb_operation_error_rates, n, NULL, mu1, sigma1, mu2, sigma2, weight1, weight2,
        total, class1, class2,
    )


cdef bint overlap_batch(
    Py_ssize_t n, Column mu1, Column sigma1, Column mu2, Column sigma2, double *out
) noexcept nogil:
    return solve_batch(
        cgb_operation_overlap, n, NULL, mu1, sigma1, mu2, sigma2, constant(1), constant(1),
        out, NULL, NULL,
    )


cdef int split_samples(
    const void *data, int64_t n, int64_t stride, int kind, int itemsize, Split *result
) noexcept nogil:
    """Of any type of number, which `kind` names as NumPy does. Returns the status."""
    cdef cgb_operand x
    cdef cgb_split found
    cgb_array_init(&x.values, <void *> data, <char> kind, itemsize, 0)
    cgb_array_add_axis(&x.values, max(n, 0), stride)
    x.mask.data = NULL
    cdef int status = core.split_of_samples(isa[0], &x, &found)
    result[0] = Split(NAN, NAN, False)
    if status == CGB_VALID:
        result.threshold = found.cut
        result.confidence, result.separated = found.confidence, found.separated
    return status


_SPLIT_SAMPLES_ADDRESS = <size_t> &split_samples  # for Numba


cdef Split find_threshold(const double *x, Py_ssize_t n) noexcept nogil:
    cdef Split result
    split_samples(x, n, sizeof(double), b"f", sizeof(double), &result)
    return result


cdef Mixture fit_mixture(const double *x, Py_ssize_t n) noexcept nogil:
    cdef cgb_operand samples
    cdef cgb_cut_mixture found
    cdef cgb_mixture *mixture = &found.mixture
    cdef Mixture result
    cdef int c
    cgb_operand_init(&samples, x, sizeof(double), max(n, 0), 1)
    if core.mixture_of_samples(isa[0], &samples, &found) != CGB_VALID:
        found.cut = mixture.log_likelihood = NAN
        found.separated = mixture.converged = False
        for c in range(2):
            mixture.mu[c] = mixture.sigma[c] = mixture.n[c] = NAN
    for c in range(2):
        result.mu[c], result.sigma[c] = mixture.mu[c], mixture.sigma[c]
        result.prior[c] = mixture.n[c] / (mixture.n[0] + mixture.n[1])
    result.threshold, result.log_likelihood = found.cut, mixture.log_likelihood
    result.converged, result.separated = mixture.converged, found.separated
    return result
