"""Every example in the docs and the docstrings."""

import doctest
import importlib
import re
import runpy
from pathlib import Path

import numpy as np
import pytest

import cgbthresh

pytestmark = pytest.mark.filterwarnings("error")  # an example must show that it warns

ROOT = Path(__file__).parent.parent
DOCUMENTED = {name: getattr(cgbthresh, name) for name in cgbthresh.__all__ if name[0] != "_"}
for method in ("replace", "threshold_at", "evaluate", "to_dict", "fit_prior"):
    DOCUMENTED[method] = getattr(cgbthresh.Classes, method)
DOCUMENTED["prevalence"] = cgbthresh.Cutpoint.prevalence
DOCUMENTED["from_histogram"] = cgbthresh.Sketch.from_histogram
WITHOUT_EXAMPLES = (
    "Boundaries",
    "Choice",
    "Cutpoint",
    "ErrorRates",
    "Evaluation",
    "Fit",
    "Interval",
    "Regions",
    "Split",
)
PAGES = [
    page.relative_to(ROOT).as_posix()
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    if ">>>" in page.read_text("utf-8")
]
NEEDED_UNSEEN = {"import jax": "array_api_compat", "as_frame=True": "pandas"}
# The titles that each example of the gallery must draw, in part.
GALLERY = {
    "plot_choices": ["cut at"] * 5 + ["not separated"],
    "plot_cutpoint": ["area error", "", "mean texture", ""],
    "plot_flash": [""],
    "plot_images": ["", "confidence 0.8", "confidence 0.9", "", "confidence 0.7", "confidence 0.8"],
    "plot_model": [""],
    "plot_plate": ["", "A1\nnot separated", "A3", "A5"],
    "plot_scales": ["BIC 5698", "BIC 5388"],
}


def skip_without_imports(text):
    for module in re.findall(r"^(?:>>> )?(?:import|from) (\w+)", text, re.MULTILINE):
        pytest.importorskip(module)
    for phrase, module in NEEDED_UNSEEN.items():
        if phrase in text:
            pytest.importorskip(module)


def check_examples(text, name, variables):
    examples = doctest.DocTestParser().get_doctest(text, variables, name, name, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(
        examples
    )
    assert (failed, attempted > 0) == (0, True)


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("name", [name for name in DOCUMENTED if name not in WITHOUT_EXAMPLES])
def test_docstrings(name):
    check_examples(DOCUMENTED[name].__doc__, name, {"cgbthresh": cgbthresh, "np": np})


@pytest.mark.parametrize("page", PAGES)
def test_pages(page):
    text = (ROOT / page).read_text("utf-8")
    skip_without_imports(text)
    check_examples(text, page, {})


@pytest.mark.slow
def test_the_readmes_example(capsys):
    runpy.run_path(str(ROOT / "docs/example.py"))
    assert "at 1.4183449881051271" in capsys.readouterr().out


@pytest.mark.parametrize("path", sorted(ROOT.glob("docs/examples/*.py")), ids=lambda p: p.stem)
def test_the_gallery(path, monkeypatch):
    skip_without_imports(path.read_text("utf-8"))
    importlib.import_module("matplotlib").use("agg")
    pyplot, shown = importlib.import_module("matplotlib.pyplot"), []
    monkeypatch.setattr(pyplot, "show", lambda: shown.append(pyplot.gcf()))
    runpy.run_path(str(path))
    (figure,) = shown
    pyplot.close(figure)
    for ax, title in zip(figure.axes, GALLERY[path.stem], strict=True):
        assert ax.has_data()
        assert title in ax.get_title()
