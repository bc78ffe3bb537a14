"""The selector's objective. Arrays are (members, rows), with a last axis of gates on masks."""

import math
from dataclasses import dataclass

from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

__all__ = ["Reward"]


@dataclass(frozen=True)
class Reward:
    """Eq. 10 as the paper's text means it, to be maximised for each row:

    baseline loss − predictor loss + ω σ² − λ ‖s‖₀ / d.   With ω = 0 it is Eq. 9.
    """

    shaping_weight: float
    """The paper's ω."""
    sparsity_weight: float
    """The paper's λ."""
    max_variance: float = math.inf
    """Shaping pays for no more, or the selector would drive σ² up without end."""

    def advantage(self, baseline_loss: Tensor, predictor_loss: Tensor, variance: Tensor) -> Tensor:
        """The terms that depend on how the drawn mask fared: Eq. 3 or 8, and the shaping."""
        shaping = self.shaping_weight * variance.clamp(max=self.max_variance)
        return baseline_loss - predictor_loss + shaping

    def selector_loss(
        self, logits: Tensor, drawn: Tensor, advantage: Tensor, costs: Tensor
    ) -> Tensor:
        """A loss whose gradient is an unbiased estimate of minus the expected reward's.

        The advantage goes through REINFORCE. The expectation of ‖s‖₀ / d is differentiated
        exactly. In it each gate counts by its entry of `costs`, whose mean is 1.
        """
        surprise = binary_cross_entropy_with_logits(logits, drawn, reduction="none").sum(-1)
        share_paid = (logits.sigmoid() * costs).mean(-1)
        return advantage.detach() * surprise + self.sparsity_weight * share_paid

    def entropy_bonus(self, logits: Tensor) -> Tensor:
        """The mask's entropy, at the price of one feature for a nat."""
        entropy = binary_cross_entropy_with_logits(logits, logits.sigmoid(), reduction="none")
        return self.sparsity_weight * entropy.mean(-1)
