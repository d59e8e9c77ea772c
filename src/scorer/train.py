"""Train find_threshold's scorer on simulated problems alone, and write its table of weights.

    python src/scorer/train.py

It needs PyTorch and an editable install of the package, which must be built again afterwards.
On two cores it takes about half an hour and 10 GB of memory.
"""

import argparse
from multiprocessing import Pool
from pathlib import Path

import numpy as np
import torch
from draws import Array
from examples import example
from network import Network, loss
from torch import Tensor

from cgbthresh._fallback.scorer import WEIGHTS

SEED, PROBLEMS, EPOCHS = 0, 614_400, 10
BATCH, CHUNK = 128, 40 * 128  # problems
THREADS = 2  # another number would round differently, and so end elsewhere
RATE, DECAY, WARM_UP = 4e-3, 0.02, 100  # the last in steps

Batch = tuple[Tensor, ...]  # features, shares, which of those are cuts, and which problems have two


def chunk(seed: int, start: int) -> list[tuple[Array, ...]]:
    """Batches of problems with about as many candidates, so that little is padding."""
    examples = [example(seed, start + i) for i in range(CHUNK)]
    examples.sort(key=lambda each: len(each.shares))
    batches: list[tuple[Array, ...]] = []
    for first in range(0, CHUNK, BATCH):
        own = examples[first : first + BATCH]
        lengths = np.array([len(each.shares) for each in own])
        is_cut = np.arange(lengths.max()) < lengths[:, None]
        features = np.zeros((*is_cut.shape, own[0].features.shape[1]), np.float16)
        shares = np.zeros(is_cut.shape, np.float32)
        features[is_cut] = np.concatenate([each.features for each in own])
        shares[is_cut] = np.concatenate([each.shares for each in own])
        batches.append((features, shares, is_cut, np.array([each.two for each in own], np.float32)))
    return batches


def simulated(seed: int, count: int) -> list[Batch]:
    with Pool() as pool:
        chunks = pool.starmap(chunk, [(seed, start) for start in range(0, count, CHUNK)], 1)
    return [tuple(map(torch.from_numpy, batch)) for batches in chunks for batch in batches]


def trained(batches: list[Batch], seed: int, epochs: int) -> Network:
    torch.manual_seed(seed)
    torch.set_num_threads(THREADS)
    some = batches[: CHUNK // BATCH]
    network = Network(torch.cat([features[is_cut] for features, _, is_cut, _ in some]).float())
    # Muon learns the hidden layers faster than Adam, but takes only their matrices.
    matrices = [layer.weight for layer in (network.first, *network.comparisons)]
    others = [each for each in network.parameters() if not any(each is m for m in matrices)]
    optimisers = [
        torch.optim.Muon(matrices, RATE, DECAY, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, RATE, (0.9, 0.99), weight_decay=DECAY),
    ]
    steps = epochs * len(batches)
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(each, lambda i: min((i + 1) / WARM_UP, 1 - i / steps))
        for each in optimisers
    ]
    for epoch in range(epochs):
        total = 0.0
        for i in torch.randperm(len(batches)).tolist():
            features, shares, is_cut, two = batches[i]
            own = loss(network(features.float(), is_cut), shares, is_cut, two)
            network.zero_grad()
            own.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
            for each in *optimisers, *schedules:
                each.step()
            total += own.item()
        print(f"epoch {epoch + 1} of {epochs}: loss {total / len(batches):.4f}", flush=True)
    return network


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--problems", type=int, default=PROBLEMS)
    parser.add_argument("--epochs", type=int, default=EPOCHS)
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    options = parser.parse_args()
    network = trained(simulated(options.seed, options.problems), options.seed, options.epochs)
    options.output.write_text(network.table())
