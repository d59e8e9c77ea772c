"""Every example in the docs and the docstrings."""

import doctest
import runpy
from pathlib import Path

import numpy as np
import pytest

import cgbthresh

ROOT = Path(__file__).parent.parent
DOCUMENTED = {name: getattr(cgbthresh, name) for name in cgbthresh.__all__ if name[0] != "_"}
for method in ("replace", "threshold_at", "evaluate", "to_dict", "fit_prior"):
    DOCUMENTED[method] = getattr(cgbthresh.Classes, method)
DOCUMENTED["from_histogram"] = cgbthresh.Sketch.from_histogram
WITHOUT_EXAMPLES = (
    "Boundaries",
    "Choice",
    "ErrorRates",
    "Evaluation",
    "Fit",
    "Interval",
    "Regions",
    "Split",
)
NEEDS = {
    "README.md": [],
    "docs/pypi.md": [],
    "docs/reference.md": [],
    "docs/known.md": [],
    "docs/streams.md": [],
    "docs/guides.md": ["pandas", "scipy", "sklearn"],
    "docs/integration.md": ["array_api_compat", "dask", "jax", "numba", "polars", "xarray"],
}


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


@pytest.mark.parametrize("page", NEEDS)
def test_pages(page):
    for module in NEEDS[page]:
        pytest.importorskip(module)
    check_examples((ROOT / page).read_text("utf-8"), page, {})


def test_no_page_with_examples_is_left_out():
    pages = [page for page in ROOT.glob("docs/*.md") if ">>>" in page.read_text("utf-8")]
    assert {f"docs/{page.name}" for page in pages} <= NEEDS.keys()


@pytest.mark.slow
def test_the_readmes_example(capsys):
    runpy.run_path(str(ROOT / "docs/example.py"))
    assert "at 1.4183449881051271" in capsys.readouterr().out


def test_the_picture_of_choices():
    pytest.importorskip("matplotlib").use("agg")
    figure = runpy.run_path(str(ROOT / "docs/draw_choices.py"))["draw"]()
    assert ["not separated" in ax.get_title() for ax in figure.axes] == [False] * 5 + [True]


def test_the_readmes_picture():
    pytest.importorskip("matplotlib").use("agg")
    figure = runpy.run_path(str(ROOT / "docs/draw_model.py"))["draw"]()
    assert figure.axes[0].get_legend_handles_labels()[1][:3] == ["data", "healthy", "ill"]
