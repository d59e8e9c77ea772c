"""A child that is forked while other threads use the package inherits no lock that they hold."""

import ast
import os
import textwrap
from pathlib import Path

import pytest
from processes import run_python

import cgbthresh

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")

PRELUDE = """
    import os, signal, sys, threading, time, warnings, numpy as np, cgbthresh as cg
    y = np.arange(200) % 2
    x = np.random.default_rng(0).normal(20 + 6 * y)

    def in_child(check):
        if not (child := os.fork()):
            signal.alarm(100)
            os._exit(not check())
        assert os.waitpid(child, 0)[1] == 0

    def stopped_in(function, call):
        '''Makes the call on another thread, which pauses as it enters a function of this name.'''
        inside = threading.Event()

        def pause(frame, event, _):
            if event == "call" and function(frame) and not inside.is_set():
                inside.set()
                time.sleep(0.5)

        threading.setprofile(pause)
        threading.Thread(target=call).start()
        assert inside.wait(100)
"""


def run(code, **environment):
    return run_python(textwrap.dedent(PRELUDE) + textwrap.dedent(code), **environment)


@pytest.mark.usefixtures("compiled")
@pytest.mark.parametrize("workers", [False, True])
def test_during_a_parallel_call(workers):
    run(f"""
        cg._threads.forked = {workers}
        mu = np.linspace(0, 1, 1_000_000)
        expected = cg.threshold(mu, 1, 3, 2, threads=2)
        def compute():
            while True:
                cg.threshold(mu, 1, 3, 2, threads=2)
        threading.Thread(target=compute, daemon=True).start()
        for threads in [None, 2] * 4:
            in_child(lambda: (cg.threshold(mu, 1, 3, 2, threads=threads) == expected).all())
        in_child(lambda: cg.info()["threads"] == 1)
        os._exit(0)
    """)


def test_while_a_model_works_out_a_property():
    run("""
        call = lambda: cg.Classes([0, 2, 4], 1).thresholds.tolist() == [1, 3]
        stopped_in(lambda frame: frame.f_code.co_name == "_thresholds", call)
        in_child(call)
    """)


def test_while_a_sketch_takes_in_samples():
    run("""
        sketch = cg.Sketch([1, 2])
        stopped_in(lambda frame: frame.f_code.co_name == "_joined", lambda: sketch.add([3]))
        in_child(lambda: repr(sketch.add([4, 5])) in ("Sketch(weight=4)", "Sketch(weight=5)"))
        assert repr(sketch.add([])) == "Sketch(weight=3)"
    """)


def test_while_a_fit_is_being_imported():
    run("""
        call = lambda: cg.fit_mixture(x).separated
        stopped_in(lambda frame: frame.f_globals["__name__"].endswith("_batches.run"), call)
        in_child(call)
    """)


@pytest.mark.parametrize("name", ["compiled", "numpy"])
def test_every_late_import_holds_back_a_fork(name):
    code = """
        class Watcher:
            def find_spec(self, name, *_):
                if not cg._forks._importing._is_owned():
                    print(name)

        warnings.simplefilter("ignore")
        sys.meta_path.insert(0, Watcher())
        keys = np.arange(200) // 50 * 1.5
        for model in (
            cg.fit(x, y, transform="sqrt"),
            cg.find_threshold([x, np.exp(x)], axis=1, controls=(x[y == 0], None)).model,
            cg.fit_mixture(cg.Sketch.from_histogram(*np.histogram(x, 20))),
            cg.Classes([20, 26], 1).fit_prior(x, weights=x, weights_are='survey'),
            cg.fit(x, y.astype(str), by=keys),
        ):
            model.interval(), model.prior_interval(), model.confusion(), model.auc
            cg.Classes.from_dict(model.to_dict()).posterior(1)
        cg.fit(x, y).evaluate(x, y)
        cg.choose_classes(x, 2), cg.threshold_minimum_error(x)
    """
    assert run(code, CGBTHRESH_BACKEND=name).stdout.split() == []


def test_no_function_imports_one_of_our_modules_by_itself():
    root = Path(cgbthresh.__file__).parent
    found = {
        path.relative_to(root).as_posix()
        for path in root.rglob("*.py")
        for function in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(function, ast.FunctionDef)
        and any(isinstance(node, ast.ImportFrom) and node.level for node in ast.walk(function))
    }
    assert found == {"_backend.py"}  # which does so during the package's own import
