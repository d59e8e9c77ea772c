"""What weights mean: repeats, counts or a survey's, by a keyword and never by their values."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cgbthresh import Classes, Sketch, choose_classes, find_threshold, fit, fit_mixture

RNG = np.random.default_rng(0)
Y = np.arange(600) % 3 == 0
X = RNG.normal(6 * Y)
SURVEY = RNG.lognormal(8.5, 0.6, 600)
KNOWN = Classes([0, 6], 1)

MODELS = {
    "fit": lambda **weights: fit(X, Y, **weights),
    "fit_mixture": lambda **weights: fit_mixture(X, **weights),
    "find_threshold": lambda **weights: find_threshold(X, **weights).model,
    "fit_prior": lambda **weights: KNOWN.fit_prior(X, **weights),
    "Sketch": lambda **weights: fit_mixture(Sketch(X, **weights)),
}
CALLS = MODELS | {
    "choose_classes": lambda **weights: choose_classes(X, 2, **weights),
    "evaluate": lambda **weights: KNOWN.evaluate(X, Y, **weights),
}


def kish(weights):
    return weights.sum() ** 2 / (weights**2).sum()


@pytest.mark.parametrize("weight", [0.24, 0.26, 1 / 600, 1.5])
@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_fractions_are_refused_with_the_ways_out(call, weight):
    with pytest.raises(ValueError, match=r"weights\[0\].*whole number.*'counts'.*'survey'"):
        call(weights=np.full(600, weight))


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_weights_are_needs_weights_and_a_known_kind(call):
    with pytest.raises(ValueError, match="there are none"):
        call(weights_are="survey")
    with pytest.raises(ValueError, match="must be 'counts' or 'survey'"):
        call(weights=SURVEY, weights_are="density")


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("weight", [0.24, 0.26, 1])
@pytest.mark.parametrize("name", ["fit", "fit_mixture", "fit_prior", "Sketch"])
def test_counts_add_up_to_the_size_whatever_their_mean(name, weight):
    model = MODELS[name](weights=np.full(600, weight), weights_are="counts")
    assert model.n.sum() == pytest.approx(600 * weight)
    share, widths = model.prior[0], np.diff(model.prior_interval(), axis=0)[0]
    assert_allclose(widths, 2 * 1.96 * np.sqrt(share * (1 - share) / (600 * weight)), rtol=0.06)


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("weight", [1e-200, 0.24, 5000, 1e200])
@pytest.mark.parametrize("call", MODELS.values(), ids=MODELS)
def test_equal_survey_weights_are_as_none(call, weight):
    found, plain = call(weights=np.full(600, weight), weights_are="survey"), call()
    for figure in lambda m: m.n, lambda m: m.bic, lambda m: m.interval(), lambda m: m.threshold:
        assert_allclose(figure(found), figure(plain), rtol=1e-6)


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("name", list(MODELS)[1:])
def test_a_survey_has_kishs_size(name):
    model = MODELS[name](weights=SURVEY, weights_are="survey")
    assert model.n.sum() == pytest.approx(kish(SURVEY))
    assert model.prior[1] == pytest.approx(np.average(Y, weights=SURVEY), abs=0.005)


@pytest.mark.usefixtures("backend")
def test_each_labelled_class_and_group_has_its_own_size():
    weights, by = SURVEY * np.where(Y, 1, 100), np.arange(600) % 2
    model = fit(X, Y, weights=weights, weights_are="survey", by=by)
    for group in 0, 1:
        members = [(by == group) & (label == Y) for label in (False, True)]
        assert_allclose(model[group].n, [kish(weights[each]) for each in members])
        assert_allclose(model[group].mu, [np.average(X[m], weights=weights[m]) for m in members])
        totals = np.array([weights[each].sum() for each in members])
        assert_allclose(model[group].prior, totals / totals.sum())


def test_the_interval_of_a_survey_holds_the_populations_cut():
    rng = np.random.default_rng(1)
    y = np.arange(400) % 2
    x, weights = rng.normal(3 * y[:, None], 1, (400, 1000)), rng.lognormal(8.5, 0.7, (400, 1000))
    model = fit(x, y, weights=weights, weights_are="survey").replace(prior=[1, 1])
    lower, upper = model.interval()
    assert 0.93 < np.mean((lower < 1.5) & (upper > 1.5)) < 0.97


def test_the_pieces_of_a_survey_add_up_to_the_whole():
    weights = SURVEY * np.repeat([1, 30], 300)
    halves = slice(300), slice(300, None)
    pieces = [Sketch(X[half], weights=weights[half], weights_are="survey") for half in halves]
    whole = pickle.loads(pickle.dumps(pieces[0])) + pieces[1]
    assert fit_mixture(whole).n.sum() == pytest.approx(kish(weights))
    with pytest.raises(ValueError, match="survey weights and other samples"):
        whole.add(X)


def test_a_histogram_takes_fractions_only_as_counts():
    counts, edges = np.histogram(X, 30)
    with pytest.raises(ValueError, match="Multiply a density"):
        Sketch.from_histogram(counts / 600, edges)
    halved = Sketch.from_histogram(counts / 2, edges, weights_are="counts")
    assert fit_mixture(halved).n.sum() == pytest.approx(300)


@pytest.mark.usefixtures("backend")
def test_evaluate_counts_with_weights():
    model, repeats = Classes([0, 2], 1), np.arange(600) % 4
    found = model.evaluate(X, Y, weights=repeats)
    for ours, expected in zip(
        found, model.evaluate(X.repeat(repeats), Y.repeat(repeats)), strict=True
    ):
        assert_array_equal(ours, expected)
    survey = model.evaluate(X, Y, weights=SURVEY, weights_are="survey")
    assert_allclose(survey.counts.sum(axis=1), [kish(SURVEY[~Y]), kish(SURVEY[Y])])
    assert survey.observed[0, 1] == pytest.approx(np.average(X[~Y] > 1, weights=SURVEY[~Y]))


def test_a_pooled_sigma_is_that_of_the_surveys_population():
    x, weights = X * np.where(Y, 3, 1), np.where(Y, 1, 99)
    found = fit(x, Y, weights=weights, weights_are="survey", equal_sigma=True)
    assert_allclose(found.sigma, fit(x.repeat(weights), Y.repeat(weights), equal_sigma=True).sigma)
    assert (found.n <= [400, 200]).all()
