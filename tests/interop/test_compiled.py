"""Little programs in C, C++ and Cython, built against the package as it is installed."""

import importlib.util
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from calls import CALLS, assert_exact, documented, problems
from samples import assert_same_bits, kinds_of_samples

import cgbthresh

pytestmark = pytest.mark.slow
NAMES = [name for name in CALLS if name != "cut"]
COMPILERS = {"c99": ("cc", "c"), "c++11": ("c++", "cpp")}

C_PROGRAM = r"""
#include <stdio.h>
#include "cgbthresh.h"
#define CLASSES a[1], a[2], a[3], a[4]
#define P CLASSES, a[5], a[6]
int main(void)
{
    double a[7];
    while (scanf("%lf %lf %lf %lf %lf %lf %lf", a, a + 1, a + 2, a + 3, a + 4, a + 5, a + 6) == 7) {
        cgb_boundaries_result b = cgb_boundaries(P);
        cgb_error_rates_result e = cgb_error_rates(P);
        printf("%.17g %.17g %.17g %d ", cgb_threshold(P), b.lower, b.upper, b.inside);
        printf("%.17g %.17g ", cgb_log_odds(a[0], P), cgb_posterior(a[0], P));
        printf("%.17g %.17g %.17g %.17g\n", e.total, e.class1, e.class2, cgb_overlap(CLASSES));
    }
    return 0;
}
"""

CYTHON_MODULE = """
cimport cgbthresh.cython_api as cgb
from cgbthresh.cython_api cimport Column, column
from cython.parallel cimport prange
from libc.stdint cimport int8_t

cdef void one(const double *a, double *r) noexcept nogil:
    cdef cgb.Boundaries b = cgb.boundaries(a[1], a[2], a[3], a[4], a[5], a[6])
    cdef cgb.ErrorRates e = cgb.error_rates(a[1], a[2], a[3], a[4], a[5], a[6])
    r[0] = cgb.threshold(a[1], a[2], a[3], a[4], a[5], a[6])
    r[1], r[2], r[3] = b.lower, b.upper, b.inside
    r[4] = cgb.log_odds(a[0], a[1], a[2], a[3], a[4], a[5], a[6])
    r[5] = cgb.posterior(a[0], a[1], a[2], a[3], a[4], a[5], a[6])
    r[6], r[7], r[8] = e.total, e.class1, e.class2
    r[9] = cgb.overlap(a[1], a[2], a[3], a[4])

def one_by_one(const double[:, ::1] a, double[:, ::1] r):
    cdef Py_ssize_t i
    for i in prange(a.shape[0], nogil=True, num_threads=2):
        one(&a[i, 0], &r[i, 0])

def batches(Py_ssize_t n, const double[:, ::1] a, double[:, ::1] r, int8_t[::1] inside):
    cdef Column x = column(&a[0, 0]), m1 = column(&a[1, 0]), s1 = column(&a[2, 0])
    cdef Column m2 = column(&a[3, 0]), s2 = column(&a[4, 0])
    cdef Column w1 = column(&a[5, 0]), w2 = column(&a[6, 0])
    return {
        cgb.threshold_batch(n, m1, s1, m2, s2, w1, w2, &r[0, 0]),
        cgb.boundaries_batch(n, m1, s1, m2, s2, w1, w2, &r[1, 0], &r[2, 0], &inside[0]),
        cgb.log_odds_batch(n, x, m1, s1, m2, s2, w1, w2, &r[4, 0]),
        cgb.posterior_batch(n, x, m1, s1, m2, s2, w1, w2, &r[5, 0]),
        cgb.error_rates_batch(n, m1, s1, m2, s2, w1, w2, &r[6, 0], NULL, NULL),
        cgb.error_rates_batch(n, m1, s1, m2, s2, w1, w2, NULL, &r[7, 0], &r[8, 0]),
        cgb.overlap_batch(n, m1, s1, m2, s2, &r[9, 0]),
    }

def split(const double[::1] x, Py_ssize_t n):
    return cgb.find_threshold(&x[0], n)

def mixture(const double[::1] x, Py_ssize_t n):
    return cgb.fit_mixture(&x[0], n)

def cuts_of_rows(const double[:, ::1] x, double[:, ::1] cuts):
    cdef Py_ssize_t i
    for i in prange(x.shape[0], nogil=True, num_threads=2):
        cuts[0, i] = cgb.find_threshold(&x[i, 0], x.shape[1]).threshold
        cuts[1, i] = cgb.fit_mixture(&x[i, 0], x.shape[1]).threshold
"""

