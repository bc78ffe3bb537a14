"""Whether the chains can be trusted, by ArviZ's rank-normalised statistics."""

import warnings
from collections.abc import Sequence
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd

from varsure.methods.gp.hmc.sampler import Chains

# On import ArviZ announces its next release, and stamps the day in the user's cache. Jobs that
# start together race for that file, and on a cluster the home folder may be read-only.
with (
    TemporaryDirectory() as _cache,
    patch("platformdirs.user_cache_dir", return_value=_cache),
    warnings.catch_warnings(action="ignore", category=FutureWarning),
):
    import arviz

__all__ = ["arviz", "complaints", "diagnose"]

LARGEST_R_HAT = 1.01
SMALLEST_ESS = 400


def diagnose(chains: Chains, names: Sequence[str]) -> pd.DataFrame:
    """A row for each sampled entry of `theta`. `divergences` counts those of all the chains."""
    sampled = [(names[entry], chains.theta[..., entry]) for entry in np.flatnonzero(chains.free)]
    rows = [(name, float(arviz.rhat(x)), float(arviz.ess(x, method="bulk"))) for name, x in sampled]
    table = pd.DataFrame(rows, columns=["parameter", "r_hat", "ess_bulk"])
    return table.assign(divergences=int(chains.divergent.sum()))


def complaints(table: pd.DataFrame) -> list[str]:
    """What is wrong with the chains that `diagnose` described, if anything."""
    # Chains that never moved have no R-hat.
    r_hat, ess = table["r_hat"].fillna(np.inf), table["ess_bulk"].fillna(0)
    names, divergences = table["parameter"], table["divergences"].max()
    found = []
    if r_hat.max() > LARGEST_R_HAT:
        found += [f"R-hat is {r_hat.max():.3f} for {names[r_hat.idxmax()]} (over {LARGEST_R_HAT})"]
    if ess.min() < SMALLEST_ESS:
        least = f"{ess.min():.0f} for {names[ess.idxmin()]}"
        found += [f"the effective sample size is {least} (under {SMALLEST_ESS})"]
    if divergences:
        found += [f"{divergences} of the trajectories diverged"]
    return found
