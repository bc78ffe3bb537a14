"""The networks' two ends: how an outcome becomes their targets, and their answer a prediction."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from varsure.likelihoods import Forecast, Survival, from_json
from varsure.methods.networks.outputs import OUTPUTS, Hazards, Output, shaped
from varsure.outcomes import Outcome, outcome_of
from varsure.outcomes.cases import Prediction
from varsure.outcomes.divergences import Moments

__all__ = ["Head", "head_of", "restored_head"]


@dataclass(frozen=True)
class Head:
    """The head for an outcome whose targets the networks estimate directly: classes or a number."""

    outcome: Outcome
    name: str
    output: Output
    centre: float = 0.0
    scale: float = 1.0

    @property
    def has_spread(self) -> bool:
        """The outcome's variance does not follow from its mean, and so the settings choose."""
        return self.outcome.output is None

    def description(self) -> dict[str, Any]:
        units = {"target_centre": self.centre, "target_scale": self.scale}
        return {"task": self.outcome.task, "output": self.name, **units}

    def targets(self, statistics: np.ndarray) -> np.ndarray:
        """The networks' targets, from `Likelihood.targets`, whether observed or expected."""
        return ((statistics - self.centre) / self.scale).astype(np.float32)

    def scores(self, targets: np.ndarray) -> np.ndarray:
        """What screening relates to the columns."""
        return targets

    def prediction(self, answer: Moments, selected: np.ndarray) -> Prediction:
        value = self.outcome.value(answer[0]) * self.scale + self.centre
        uncertainty = self.outcome.uncertainty(value, answer[1] * self.scale**2)
        return shaped(self.name, value, uncertainty, selected)


@dataclass(frozen=True)
class _HazardHead(Head):
    output: Hazards

    def description(self) -> dict[str, Any]:
        return super().description() | {"likelihood": self.output.likelihood.to_json()}

    def targets(self, statistics: np.ndarray) -> np.ndarray:
        return self.output.targets(statistics).astype(np.float32)

    def scores(self, targets: np.ndarray) -> np.ndarray:
        """Each cause's martingale residual."""
        counts = targets.reshape(len(targets), 2, self.output.likelihood.causes, -1).sum(axis=-1)
        return counts[:, 1] - counts[:, 0]

    def prediction(self, answer: Moments, selected: np.ndarray) -> Prediction:
        forecast = Forecast.given(self.output.likelihood, self.output.hazards(answer[0]))
        return Prediction.of(forecast, selected)


def head_of(outcome: Outcome, y: np.ndarray, distribution: str, custom: Output | None) -> Head:
    """Build the head from the training rows. `distribution` serves a numeric outcome."""
    name = outcome.output or distribution
    if name == "hazards":
        return _HazardHead(outcome, name, Hazards(cast(Survival, outcome.likelihood(y))))
    return Head(outcome, name, custom or OUTPUTS[name](), *outcome.scale(y))


def restored_head(description: Mapping[str, Any], custom: Output | None = None) -> Head:
    outcome, name = outcome_of(description["task"]), description["output"]
    if name == "hazards":
        likelihood = cast(Survival, from_json(description["likelihood"]))
        return _HazardHead(outcome, name, Hazards(likelihood))
    centre, scale = description["target_centre"], description["target_scale"]
    return Head(outcome, name, custom or OUTPUTS[name](), centre, scale)
