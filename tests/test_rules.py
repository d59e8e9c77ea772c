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
