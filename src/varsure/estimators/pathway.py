"""The testing pathway as scikit-learn estimators."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from varsure.core.base_settings import checked_arguments
from varsure.core.findings import as_arguments
from varsure.equation.pathway import Pathway, Route
from varsure.estimators.routed import Routed
from varsure.estimators.shortlist import ShortlistSurvival, _RiskClassifier, _Shortlist
from varsure.likelihoods import Forecast
from varsure.methods.pathway.building import fit_pathway
from varsure.methods.pathway.flow import steps_table
from varsure.methods.pathway.request import MAX_STEPS, PathwayRequest
from varsure.methods.shortlist.fitting import ShortlistFit
from varsure.saved.contents import PATHWAY

__all__ = ["PathwayClassifier", "PathwaySurvival"]


@dataclass(kw_only=True, repr=False, eq=False)
class _Pathway(_Shortlist, Routed):
    threshold: float = 0.5
    mean_cost: float | None = None
    max_steps: int = MAX_STEPS
    max_missed: float | None = None

    def _route(self, X: Any) -> Route:
        return self._follow(X)[1]

    def _forecast(self, X: Any) -> Forecast:
        return self._follow(X)[0]

    def _follow(self, X: Any) -> tuple[Forecast, Route]:
        check_is_fitted(self)
        later = [step.features for step in self.pathway_.steps[1:]]
        return self.pathway_.follow(self._listed(X, later))

    @as_arguments()
    def _models(self, fit: ShortlistFit, table: pd.DataFrame) -> dict[str, Pathway]:
        given = {k: v for k, v in self.get_params().items() if k in PathwayRequest.model_fields}
        self.pathway_ = fit_pathway(fit, table, checked_arguments(PathwayRequest, given))[0]
        self.steps_ = steps_table(self.pathway_)
        self.reason_ = self.pathway_.reason if fit.found else fit.reason
        return {PATHWAY: self.pathway_}


@dataclass(kw_only=True, repr=False, eq=False)
class PathwayClassifier(_Pathway, _RiskClassifier):
    """`ShortlistClassifier` for two classes, with tests only for the patients who need them.

    `predict_proba` gives the risk at the step where each patient stops. A DataFrame may lack the
    columns of a later test.

    Parameters
    ----------
    threshold
        The risk of the second class at which you act.
    mean_cost
        The most that the average patient may cost. By default the pathway is the cheapest that
        keeps nearly all the net benefit of measuring everything.
    max_steps
        The most steps after the first.
    max_missed
        The most of all events that may get no action.
    expert
        The cost and the error rate of an expert, to whom the last step may refer.

    Attributes
    ----------
    steps_
        A DataFrame of `step, features, cost, no_action_below, act_from, reached`.
    equation_
        Each step's equation and cut-offs, as text.
    coefficients_
        Those of the last step.
    """

    expert: tuple[float, float] | None = None

    def predict(self, X: Any) -> np.ndarray:
        """The decision for each row of `X`: the second class to act, and the first not to.

        A row that lacks its next test, or that is for the expert, is decided on the risk so far.
        """
        acts = self._acts(X)
        return self.classes_[np.argsort(self._ranks)[acts.astype(int)]]

    def refer(self, X: Any) -> np.ndarray:
        """True for the rows of `X` that the last step sends to the expert."""
        return self._route(X).referred


@dataclass(kw_only=True, repr=False, eq=False)
class PathwaySurvival(_Pathway, ShortlistSurvival):
    """`PathwayClassifier`'s twin for a time to an event, as `ShortlistSurvival` takes it.

    The threshold and the cut-offs are risks of `cause` by the horizon. It has no expert.
    """

    def predict(self, X: Any) -> np.ndarray:
        """True for the rows of `X` to act on. `predict_risk` gives their risks."""
        return self._acts(X)
