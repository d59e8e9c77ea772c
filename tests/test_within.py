"""find_threshold with a range for the cut."""

import pickle

import numpy as np
import pytest

from cgbthresh import Classes, find_threshold

pytestmark = [pytest.mark.usefixtures("backend"), pytest.mark.filterwarnings("ignore:.*separated")]


@pytest.fixture
def three():
    return np.random.default_rng(0).normal(np.repeat([0, 10, 20], 600))


def test_a_range_picks_the_cells_among_barcodes():
    r = np.random.default_rng(0)
    empty, cells = r.poisson(r.lognormal(3.3, 0.4, 80_000)), r.poisson(r.lognormal(8.2, 0.55, 4700))
    x = np.r_[r.geometric(0.5, 200_000), empty, cells]
    split = find_threshold(x, within=(50, None))
    assert 150 < split.threshold < 1000
    assert split.confidence > 0.9
    assert split.model.n.tolist() == pytest.approx([280_000, 4700], abs=2)


def test_a_range_settles_which_of_three_groups_to_part(three):
    assert find_threshold(three).confidence < 0.8
    split = find_threshold([three, three], axis=1, within=([np.nan, 12], [8, np.inf]))
    assert (three > split.threshold[:, None]).sum(axis=1).tolist() == [1200, 600]
    assert (split.confidence > 0.9).all()


@pytest.mark.parametrize("within", [(-50, -40), (-1, 1), (9, 9 + 1e-9), (19, 21), (40, None)])
def test_a_range_without_a_valley_gives_a_cut_in_it_that_is_not_separated(three, within):
    split = find_threshold(three, within=within)
    assert within[0] < split.threshold < (within[1] or np.inf)
    assert not split.separated
    assert split.confidence < 0.3


def test_a_range_that_holds_the_cut_changes_nothing():
    x = np.random.default_rng(0).normal(np.repeat([0, 5], 1000))
    assert find_threshold(x, within=(1, 4)).threshold == pytest.approx(find_threshold(x).threshold)


def test_a_range_beside_the_best_cut_gives_its_near_end():
    x = np.random.default_rng(0).normal(np.repeat([0, 5], 1000))
    split = find_threshold(x, within=(3, None))
    assert 3 < split.threshold < 3.1
    assert split.separated


def test_the_cut_lies_in_any_range(seed):
    r = np.random.default_rng(seed)
    for size in 1, 2, 5, 200:
        x = r.poisson(r.choice([1, 30], (40, size))) + r.normal(0, 1e-7, (40, size)) * (size > 2)
        low, high = np.sort(r.integers(-5, 45, (2, 40)), axis=0) + np.array([[0], [0.5]])
        cuts = find_threshold(x, axis=1, within=(low, high)).threshold
        assert ((low <= cuts) & (cuts <= high)).all()


@pytest.mark.parametrize(
    "x",
    [[9.97e36] * 100, [-9.97e36] * 100, [-1e30, 1e30] * 50, [-1e300, -1e299, 1e250], [1.79e308]],
    ids=lambda x: str(x[0]),
)
def test_the_cut_lies_in_a_range_that_the_samples_dwarf(x):
    cut, _, model = find_threshold(x, within=(0.5, 3))
    assert 0.5 <= cut <= 3
    for each in model, pickle.loads(pickle.dumps(model)), Classes.from_dict(model.to_dict()):
        assert (each.threshold, *each.thresholds, each.regions().edges[0]) == (cut,) * 3
        assert each.classify([0, cut, np.nextafter(cut, 4), 4]).tolist() == [0, 0, 1, 1]


def test_other_priors_move_the_cut_out_of_its_range(three):
    model = find_threshold(three[:1200], within=(4.5, 5.5)).model
    assert model.replace().threshold == model.threshold
    assert model.replace(prior=[1, 1e-9]).threshold > 6


def test_bad_ranges(three):
    with pytest.raises(ValueError, match="within is empty: low is 5 and high is 5"):
        find_threshold(three, within=(5, 5))
    with pytest.raises(TypeError, match=r"within is 5 and must be \(low, high\)"):
        find_threshold(three, within=5)
    with pytest.raises(ValueError, match=r"within\[0\] has shape \(2,\)"):
        find_threshold(three, within=([1, 2], None))
    cuts = find_threshold([three] * 2, axis=1, within=([1, 9], 8), invalid="nan").threshold
    assert np.isnan(cuts).tolist() == [False, True]
