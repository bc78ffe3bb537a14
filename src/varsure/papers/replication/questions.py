"""The replication's three questions, and the traits on which an answer may depend."""

from dataclasses import dataclass

from varsure.core.names import with_and

__all__ = [
    "FAMILIES",
    "FILES",
    "FITS",
    "MARGIN",
    "PLOTS",
    "PROJECTION",
    "QUESTIONS",
    "SHAPING",
    "TABLE",
    "TRAITS",
    "Question",
    "Trait",
]


@dataclass(frozen=True)
class Question:
    """One of the replication's questions. It makes a `claim` at each value of ω or of the size."""

    key: str
    text: str
    measure: str
    """The paired difference, which is positive where the answer is yes."""
    matters: float
    """The smallest difference that matters."""
    varied: str
    values: tuple[float, ...]

    def claim(self, value: float) -> str:
        return f"{self.key}_{value:g}"

    def at(self, *values: float) -> str:
        return f"{self.varied} {with_and([f'{value:g}' for value in values])}"


SHAPING = Question(
    "shaping_helps",
    "Does reward shaping make the variance a better sign of errors?",
    "AUROC for finding errors, shaped less unshaped",
    0.01,
    "ω =",
    (0.1, 1, 10),
)
MARGIN = Question(
    "variance_beats_margin",
    "Does the learned variance find errors better than the margin p(1 − p)?",
    "AUROC for finding errors, variance less margin",
    0.01,
    "ω =",
    (0.1,),
)
PROJECTION = Question(
    "projecting_beats_refitting",
    "Does the slides' plain projection beat refitting, for two classes?",
    "Mean log predictive density, projected less refitted",
    0.005,
    "size",
    (1, 3, 5, 10),
)
QUESTIONS = (SHAPING, MARGIN, PROJECTION)

FAMILIES = {
    "invase": "varsure.papers.replication.error_finding:differences",
    "gp": "varsure.papers.replication.projecting:differences",
}
"""The function that measures each family of methods on a batch of folds."""
FITS = {
    "invase": "varsure.methods.invase.invase_job:fit_folds",
    "gp": "varsure.methods.gp.against_refit:projection_gains",
}
"""What each of those loads by name, since only the methods may import torch or TensorFlow."""

TABLE = "replication.csv"
PLOTS = {"replication_errors": (SHAPING, MARGIN), "replication_projection": (PROJECTION,)}
FILES = (TABLE, *(f"{name}.{kind}" for name in PLOTS for kind in ("png", "pdf")))


@dataclass(frozen=True)
class Trait:
    """A problem has the trait if its figure in `column` is at least `least`."""

    name: str
    column: str
    least: float
    sides: tuple[str, str]
    """The problems without the trait, and those with it."""


TRAITS = (
    Trait("sample size", "train_rows", 400, ("under 400 training rows", "400 rows or more")),
    Trait("correlation", "correlation", 0.5, ("weakly correlated inputs", "correlated inputs")),
    Trait("varying noise", "noise_varies", 1, ("even noise", "noise that varies")),
    Trait("curvature", "curved", 1, ("a straight signal", "a curved signal")),
    Trait("the kind of data", "generated", 1, ("real tables", "generated problems")),
)
