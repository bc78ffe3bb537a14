"""How an outcome is read, fitted, recorded and worded.

Its scores are in `evaluation.scoring`, and its referral rules in `decisions`.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.likelihoods import Likelihood
from varsure.outcomes.cases import OWN, Cases, Prediction
from varsure.outcomes.divergences import Moments

__all__ = ["Outcome"]


@dataclass(frozen=True)
class Outcome(ABC):
    """The defaults suit an outcome that is one column and is predicted by one number."""

    classes: tuple[str, ...] = ()
    """The labels that y's positions stand for. A binary outcome's second is the positive one."""

    task: ClassVar[str]
    dtype: ClassVar[type] = float
    takes_score: ClassVar[bool] = True
    """Whether one existing score can be compared with its predictions."""
    risks: ClassVar[tuple[str, ...]] = ("error",)
    """What a referral rule may be asked to bound."""
    output: ClassVar[str | None] = None
    """A network's output distribution, unless its settings may choose."""
    predicts_probability: ClassVar[bool] = False
    is_censored: ClassVar[bool] = False
    """What is predicted stays unknown for some rows."""

    headline: ClassVar[str]
    """The metric that sums a method up. A guess scores `guess` on it."""
    guess: ClassVar[float]
    path_metric: ClassVar[str]
    """The metric that is drawn against cost."""
    deferral_metric: ClassVar[str]
    """The metric that referring is meant to lower."""
    loss_name: ClassVar[str]
    wrong_in_words: ClassVar[str] = "Wrong call"
    calibration_axes: ClassVar[tuple[str, str]]
    scores_in_words: ClassVar[str]

    @property
    def positive(self) -> str | None:
        """The class whose probability is predicted."""
        return None

    @property
    def names(self) -> tuple[str, ...]:
        """Of the classes or causes that an equation may have a score for."""
        return self.classes

    @property
    def threshold(self) -> float | None:
        """The risk from which a case is classed as positive, if the user named one."""
        return None

    @property
    def horizons(self) -> tuple[float, ...]:
        """The times by which a risk is predicted, if there is follow-up. The first is scored."""
        return ()

    @property
    def time(self) -> str | None:
        """The name of the follow-up time."""
        return None

    def acting_at(self, threshold: float | None) -> Self:
        """With its classes predicted at the user's threshold, if it is a risk."""
        return self

    def to_json(self) -> dict[str, Any]:
        return {"task": self.task, **asdict(self)}

    # The table

    def codes(self, y: np.ndarray) -> np.ndarray:
        """One column: the position in `classes`, or the number."""
        return y

    def strata(self, y: np.ndarray) -> np.ndarray | None:
        """What each side of a split must hold in proportion."""
        return None

    def impossible(self, y: np.ndarray) -> dict[str, np.ndarray]:
        """Each kind of value that this outcome cannot have, and the rows that hold one."""
        return {}

    def hint(self, target: str, y: np.ndarray) -> str | None:
        """A warning that the values suit another kind of outcome better."""
        return None

    def is_prediction(self, score: pd.Series) -> bool:
        """Whether an existing score is on the scale of a prediction, and is not just points."""
        return True

    def numbers(self, target: str, y: np.ndarray) -> dict[str, pd.Series]:
        """The outcome's columns that are measurements, to be summarised and checked as such."""
        return {}

    @abstractmethod
    def unexplained(self, y: np.ndarray) -> float:
        """How much neighbouring `codes` differ, against any two rows (von Neumann)."""

    @abstractmethod
    def within(self, y: np.ndarray, seen: np.ndarray) -> np.ndarray:
        """True for the `codes` that lie among those `seen`."""

    # Fitting

    @abstractmethod
    def likelihood(self, y: np.ndarray) -> Likelihood:
        """For fits and projections, started from the training rows."""

    def scale(self, y: np.ndarray) -> tuple[float, float]:
        """The centre and spread by which a model standardises `targets`."""
        return 0.0, 1.0

    def targets(self, y: np.ndarray) -> np.ndarray:
        """(rows, targets): what a model's means estimate."""
        return y[:, None]

    def value(self, means: np.ndarray) -> np.ndarray:
        """`Prediction.value`, from estimates of `targets`."""
        return means[:, 0]

    @abstractmethod
    def uncertainty(self, value: np.ndarray, variance: np.ndarray) -> np.ndarray:
        """Of a model that has no measure of its own. Probabilities need no `variance`."""

    @abstractmethod
    def divergence(self, first: Moments, second: Moments) -> np.ndarray:
        """KL(first ‖ second) per row, where the means have a last axis of targets."""

    # Result files

    def truth_columns(self, y: np.ndarray) -> dict[str, np.ndarray]:
        return {"y": y}

    def value_columns(self, prediction: Prediction) -> dict[str, np.ndarray]:
        """`prediction`, and then any columns that end a result file's row."""
        return {"prediction": prediction.value.astype(float)}

    def curve_columns(self, prediction: Prediction, times: Sequence[float]) -> dict[str, Any]:
        """The risk by each time."""
        flag = option("horizon")
        raise InputError(f"{flag} needs a survival model, and this one is {self.task}.")

    def call_columns(self, value: np.ndarray) -> dict[str, np.ndarray]:
        """The decision, where the outcome has one."""
        return {}

    def own_columns(self, y: np.ndarray, prediction: Prediction) -> dict[str, np.ndarray]:
        return {OWN + name: column for name, column in self._own(y, prediction).items()}

    def cases(
        self, y: np.ndarray, prediction: Prediction, weights: np.ndarray | None = None
    ) -> Cases:
        value, uncertainty = prediction.value.astype(float), prediction.uncertainty.astype(float)
        return self._as_scored(Cases(y, value, uncertainty, self._own(y, prediction), weights))

    def cases_in(self, rows: pd.DataFrame) -> Cases:
        """From one method's rows of a table that has those columns."""
        filled = [name for name in rows if name.startswith(OWN) and rows[name].notna().any()]
        own = {name.removeprefix(OWN): rows[name].to_numpy() for name in filled}
        uncertainty, weights = rows["uncertainty"].to_numpy(float), own.pop("weight", None)
        return self._as_scored(Cases(*self._truth_and_value(rows), uncertainty, own, weights))

    def _own(self, y: np.ndarray, prediction: Prediction) -> dict[str, np.ndarray]:
        return {}

    def _truth_and_value(self, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        return rows["y"].to_numpy(), rows["prediction"].to_numpy(float)

    def _as_scored(self, cases: Cases) -> Cases:
        return cases

    # Each case's loss

    @abstractmethod
    def log_density(self, cases: Cases) -> np.ndarray: ...

    def squared_error(self, cases: Cases) -> np.ndarray:
        return (cases.value - cases.y) ** 2

    @abstractmethod
    def loss(self, cases: Cases) -> np.ndarray:
        """What referring a case would save."""

    def is_wrong(self, cases: Cases) -> np.ndarray:
        return self.loss(cases) > 0

    @abstractmethod
    def entropy(self, y: np.ndarray) -> float:
        """The most nats a row that any feature can gain."""

    def events(self, y: np.ndarray) -> np.ndarray | None:
        """True for the rows that had the event, if there is one to have."""
        return None

    def events_by(self, y: np.ndarray, time: float) -> np.ndarray:
        """True for the rows that had the event by then."""
        raise NotImplementedError

    # Predicted classes

    @property
    def call_labels(self) -> tuple[object, ...]:
        """What `call` may hold. A number has no predicted class."""
        return ()

    def call_scores(self, value: np.ndarray) -> np.ndarray:
        """(rows, calls). The highest is called, and each is near straight in a linear predictor."""
        return np.zeros((len(value), 0))

    # Words

    @abstractmethod
    def in_words(self) -> str: ...

    @abstractmethod
    def as_text(self, rows: pd.DataFrame) -> dict[str, pd.Series]:
        """`y` and `prediction` for a reader, under their headings."""
