import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from cgbthresh import Classes, fit


@pytest.fixture
def ax():
    return pytest.importorskip("matplotlib.figure").Figure().subplots()


def vertical_lines(ax):
    return [line.get_xdata()[0] for line in ax.lines if len(line.get_xdata()) == 2]


def test_densities_boundaries_and_errors(ax):
    model = Classes([0, 3], [1, 2], labels=["a", "b"])
    assert model.plot([0, 1, np.nan, 3], ax) is ax
    assert_allclose(vertical_lines(ax), [-3.41834, 1.41834], atol=1e-5)
    assert np.nanmax(ax.lines[0].get_ydata()) == pytest.approx(0.5 / np.sqrt(2 * np.pi), 1e-3)
    assert ax.get_legend_handles_labels()[1] == ["data", "a", "b", "errors\n14.6%"]
    shaded = np.concatenate([path.vertices[:, 0] for path in ax.collections[1].get_paths()])
    assert_allclose([shaded.min(), shaded.max()], [-3.41834, 1.41834], atol=1e-5)
    ax.figure.draw_without_rendering()


def test_no_crossing_and_a_rare_class(ax):
    Classes([0, 0.5], [0.5, 2], [1e-4, 1]).plot(ax=ax)
    assert (vertical_lines(ax), ax.get_yscale()) == ([], "log")


def test_a_fitted_column_draws_only_its_own_data(ax):
    table = pytest.importorskip("pandas").DataFrame({"a": [1, 2, 7, 8], "b": [3, 4, 5, 6]})
    fit(table, [0, 0, 1, 1])["a"].plot(table, ax)
    density, bins, _ = ax.patches[0].get_data()
    assert_allclose(bins[:-1][density > 0] + 0.5, table.a)


def test_what_cannot_be_drawn(monkeypatch):
    with pytest.raises(ValueError, match="one model"):
        Classes([[0, 1]], 1).plot()
    with pytest.raises(ValueError, match="NaN"):
        Classes([0, np.nan], 1).plot()
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match=r"cgbthresh\[plot\]"):
        Classes([0, 1], 1).plot()
