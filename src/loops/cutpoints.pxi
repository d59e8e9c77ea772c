# The cuts between two known classes (src/fitting/cutpoint.h), straight from Ragged samples.

cimport cython
cimport numpy as cnp
from fitting cimport cgb_workspace
from kernels cimport (
    cgb_cutpoint, cgb_figures, cgb_find_cutpoint, cgb_operand, cgb_request, cgb_target,
    cgb_two_samples,
)
from libc.stdint cimport int64_t, intptr_t


@cython.auto_pickle(False)
cdef class FindCutpoints(Estimator):
    cdef cgb_operand x, weights, codes
    cdef const intptr_t *offsets
    cdef int positive
    cdef cgb_request request  # with the targets and norms of all the problems
    cdef cgb_figures *figures
    cdef double *n
    cdef char *are_above

    cdef void estimate(self, cgb_workspace *work, int64_t i) noexcept nogil:
        cdef cgb_two_samples samples
        cdef cgb_request request = self.request
        cdef cgb_cutpoint found
        samples.x, samples.codes, samples.positive = &self.x, &self.codes, self.positive
        samples.weights = &self.weights if self.weights.values.data else NULL
        samples.start, samples.stop = self.offsets[i], self.offsets[i + 1]
        request.targets += i * request.n_targets
        if request.norms:
            request.norms += 2 * i
        found.figures, found.n = self.figures + i * request.n_targets, self.n + 2 * i
        found.is_above = found.culprit = 0
        self.statuses[i] = cgb_find_cutpoint(work, samples, &request, &found)
        self.are_above[i], self.culprits[i] = found.is_above, found.culprit


def find_cutpoints(samples, targets, norms, request, threads):
    cdef FindCutpoints job = FindCutpoints(len(samples.offsets) - 1, None)
    cdef tuple shape = samples.x.values.shape
    cdef int64_t n_targets = targets.shape[1]
    require(samples.codes is not None, "the samples have no classes")
    describe(&job.x, samples.x, shape)
    describe(&job.weights, samples.weights, shape)
    describe(&job.codes, samples.codes, shape)
    job.offsets, job.request.n_targets = offsets_of(samples), n_targets
    job.positive, job.request.aim, job.request.direction = request[:3]
    job.request.is_counted, job.request.critical = request[3:]
    job.request.targets = <const cgb_target *> doubles(targets, 2 * job.count * n_targets)
    job.request.norms = doubles(norms, 2 * job.count)
    job.figures = <cgb_figures *> job.result(
        "figures", cnp.NPY_DOUBLE, (n_targets, sizeof(cgb_figures) // sizeof(double))
    )
    job.n = <double *> job.result("n", cnp.NPY_DOUBLE, (2,))
    job.are_above = <char *> job.result("is_above", cnp.NPY_BOOL)
    job.shares_out = job.count == 1 and threads != 1
    cdef double problem_ns = 1500 + (15 + 10 * n_targets) * mean_length(job.offsets, job.count)
    job.has_slow_items = problem_ns > ROUND
    return job.solve(problem_ns, threads)
