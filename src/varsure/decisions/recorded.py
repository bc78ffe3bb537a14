"""A rule applied to predictions that were read back from a study's table."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from varsure.core import special
from varsure.decisions.rules import Decision, Rule
from varsure.outcomes import Outcome
from varsure.outcomes.amounts import RECORDED
from varsure.outcomes.binary import log_odds
from varsure.outcomes.cases import Prediction

__all__ = ["referral_of"]


def referral_of(rule: Rule, outcome: Outcome, rows: pd.DataFrame) -> Decision:
    """Whether the rule refers each of one method's raw predictions, and by what figure."""
    cases, uncertainty = outcome.cases_in(rows), rows["uncertainty"].to_numpy(float)
    return rule.decide(_Recorded(cases.value, uncertainty, np.empty(0), columns=cases.own))


@dataclass(frozen=True)
class _Recorded(Prediction):
    """A table keeps a risk's spread and a skewed number's quantiles."""

    columns: Mapping[str, np.ndarray] = field(default_factory=dict)

    def quantile(self, share: float) -> np.ndarray:
        below = np.clip(np.searchsorted(RECORDED, share) - 1, 0, len(RECORDED) - 2)
        ends = RECORDED[below : below + 2]
        low, high = (self.columns[f"q{end}"] for end in ends)
        return low + (high - low) * np.interp(share, ends, [0, 1])

    def own_interval(self, level: float) -> np.ndarray | None:
        if "spread" not in self.columns:
            return None
        reach = special.ndtri(0.5 + level / 2) * self.columns["spread"]
        return special.expit(log_odds(self.value) + np.array([-reach, reach]))
