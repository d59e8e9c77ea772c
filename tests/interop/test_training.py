"""The simulator and the training of find_threshold's scorer, on a few problems."""

from pathlib import Path

import numpy as np
import pytest

from cgbthresh._fallback import scorer


@pytest.fixture(autouse=True)
def _scripts(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "src" / "scorer")


def test_simulated_problems_are_seeded_and_have_a_candidate_near_the_best_cut():
    from examples import example

    examples = [example(1, number) for number in range(200)]
    np.testing.assert_array_equal(example(1, 7).features, examples[7].features)
    assert all(np.isfinite(each.features).all() for each in examples)
    assert np.mean([each.shares.max() for each in examples if each.two]) > 0.98


def test_the_table_that_torch_writes_gives_its_scores(monkeypatch, tmp_path):
    torch = pytest.importorskip("torch")
    import train

    monkeypatch.setattr(train, "CHUNK", train.BATCH)
    monkeypatch.setattr(train, "THREADS", torch.get_num_threads())
    batch = tuple(map(torch.from_numpy, train.chunk(1, 0)[0]))
    network = train.trained([batch], 1, 3)
    (tmp_path / "weights.h").write_text(network.table())
    monkeypatch.setattr(scorer, "WEIGHTS", tmp_path / "weights.h")
    monkeypatch.setattr(scorer, "_layers", scorer._layers.__wrapped__)
    features, _, is_cut, _ = batch
    expected = network(features.float(), is_cut)[40][is_cut[40]].detach().numpy()
    found = scorer.scores_of(features[40][is_cut[40]].numpy())
    np.testing.assert_allclose(np.transpose(found), expected, atol=0.01)
