"""Types and keywords say what an argument means, and values only raise errors."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cgbthresh import (
    Classes,
    Sketch,
    choose_classes,
    find_threshold,
    fit,
    fit_mixture,
    threshold_minimum_error,
)

RNG = np.random.default_rng(0)
ILL = np.arange(2400) % 3 == 0
FALLS = RNG.normal(-6 * ILL)  # a marker that is lower in disease
PLATE = np.arange(2400) % 2

UNLABELLED = {
    "find_threshold": lambda x, **options: find_threshold(x, **options).threshold,
    "fit_mixture": lambda x, **options: fit_mixture(x, **options).threshold,
    "choose_classes": lambda x, **options: choose_classes(x, 2, **options).n_classes,
    "fit_prior": lambda x, **options: Classes([-6, 0], 1).fit_prior(x, **options).threshold,
    "Sketch": lambda x, **options: fit_mixture(Sketch(x, **options)).threshold,
    "threshold_minimum_error": threshold_minimum_error,
}


@pytest.mark.parametrize("labels", [(False, True), (0, 1), (-1, 1), (0.0, 1.0)])
def test_true_and_one_are_positive_also_where_the_marker_falls(labels):
    model = fit(FALLS, np.array(labels)[ILL.astype(int)])
    assert np.mean(FALLS[~ILL] > model.threshold_at(specificity=0.9)) == pytest.approx(0.9, 0.02)
    assert np.mean(FALLS[ILL] <= model.threshold_at(sensitivity=0.9)) == pytest.approx(0.9, 0.02)


@pytest.mark.parametrize("labels", [(1, 2), (2, 1), ("0", "1"), ("well", "ill"), (0, 2)])
def test_other_labels_must_name_the_positive_class(labels):
    model = fit(FALLS, np.array(labels)[ILL.astype(int)])
    with pytest.raises(ValueError, match="say which is positive, with positive="):
        model.threshold_at(specificity=0.9)
    cut = model.threshold_at(specificity=0.9, positive=labels[1])
    assert np.mean(FALLS[~ILL] > cut) == pytest.approx(0.9, 0.02)


def test_without_labels_the_upper_class_is_positive():
    assert Classes([3, 0], 1).threshold_at(specificity=0.975) == pytest.approx(1.959964)


def test_stray_labels_are_listed():
    model = fit(FALLS, np.array(["neg", "neg ", "Neg", "pos"])[np.arange(2400) % 4])
    for member in "threshold", "auc":
        with pytest.raises(ValueError, match=r"4 classes, not two \('Neg', 'neg', 'neg ', 'pos'\)"):
            getattr(model, member)


@pytest.mark.parametrize("keys", [(1, 2), (-1, 0), ("a", "b"), (0.5, 1), (False, True)])
def test_a_key_is_a_name_and_iloc_a_position(keys):
    model = fit(FALLS + 10 * PLATE, ILL, by=np.array(keys)[PLATE])
    for position, key in enumerate(keys):
        assert model[key].threshold == model.iloc[position].threshold == model.threshold[position]
    assert [each.threshold for each in model] == model.threshold.tolist()


def test_a_position_is_no_name():
    with pytest.raises(KeyError, match="iloc goes by position"):
        fit(FALLS, ILL, by=np.array(["a", "b"])[PLATE])[1]


def test_a_fit_of_groups_needs_to_know_whose_samples_they_are():
    model, x = fit(FALLS + 10 * PLATE, ILL, by=PLATE), [3.5, 3.5]
    for call in model.classify, model.posterior, lambda x: model.evaluate(x, [True, False]):
        with pytest.raises(ValueError, match=r"pass by=.*or axis="):
            call(x)
    assert_array_equal(model.classify(3.5), [0, 1])
    assert_array_equal(model.classify(x, by=[1, 1]), [1, 1])
    assert_array_equal(model.classify(np.c_[x], axis=0), [[0, 1], [0, 1]])


@pytest.mark.parametrize("call", UNLABELLED.values(), ids=UNLABELLED)
def test_each_column_of_a_table_is_a_problem(call):
    table = pytest.importorskip("pandas").DataFrame({"a": FALLS, "b": FALLS[::-1] + 0.5})
    assert_allclose(call(table), [call(table[name].to_numpy()) for name in table])


def test_the_other_arguments_may_name_columns():
    columns = {"a": FALLS, "ill": ILL, "plate": PLATE, "repeats": 1 + np.arange(2400) % 5}
    table = pytest.importorskip("pandas").DataFrame(columns)
    model = fit(table, "ill", weights="repeats", by="plate")
    expected = fit(FALLS, ILL, weights=columns["repeats"], by=PLATE)
    assert_allclose(model[:, "a"].threshold, expected.threshold)
    found = model.evaluate(table, "ill", by="plate").counts
    assert_array_equal(found[:, 0], expected.evaluate(FALLS, ILL, by=PLATE).counts)
    with pytest.raises(ValueError, match="y names 'sick', but the columns of x are"):
        fit(table, "sick")


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("call", UNLABELLED.values(), ids=UNLABELLED)
def test_a_colour_image_needs_an_axis(call, channels):
    image = RNG.permutation(FALLS).reshape(20, -1, channels)
    with pytest.raises(ValueError, match=r"axis=\(0, 1\) for each channel, or axis=\(0, 1, 2\)"):
        call(image)
    assert call(image, axis=(0, 1)).shape == (channels,)
    assert call(image, axis=(0, 1, 2)) == pytest.approx(call(FALLS))


@pytest.mark.parametrize("name", ["prior", "cost"])
def test_one_weight_for_all_classes_is_refused(name):
    shared = {name: [[0.1], [0.2], [0.3]]}
    for call in lambda: Classes([0, 3], 1, **shared), lambda: fit(FALLS, ILL).replace(**shared):
        with pytest.raises(ValueError, match=rf"{name} has shape \(3, 1\).*for each class"):
            call()


def test_plot_takes_no_labels():
    pytest.importorskip("matplotlib")
    with pytest.raises(TypeError, match="plot takes the samples alone"):
        fit(FALLS, ILL).plot(FALLS, ILL)


def test_a_mapping_gives_each_problem_its_value_by_name():
    x, by = FALLS + 10 * PLATE, np.array(["p", "q"])[PLATE]
    model = fit(x, ILL, by=by)
    assert_array_equal(model.confusion(at={"q": 7, "z": 0, "p": -3}), model.confusion(at=[-3, 7]))
    rates = {"q": 0.9, "p": 0.8}, [0.8, 0.9]
    assert_array_equal(*(model.threshold_at(specificity=each) for each in rates))
    lows = {"q": 3, "p": -7}, [-7, 3]
    assert_array_equal(*(fit(x, ILL, by=by, limits=(each, None)).mu for each in lows))
    three = fit(x, np.arange(2400) % 3, by=by)
    cuts = {"q": [5, 9], "p": [-4, 0]}, [[-4, 0], [5, 9]]
    assert_array_equal(*(three.confusion(at=each) for each in cuts))
    with pytest.raises(ValueError, match="at lacks the group 'q'"):
        model.confusion(at={"p": 1})
    with pytest.raises(ValueError, match="each name to one number"):
        model.threshold_at(specificity={"p": [0.5, 0.9], "q": [0.5, 0.9]})
    with pytest.raises(ValueError, match="the problems have no names"):
        Classes([[0, 3], [1, 4]], 1).confusion(at={0: 1, 1: 2})


def test_a_column_of_samples_is_not_cut_to_the_models_numbers():
    pd = pytest.importorskip("pandas")
    model, column = Classes(pd.DataFrame([[0, 3], [1, 5]]), 1), pd.Series(FALLS)
    for call in lambda: model.classify(column), lambda: model.confusion(at=column):
        with pytest.raises(ValueError, match="labels that are no groups or models"):
            call()


def test_the_classes_dimension_goes_by_its_name():
    array = pytest.importorskip("xarray").DataArray
    mu, sigma = array([0, 3], dims="k"), array([[1, 1], [2, 2]], dims=["k", "site"])
    assert Classes(mu, sigma).sigma.tolist() == [[1, 2], [1, 2]]
    assert Classes(mu, array([1, 2])).sigma.tolist() == [1, 2]
    assert Classes(sigma, array([3, 4], dims="k")).sigma.tolist() == [[3, 3], [4, 4]]
    assert Classes(mu, 1, array([1, 3], coords={"k": [1, 0]})).prior.tolist() == [0.75, 0.25]
    with pytest.raises(ValueError, match="prior lacks 'k'"):
        Classes(mu, 1, array([0.1, 0.3], dims="site"))


def test_samples_along_another_dimension_are_refused():
    x = pytest.importorskip("xarray").DataArray(np.c_[FALLS, FALLS], dims=["t", "m"])
    model, renamed = fit(x, ILL), x.rename(m="k")
    for call in (
        lambda: model.evaluate(renamed, ILL),
        lambda: model.fit_prior(renamed, axis="t"),
        lambda: Sketch(x, axis="t").add(renamed, axis="t"),
    ):
        with pytest.raises(ValueError, match="rename them"):
            call()


def test_controls_that_name_their_groups_are_matched_or_refused():
    pd = pytest.importorskip("pandas")
    table = pd.DataFrame({"x": 10.0 * PLATE + FALLS % 1, "plate": PLATE + 1, "day": 0})
    blanks = table[:200].set_index("plate").x

    def cuts(controls, by="plate", x=table[["x", "plate"]]):
        with pytest.warns(UserWarning, match="not separated"):
            return np.ravel(find_threshold(x, by=by, controls=(controls, None)).threshold)

    expected = cuts({key: each.to_numpy() for key, each in blanks.groupby(level=0)})
    assert expected[0] < 5 < expected[1]
    with_wells = blanks.set_axis(pd.MultiIndex.from_arrays([blanks.index, range(200)]))
    for controls in blanks, blanks.to_frame(), with_wells, dict(list(blanks.groupby(level=0))):
        assert_array_equal(cuts(controls), expected)
    assert_array_equal(cuts(blanks, ["plate", "day"], table), expected)
    assert_array_equal(cuts(table[:200].set_index("plate"), ["plate", "day"], table), expected)
    assert_array_equal(cuts({"x": blanks}), expected)
    text = np.array(["p", "q"])[PLATE]
    for controls, by in (
        (blanks, PLATE + 1),
        (blanks, table.plate.rename("Plate")),
        (with_wells.swaplevel(), [PLATE + 1, 0 * PLATE]),
        (blanks.set_axis(["o", *text[1:200]]), text),
    ):
        with pytest.raises(ValueError, match="indexed by the names of problems"):
            find_threshold(table.x, by=by, controls=(controls, None))


def test_the_index_of_a_table_of_histograms_holds_their_centres():
    counts, edges = np.histogram(FALLS, 40)
    table = pytest.importorskip("pandas").DataFrame({"a": counts, "b": counts}, edges[1:])
    expected = threshold_minimum_error(hist=(counts, edges[1:]))
    assert threshold_minimum_error(hist=table).tolist() == [expected] * 2
    with pytest.raises(ValueError, match="only its centres are a batch"):
        threshold_minimum_error(hist=(np.arange(40), np.stack([counts] * 2)), axis=1)
