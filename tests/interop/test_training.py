"""The simulator and the training of find_threshold's scorers, on a few problems."""

import pkgutil
from pathlib import Path

import numpy as np
import pytest

from cgbthresh._fallback import scorer


@pytest.fixture(autouse=True)
def _scripts(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "src" / "scorer")


@pytest.mark.parametrize("name", ["examples.examples_alone", "specimens.examples_in_context"])
def test_simulated_problems_are_seeded_and_have_a_candidate_near_the_best_cut(name):
    from draws import Random

    simulate = pkgutil.resolve_name(name)
    examples = [each for seed in range(100) for each in simulate(Random(np.random.PCG64(seed)))]
    again = simulate(Random(np.random.PCG64(0)))[0]
    np.testing.assert_array_equal(again.features, examples[0].features)
    assert all(np.isfinite(each.features).all() for each in examples)
    assert np.mean([each.shares.max() for each in examples if each.two]) > 0.98


@pytest.mark.parametrize("name", ["alone", "context"])
def test_the_table_that_torch_writes_gives_its_scores_and_loads_again(name, monkeypatch, tmp_path):
    torch = pytest.importorskip("torch")
    import train

    monkeypatch.setattr(train, "CHUNK", train.BATCH)
    monkeypatch.setattr(train, "THREADS", torch.get_num_threads())
    batch = tuple(map(torch.from_numpy, train.chunk(name, 1, 0)[0]))
    network, table = train.trained(name, [batch], 1, 3, None), tmp_path / "weights.h"
    table.write_text(network.table())
    features, _, is_cut, _ = batch
    found, _ = scorer.scores_of(table, features[40][is_cut[40]].numpy())
    loaded = train.Network(features[is_cut].float() * 2 + 1)
    loaded.load(scorer.layers_of(table, features.shape[-1]))
    for each in network, loaded:
        expected = each(features.float(), is_cut)[40][is_cut[40]].detach().numpy()
        np.testing.assert_allclose(np.transpose(found), expected, atol=0.01)
