"""How a study's predictions are scored and reported."""

from pydantic import Field

from varsure.core.base_settings import Settings

__all__ = ["DRAWS", "EvaluationSettings"]

DRAWS = 1000


class EvaluationSettings(Settings):
    draws: int = Field(default=DRAWS, ge=100, le=10_000)
    """Bootstrap draws behind each interval. Above 50,000 pooled test rows, 200 at most."""
    expert_error: float = Field(default=0.0, ge=0.0, le=0.5)
    """The share of referred cases to which the expert gives the wrong class."""
    patient_rows: bool = True
    """Whether report.html holds the table of patients and the figures that show single patients."""
