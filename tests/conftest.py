import binascii
import os
from unittest import mock

import pytest

import cgbthresh
from cgbthresh import _backend, _threads

FORCED = os.environ.get("CGBTHRESH_BACKEND") or None, os.environ.get("CGBTHRESH_ISA") or None


def backends():
    """Every path that runs here, or the one that the environment forces."""
    if FORCED[0] == "numpy" or FORCED[1]:
        return [FORCED[1] or "numpy"]
    from cgbthresh import _core  # without the compiled core, the tests must not pass

    return [*_core.usable_isas(), "numpy"]


def pytest_report_header():
    return f"cgbthresh: {cgbthresh.info()}, from {os.path.dirname(cgbthresh.__file__)}"


@pytest.fixture(params=backends())
def backend(request):
    """Runs the test on each instruction set and on the fallback."""
    name = request.param
    _backend.select(*(("numpy", None) if name == "numpy" else ("compiled", name)))
    yield name
    _backend.select(*FORCED)


@pytest.fixture
def compiled():
    if FORCED[0] == "numpy":
        pytest.skip("the environment forces the fallback")


@pytest.fixture
def core_and_fallback(compiled):
    """Makes a call on each instruction set and then on the fallback, and lists the results."""

    def on_each(call):
        results = []
        for isa in backends():
            if isa != "numpy":
                _backend.select("compiled", isa)
                results.append(call())
        _backend.select("numpy", None)
        return [*results, call()]

    yield on_each
    _backend.select(*FORCED)


@pytest.fixture
def on_three_threads(monkeypatch):
    """Makes a call with `threads=3` whatever the cores, and fails unless it shared out its work."""

    def call(function, *arguments, **options):
        if cgbthresh.info()["backend"] == "numpy":
            pytest.skip("the fallback has no threads")
        lock = mock.Mock(wraps=_threads.cores_in_use)
        with monkeypatch.context() as patch:
            patch.setattr(_threads, "limit", lambda requested, _: requested or 1)
            patch.setattr(_threads, "cores_in_use", lock)
            result = function(*arguments, threads=3, **options)
        assert lock.release.called, "the call is too small to be shared out"
        return result

    return call


@pytest.fixture(params=["float64", "float32"])
def dtype(request):
    return request.param


@pytest.fixture
def seed(request):
    """One for each test function, whatever its parameters."""
    return binascii.crc32(request.function.__name__.encode())
