"""What holds the layers together: the backends, the operations, and the public types."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from processes import starts_processes

import cgbthresh
from cgbthresh import _backend, _fallback
from cgbthresh._inputs.faults import fault_of
from cgbthresh._operations import Operation
from cgbthresh._types import Status


@pytest.mark.usefixtures("backend")
def test_each_backend_has_every_primitive():
    wanted = set(_fallback.__all__)
    assert len(wanted) > 10
    assert wanted <= set(dir(_backend.active))


def test_the_operations_are_those_of_the_header():
    header = Path(cgbthresh.get_include(), "cgbthresh", "operations.h").read_text()
    listed = re.findall(r"X\((\w+), (\d), (\d)\)", header)
    ours = [(o.name.lower(), str(len(o.results)), str(int(o.needs_crossings))) for o in Operation]
    assert (listed, list(Operation)) == (ours, list(range(len(listed))))


def mixture(x, **options):
    return lambda: cgbthresh.fit_mixture(x, **options)


def labelled(first_class, weight=1, **options):
    x, y = [*first_class, 11, 12, 14, 15], [0] * len(first_class) + [1] * 4
    weights = [weight] + [1] * (len(x) - 1)
    return lambda: cgbthresh.fit(x, y, weights=weights, **options)


FAULTS = {
    Status.NO_SAMPLES: (mixture([np.nan] * 4), "it has no samples"),
    Status.ALL_CENSORED: (mixture([1, 2, 5, 6], limits=(9, None)), "all its samples are at or"),
    Status.CONSTANT: (mixture([3] * 4), "it has no spread"),
    Status.OUTSIDE_DOMAIN: (mixture([-1.5, 2, 5, 6], transform="log"), "-1.5 is outside"),
    Status.INFINITE_WEIGHT: (mixture([1, 2, 5, 6], weights=[1e308] * 4), "weights is infinite"),
    Status.VANISHING_WEIGHT: (
        mixture([1, 2, 5, 6], weights=[5e-324] * 4, weights_are="counts"),
        "weighs under 1e-303",
    ),
    Status.TOO_FEW: (mixture([1, 2, 5]), "too few samples: 2 classes need 4"),
    Status.ONE_SAMPLE: (labelled([1]), "class 0 has too few samples: one"),
    Status.NO_FREEDOM: (labelled([1, 2], ddof=3), "class 0 has too few samples for ddof=3"),
    Status.MOSTLY_CENSORED: (labelled([0, 1, 2], 1e300, limits=(0, None)), "too small a share"),
    Status.BEYOND_FLOATS: (labelled([-1e300, 1e300]), "beyond the range of float64"),
    Status.ALL_OUTLIERS: (lambda: cgbthresh.Classes([0, 3], 1).fit_prior([99]), "none explains"),
    Status.REVERSED_CONTROLS: (mixture([1, 2, 5, 6], controls=([5], [1])), "lie above those"),
    Status.CONTROL_OUTSIDE_DOMAIN: (
        mixture([1, 2, 5, 6], controls=([-1], None), transform="log"),
        "among its controls, the sample -1 is outside",
    ),
}


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("status", list(Status)[1:], ids=lambda status: status.name)
def test_each_status_of_the_backend_gets_its_own_message(status):
    call, message = FAULTS[status]
    with pytest.raises(ValueError, match=message):
        call()


def test_an_input_error_carries_its_fault_as_data():
    with pytest.raises(ValueError, match="sigma2") as caught:
        cgbthresh.threshold(0, 1, 3, [[1, 1], [1, -2]])
    ((argument, index, value, _),), reason, _ = fault_of(caught.value)
    assert (argument, index, value, reason) == ("sigma2", (1, 1), -2, " and must be positive")


def test_looking_up_every_name_indexes_the_names_once(monkeypatch):
    table = pytest.importorskip("pandas").DataFrame(np.arange(200).reshape(4, 50) ** 2)
    model = cgbthresh.fit(table.add_prefix("c"), [0, 0, 1, 1])
    assert "c7" in model
    monkeypatch.setattr(cgbthresh._inputs.labels, "position_table", None)
    monkeypatch.setattr(cgbthresh._results.storage, "position_table", None)
    assert [model[f"c{i}"].mu[0] for i in range(50)] == model.mu[:, 0].tolist()


@starts_processes
@pytest.mark.slow
def test_callers_get_real_types(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "caller.py").write_text("""
from typing import Any, assert_type
import numpy as np
import cgbthresh as cg

Floats = np.ndarray[Any, np.dtype[np.floating[Any]]]
assert_type(cg.threshold(0, 1, 3, 2.0, 0.1, invalid="nan"), float)
assert_type(cg.threshold(np.zeros(3), 1, 3, 2), Floats)
assert_type(cg.posterior([0.0, 1.0], 0, 1, 3, 2), Floats)
assert_type(cg.boundaries(0, 1, 3, 2), cg.Boundaries[float, int])
assert_type(cg.error_rates(0, 1, 3, 2, at=[1, 2]).total, Floats)
assert_type(cg.fit_mixture([1, 2, 3]).interval(), cg.Interval)
cg.threshold("a", 1, 3, 2)  # type: ignore[arg-type]
cg.fit_mixture("a")  # type: ignore[arg-type]
cg.overlap(0, 1, 3, 2, invalid="skip")  # type: ignore[call-overload]
""")
    options = "--strict", "--ignore-missing-imports", "--follow-imports=silent"
    done = subprocess.run(
        [sys.executable, "-m", "mypy", *options, "--config-file=", tmp_path / "caller.py"],
        cwd=Path(cgbthresh.__file__).parents[1],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout
