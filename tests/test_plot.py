import pickle
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from cgbthresh import Classes, find_threshold, fit, fit_mixture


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
    with pytest.raises(ValueError, match="from one model to 100"):
        Classes([[0, 1]] * 101, 1).plot()
    with pytest.raises(ValueError, match="NaN"):
        Classes([0, np.nan], 1).plot()
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match=r"cgbthresh\[plot\]"):
        Classes([0, 1], 1).plot()


@pytest.fixture
def pyplot():
    pytest.importorskip("matplotlib").use("agg")
    module = pytest.importorskip("matplotlib.pyplot")
    yield module
    module.close("all")


def tags():
    rng = np.random.default_rng(0)
    return np.r_[rng.poisson(1, 4000), rng.lognormal(4, 0.7, 1000).round()]


@pytest.mark.parametrize("transform", ["log", "log1p", "sqrt", "logit", ("asinh", 5)], ids=str)
def test_a_transform_is_drawn_in_the_datas_units(ax, transform):
    model = Classes([1, 4], 0.5, transform=transform)
    model.plot(ax=ax)
    assert vertical_lines(ax) == [model.threshold]
    assert float(ax.texts[0].get_text()) == pytest.approx(model.threshold, 0.01)
    # On a fitting axis, the cut between two like classes is halfway between their peaks.
    peaks = [line.get_xdata()[np.nanargmax(line.get_ydata())] for line in ax.lines[:2]]
    left, right, cut = ax.xaxis.get_transform().transform(np.array([*peaks, model.threshold]))
    assert (cut - left) / (right - left) == pytest.approx(0.5, abs=0.01)
    ticks = [float(label.get_text()) for label in ax.get_xticklabels()]
    assert len(ticks) >= 3
    assert_allclose(ticks, ax.get_xticks())
    ax.figure.draw_without_rendering()


@pytest.mark.parametrize("transform", ["log", "log1p", "sqrt", "by hand"])
def test_each_low_count_has_its_own_bar(ax, transform):
    x, transform = (np.log1p(tags()), None) if transform == "by hand" else (tags(), transform)
    fit_mixture(x, transform=transform).plot(x, ax)
    heights, edges, _ = ax.patches[0].get_data()
    levels, counts = np.unique(x, return_counts=True)
    bars = np.searchsorted(edges[1:], levels[:5])
    assert np.diff(bars).tolist() == [1] * 4
    areas = (heights * np.diff(ax.xaxis.get_transform().transform(edges)))[bars]
    assert_allclose(areas / areas.sum(), counts[:5] / counts[:5].sum())


def test_censored_samples_lie_beyond_their_limit_and_fill_values_out_of_sight(ax):
    x = np.r_[np.random.default_rng(0).normal([0, 6], 1, (200, 2)).ravel(), [1e36] * 3]
    fit_mixture(x, limits=(0, None)).plot(np.where(x < 0, -5, x), ax)
    (height,), (start, stop), _ = ax.patches[1].get_data()
    assert (height * (stop - start), stop) == (pytest.approx(np.mean(x <= 0)), 0)
    assert -5 < ax.get_xlim()[0] < ax.get_xlim()[1] < 11


def test_a_title_does_not_overprint_the_label_of_the_cut(ax):
    Classes([0, 4], 1).plot(ax=ax).set_title("a title")
    ax.figure.draw_without_rendering()
    assert not ax.title.get_window_extent().overlaps(ax.texts[0].get_window_extent())


@pytest.mark.usefixtures("pyplot")
def test_a_batch_is_a_titled_grid():
    noise = np.random.default_rng(0).normal(0, 1, 5000)
    table = pytest.importorskip("pandas").DataFrame({"tags": tags(), "noise": noise, "blank": 7})
    with pytest.warns(UserWarning, match="not separated"):
        model = find_threshold(table).model
    forms = table.iloc[:, ::-1], dict(table.items()), table.to_numpy(), table.to_numpy().T
    forms += (pytest.importorskip("dask.dataframe").from_pandas(table, npartitions=2),)
    for data in forms:
        axes = model.plot(data)
        names, notes = zip(*(ax.get_title().split("\n") for ax in axes), strict=True)
        assert (names, notes[0][:6]) == (("tags", "noise", "blank"), "errors")
        assert notes[1:] == ("not separated",) * 2
        heights, edges, _ = axes[1].patches[0].get_data()
        assert np.average(edges[1:], weights=heights) == pytest.approx(0, abs=0.3)
    axes[0].figure.draw_without_rendering()
    with pytest.raises(ValueError, match="which samples go with each model"):
        model.plot(noise)


def test_a_grid_in_the_callers_axes(pyplot):
    model, given = Classes([[[0, 3]], [[0, np.nan]]], 1), pyplot.subplots(3)[1]
    assert model.plot([0, 1, 2], given).tolist() == [[given[0]], [given[1]]]
    assert given[0].get_title() == "[0, 0]\nerrors 6.68%"
    assert given[1].texts[0].get_text() == "the model holds NaN"
    with pytest.raises(ValueError, match="ax holds 1 axes, but there are 2"):
        model.plot(ax=given[0])


@pytest.mark.usefixtures("pyplot")
def test_groups_take_their_samples_from_a_mapping():
    x = np.random.default_rng(0).normal([0, 6, 100, 106], 1, (50, 4)).ravel()
    table = pytest.importorskip("pandas").DataFrame({"a": x, "b": -x})
    plate = np.tile(["p", "p", "q", "q"], 50)
    model = fit_mixture(table, axis=0, by=plate)
    ax = model.plot(dict(list(table.groupby(plate))))[1, 1]
    heights, edges, _ = ax.patches[0].get_data()
    assert ax.get_title().startswith("q, b\n")
    assert np.sum(heights * np.diff(edges)) == pytest.approx(1)
    with pytest.raises(ValueError, match="a mapping from each group"):
        model.plot(table)


@pytest.mark.usefixtures("pyplot")
def test_a_dimension_without_labels_goes_by_position():
    values = np.add.outer([1, 2, 7, 8], [[0, 100], [200, 300]])
    cube = pytest.importorskip("xarray").DataArray(values, {"b": ["p", "q"]}, ["shot", "a", "b"])
    ax = fit(cube, [0, 0, 1, 1]).plot(cube.T)[1, 0]
    heights, edges, _ = ax.patches[0].get_data()
    assert (ax.get_title().split("\n")[0], np.sum(heights * np.diff(edges))) == ("p, [1, 0]", 1)


@pytest.mark.parametrize("batch", [(), (2,)])
def test_labels_stay_text(batch, pyplot):
    model = Classes(np.broadcast_to([0, 3], (*batch, 2)), 1, labels=["$$", "_neg"])
    ax = np.ravel(model.plot())[0]
    ax.figure.draw_without_rendering()
    legend = ax.figure.legends[0] if batch else ax.get_legend()
    assert [text.get_text() for text in legend.get_texts()][:2] == [r"\$\$", "_neg"]


@pytest.mark.parametrize("transform", ["log", "sqrt", "asinh"])
def test_values_one_ulp_apart_are_drawn_as_tied(transform, ax):
    rng, scale = np.random.default_rng(0), {"log": np.log, "sqrt": np.sqrt, "asinh": np.arcsinh}
    for values in rng.lognormal(5, 1, (4, 2)).round(2):
        model = Classes(scale[transform](values), 0.1, transform=transform)
        for nudged in (values[0], np.nextafter(values[0], np.inf)):
            model.plot([*values, nudged], ax)
        tied, apart = (patch.get_data().values for patch in ax.patches[-2:])
        assert_allclose(apart, tied)


@pytest.mark.parametrize("transform", ["sqrt", "log1p", ("asinh", 5)])
def test_a_figure_on_a_scale_pickles(transform, ax):
    Classes([1, 3], 0.5, transform=transform).plot([1, 2, 9], ax)
    (copy,) = pickle.loads(pickle.dumps(ax.figure)).axes
    assert_allclose(*(each.xaxis.get_transform().transform([1, 9]) for each in (copy, ax)))


@pytest.mark.parametrize("undo", [np.positive, np.exp])
def test_samples_off_the_axis_are_counted_at_its_end(ax, undo):
    x = undo(np.r_[np.linspace(-2, 8, 13_000), -200, 35, 35, 36])
    Classes([0, 6], 1, transform="log" if undo is np.exp else None).plot(x, ax)
    notes = [text.get_text() for text in ax.texts[-2:]]
    assert notes == ["\N{LEFTWARDS ARROW} 1 more", "3 more \N{RIGHTWARDS ARROW}"]
    ax.figure.draw_without_rendering()


def test_the_error_rate_is_quoted_only_where_gaussians_fit(pyplot):
    rng = np.random.default_rng(0)
    is_upper = rng.random(5000) < 0.4
    x = np.stack([rng.normal(5 * is_upper), rng.laplace(9 * is_upper)])
    model = find_threshold(x, axis=1).model
    gaussian, other = (ax.get_title().splitlines()[-1] for ax in model.plot(x))
    assert (gaussian[:9], other) == ("errors 0.", "errors unknown")
    assert model[1].plot(x[1]).get_legend_handles_labels()[1][-1] == "errors\nunknown"


def test_no_error_rate_is_quoted_that_the_samples_could_not_show(pyplot):
    x = np.random.default_rng(0).normal(np.repeat([0, 14], 500))
    ax = find_threshold(x).model.plot(x)
    assert ax.get_legend_handles_labels()[1][-1] == "errors\nunder 0.1%"


@pytest.mark.filterwarnings("ignore:.*not separated")
def test_a_map_has_a_row_for_each_problem_and_flags_the_doubtful(ax):
    r = np.random.default_rng(0)
    means = {"$a$": [0, 9], "blank": [0, 0], "three": [0, 9, 18], "wild": [0, 9]}
    wells = {name: r.normal(np.resize(own, 600)) for name, own in means.items()}
    wells["wild"][:3] = np.nan, -1e30, np.inf
    keys = np.repeat(list(wells), 600)
    model = find_threshold(np.concatenate(list(wells.values())), by=keys).model
    assert model.plot(wells, ax, kind="map") is ax
    assert [text.get_text() for text in ax.get_yticklabels()] == [r"\$a\$", *list(wells)[1:]]
    mesh, *cuts = ax.collections
    edges = mesh.get_coordinates()[0, :, 0]
    counts = [np.histogram(x[np.isfinite(x)], edges)[0] for x in wells.values()]
    assert_allclose(mesh.get_array(), np.log1p(counts) / np.log1p(counts).max(1, keepdims=True))
    labels = [text.get_text() for text in ax.get_legend().get_texts()]
    assert labels == ["cut", "not separated", "confidence under 0.75"]
    for lines, rows in zip(cuts, ([0, 3], [1], [2]), strict=True):
        assert_allclose(np.mean(lines.get_segments(), axis=1), np.c_[model.threshold[rows], rows])
    assert ax.texts[0].get_text().endswith("1 more")
    ax.figure.draw_without_rendering()


def test_a_map_takes_any_batch_of_models(ax):
    x = np.exp(np.random.default_rng(0).normal([0, 5, 10] * 40, size=(3, 50, 120)))
    x[0, 0] = np.nan
    model = fit_mixture(x, 3, axis=-1, transform="log", equal_sigma=True, invalid="nan")
    model.plot(x, ax, kind="map")
    assert (ax.get_xscale(), len(ax.collections[0].get_array())) == ("log", 150)
    Classes([[0, 1], [0, 2]], 1).plot([np.nan], ax.figure.add_subplot(), kind="map")
    ax.figure.draw_without_rendering()
    with pytest.raises(ValueError, match="index it, or pass kind='map'"):
        model.plot(x)
    for own, data in (model, None), (model[1, 1], x[1, 1]):
        with pytest.raises(ValueError, match="needs a batch, and data"):
            own.plot(data, kind="map")
    with pytest.raises(ValueError, match="'panels' or 'map'"):
        model.plot(x, kind="heat")
