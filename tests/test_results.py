"""The types of fit, and what one says where its Gaussians do not describe its samples."""

import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from cgbthresh import Classes, Fit, find_threshold, fit, fit_mixture

RNG = np.random.default_rng(0)
Y = np.arange(6000) % 3 == 0
GAUSSIAN, BLOCKS = RNG.normal(6 * Y), RNG.uniform(2 * Y, 2 * Y + 1)
BOTH = np.stack([GAUSSIAN, BLOCKS])

KINDS = {
    "fit": lambda: fit(BOTH, Y, axis=1),
    "fit_mixture": lambda: fit_mixture(BOTH, axis=1),
    "fit_prior": lambda: Classes([0, 6], 1).fit_prior(BOTH, axis=1),
    "find_threshold": lambda: find_threshold(BOTH, axis=1).model,
}
FIGURES = {
    "auc": lambda model: model.auc,
    "confusion": lambda model: model.confusion(),
    "confusion at": lambda model: model.confusion(at=1.5),
    "threshold_at": lambda model: model.threshold_at(specificity=0.9),
    "grey_zone": lambda model: np.transpose(model.grey_zone()),
    "posterior": lambda model: model.posterior(1.4),
    "replace": lambda model: model.replace(prior=[1, 3]).threshold,
    "fit_prior": lambda model: model.fit_prior(BOTH, axis=1).prior,
}
INTERVALS = {
    "interval": lambda model: np.transpose(model.interval()),
    "prior_interval": lambda model: np.moveaxis(model.prior_interval(), 0, 1),
}


@pytest.mark.parametrize("make", KINDS.values(), ids=KINDS)
def test_each_kind_of_fit_keeps_its_type(make):
    model = make()
    text = json.dumps(model.to_dict(), allow_nan=False)
    copies = pickle.loads(pickle.dumps(model)), Classes.from_dict(json.loads(text)), model[:]
    for copy in copies:
        assert (type(copy), isinstance(copy, Fit)) == (type(model), True)
        assert_array_equal(copy.interval(), model.interval())
    assert type(model.classes) is Classes


def test_the_kinds_have_types_of_their_own():
    assert len({type(make()) for make in KINDS.values()}) == len(KINDS)


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("name", FIGURES | INTERVALS)
def test_figures_are_nan_where_no_gaussians_fit(name):
    model = find_threshold(BOTH, axis=1).model
    assert model.gaussian.tolist() == [True, False]
    stated, withheld = (FIGURES | INTERVALS)[name](model)
    assert (np.isfinite(stated).all(), np.isnan(withheld).all()) == (True, True)
    if name in FIGURES:
        assert np.isfinite(FIGURES[name](model.classes)).all()


@pytest.mark.usefixtures("backend")
def test_the_cut_and_what_is_counted_remain():
    cut, separated, model = find_threshold(BLOCKS)
    assert (separated, model.threshold, repr(model)[-15:]) == (True, cut, "gaussian=False)")
    assert_array_equal(model.classify(BLOCKS), Y)
    found = model.evaluate(BLOCKS, Y)
    assert found.counts.tolist() == [[4000, 0], [0, 2000]]
    assert_array_equal(found.expected, model.classes.confusion(at=cut))


def test_the_frame_shows_which_fits_are_gaussian():
    pytest.importorskip("pandas")
    frame = find_threshold(BOTH, axis=1).model.to_frame()
    assert frame.gaussian.tolist() == [True, False]
    assert frame[["lower", "upper", "error"]].count(axis=1).tolist() == [3, 0]


@pytest.mark.usefixtures("backend")
def test_no_sigma_is_invented_for_a_side_of_one_value():
    model = find_threshold(np.r_[np.zeros(100), np.full(50, 7.5)]).model
    assert (model.sigma.tolist(), model.n.tolist(), model.gaussian) == ([0, 0], [100, 50], False)
    assert_array_equal(model.classify([0, 7.5]), [0, 1])


@pytest.mark.usefixtures("backend")
def test_a_side_without_samples_has_no_moments():
    with pytest.warns(UserWarning, match="not separated"):
        cut, _, model = find_threshold(BLOCKS, within=(10, 20))
    assert (model.n.tolist(), np.isnan([model.mu[1], model.sigma[1]]).all()) == ([6000, 0], True)
    assert_array_equal(model.classify([cut, 30]), [0, 1])


def test_no_models_make_an_empty_frame():
    pytest.importorskip("pandas")
    model = fit(BOTH, Y, axis=1)
    assert model[model.auc > 2].to_frame().shape == (0, model.to_frame().shape[1])
