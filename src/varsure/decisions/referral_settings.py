"""What a user asks of the referral rule."""

from typing import Literal

from pydantic import Field

from varsure.core.base_settings import Settings
from varsure.core.errors import InputError
from varsure.outcomes import Outcome
from varsure.outcomes.binary import Binary

__all__ = ["ReferralSettings", "Risk", "check_risk"]

Risk = Literal["error", "missed_positive"]


class ReferralSettings(Settings):
    """The promise that the saved model makes about the cases that it does not refer."""

    threshold: float | None = Field(default=None, gt=0, lt=1)
    """The risk at which you act. With it, nothing is promised unless you set `rate` or `risk`."""
    rate: float = Field(default=0.05, gt=0, lt=1)
    """The accepted `risk` among cases not referred. For regression, the share of cases to refer."""
    risk: Risk = "error"
    """`error`: wrong calls per case. `missed_positive`: negative calls per positive case."""
    confidence: float = Field(default=0.9, ge=0.5, lt=1)
    """The least probability, over calibration rows, that the promise is true."""
    calibration_fraction: float = Field(default=0.25, gt=0, le=0.5)
    """The share of rows held out of the saved model's fit to set its threshold."""
    coverage: float = Field(default=0.9, gt=0, lt=1)
    """The level of the intervals in `low` and `high`: of a number, or of a risk."""

    @property
    def is_promised(self) -> bool:
        return self.threshold is None or not self.model_fields_set.isdisjoint({"rate", "risk"})


def check_risk(outcome: Outcome, settings: ReferralSettings) -> None:
    """Refuse a risk that the task does not have. Cheap enough to call before any fit."""
    if settings.threshold is not None and not isinstance(outcome, Binary):
        raise InputError(
            f"A threshold is a risk, so it needs a binary or survival target, and this one is "
            f"{outcome.task}. Leave it out."
        )
    if settings.risk not in outcome.risks:
        raise InputError(
            f"The referral risk 'missed_positive' needs a binary target, and this one is "
            f"{outcome.task}. Set the risk to 'error'."
        )
