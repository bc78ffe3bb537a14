"""The values that each metric can take, which its interval must respect."""

from typing import NamedTuple

from numpy import inf

from varsure.evaluation.names import REACHED
from varsure.outcomes import Outcome
from varsure.outcomes.binary import Binary

__all__ = ["Range", "ranges_of"]


class Range(NamedTuple):
    low: float = -inf
    high: float = inf
    unseen: float = 0.0
    """How much of the range a share loses on patients of a kind that the study never met."""
    narrows: bool = True
    """Its variance falls to 0 at a limit. That of a distance between two estimates does not."""


_SHARE = Range(0, 1, unseen=1.0)
_CONCORDANCE = Range(0, 1, unseen=0.5)  # A guess orders half of the pairs rightly.
_RANGES = {
    **dict.fromkeys(("auc_roc", "c_index", "error_auroc", "margin_error_auroc"), _CONCORDANCE),
    **dict.fromkeys(("average_precision", "average_precision_negative", "ks"), _SHARE),
    **dict.fromkeys(("sensitivity", "specificity", "ppv", "npv", "error_rate", "coverage"), _SHARE),
    **dict.fromkeys(("errors", "rmse", "rps", "observed_to_expected"), Range(0)),
    **dict.fromkeys(("n_features", "mean_cost"), Range(0)),
    **dict.fromkeys(("r2", "scaled_brier"), Range(high=1)),
    **dict.fromkeys(("flagged", "referred", *REACHED), Range(0, 1)),
    "missed": _SHARE,
    "ici": Range(0, 1, narrows=False),
}


def ranges_of(outcome: Outcome) -> dict[str, Range]:
    """Each metric's range. A metric that is not here can take any value."""
    probability = Range(0, 1 if outcome.classes else inf)
    brier = Range(0, 1 if isinstance(outcome, Binary) else 2)
    mean = probability if outcome.classes else Range()
    means = {"mean_predicted": mean, "mean_observed": mean}
    return _RANGES | means | {"density": probability, "aurc": probability, "brier": brier}
