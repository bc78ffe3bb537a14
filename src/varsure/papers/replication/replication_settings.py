"""The replication's problems, and how often each is drawn."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from varsure.core.base_settings import Settings
from varsure.methods.gp.gp_settings import ProjectionSettings
from varsure.methods.invase.invase_settings import PaperSettings
from varsure.tables.table_settings import TableSettings

__all__ = ["FEWEST_DRAWS", "POOLED", "Draws", "GeneratedProblem", "ReplicationSettings"]

POOLED = "all"
"""The `problem` of the rows that pool the others."""
FEWEST_DRAWS = 3
"""A problem with fewer gets no interval, and is not pooled."""

Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")]


class Draws(Settings):
    """How many times a problem is drawn or split, for each family of methods."""

    invase: int = Field(default=20, ge=FEWEST_DRAWS, le=1000)
    """For the questions about finding errors."""
    gp: int = Field(default=20, ge=FEWEST_DRAWS, le=1000)
    """For the questions about projecting."""


class GeneratedProblem(Settings):
    """Two classes and 20 inputs, of which 8 matter."""

    train_rows: int = Field(ge=20)
    """Training rows in each draw."""
    test_rows: int = Field(default=2000, ge=20)
    """Test rows in each draw."""
    correlated: bool = False
    """Inputs have a correlation of 0.7 in groups of four."""
    noise_varies: bool = False
    """The noise varies between patients, with an input that has no other effect."""
    curved: bool = False
    """The signal has a product and a square."""
    draws: Draws = Draws()
    """Fresh draws of the training and test rows."""


class ReplicationSettings(Settings):
    """The problems on which the papers' central claims are tested."""

    seed: int = Field(default=0, ge=0)
    """With a problem's name and a draw's number, it gives every random number."""
    generated: dict[Name, GeneratedProblem] = Field(default_factory=dict)
    """Generated problems, by name."""
    shipped: tuple[Literal["breast_cancer", "wine", "iris", "digits", "diabetes"], ...] = ()
    """Tables that scikit-learn ships."""
    folder: str | None = None
    """A folder of your own tables. Each file is one more problem."""
    reading: TableSettings | None = None
    """How each table in `folder` is read. It needs `target`."""
    reading_of: dict[str, TableSettings | None] = Field(default_factory=dict)
    """By file name, what takes the place of `reading`. `null` leaves the file out."""
    splits: Draws = Draws()
    """Splits of each shipped table, and of each of yours."""
    draws_per_job: int = Field(default=50, ge=1)
    """Draws or splits that one job fits."""
    invase: PaperSettings = PaperSettings()
    """INVASE's settings. The replication sets `shaping_weight` itself."""
    gp: ProjectionSettings = ProjectionSettings()
    """The Gaussian process's settings. It is always the slides' excursion, in the closed forms."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not (self.generated or self.shipped or self.folder):
            raise ValueError("name some problems, in generated, shipped or folder")
        if not self.folder and (self.reading or self.reading_of):
            raise ValueError("reading and reading_of go with folder")
        if self.gp.engine != "closed_form":
            raise ValueError("the replication runs in the closed forms: leave out gp.engine")
        if taken := {POOLED, *self.shipped} & set(self.generated):
            raise ValueError(f"the name {min(taken)} is taken: give that problem another")
        return self
