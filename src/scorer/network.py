"""The network of cgbthresh/_fallback/scorer.py in PyTorch, its loss, and its table."""

import numpy as np
import torch
from draws import Array
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from cgbthresh._fallback.scorer import N_COMPARISONS, SHARED, WIDTH, Scores

GOOD = 0.9  # the share of the best correlation that `confidence` speaks of
# A cut is wanted as this power of the share that it loses, so in a wide gap one sample matters.
WANTED_POWER, SLIGHT_LOSS = -1.5, 5e-4
# The parts of the loss. The first is the aim, and the second keeps it from settling too early.
OF_LOST_SHARE, OF_WANTED_CUTS, OF_GOOD = 8, 0.3, 0.5
ANYWHERE = 0.3  # of both verdicts: the part that is judged at every candidate, not the chosen one
NEVER = -1e4  # log-odds of the padding


class Network(nn.Module):
    def __init__(self, features: Tensor) -> None:
        """It standardises its inputs as these examples suggest."""
        super().__init__()
        self.centre, self.spread = features.mean(0), features.std(0)
        self.first = nn.Linear(features.shape[1], WIDTH)
        self.comparisons = nn.ModuleList(
            nn.Linear(WIDTH + 2 * SHARED, WIDTH) for _ in range(N_COMPARISONS)
        )
        self.last = nn.Linear(WIDTH, len(Scores._fields))

    @torch.no_grad()
    def load(self, layers: list[Array]) -> None:
        """The reverse of `table`."""
        *hidden, last = map(torch.from_numpy, layers)
        for layer, rows in zip((self.first, *self.comparisons), hidden, strict=True):
            layer.weight[:], layer.bias[:] = rows[:-1].T, rows[-1]
        self.last.weight[:], self.last.bias[:] = last[:-1], last[-1, : len(self.last.bias)]
        self.first.bias += self.first.weight @ self.centre
        self.first.weight *= self.spread

    def first_layer(self) -> tuple[Tensor, Tensor]:
        weight = self.first.weight / self.spread
        return weight, self.first.bias - weight @ self.centre

    def forward(self, features: Tensor, is_cut: Tensor) -> Tensor:
        units = nn.functional.linear(features, *self.first_layer()).relu()
        for layer in self.comparisons:
            shared = units[..., :SHARED] * is_cut[..., None]
            below, above = shared.cummax(1)[0], shared.flip(1).cummax(1)[0].flip(1)
            units = units + layer(torch.cat([units, below, above], -1)).relu()
        scores: Tensor = self.last(units)
        return scores

    @torch.no_grad()
    def table(self, decimals: int = 4) -> str:
        """As an initialiser of C, which NumPy can read too."""
        rows = []
        for weight, bias in [self.first_layer(), *(each.parameters() for each in self.comparisons)]:
            rows += [*weight.T, bias]
        rows += [
            *self.last.weight,
            nn.functional.pad(self.last.bias, (0, WIDTH - len(self.last.bias))),
        ]
        lines = ("".join(f"{weight:.{decimals}f}," for weight in np.asarray(row)) for row in rows)
        return "\n".join(
            ["// Written by src/scorer/train.py; scorer.py has the layout.", *lines, ""]
        )


def loss(scores: Tensor, shares: Tensor, is_cut: Tensor, two: Tensor, weight: float) -> Tensor:
    """`weight` is that of the verdict on two classes."""
    best, of_two, of_good = scores.unbind(-1)
    log_chosen = best.masked_fill(~is_cut, NEVER).log_softmax(1)
    chosen = log_chosen.exp()
    wanted = (
        (WANTED_POWER * (1 + SLIGHT_LOSS - shares).log()).masked_fill(~is_cut, NEVER).softmax(1)
    )
    of_cut = OF_LOST_SHARE * chosen * (1 - shares) - OF_WANTED_CUTS * wanted * log_chosen
    verdicts = weight * cross_entropy(of_two, two[:, None].expand_as(of_two), reduction="none")
    verdicts += OF_GOOD * cross_entropy(of_good, (shares >= GOOD).float(), reduction="none")
    where = (1 - ANYWHERE) * chosen.detach() + ANYWHERE * is_cut / is_cut.sum(1, keepdim=True)
    return (shares.any(1, keepdim=True) * of_cut + where * verdicts).sum(1).mean()
