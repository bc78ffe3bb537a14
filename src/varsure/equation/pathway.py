"""A testing pathway: an equation at each step, and two cut-offs that say who goes on."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any, Self

import numpy as np
import pandas as pd

from varsure.equation.model import ShortModel
from varsure.equation.terms import read
from varsure.likelihoods import Forecast

__all__ = ["ACT", "NO_ACTION", "REFER", "Exit", "Expert", "Pathway", "Route", "Step"]

NO_ACTION, ACT, REFER = "no action", "act", "refer"
_BLOCK_ROWS = 4096


@dataclass(frozen=True)
class Expert:
    cost: float
    error: float
    """The assumed chance of a wrong answer, the same with the event as without."""


@dataclass(frozen=True)
class Step:
    equation: ShortModel
    """It reads all that has been measured by now."""
    features: tuple[str, ...]
    """What this step measures."""
    tests: tuple[tuple[str, ...], ...]
    """The step cannot be taken while any of these has no value at all."""
    cost: float
    no_action_below: float
    act_from: float
    """Between the two a patient goes on: to the next step, or after the last to the expert."""

    def lacking(self, table: pd.DataFrame) -> np.ndarray:
        """True for the rows that cannot take this step. An unknown level is no value."""
        lacks = np.zeros(len(table), bool)
        for test in self.tests:
            values = read(tuple(i for i in self.equation.inputs if i.name in test), table)
            lacks |= np.isnan([values[name] for name in test]).all(axis=0)
        return lacks


@dataclass(frozen=True)
class Exit:
    """One way out of a pathway, among the patients who fitted it. None is withheld."""

    step: int
    """Counted from 1."""
    decision: str
    share: float | None
    observed: float | None
    """The share of those who leave here that had the event."""
    expected: float | None
    """Their mean predicted risk."""


@dataclass(frozen=True)
class Route:
    """Where each patient stopped, and why."""

    step: np.ndarray
    """The steps that were completed."""
    waits: np.ndarray
    """The next step's test is missing."""
    acts: np.ndarray
    """The decision. For a patient who waits or is referred, it is that of the risk so far."""
    referred: np.ndarray
    cost: np.ndarray
    """Of the steps that were `reached`, and of the expert."""
    expert_error: float = 0.0

    @property
    def reached(self) -> np.ndarray:
        """The last step that a patient was sent to, whether or not its test was had."""
        return self.step + self.waits

    @property
    def decision(self) -> np.ndarray:
        return np.where(self.referred, REFER, np.where(self.acts, ACT, NO_ACTION))

    def calls(self, labels: Sequence[Any]) -> np.ndarray:
        """One of two `labels`, for no action and for acting, or None for the expert."""
        return np.array([*labels, None], dtype=object)[np.where(self.referred, -1, self.acts)]

    def acted(self, y: np.ndarray) -> np.ndarray:
        """The chance of action for a patient whose outcome is `y`, over the expert's mistakes."""
        if not self.referred.any():
            return self.acts.astype(float)
        return np.where(self.referred, abs(y - self.expert_error), self.acts)


