"""Our reimplementation of Ellinson, Afshar and Cripps's Hide&Seek, in plain PyTorch.

It follows a description of the method and is not the authors' code. The predictor sees
m x + (1 − m) x̂, where m is a soft mask and x̂ is drawn from each column's own values.
"""

from typing import Any

import numpy as np
import torch
import torch._dynamo  # Adam's first use would otherwise import it, inside the timing.
from exchange import serve
from torch import nn

STEPS, WIDTH, PENALTY = 500, 32, 0.3


def network(inputs: int, outputs: int) -> nn.Module:
    hidden = nn.Linear(inputs, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU()
    return nn.Sequential(*hidden, nn.Linear(WIDTH, outputs))


def fit(x: np.ndarray, y: np.ndarray, x_test: np.ndarray) -> dict[str, Any]:
    torch.manual_seed(0)
    inputs, labels, new = (torch.tensor(part, dtype=torch.float32) for part in (x, y, x_test))
    hider, seeker = network(x.shape[1], x.shape[1]), network(x.shape[1], 1)
    optimiser = torch.optim.Adam([*hider.parameters(), *seeker.parameters()], 1e-3)
    for step in range(1, STEPS + 1):
        mask = hider(inputs).sigmoid()
        replacements = inputs.gather(0, torch.randint(len(x), x.shape))
        logits = seeker(mask * inputs + (1 - mask) * replacements)[:, 0]
        loss = nn.functional.binary_cross_entropy_with_logits(logits, labels)
        optimiser.zero_grad()
        (loss + PENALTY * (step / STEPS) ** 2 * mask.mean()).backward()
        optimiser.step()
    with torch.no_grad():
        return {"importance": hider(new).sigmoid().numpy()}


if __name__ == "__main__":
    serve(fit)