SETUP = """
import os, cgbthresh
from Cython.Build import cythonize
from setuptools import Extension, setup

openmp = ["-fopenmp"] if cgbthresh.info()["openmp"] and os.name == "posix" else []
flags = {"extra_compile_args": openmp, "extra_link_args": openmp}
setup(ext_modules=cythonize(
    Extension("consumer", ["consumer.pyx"], **flags),
    include_path=[os.path.dirname(cgbthresh.__path__[0])],
    language_level=3,
))
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build(source, standard, folder):
    compiler, suffix = COMPILERS[standard]
    if not shutil.which(compiler) or os.name != "posix":
        pytest.skip(f"no {compiler}")
    file, program = folder / f"program.{suffix}", folder / "program"
    file.write_text(source)
    strict = f"-std={standard}", "-pedantic", "-Wall", "-Wextra", "-Werror"
    run(compiler, *strict, "-I", cgbthresh.get_include(), file, "-o", program, "-lm")
    return program


def with_one_invalid(n):
    arguments = np.array(problems(n))
    arguments[2, -1] = -1
    return arguments


def assert_all_functions(results, arguments):
    """`results` has a row for each result of each function; the last problem is invalid."""
    for name, rows in zip(NAMES, np.split(results[:, :-1], [1, 4, 5, 6, 9]), strict=True):
        assert_exact(name, rows, arguments[:, :-1])
    np.testing.assert_array_equal(results[:, -1], [np.nan] * 3 + [0] + [np.nan] * 6)


@pytest.mark.parametrize("standard", COMPILERS)
def test_header(standard, tmp_path):
    arguments = with_one_invalid(20)
    text = " ".join(map(repr, arguments.T.ravel().tolist()))
    printed = run(build(C_PROGRAM, standard, tmp_path), input=text)
    assert_all_functions(np.loadtxt(printed.splitlines()).T, arguments)


def test_documented_c(tmp_path):
    assert run(build(documented("c"), "c99", tmp_path)) == "1.41834 -3.41834 1\n"


@pytest.fixture(scope="module")
def consumer(tmp_path_factory):
    for needed in ("Cython", "setuptools", "cgbthresh.cython_api"):
        if importlib.util.find_spec(needed) is None:
            pytest.skip(f"no {needed}")
    if not shutil.which("cc") or os.name != "posix":
        pytest.skip("no cc")
    folder = tmp_path_factory.mktemp("consumer")
    (folder / "consumer.pyx").write_text(documented("cython") + CYTHON_MODULE)
    (folder / "setup.py").write_text(SETUP)
    path = [os.path.dirname(cgbthresh.__path__[0]), os.environ.get("PYTHONPATH")]
    variables = {"CFLAGS": "-O0", "PYTHONPATH": os.pathsep.join(filter(None, path))}
    run(sys.executable, "setup.py", "build_ext", "-i", cwd=folder, env=os.environ | variables)
    spec = importlib.util.spec_from_file_location("consumer", next(folder.glob("consumer*.so")))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def test_cython_in_the_callers_prange(consumer):
    arguments, results = with_one_invalid(20), np.empty((20, 10))
    consumer.one_by_one(arguments.T.copy(), results)
    assert_all_functions(results.T, arguments)


def test_cython_batches_give_the_bits_of_the_chosen_kernels(consumer, backend):
    if backend == "numpy":
        pytest.skip("Cython always calls the compiled core")
    n = 1003
    arguments, results, inside = with_one_invalid(n), np.zeros((10, n)), np.zeros(n, "int8")
    assert consumer.batches(0, arguments, results, inside) == {False}
    assert consumer.batches(n - 1, arguments, results, inside) == {False}
    assert not results[:, -1].any()
    assert consumer.batches(n, arguments, results, inside) == {True}
    results[3] = inside
    assert_all_functions(results[:, -9:], arguments[:, -9:])
    in_python = np.vstack([CALLS[name](*arguments[:, :-1]) for name in NAMES])
    assert_same_bits(results[:, :-1], in_python)


def test_documented_cython(consumer):
    image, background = problems((3, 5))[0], np.array([0.0, -1, -2])
    out = np.empty_like(image)
    consumer.posteriors(image, background, out)
    assert_exact("posterior", [out], (image, background[:, None], 1, 3, 2))
    assert_exact("threshold", [consumer.cut(3)], (0, 0, 1, 3, 2))


def assert_fits_as_python(consumer, x):
    x = np.ascontiguousarray(x, float)
    for found, expected in (
        (consumer.split(x, len(x)), cgbthresh.find_threshold(x, invalid="nan")),
        (consumer.mixture(x, len(x)), cgbthresh.fit_mixture(x, invalid="nan")),
    ):
        for name, value in found.items():
            np.testing.assert_array_equal(value, getattr(expected, name), name)


@pytest.mark.filterwarnings("ignore:.*(not separated|did not converge)")
def test_cython_fits_give_the_bits_of_python(consumer, backend, seed):
    if backend == "numpy":
        pytest.skip("Cython always calls the compiled core")
    for n in (1, 3, 40, 2000):
        for x in kinds_of_samples(n, seed).values():
            assert_fits_as_python(consumer, x)


@pytest.mark.usefixtures("compiled")
@pytest.mark.filterwarnings("ignore:.*(not separated|did not converge)")
@pytest.mark.parametrize("n", [2**16, 2**16 + 1, 1_200_000, 4_250_000, 9_000_000])
def test_cython_fits_pool_long_problems_as_python_does(consumer, n, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(6 * (rng.random(n) < 0.3))
    assert_fits_as_python(consumer, x)
    if n < 2e6:
        assert_fits_as_python(consumer, np.round(np.exp(x + 5)))


@pytest.mark.usefixtures("compiled")
def test_cython_fits_in_the_callers_prange(consumer, seed):
    rng = np.random.default_rng(seed)
    x, cuts = rng.normal(8 * (rng.random((30, 500)) < 0.5)), np.empty((2, 30))
    x[7] = np.nan
    consumer.cuts_of_rows(x, cuts)
    for found, fit in zip(cuts, (cgbthresh.find_threshold, cgbthresh.fit_mixture), strict=True):
        np.testing.assert_array_equal(found, fit(x, axis=1, invalid="nan").threshold)
    assert np.isnan(cuts[:, 7]).all()
    assert abs(np.delete(cuts, 7, axis=1) - 4).max() < 1.5
    for n in (0, -1):
        assert np.isnan(consumer.split(x[0], n)["threshold"])
        assert np.isnan(consumer.mixture(x[0], n)["threshold"])