@dataclass(frozen=True)
class Pathway:
    """The steps' equations share one likelihood, and so for survival one baseline."""

    steps: tuple[Step, ...]
    threshold: float
    """The user's, which weighs a false positive in the net benefit."""
    decides_from: float
    """With no more to be learned, one acts from this risk. A limit on misses may lower it."""
    exchange_rate: float
    """The net benefit that a unit of cost had to buy, when the cut-offs were set."""
    expert: Expert | None = None
    exits: tuple[Exit, ...] = ()
    reached: tuple[float, ...] = ()
    """The share of the patients who reach each step."""
    reason: str = ""
    """Why it is this pathway and no other, in sentences for a reader."""

    def __post_init__(self) -> None:
        """A stored pathway may have been edited."""
        measured: tuple[str, ...] = ()
        for step in self.steps:
            measured += step.features
            is_ordered = 0 <= step.no_action_below <= self.decides_from <= step.act_from <= 1
            if measured != step.equation.features or not is_ordered:
                raise ValueError("A step's features or cut-offs do not fit the pathway.")
        if not self.expert and self.steps[-1].no_action_below < self.steps[-1].act_from:
            raise ValueError("The last step has two cut-offs, and no expert for those between.")

    @property
    def last(self) -> ShortModel:
        """The equation that reads every feature of the pathway."""
        return self.steps[-1].equation

    @property
    def features(self) -> tuple[str, ...]:
        """In the order of their measurement."""
        return self.last.features

    def follow(self, table: pd.DataFrame) -> tuple[Forecast, Route]:
        """Take each row as far as it goes. No cell of a step that it does not reach is read."""
        rows, forecasts, stopped = np.arange(len(table)), [], []
        done, waits = np.zeros(len(table), int), self.steps[0].lacking(table)
        referred = np.zeros(len(table), bool)
        for step, following in zip(self.steps, (*self.steps[1:], None), strict=True):
            forecast = step.equation.predict(table.iloc[rows])
            done[rows] += ~waits[rows]
            risk = forecast.value
            goes_on = ~waits[rows] & (step.no_action_below <= risk) & (risk < step.act_from)
            if following:
                waits[rows] |= goes_on & following.lacking(table.iloc[rows])
            else:
                referred[rows] = goes_on
            stops = ~goes_on | waits[rows] | referred[rows]
            forecasts.append(forecast.take(stops))
            stopped.append(rows[stops])
            if not len(rows := rows[~stops]):
                break
        forecast = Forecast.joined(self.last.likelihood, forecasts, stopped)
        acts, cost = forecast.value >= self.decides_from, self.paid(done + waits, referred)
        error = self.expert.error if self.expert else 0.0
        return forecast, Route(done, waits, acts, referred, cost, error)

    def measured(self, steps: np.ndarray) -> np.ndarray:
        """(rows, features): what is measured in so many `steps`."""
        sizes = [len(step.features) for step in self.steps]
        return np.repeat(np.arange(len(sizes)), sizes) < steps[:, None]

    def needed(self, table: pd.DataFrame) -> pd.DataFrame:
        """Of the table's shape, and false for the cells of the steps that a row does not reach."""
        starts = range(0, len(table), _BLOCK_ROWS)
        routes = (self.follow(table.iloc[at : at + _BLOCK_ROWS])[1] for at in starts)
        cells = self.measured(np.concatenate([route.reached for route in routes]))
        needed = pd.DataFrame(cells, table.index, list(self.features))
        return needed.reindex(columns=table.columns, fill_value=True)

    def paid(self, steps: np.ndarray, referred: np.ndarray) -> np.ndarray:
        """What so many `steps` cost, with the expert's fee for those who are `referred`."""
        spent = np.cumsum([0, *(step.cost for step in self.steps)])[steps]
        return np.round(spent + referred * (self.expert.cost if self.expert else 0), 10)

    @property
    def checksum(self) -> str:
        """A hash of all that decides a patient's route, which leaves out `exits` and the like."""
        steps = [
            _plain(step, "equation") | {"model": step.equation.checksum} for step in self.steps
        ]
        whole = [steps, self.threshold, self.decides_from, self.expert and asdict(self.expert)]
        content = json.loads(json.dumps(whole), parse_int=float)
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()

    def to_json(self) -> dict[str, Any]:
        return _plain(self) | {
            "steps": [_plain(step) | {"equation": step.equation.to_json()} for step in self.steps],
            "expert": self.expert and asdict(self.expert),
            "exits": list(map(asdict, self.exits)),
        }

    @classmethod
    def from_json(cls, entry: Mapping[str, Any]) -> Self:
        steps = tuple(
            Step(
                ShortModel.from_json(step["equation"]),
                tuple(step["features"]),
                tuple(map(tuple, step["tests"])),
                *(float(step[key]) for key in ("cost", "no_action_below", "act_from")),
            )
            for step in entry["steps"]
        )
        return cls(
            steps,
            threshold=float(entry["threshold"]),
            decides_from=float(entry["decides_from"]),
            exchange_rate=float(entry["exchange_rate"]),
            expert=entry["expert"] and Expert(**entry["expert"]),
            exits=tuple(Exit(**each) for each in entry["exits"]),
            reached=tuple(entry["reached"]),
            reason=entry["reason"],
        )


def _plain(record: Any, *without: str) -> dict[str, Any]:
    return {f.name: getattr(record, f.name) for f in fields(record) if f.name not in without}
