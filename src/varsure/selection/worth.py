"""What a feature must bring to be listed. The shortlist and the projected GP charge alike."""

__all__ = ["WORTH", "price_of_a_feature"]

WORTH = 0.013
"""The share of the full model's gain that a feature of average cost must bring, by default."""


def price_of_a_feature(worth: float, gain: float, left: float) -> float:
    """The share `worth` of the full model's gain, or down to a quarter of that where it has little
    loss `left`. Where one feature explains 99% of the variance, the next may still halve the error.
    """
    return worth * min(max(2.5 * left, gain / 4), gain)
