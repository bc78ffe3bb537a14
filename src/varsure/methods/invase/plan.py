"""How a fold is trained: the settings that follow the table's size, and the stages of a fit."""

from dataclasses import dataclass, fields, replace

from varsure.methods.invase.invase_settings import PaperSettings
from varsure.methods.networks.batches import lengthening
from varsure.tables.folds import Fold

__all__ = ["Plan", "plan_of"]

_LARGE_ROWS = 4000
# Shares of all steps.
_WARM_UP = 0.35
_EXPLORED = 0.85
_FULL_RATE = 0.5
# The first weight of the entropy bonus, in prices of a feature, and the last share of the rate.
_EXPLORATION = 1.5
_LAST_RATE = 0.1


@dataclass(frozen=True)
class Plan:
    """The settings of these names, with the schedule's defaults for those that are unset."""

    staged: bool
    steps: int
    batch_rows: int
    learning_rate: float
    sparsity_weight: float
    l2_penalty: float
    selector_l2_penalty: float
    first_share_of_penalty: float = 1
    """The share of `l2_penalty` in the warm-up. No setting has this name."""

    def warms_up(self, step: int) -> bool:
        """The selector waits, as it would drop what the predictor has yet to find a use for."""
        return self.staged and step < _WARM_UP * self.steps

    def penalty(self, step: int) -> float:
        """The predictor's and the baseline's L2 penalty, which is whole once exploration ends."""
        return self.l2_penalty * self.first_share_of_penalty ** min(self._unexplored(step), 1)

    def exploration(self, step: int) -> float:
        """The weight of the entropy bonus, in prices of a feature.

        A gate that is sure has no gradient. Without the bonus the gates settle on one set for
        all rows, before the selector has learned which rows need which.
        """
        return _EXPLORATION * self._unexplored(step) if self.staged else 0

    def rate(self, step: int) -> float:
        """The share of the learning rate."""
        left = (1 - step / self.steps) / (1 - _FULL_RATE)
        return min(_LAST_RATE + (1 - _LAST_RATE) * left, 1) if self.staged else 1

    def _unexplored(self, step: int) -> float:
        return max((_EXPLORED - step / self.steps) / (_EXPLORED - _WARM_UP), 0)


_CONSTANT = Plan(False, 400, 64, 1.25e-3, 0.05, 1e-3, 1e-3)
_STAGED = Plan(True, 6000, 256, 5e-3, 0.15, 1e-4, 8e-4)


def plan_of(fold: Fold, settings: PaperSettings) -> Plan:
    large = len(fold.y_train) >= _LARGE_ROWS
    staged = settings.schedule == "staged" if settings.schedule else large
    plan = _STAGED if staged else replace(_CONSTANT, steps=_CONSTANT.steps * lengthening(fold))
    given = settings.model_dump(include={field.name for field in fields(Plan)}, exclude_none=True)
    if "l2_penalty" in given:
        given["selector_l2_penalty"] = given["l2_penalty"]
    return replace(plan, **given)
