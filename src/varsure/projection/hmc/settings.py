"""What a user may choose about sampling the hyperparameters."""

from pydantic import Field

from varsure.core.base_settings import Settings

__all__ = ["HmcSettings"]


class HmcSettings(Settings):
    """Hamiltonian Monte Carlo over the full Gaussian process's hyperparameters."""

    chains: int = Field(4, ge=2, le=64)
    """Chains, each from its own starting point."""
    draws: int = Field(500, ge=20, le=100_000)
    """Draws kept from each chain, after a warm-up of a quarter as many."""
    projected_draws: int = Field(20, ge=1, le=1000)
    """How many of the draws, evenly spaced, are projected and mixed."""
