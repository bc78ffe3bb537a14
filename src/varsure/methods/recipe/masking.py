"""Masks over a stack of problems, and what a network sees through them."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from varsure.methods.recipe.problem import Problem, padded

__all__ = ["Masking"]


class Masking(nn.Module):
    """The problems' masks as tensors, (problems, 1, gates or columns), zero in spare room."""

    gate_of_column: Tensor
    real_column: Tensor
    kept: Tensor
    free: Tensor
    costs: Tensor
    partner: Tensor
    own_weight: Tensor
    partner_weight: Tensor

    def __init__(self, problems: Sequence[Problem]) -> None:
        super().__init__()
        columns, gates = problems[0].room
        self.has_contrasts = bool(problems[0].contrasts)
        contrasts = [
            (name, columns, torch.from_numpy(array).dtype, [p.contrasts[name] for p in problems])
            for name, array in problems[0].contrasts.items()
        ]
        for name, width, dtype, rows in [
            *contrasts,
            ("gate_of_column", columns, torch.int64, [p.gate_of_column for p in problems]),
            ("real_column", columns, torch.float32, [np.ones(len(p.columns)) for p in problems]),
            ("kept", gates, torch.float32, [p.kept for p in problems]),
            ("free", gates, torch.float32, [~p.kept for p in problems]),
            ("costs", gates, torch.float32, [p.costs for p in problems]),
        ]:
            stacked = np.stack([padded(row, width) for row in rows])[:, None]
            self.register_buffer(name, torch.from_numpy(stacked).to(dtype))

    def allowed(self, mask: Tensor) -> Tensor:
        """`mask` with the kept gates open and spare room closed."""
        return torch.addcmul(self.kept, mask, self.free)

    def seen(self, x: Tensor, mask: Tensor) -> Tensor:
        """The values behind open gates, the mask, and any contrasts; zero where it is closed."""
        of_column = mask.gather(-1, self.gate_of_column.expand_as(x)) * self.real_column
        seen = [x * of_column, mask]
        if self.has_contrasts:
            partner = self.partner.expand_as(x)
            contrast = self.own_weight * x + self.partner_weight * x.gather(-1, partner)
            seen.append(contrast * of_column * of_column.gather(-1, partner))
        return torch.cat(seen, dim=-1)
