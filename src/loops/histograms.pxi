# Single steps on the rows of a Histogram (cgbthresh/_types.py), from which find_threshold is built.

cimport cython
cimport numpy as cnp
from fitting cimport (
    cgb_condense, cgb_constraints, cgb_histogram, cgb_maximise, cgb_maximum, cgb_partition,
    cgb_ranges, cgb_shows_classes, cgb_standardise, cgb_summary, cgb_workspace,
)
from libc.stdint cimport int64_t, intptr_t


@cython.auto_pickle(False)
cdef class OnHistogram(OnProblems):
    cdef double *values
    cdef double *weights
    cdef intptr_t *lengths
    cdef int64_t width
    cdef int n_classes

    def __init__(self, data, *others):
        OnProblems.__init__(self, len(data.lengths), None, data, others)
        self.values, self.weights = doubles(data.values), doubles(data.weights)
        self.lengths, self.width = indices(data.lengths), data.values.shape[1]

    @cython.final
    cdef cgb_histogram row(self, int64_t i) noexcept nogil:
        cdef cgb_histogram data
        data.values, data.weights = self.values + i * self.width, self.weights + i * self.width
        data.length = self.lengths[i]
        return data


@cython.auto_pickle(False)
cdef class Condense(OnHistogram):
    cdef void estimate(self, cgb_workspace *work, int64_t i) noexcept nogil:
        cdef cgb_histogram row = self.row(i)
        self.lengths[i] = cgb_condense(row.values, row.weights, row.length, True)


def condense(data, threads):
    cdef Condense job = Condense(data)
    job.solve(10 + 2.0 * job.width, threads)


@cython.auto_pickle(False)
cdef class Standardise(OnHistogram):
    cdef cgb_summary *summaries

    cdef void estimate(self, cgb_workspace *work, int64_t i) noexcept nogil:
        self.summaries[i] = cgb_standardise(self.row(i))


def standardise(data, threads):
    cdef Standardise job = Standardise(data)
    shape = (sizeof(cgb_summary) // sizeof(double),)
    job.summaries = <cgb_summary *> job.result("summary", cnp.NPY_DOUBLE, shape)
    return job.solve(50 + 3.0 * job.width, threads)["summary"]


@cython.auto_pickle(False)
cdef class Partition(OnHistogram):
    cdef intptr_t *starts

    cdef void estimate(self, cgb_workspace *work, int64_t i) noexcept nogil:
        cgb_partition(
            work, self.row(i), NULL, self.n_classes, 0, False,
            self.starts + i * (self.n_classes - 1),
        )


def partition(data, int n_classes, threads):
    cdef Partition job = Partition(data)
    job.n_classes = n_classes
    job.starts = <intptr_t *> job.result("starts", cnp.NPY_INTP, (n_classes - 1,))
    return job.solve(50 + 30.0 * job.width, threads)["starts"]


@cython.auto_pickle(False)
cdef class ShowsClasses(OnHistogram):
    cdef const double *means
    cdef char *verdicts

    cdef void estimate(self, cgb_workspace *work, int64_t i) noexcept nogil:
        self.verdicts[i] = cgb_shows_classes(
            work, self.row(i), 1, self.means + i * self.n_classes, self.n_classes
        )


def shows_classes(data, means, threads):
    cdef ShowsClasses job = ShowsClasses(data, means)
    job.means, job.n_classes = doubles(means), means.shape[1]
    job.verdicts = <char *> job.result("verdicts", cnp.NPY_BOOL)
    return job.solve(2000.0 * job.n_classes + 1.5 * job.width, threads)["verdicts"]


@cython.auto_pickle(False)
cdef class Maximise(OnProblems):
    cdef cgb_constraints constraints
    cdef cgb_ranges first  # row
    cdef const double *floors
    cdef double *models
    cdef double *log_likelihoods
    cdef char *converged
    cdef double *information

    cdef void estimate(self, cgb_workspace *work, int64_t i) noexcept nogil:
        cdef cgb_constraints constraints = self.constraints
        cdef cgb_ranges ranges = self.first
        cdef cgb_histogram no_points
        cdef cgb_maximum found
        cdef int64_t start = i * ranges.length, size = 3 * constraints.n_classes
        no_points.values, no_points.weights, no_points.length = NULL, NULL, 0
        ranges.lower, ranges.upper = ranges.lower + start, ranges.upper + start
        ranges.weights, constraints.floor = ranges.weights + start, self.floors[i]
        found.model, found.information = self.models + i * size, self.information + i * size * size
        cgb_maximise(work, no_points, ranges, &constraints, &found)
        self.log_likelihoods[i], self.converged[i] = found.log_likelihood, found.converged


def maximise(ranges, models, constraints, threads):
    cdef Maximise job = Maximise(len(models), None, ranges, models, constraints)
    cdef int n_classes = models.shape[2]
    job.first.lower, job.first.upper = doubles(ranges.lower), doubles(ranges.upper)
    job.first.weights, job.first.length = doubles(ranges.weights), ranges.weights.shape[1]
    job.constraints.n_classes, job.constraints.equal_sigma = n_classes, constraints.equal_sigma
    job.constraints.least_weight = constraints.least_weight
    job.constraints.most_steps = constraints.most_steps
    job.floors, job.models = doubles(constraints.floor), doubles(models)
    job.log_likelihoods = <double *> job.result("log_likelihood", cnp.NPY_DOUBLE)
    job.converged = <char *> job.result("converged", cnp.NPY_BOOL)
    job.information = <double *> job.result("information", cnp.NPY_DOUBLE, (3 * n_classes,) * 2)
    return tuple(job.solve(160.0 * n_classes * (job.first.length + 8), threads).values())
