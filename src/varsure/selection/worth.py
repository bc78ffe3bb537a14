"""What a feature must bring to be listed. The shortlist and the projected GP charge alike."""

__all__ = ["WORTH", "price_of_a_feature"]

WORTH = 0.013
"""The share of the full model's gain that a feature of average cost must bring, by default."""
LOSS_MULTIPLE, LEAST_SHARE = 2.5, 0.25


def price_of_a_feature(worth: float, gain: float, left: float) -> float:
    """The share `worth` of the full model's gain, or down to a quarter of that where it has little
    loss `left`. Where one feature explains 99% of the variance, the next may still halve the error.
    """
    return worth * min(max(LOSS_MULTIPLE * left, LEAST_SHARE * gain), gain)
