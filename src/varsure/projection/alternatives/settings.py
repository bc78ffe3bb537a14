"""What a user may choose about the comparison with other ways to select features."""

from pydantic import Field

from varsure.core.base_settings import Settings
from varsure.projection.settings import SearchName

__all__ = ["AlternativesSettings"]


class AlternativesSettings(Settings):
    """Projection beside ARD, predictive comparison, reversible jump and Lindley's method."""

    searches: tuple[SearchName, ...] = ()
    """Searches of the projection to compare, besides the one that `gp` names."""
    jump_steps: int = Field(4000, ge=100, le=10_000_000)
    """Proposals of the reversible-jump chain. The first quarter are its warm-up."""
