"""What a Cutpoint does: its decisions, prevalence, frame, storage and picture."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cgbthresh import Classes, Cutpoint, cutpoint

pytestmark = [pytest.mark.usefixtures("backend"), pytest.mark.filterwarnings("error")]

X, Y = [1, 2, 3, 5, 4, 7, 8, 9], ["well"] * 4 + ["ill"] * 4


def of_groups():
    x = np.c_[X * 2, np.negative(X * 2)] * np.repeat([1, 10], 8)[:, None]
    return cutpoint(x, Y * 2, positive="ill", by=[*"a" * 8, *"b" * 8], method="count", level=0.9)


def test_class_1_is_the_positive_one_on_either_side():
    cut = cutpoint(X, Y, positive="well", method="count")
    assert (cut.labels.tolist(), cut.direction, cut.threshold) == (["ill", "well"], "below", 6)
    assert cut.classify([6, 6.1, np.nan, -np.inf]).tolist() == [1, 0, -1, 1]
    assert cut.classify(6, at=5) == 0
    found = cut.evaluate(X, Y)
    assert (found.counts.tolist(), found.agrees) == ([[3, 1], [0, 4]], None)
    assert np.isnan(found.expected).all()
    assert repr(cut) == (
        "Cutpoint(positive='well', direction='below', threshold=6, sensitivity=1, "
        "specificity=0.75, auc=0.938)"
    )


def test_groups_are_named_and_need_their_keys():
    cuts = of_groups()
    assert cuts["b"].threshold.tolist() == cuts.iloc[1].threshold.tolist() == [35, -35]
    assert ("a" in cuts, len(list(cuts))) == (True, 2)
    assert cuts[:, 0].classify([9, 9, 9], by=[*"abc"]).tolist() == [1, 0, -1]
    for call in cuts.classify, cuts.prevalence:
        with pytest.raises(ValueError, match="pass by="):
            call(np.ones((2, 2)))
    shares = cuts[:, 0].prevalence([9, 9, 9], by=[*"bbc"])
    assert_array_equal(shares.estimate, [np.nan, 0])


def test_it_is_immutable_and_comes_only_from_cutpoint():
    cut = of_groups()
    with pytest.raises(ValueError, match="read-only"):
        cut.threshold[0] = 1
    with pytest.raises(AttributeError, match="immutable"):
        cut.threshold = 1
    with pytest.raises(TypeError, match="comes from cutpoint"):
        Cutpoint()
    with pytest.raises(ValueError, match=r"of is 0\.9 and must be 'threshold', 'sensitivity'"):
        cut.interval(0.9)


@pytest.mark.parametrize("true", [0, 0.05, 0.4, 1])
@pytest.mark.parametrize(("n_labelled", "n_new"), [(40, 2000), (400, 60)])
def test_the_interval_of_a_prevalence_allows_for_both_samples(true, n_labelled, n_new, seed):
    rng, y = np.random.default_rng(seed), np.arange(2 * n_labelled) % 2
    cuts = cutpoint(rng.normal(2.5 * y, 1, (200, len(y))) ** 3, y, axis=1)
    new = rng.normal(2.5 * (rng.random((200, n_new)) < true)) ** 3
    estimate, lower, upper = cuts.prevalence(new, axis=1)
    assert ((lower <= estimate + 1e-12) & (estimate <= upper + 1e-12)).all()
    assert np.mean((lower <= true) & (true <= upper)) > 0.91
    assert np.median(estimate) == pytest.approx(true, abs=0.02)
    assert 0.03 < np.median(upper - lower) < 0.35


def test_the_ends_of_a_prevalence_solve_their_equation():
    counts = {"weights": [90, 10, 20, 80]}
    cut = cutpoint([0, 1, 0, 1], [0, 0, 1, 1], method="count", **counts)
    estimate, *ends = cut.prevalence([0, 1], weights=[120, 80])
    assert estimate == pytest.approx((0.4 - 0.1) / 0.7)
    seen = cut.evaluate([0, 1], [1, 1], weights=[120, 80])
    for side, p in enumerate(ends):
        distances = [
            (seen.lower, seen.upper)[side][1, 1] - 0.4,
            p * (cut.interval("sensitivity")[1 - side] - 0.8),
            (1 - p) * (cut.interval("specificity")[side] - 0.9),
        ]
        assert abs(0.1 + 0.7 * p - 0.4) == pytest.approx(np.linalg.norm(distances))


def test_one_cut_gives_each_group_its_share():
    cut = cutpoint([1, 2, 8, 9], [0, 0, 1, 1], method="count")
    assert cut.prevalence([0, 9, 9, 0, np.nan], by=[*"bbacc"]).estimate.tolist() == [1, 0.5, 0]


def test_a_cut_no_better_than_chance_gives_no_prevalence():
    cut = cutpoint([1, 2, 1, 2], [0, 0, 1, 1])
    assert_array_equal(cut.prevalence([1, 2, 2]), [np.nan, 0, 1])


def test_the_frame_has_each_figure_with_its_interval():
    pytest.importorskip("pandas")
    cuts = of_groups()
    frame = cuts.to_frame()
    assert frame.index.tolist() == [("a", 0), ("a", 1), ("b", 0), ("b", 1)]
    assert frame["direction"].tolist() == ["above", "below"] * 2
    assert_array_equal(frame[["n_negative", "n_positive"]], 4)
    for name in "threshold", "sensitivity", "specificity", "auc":
        wanted = np.reshape([getattr(cuts, name), *cuts.interval(name)], (3, 4)).T
        assert_array_equal(frame[[name, f"{name}_lower", f"{name}_upper"]], wanted)
    assert cuts["b", 1].to_frame().to_numpy().tolist() == frame[3:].to_numpy().tolist()


@pytest.mark.parametrize("cut", [of_groups, lambda: of_groups()["b", 0]])
def test_it_is_stored_whole(cut):
    cut = cut()
    copies = [pickle.loads(pickle.dumps(cut, protocol)) for protocol in (2, 5)]
    copies.append(Cutpoint.from_dict(json.loads(json.dumps(cut.to_dict(), allow_nan=False))))
    for copy in copies:
        assert (type(copy), repr(copy), copy.to_dict()) == (Cutpoint, repr(cut), cut.to_dict())
    assert b"cgbthresh." not in pickle.dumps(cut)


def test_format_1_opens():
    pickled, plain = pickle.loads(Path(__file__).with_name("format_1_cutpoint.pickle").read_bytes())
    for cuts in pickled, Cutpoint.from_dict(plain):
        assert cuts["b"].threshold.tolist() == [35, -35]
        assert (cuts.labels.tolist(), cuts["a", 1].direction) == (["well", "ill"], "below")
        assert_allclose(cuts["a", 0].interval("sensitivity"), [0.428, 1], atol=1e-3)
        assert cuts["a", 0].prevalence([0, 9]).estimate == pytest.approx(1 / 3)


def test_a_dictionary_of_another_kind_or_a_later_format():
    plain = of_groups().to_dict()
    with pytest.raises(ValueError, match=r"use Cutpoint\.from_dict"):
        Classes.from_dict(plain)
    with pytest.raises(ValueError, match=r"use Classes\.from_dict"):
        Cutpoint.from_dict(Classes([0, 1], 1).to_dict())
    with pytest.raises(ValueError, match="format 2 by a later cgbthresh"):
        Cutpoint.from_dict(plain | {"version": 2})


@pytest.fixture
def axes():
    return pytest.importorskip("matplotlib.figure").Figure().subplots(4, 2)


def test_the_picture_has_the_classes_the_cut_and_the_roc_curve(axes, seed):
    y = np.repeat(["_$a$", "b"], 300)
    x = np.r_[np.random.default_rng(seed).lognormal(2 * (y == "b"))[1:], 1e30]
    cut = cutpoint(x, y, positive="_$a$")
    classes, curve = cut.plot(x, y, axes[0])
    assert classes.get_xscale() == "log"
    assert [text.get_text() for text in classes.get_legend().get_texts()] == [
        "b (n = 300)",
        r"_\$a\$ (n = 300)",
        "95% interval",
        f"positive if x ≤ {cut.threshold:.4g}",
    ]
    assert classes.lines[0].get_xdata()[0] == cut.threshold
    assert classes.texts[0].get_text().startswith("1 more")
    false, true = curve.lines[1].get_data()
    assert np.trapezoid(true, false) == pytest.approx(cut.auc)
    classes.figure.draw_without_rendering()


def test_the_picture_states_the_rule_in_full_and_looks_past_a_fill_value(axes):
    y = np.repeat([0, 1], 100)
    x = 1000 + np.random.default_rng(0).normal(2.5 * y) / 10
    x[::6] = -9999
    cut = cutpoint(x, y)
    classes, _ = cut.plot(x, y, axes[0])
    stated = float(classes.get_legend().get_texts()[-1].get_text().split()[-1])
    assert ((x > stated) == (x > cut.threshold)).all()
    assert classes.get_xlim()[0] > 999


def test_a_batch_gets_a_row_for_each_cut(axes):
    x, keys = np.c_[X * 2, [0] * 8 + X], [*"a" * 8, *"b" * 8]
    cuts = cutpoint(x, Y * 2, positive="ill", by=keys, invalid="nan")
    assert cuts.plot(x, Y * 2, axes, by=keys).shape == (2, 2, 2)
    assert [ax.get_title("left")[0] for ax in axes[:, 0]] == [*"aabb"]
    assert [ax.has_data() for ax in axes[:, 1]] == [True, False, True, True]
    with pytest.raises(ValueError, match="ax holds 2 axes, but there are 8 panels"):
        cuts.plot(x, Y * 2, axes[0], by=keys)


@pytest.mark.parametrize(
    "x",
    [
        [0, 0, 1, 1],
        [1, 1, 1, 2],
        [-np.inf, 1, 2, np.inf],
        [-np.inf] * 2 + [np.inf] * 2,
        [4, 3, 2, 1],
    ],
    ids=str,
)
def test_awkward_samples_are_drawn(x, axes):
    cutpoint(x, [0, 0, 1, 1], direction="above").plot(x, [0, 0, 1, 1], axes[0])
    axes[0, 0].figure.draw_without_rendering()
    assert np.isfinite(axes[0, 0].get_xlim()).all()
