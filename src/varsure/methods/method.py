"""How a method declares itself. Code is named as `module:function`, and loaded only when run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from varsure.core.base_settings import Settings

__all__ = ["Job", "Key", "Method"]

Picks = Literal["nothing", "one_list", "in_turn", "per_patient"]


@dataclass(frozen=True)
class Method:
    name: str
    label: str
    description: str
    """Completes "We fitted …" in the report's methods paragraph."""
    procedure: str = (
        "Missing numbers were filled with the training median, categories were coded as "
        "indicators, and columns were standardised."
    )
    """For that paragraph, if it is the answer and `report/procedure` has no account of it."""
    in_brief: str = ""
    """Two plain sentences for the page of other methods: what it is, and what to expect of it."""
    rank: float = 50
    """Readers meet the lowest first, and it is a saved model's default."""
    look: tuple[str, str, str] = ("#777777", ":", ".")
    """Its colour, dashes and marker in every figure. Methods outnumber the safe colours."""
    picks: Picks = "nothing"
    """`per_patient` reads every feature before it picks, and so saves no measurement."""
    before_picking: str = "needs every feature measured"
    """What reports say beside the number of features that a `per_patient` method uses."""
    tasks: tuple[str, ...] | None = None
    """The outcomes that it serves, if not all."""
    most_features: int | None = 5_000
    takes_weights: bool = False
    takes_request: bool = False
    """It obeys a budget, a most or an exact list of features."""
    needs_threshold: bool = False
    """It makes decisions, at a cost. By default it runs only where a study has prices too."""
    saved_with: str | None = None
    """It is only a further form of that method's saved model, and has no test predictions."""
    predict: str | None = None
    """If it is saved: a function of its `Predictor` and the rows, to a `Prediction`."""
    gives_variance: bool = False
    """Its variance is a result in itself, which `predict` writes whatever its rule reads."""
    compared_with: tuple[str, ...] = ()
    brings: tuple[str, ...] = ()
    """Methods that are fitted on the way to it, and so are in any study that has it."""
    is_recommended: bool = False
    """The answer is about it, and waits only for it and those that it is `compared_with`."""
    is_last_resort: bool = False
    """It is a study's answer, or a saved model's default, only if no other method is saved."""
    is_yardstick: bool = False
    """Every method of a lower rank is compared with it too."""

    @property
    def saves_measurements(self) -> bool:
        return self.picks in ("one_list", "in_turn")

    @property
    def varies_by_patient(self) -> bool:
        return self.picks in ("per_patient", "in_turn")

    def refusal(self, task: str, features: int | None = None, weighted: bool = False) -> str | None:
        """Why it cannot serve such a study, in words that follow "it"."""
        if self.tasks is not None and task not in self.tasks:
            return f"serves no {task} target"
        if self.most_features and (features or 0) > self.most_features:
            return f"takes at most {self.most_features:,} features"
        return "takes no sampling weights" if weighted and not self.takes_weights else None


@dataclass(frozen=True)
class Key:
    """A group of settings in the config."""

    name: str
    kind: type[Settings]
    meaning: str


@dataclass(frozen=True)
class Job:
    """One process for each batch of folds. A job with no method runs if a study sets its `key`."""

    name: str
    run: str
    """A function of the folds and `arguments` that gives a `MethodResult`."""
    methods: tuple[Method, ...] = ()
    key: Key | None = None
    arguments: Callable[[Any, Sequence[str]], dict[str, Any]] = lambda study, methods: {}
    """From the study and this job's chosen methods. A change in them reruns the job."""
    tables: Callable[[Any, Sequence[str]], list[str]] = lambda study, methods: []
    """The raw tables that it gives besides `predictions`."""
    extends: str | None = None
    """For a job with no method, the method whose outcomes it serves."""
    place: float = 50
    """Where its methods' rows stand in predictions.csv."""
    rule: str = "fit_method"
    """Jobs that name one Snakemake rule share the first one's settings below."""
    environment: Literal["base", "torch", "gpflow"] = "base"
    library: Callable[[Any], str | None] = lambda study: None
    """What it needs for this study beyond the base install, by its name in `core/extras.py`."""
    mem_mb: int = 3500
    minutes: int = 60
    priority: int = 0
    """Long jobs start first, so that the short ones fill the cores at the end."""
