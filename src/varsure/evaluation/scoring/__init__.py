"""What each kind of outcome is scored by."""

import numpy as np

from varsure.evaluation.scoring.base import Scorer
from varsure.evaluation.scoring.classes import ClassScorer, OrdinalScorer
from varsure.evaluation.scoring.numbers import NumberScorer
from varsure.evaluation.scoring.risks import RiskScorer
from varsure.evaluation.scoring.survival import SurvivalScorer
from varsure.outcomes import OUTCOMES, Outcome
from varsure.outcomes.cases import Cases

__all__ = ["Scorer", "scorer"]

_SCORERS: dict[type, type[Scorer]] = {
    OUTCOMES["binary"]: RiskScorer,
    OUTCOMES["survival"]: SurvivalScorer,
    OUTCOMES["multiclass"]: ClassScorer,
    OUTCOMES["ordinal"]: OrdinalScorer,
    OUTCOMES["regression"]: NumberScorer,
}


def scorer(outcome: Outcome, cases: Cases, patients: np.ndarray | None = None) -> Scorer:
    """An outcome that has no scorer takes that of the outcome which it extends."""
    kind = next(kind for kind in type(outcome).__mro__ if kind in _SCORERS)
    return _SCORERS[kind](outcome, cases, patients)
