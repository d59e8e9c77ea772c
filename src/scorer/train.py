"""Train one of find_threshold's scorers on simulated problems alone, and write its weights.

    python src/scorer/train.py alone
    python src/scorer/train.py context

It needs PyTorch and an editable install of the package, which must be built again after each. The
second scorer learns from the first one's units, so a new first one needs a new second one.
On two cores each takes about 35 minutes and up to 12 GB of memory.
"""

import argparse
from multiprocessing import Pool
from pathlib import Path

import numpy as np
import torch
from draws import Array, Random
from examples import Example, examples_alone
from network import Network, loss
from specimens import examples_in_context
from torch import Tensor

from cgbthresh._fallback.scorer import ALONE, IN_CONTEXT, layers_of

SEED, PROBLEMS, EPOCHS = 0, 614_400, 10
BATCH, CHUNK = 128, 40 * 128  # problems
THREADS = 1  # another number would round differently, and so end elsewhere
RATE, DECAY, WARM_UP = 4e-3, 0.08, 100  # the last in steps
REFINING = 0.3  # of that rate, where it starts from a table
SCORERS = {"alone": (examples_alone, ALONE), "context": (examples_in_context, IN_CONTEXT)}
DECIMALS = {"alone": 4, "context": 3}  # of a table's weights; more would not fit the wheel's budget
# The weight of the verdict on two classes. In context, penalties make the rest of the loss larger.
OF_TWO = {"alone": 0.7, "context": 2}

Batch = tuple[Tensor, ...]  # features, shares, which of those are cuts, and which problems have two


def chunk(scorer: str, seed: int, start: int) -> list[tuple[Array, ...]]:
    """Batches of problems with about as many candidates, so that little is padding."""
    examples: list[Example] = []
    while len(examples) < CHUNK:
        examples += SCORERS[scorer][0](Random(np.random.PCG64((seed, start + len(examples)))))
    examples = sorted(examples[:CHUNK], key=lambda each: len(each.shares))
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


def simulated(scorer: str, seed: int, count: int) -> list[Batch]:
    with Pool() as pool:
        chunks = pool.starmap(chunk, [(scorer, seed, start) for start in range(0, count, CHUNK)], 1)
    return [tuple(map(torch.from_numpy, batch)) for batches in chunks for batch in batches]


def trained(
    scorer: str, batches: list[Batch], seed: int, epochs: int, start: Path | None
) -> Network:
    torch.manual_seed(seed)
    torch.set_num_threads(THREADS)
    some = batches[: CHUNK // BATCH]
    network = Network(torch.cat([features[is_cut] for features, _, is_cut, _ in some]).float())
    if start:
        network.load(layers_of(start, network.first.in_features))
    rate = RATE * REFINING if start else RATE
    # Muon learns the hidden layers faster than Adam, but takes only their matrices.
    matrices = [layer.weight for layer in (network.first, *network.comparisons)]
    others = [each for each in network.parameters() if not any(each is m for m in matrices)]
    optimisers = [
        torch.optim.Muon(matrices, rate, DECAY, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, rate, (0.9, 0.99), weight_decay=DECAY),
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
            own = loss(network(features.float(), is_cut), shares, is_cut, two, OF_TWO[scorer])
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
    parser.add_argument("scorer", choices=SCORERS)
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--problems", type=int, default=PROBLEMS)
    parser.add_argument("--epochs", type=int, default=EPOCHS)
    parser.add_argument("--output", type=Path)
    parser.add_argument("--start", type=Path, help="a table to refine, which takes fewer epochs")
    options = parser.parse_args()
    batches = simulated(options.scorer, options.seed, options.problems)
    network = trained(options.scorer, batches, options.seed, options.epochs, options.start)
    table = network.table(DECIMALS[options.scorer])
    (options.output or SCORERS[options.scorer][1]).write_text(table)
