"""Which backend loads, and what it says about that."""

import json
import os
import typing

import pytest
from processes import run_python
from samples import assert_same_bits, hard_families

import cgbthresh
from cgbthresh import _backend

REPORT = """
import cgbthresh
print(*list(cgbthresh.info().values())[:2], cgbthresh.threshold(0, 1, 3, 2))
cgbthresh.threshold(0, 1, 3, 2)
"""
WITHOUT_CORE = "import sys; sys.modules['cgbthresh._core'] = None\n" + REPORT


def test_info(backend):
    info = cgbthresh.info()
    expected = ("numpy", None) if backend == "numpy" else ("compiled", backend)
    assert (info["backend"], info["isa"]) == expected
    assert 1 <= info["threads"] <= os.cpu_count()
    assert info["version"] == cgbthresh.__version__


def test_the_fits_are_listed_at_import_and_loaded_on_use():
    done = run_python(
        "import sys, cgbthresh\n"
        "assert set(cgbthresh.__all__) <= set(dir(cgbthresh)) and not hasattr(cgbthresh, 'fits')\n"
        "print('cgbthresh._fitting.mixture' in sys.modules)\n"
        "from cgbthresh import *\n"
        "print('cgbthresh._fitting.mixture' in sys.modules, fit is cgbthresh.fit)"
    )
    assert done.stdout.split() == ["False", "True", "True"]


@pytest.mark.parametrize(
    "call",
    [
        "Classes([0, 9], 1).fit_prior([-1, 0, 1, 9])",
        "Classes.from_dict(json.loads(stored))",
    ],
)
def test_a_model_gives_a_fit_before_any_fit_has_been_loaded(call):
    stored = json.dumps(cgbthresh.fit([-1, 0, 1, 8, 9, 10], [0, 0, 0, 1, 1, 1]).to_dict())
    done = run_python(
        f"import json, cgbthresh\nstored = {stored!r}\n"
        f"found = cgbthresh.{call}\nprint(isinstance(found, cgbthresh.Fit), *found.mu)"
    )
    assert done.stdout.split() == ["True", "0.0", "9.0"]


def test_the_type_hints_of_every_public_name_resolve():
    public = {name: getattr(cgbthresh, name) for name in cgbthresh.__all__}
    hints = {name: typing.get_type_hints(each) for name, each in public.items() if callable(each)}
    assert hints["Split"]["model"] is cgbthresh.Fit
    assert tuple(hints["Choice"]) == cgbthresh.Choice._fields


def test_falling_back_unasked_warns_once_and_says_why():
    done = run_python(WITHOUT_CORE)
    assert done.stdout.split() == ["numpy", "None", "1.418344988105127"]
    assert done.stderr.count("RuntimeWarning") == 1
    assert "cgbthresh._core" in done.stderr


def test_asking_for_the_fallback_is_quiet():
    done = run_python(REPORT, CGBTHRESH_BACKEND="numpy")
    assert (done.stdout.split()[0], done.stderr) == ("numpy", "")


@pytest.mark.usefixtures("compiled")
def test_forcing_an_instruction_set():
    assert run_python(REPORT, CGBTHRESH_ISA="scalar").stdout.split()[:2] == ["compiled", "scalar"]
    assert "CGBTHRESH_ISA is 'mmx'" in run_python(REPORT, check=False, CGBTHRESH_ISA="mmx").stderr


def test_wider_vectors_change_no_bit_of_the_two_class_functions(backend, dtype):
    if backend != "avx512":
        pytest.skip("compares AVX-512 with AVX2")

    def results(arguments):
        at_x = arguments[3], *arguments
        return [
            *cgbthresh.boundaries(*arguments),
            *cgbthresh.error_rates(*arguments),
            cgbthresh.threshold(*arguments),
            cgbthresh.log_odds(*at_x),
            cgbthresh.posterior(*at_x),
        ]

    families = hard_families(100, dtype).values()
    wide = list(map(results, families))
    _backend.select("compiled", "avx2")
    assert_same_bits(wide, list(map(results, families)))


@pytest.mark.parametrize(
    ("environment", "message"),
    [
        ({"CGBTHRESH_BACKEND": "compiled"}, "ImportError"),
        ({"CGBTHRESH_ISA": "scalar"}, "ImportError"),
        ({"CGBTHRESH_BACKEND": "gpu"}, "CGBTHRESH_BACKEND is 'gpu'"),
        ({"CGBTHRESH_BACKEND": "numpy", "CGBTHRESH_ISA": "avx2"}, "no such choice"),
    ],
)
def test_forcing_what_is_not_there_raises(environment, message):
    assert message in run_python(WITHOUT_CORE, check=False, **environment).stderr


@pytest.mark.slow
def test_the_coefficients_are_those_of_the_generator():
    source = os.path.join(os.path.dirname(__file__), os.pardir, "src")
    script = os.path.join(source, "generate_coefficients.py")
    printed = run_python(f"import runpy; runpy.run_path({script!r}, run_name='__main__')").stdout
    with open(os.path.join(source, "include", "cgbthresh", "coefficients.h")) as header:
        assert printed == header.read()
