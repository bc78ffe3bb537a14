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
        self._stack("gate_of_column", [p.gate_of_column for p in problems], columns)
        self._stack("real_column", [np.ones(len(p.columns)) for p in problems], columns)
        self._stack("kept", [p.kept for p in problems], gates)
        self._stack("free", [~p.kept for p in problems], gates)
        self._stack("costs", [p.costs for p in problems], gates)
        for name in problems[0].contrasts:
            self._stack(name, [p.contrasts[name] for p in problems], columns)

    def _stack(self, name: str, rows: list[np.ndarray], width: int) -> None:
        stacked = torch.from_numpy(np.stack([padded(row, width) for row in rows])[:, None])
        self.register_buffer(name, stacked.long() if rows[0].dtype.kind == "i" else stacked.float())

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
