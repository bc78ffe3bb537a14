"""The rows of a cohort that cannot be scored, and whether the rest can stand for it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from varsure.core.findings import Finding, option
from varsure.core.names import counted
from varsure.core.privacy import FEW, may_show
from varsure.evaluation.verdicts import SMALL_SHIFT
from varsure.tables.dataset import Dataset

__all__ = ["LeftOut"]

NO_OUTCOME = "no outcome"
_CLEAR = 2.0
"""Standard errors between the outcomes of the rows that are left out and of the others."""


@dataclass(frozen=True)
class LeftOut:
    rows: int
    why: str
    """Words that follow "rows with"."""
    events: str = ""
    """A sentence on their outcomes, if they are known and rest on enough patients."""
    matters: bool = False
    """Whether leaving them out can change the verdict."""

    @classmethod
    def of(cls, cohort: Dataset, why: str, is_scored: np.ndarray) -> list[Self]:
        """Those without an outcome, and those that are not scored for the reason `why`."""
        found = []
        if rows := len(cohort.reading.rows_without_target):
            found.append(cls(rows, NO_OUTCOME, matters=cohort.lacks_many_outcomes))
        if not is_scored.all():
            found.append(cls(int((~is_scored).sum()), why, *_outcomes(cohort, is_scored)))
        return found

    @property
    def words(self) -> str:
        return f"Left out: {self._rows} with {self.why}. {self.events}".rstrip()

    @property
    def _rows(self) -> str:
        return counted(self.rows, "row") if may_show(self.rows) else f"{FEW} rows"

    @property
    def findings(self) -> list[Finding]:
        """The reading has told of rows without an outcome."""
        found = [] if self.why == NO_OUTCOME else [Finding("no_prediction", None, self.words)]
        if self.matters:
            message = (
                f"To leave out {self._rows} can change the verdict, so none is given. They have "
                f"{self.why}. Fill in their values, or if they are like the others, add "
                f"{option('trust_units', True)}."
            )
            found.append(Finding("rows_left_out", None, message, "question"))
        return found


def _outcomes(cohort: Dataset, is_scored: np.ndarray) -> tuple[str, bool]:
    """They matter if they differ clearly, and the cohort's mean moves by more than a little."""
    outcome, is_event = cohort.outcome, cohort.outcome.events(cohort.y)
    y = (outcome.codes(cohort.y) if is_event is None else is_event).astype(float)
    weights = np.ones(len(y)) if cohort.weights is None else cohort.weights
    whole, scored, lost = (
        np.average(y[at], weights=weights[at]) for at in (..., is_scored, ~is_scored)
    )
    error = y.std() * np.sqrt(1 / is_scored.sum() + 1 / (~is_scored).sum())
    size = y.std() if is_event is None else scored
    matters = bool(abs(lost - scored) > _CLEAR * error and abs(whole - scored) > SMALL_SHIFT * size)
    matters &= not cohort.reading.settings.trust_units
    if is_event is None:
        return "", matters
    events, others = (int((side & ~is_scored).sum()) for side in (is_event, ~is_event))
    is_safe = may_show(events, others, int(is_event.sum()) - events)
    return f"They hold {events:,} of the {is_event.sum():,} events." if is_safe else "", matters
