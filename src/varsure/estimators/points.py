"""The points card as scikit-learn estimators."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from varsure.equation import card
from varsure.equation.model import ShortModel
from varsure.estimators.shortlist import ShortlistSurvival, _RiskClassifier, _Shortlist
from varsure.methods.points.fitting import card_of
from varsure.methods.points.projection import MOST_FEATURES
from varsure.methods.shortlist.fitting import ShortlistFit
from varsure.saved.contents import POINTS

__all__ = ["PointsClassifier", "PointsSurvival"]


class _Points(_Shortlist):
    def total(self, X: Any) -> np.ndarray:
        """The points of each row of `X`. An unseen level scores as `missing` does."""
        table = self._listed(X)
        return card.total(self.model_, table)

    def _models(self, fit: ShortlistFit, table: pd.DataFrame) -> dict[str, ShortModel]:
        model = card_of(fit)
        self.card_, self.risks_ = card.card_table(model), card.risk_table(model)
        return {POINTS: model}


@dataclass(kw_only=True, repr=False, eq=False)
class PointsClassifier(_Points, _RiskClassifier):
    """`ShortlistClassifier` for two classes, projected further onto bands and whole numbers.

    Attributes
    ----------
    card_
        A DataFrame of `feature, condition, points`. A missing value's `condition` is `missing`.
    risks_
        A DataFrame of `total, prediction`: each total's probability of the second class.
    """

    max_features: int | None = MOST_FEATURES


@dataclass(kw_only=True, repr=False, eq=False)
class PointsSurvival(_Points, ShortlistSurvival):
    """`PointsClassifier`'s twin for a time to an event, as `ShortlistSurvival` takes it.

    The points are chosen for the risk of `cause` by the horizon, which `risks_` holds.
    """

    max_features: int | None = MOST_FEATURES
