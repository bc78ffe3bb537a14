"""What a fitted pathway and a loaded one both say of each patient's route."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from varsure.core.findings import warn
from varsure.equation.pathway import Pathway, Route
from varsure.saved.routes import missing_tests

__all__ = ["Routed"]


class Routed:
    pathway_: Pathway

    def paid(self, X: Any) -> np.ndarray:
        """What each row of `X` costs: the steps that it is sent to, and any expert."""
        return self._route(X).cost

    def measured(self, X: Any) -> pd.DataFrame:
        """For each row of `X` and each feature of the fit, whether the row is to have it."""
        steps, index = self._route(X).reached, X.index if isinstance(X, pd.DataFrame) else None
        used = pd.DataFrame(self.pathway_.measured(steps), index, list(self.pathway_.features))
        return used.reindex(columns=self._names(), fill_value=False)

    def _acts(self, X: Any) -> np.ndarray:
        """A row that lacks its next test, or is for the expert, is decided on the risk so far."""
        route = self._route(X)
        warn(missing_tests(self.pathway_, route))
        return route.acts

    def _route(self, X: Any) -> Route:
        raise NotImplementedError

    def _names(self) -> Sequence[str]:
        """The features of the fit."""
        raise NotImplementedError
