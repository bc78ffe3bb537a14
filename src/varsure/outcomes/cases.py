"""A method's predictions, alone and beside the truth."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from varsure.equation.pathway import Route
from varsure.likelihoods import Forecast
from varsure.outcomes.distributions import Distribution, Gaussian

__all__ = ["COST", "MEASURED", "OWN", "Cases", "Prediction"]

OWN = "own_"
"""Starts the name of a column that carries an entry of `Cases.own` between jobs."""
COST = f"{OWN}cost"
"""The column that holds the price of what each row needed."""
MEASURED = f"{OWN}measured"
"""The column that counts the features that had to be measured for each row."""


@dataclass(frozen=True)
class Prediction:
    value: np.ndarray
    """(rows,) P(positive) or a mean in the user's units; (rows, classes) with more classes."""
    uncertainty: np.ndarray
    """Larger means ask sooner. For a number, the predictive variance in the user's units."""
    selected: np.ndarray
    """(rows, features), true where the prediction used the feature."""
    distribution: Distribution | None = None
    """The predictive distribution. For a number it defaults to N(`value`, `uncertainty`)."""
    read: np.ndarray | None = None
    """(rows, features), for a method that reads more features than it then selects."""
    route: Route | None = None
    """For a pathway, whose decisions and costs do not follow from the other fields."""

    def paid(self, price: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """What each row cost, given the `price` of the (rows, features) that had to be measured."""
        if self.route:
            return self.route.cost
        return price(self.measured)

    @property
    def measured(self) -> np.ndarray:
        """(rows, features), true where the feature had to be measured."""
        return self.selected if self.read is None else self.read

    @classmethod
    def of(cls, forecast: Forecast, selected: np.ndarray, route: Route | None = None) -> Self:
        """`selected` may be one row, for all."""
        used = np.broadcast_to(selected, (len(forecast.parameters), selected.shape[-1]))
        return cls(forecast.value, forecast.uncertainty, used, forecast, route=route)

    def after_reading(self, features: Sequence[int]) -> Self:
        """For a selector, which needs all these `features` before it can pick."""
        read = np.isin(np.arange(self.selected.shape[1]), features)
        return replace(self, read=np.broadcast_to(read, self.selected.shape))

    def log_density(self, y: np.ndarray) -> np.ndarray:
        return self._of_a_number.log_density(y)

    def quantile(self, share: float) -> np.ndarray:
        return self._of_a_number.quantile(share)

    @property
    def _of_a_number(self) -> Distribution:
        mean, variance = self.value.astype(float), self.uncertainty.astype(float)
        return self.distribution or Gaussian(mean, variance)

    def own_interval(self, level: float) -> np.ndarray | None:
        """(2, rows): how far off `value` itself may be, if the model can say."""
        if isinstance(self.distribution, Forecast) and self.distribution.covariance.any():
            return np.array(self.distribution.interval(level))
        return None


@dataclass(frozen=True)
class Cases:
    y: np.ndarray
    """Positions of the classes, or the number."""
    value: np.ndarray
    uncertainty: np.ndarray
    own: Mapping[str, np.ndarray] = field(default_factory=dict)
    """What the predictive distribution says of each true value, where `value` cannot tell."""
    weights: np.ndarray | None = None
    """The weights for sampling and censoring, where the cases do not count alike."""

    @property
    def mass(self) -> np.ndarray:
        return np.ones(len(self.y)) if self.weights is None else self.weights

    @property
    def are_routed(self) -> bool:
        """Whether a pathway decided them, so that no decision follows from `value`."""
        return "acted" in self.own

    def __getitem__(self, rows: np.ndarray) -> "Cases":
        columns = {name: values[rows] for name, values in self.own.items()}
        weights = None if self.weights is None else self.weights[rows]
        return Cases(self.y[rows], self.value[rows], self.uncertainty[rows], columns, weights)
