"""The unit of time: uncertainty-aware INVASE on one WDBC split, in plain PyTorch.

Four networks at the authors' size take 2,000 full-batch steps on 455 rows, on one thread. Inputs
are standardised and σ² has varsure's bounds, so that only size and engineering differ from
`invase_shaped`. Prints one JSON line; `seconds` is CPU time and `quality` is the test AUC-ROC.
"""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from sklearn.metrics import roc_auc_score
from timing import print_line, timed
from torch import nn
from wdbc import wdbc_folds

from varsure.tables.folds import Fold

STEPS = 2000
SHAPING_WEIGHT = SPARSITY_WEIGHT = 0.1


def network(inputs: int, width: int, outputs: int, batch_norm: bool = True) -> nn.Module:
    layers: list[nn.Module] = []
    for size in (inputs, width):
        layers += [nn.Linear(size, width), nn.SELU()]
        layers += [nn.BatchNorm1d(width)] if batch_norm else []
    return nn.Sequential(*layers, nn.Linear(width, outputs), nn.Sigmoid())


def plain_fit(fold: Fold) -> np.ndarray:
    """P(malignant) for the fold's test rows."""
    torch.manual_seed(fold.seed)
    x, y, x_test = (
        torch.tensor(part, dtype=torch.float32)
        for part in (fold.x_train, fold.y_train[:, None], fold.x_test)
    )
    features = x.shape[1]
    selector = network(features, 100, features, batch_norm=False)
    mean, spread, baseline = (network(features, width, 1) for width in (200, 100, 200))
    networks = nn.ModuleList([selector, mean, spread, baseline])
    optimiser = torch.optim.Adam(networks.parameters(), 1e-4, weight_decay=2e-3)
    for _ in range(STEPS):
        probabilities = selector(x)
        mask = torch.bernoulli(probabilities.detach())
        variance = 0.01 + 0.24 * spread(x * mask)
        predictor_loss = (variance.log() + (y - mean(x * mask)) ** 2 / variance) / 2
        baseline_loss = (y - baseline(x)) ** 2
        reward = (baseline_loss - predictor_loss + SHAPING_WEIGHT * variance).detach()
        surprise = nn.functional.binary_cross_entropy(probabilities, mask, reduction="none")
        selector_loss = (reward * surprise).sum(1).mean() + SPARSITY_WEIGHT * probabilities.mean()
        optimiser.zero_grad()
        (predictor_loss.mean() + baseline_loss.mean() + selector_loss).backward()
        optimiser.step()
    networks.eval()
    with torch.no_grad():
        return mean(x_test * (selector(x_test) > 0.5))[:, 0].numpy()


def plain_fits(folds: Sequence[Fold]) -> np.ndarray:
    return np.concatenate([plain_fit(fold) for fold in folds])


def measure(
    work: str, contender: str, folds: Sequence[Fold], fit: Callable[[Sequence[Fold]], np.ndarray]
) -> None:
    """Print the CPU time of `fit` on one thread, its pooled AUC-ROC and the process's peak."""
    torch.set_num_threads(1)
    run = timed(lambda: {"predictions": fit(folds)})
    y = np.concatenate([fold.y_test for fold in folds])
    print_line(work, contender, [run], roc_auc_score(y, run["predictions"]))


if __name__ == "__main__":
    measure("one fit at the authors' size", "plain PyTorch", wdbc_folds(1), plain_fits)
