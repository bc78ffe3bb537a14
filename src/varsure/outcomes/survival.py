"""Time to an event, right-censored, where other causes may come first.

y is a `FollowUp`, whose cause is a position in `classes`. A prediction is the
risk of `cause` by the first horizon. It is scored and classed as a binary outcome is, with weights
that make up for the patients who were censored before then.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pandas as pd

from varsure import likelihoods
from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.core.follow_up import FollowUp
from varsure.core.names import shown
from varsure.outcomes.binary import Binary
from varsure.outcomes.cases import Cases, Prediction
from varsure.outcomes.censoring import horizon_weights
from varsure.outcomes.divergences import Moments, categorical_kl

__all__ = ["Survival"]

CURVE_POINTS = 8


@dataclass(frozen=True)
class Survival(Binary):
    cause: int = 1
    horizons: tuple[float, ...] = (1.0,)
    time: str = "time"
    """The name of the column of follow-up times."""

    task, dtype, output, is_censored = "survival", float, "hazards", True
    calibration_axes = ("Predicted risk by the horizon", "Observed incidence")
    scores_in_words = (
        "the C index up to the horizon and, at the horizon, the area under the ROC "
        "curve and the Brier score, each weighted by the inverse probability of censoring, and "
        "calibration against the Aalen-Johansen estimate"
    )

    @property
    def positive(self) -> str:
        return self.classes[self.cause]

    @property
    def names(self) -> tuple[str, ...]:
        return self.classes[1:]

    @property
    def call_labels(self) -> tuple[object, ...]:
        return False, True

    @property
    def curve_times(self) -> np.ndarray:
        return np.linspace(0, max(self.horizons), CURVE_POINTS + 1)[1:]

    def codes(self, y: np.ndarray) -> np.ndarray:
        return FollowUp.of(y).cause.astype(int)

    def numbers(self, target: str, y: np.ndarray) -> dict[str, pd.Series]:
        return {self.time: pd.Series(FollowUp.of(y).time)}

    def likelihood(self, y: np.ndarray) -> likelihoods.Likelihood:
        return likelihoods.Survival.of(y, self.horizons[0], self.cause, len(self.names))

    def divergence(self, first: Moments, second: Moments) -> np.ndarray:
        """The means are the chances of each cause in each interval, and of no event."""
        return np.maximum(categorical_kl(first[0], second[0]), 0)

    def risk(self, prediction: Prediction, times: np.ndarray) -> np.ndarray:
        """(rows, times). A method gives its hazards as a `Forecast`."""
        forecast = cast(likelihoods.Forecast, prediction.distribution)
        hazards = cast(likelihoods.Survival, forecast.likelihood)
        return hazards.risk(forecast.parameters, list(times))

    def truth_columns(self, y: np.ndarray) -> dict[str, np.ndarray]:
        return {"y": self.codes(y), "time": FollowUp.of(y).time}

    def value_columns(self, prediction: Prediction) -> dict[str, np.ndarray]:
        times = self.horizons if len(self.horizons) > 1 else ()
        return super().value_columns(prediction) | self._risks_by(prediction, times)

    def curve_columns(self, prediction: Prediction, times: Sequence[float]) -> dict[str, Any]:
        forecast = cast(likelihoods.Forecast, prediction.distribution)
        end = cast(likelihoods.Survival, forecast.likelihood).edges[-1]
        if wrong := [time for time in times if not 0 < time <= end]:
            raise InputError(
                f"{option('horizon')}: the model knows nothing of {shown(self.time)} "
                f"{wrong[0]:.10g}. Give times above 0 and up to {end:.10g}, where follow-up ended."
            )
        return self._risks_by(prediction, times)

    def call_scores(self, value: np.ndarray) -> np.ndarray:
        """ln(−ln(1 − risk))."""
        return np.log(np.logaddexp(0, super().call_scores(value)))

    def _risks_by(self, prediction: Prediction, times: Sequence[float]) -> dict[str, np.ndarray]:
        risks = self.risk(prediction, np.array(times)).T
        return {f"risk_{time:.10g}": risk for time, risk in zip(times, risks, strict=True)}

    def _own(self, y: np.ndarray, prediction: Prediction) -> dict[str, np.ndarray]:
        curve = self.risk(prediction, self.curve_times).T
        return super()._own(y, prediction) | {f"curve_{k}": risk for k, risk in enumerate(curve)}

    def _truth_and_value(self, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        return rows[["time", "y"]].to_numpy(float), rows["prediction"].to_numpy(float)

    def _as_scored(self, cases: Cases) -> Cases:
        time, event = FollowUp.of(cases.y).time, self.codes(cases.y)
        horizon, follow_up = self.horizons[0], {"time": time, "event": event, "weight": cases.mass}
        y = ((event == self.cause) & (time <= horizon)).astype(int)
        weights = horizon_weights(time, event, cases.mass, horizon)
        at_horizon = replace(cases, y=y, own={**cases.own, **follow_up}, weights=weights)
        return super()._as_scored(at_horizon)

    def events(self, y: np.ndarray) -> np.ndarray:
        return self.codes(y) == self.cause

    def events_by(self, y: np.ndarray, time: float) -> np.ndarray:
        return FollowUp.of(y).censored_at(time).cause == self.cause

    def in_words(self) -> str:
        return f"{shown(self.positive)} by {shown(self.time)} {self.horizons[0]:,.10g}"

    def as_text(self, rows: pd.DataFrame) -> dict[str, pd.Series]:
        ends = rows["y"].map(dict(enumerate(("censored", *self.names))))
        return {
            "Outcome": ends + rows["time"].map(" at {:,.6g}".format),
            f"Risk by {self.horizons[0]:,.10g}": rows["prediction"].map("{:.3f}".format),
        }
