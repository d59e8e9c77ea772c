# The second pass of a labelled fit, and its verdict on the Gaussians (src/fitting/scores.h).

cimport cython
cimport numpy as cnp
from fitting cimport cgb_classes, cgb_model, cgb_rounding, cgb_thresholds, cgb_workspace
from kernels cimport (
    cgb_binned_normal, cgb_check_figures, cgb_normal_bins, cgb_scoring, cgb_tally,
)
from libc.stdint cimport int64_t

import numpy

cdef int N_TALLIES = sizeof(cgb_tally) // sizeof(double)
cdef cgb_binned_normal NORMAL
cgb_normal_bins(&NORMAL)


@cython.auto_pickle(False)
cdef class TallyScores(Job):
    cdef cgb_scoring scoring
    cdef bint across

    cdef int run(self, int64_t start, int64_t stop) noexcept nogil:
        cdef int64_t item
        for item in range(start, stop):
            if not self.across:
                isa.f64.scores_along_samples(&self.scoring, item)
            elif isa.f64.scores_across_problems(&self.scoring, item):
                return NO_MEMORY
        return 0


def tally_scores(samples, instrument, fitted, threads):
    cdef int n_classes = fitted.mu.shape[1]
    cdef LabelledSamples own = LabelledSamples(samples, n_classes, instrument, N_TALLIES)
    cdef TallyScores job = TallyScores()
    cdef int64_t size = own.data.n_problems * n_classes
    cdef cnp.npy_intp[4] shape = [own.data.n_parts, own.data.n_problems, n_classes, N_TALLIES]
    tallies = cnp.PyArray_ZEROS(4, shape, cnp.NPY_DOUBLE, 0)
    require(n_classes >= 2, "a model has fewer than two classes")
    job.across, job.scoring = own.across, cgb_scoring(
        &own.data, doubles(fitted.mu, size), doubles(fitted.sigma, size),
        <cgb_tally *> doubles(tallies, own.data.n_parts * size * N_TALLIES),
    )
    execute(job, own.n_items, 100 + 1.5 * own.item_size, threads)
    if own.data.n_parts == 1:
        return tallies[0]
    with numpy.errstate(over="ignore", invalid="ignore"):
        return tallies.sum(axis=0)


@cython.auto_pickle(False)
cdef class CheckFigures(OnProblems):
    cdef cgb_classes classes  # of all the problems
    cdef const cgb_tally *tallies
    cdef const cgb_rounding *roundings
    cdef const double *n
    cdef double *tails
    cdef double *margins
    cdef double *cuts
    cdef char *gaussian

    cdef void estimate(self, cgb_workspace *work, int64_t i) noexcept nogil:
        cdef int64_t first = i * self.classes.n_classes
        cdef cgb_model model
        model.classes = cgb_classes(
            self.classes.n_classes, self.classes.mu + first, self.classes.sigma + first,
            self.classes.prior + first, NULL,
        )
        model.scale, model.rounding = self.scale, self.roundings[i]
        model.limits[0], model.limits[1] = self.limit(i, 0), self.limit(i, 1)
        self.gaussian[i] = cgb_check_figures(
            work, model, self.n + first, self.tallies + first, &NORMAL, self.tails + 3 * first,
            self.margins + i,
        )
        cgb_thresholds(work, model.classes, self.scale, self.cuts + first - i)


def check_figures(tallies, instrument, fitted, threads):
    cdef CheckFigures job = CheckFigures(len(tallies), instrument)
    cdef int n_classes = fitted.mu.shape[1]
    cdef int64_t size = job.count * n_classes
    job.classes = cgb_classes(
        n_classes, doubles(fitted.mu, size), doubles(fitted.sigma, size),
        doubles(fitted.prior, size), NULL,
    )
    job.tallies = <const cgb_tally *> doubles(tallies, size * N_TALLIES)
    job.n, job.roundings = doubles(fitted.n, size), roundings(fitted.rounding, job.count)
    job.tails = <double *> job.result("tails", cnp.NPY_DOUBLE, (n_classes, 3))
    job.margins = <double *> job.result("margin", cnp.NPY_DOUBLE)
    job.gaussian = <char *> job.result("gaussian", cnp.NPY_BOOL)
    job.cuts = <double *> job.result("thresholds", cnp.NPY_DOUBLE, (n_classes - 1,))
    return job.solve(500.0 * n_classes, threads)
