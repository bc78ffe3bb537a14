"""Sites as a study's splits: each is left out in turn, or a group of them where they are small."""

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.core.names import counted, listed
from varsure.tables.dataset import Dataset
from varsure.tables.limits import MIN_ROWS
from varsure.tables.splitting import Sides

__all__ = ["describe_groups", "site_groups", "site_sides", "usual_groups"]

MOST_GROUPS = 20
TINY = 20
"""Sites with fewer rows are left out together: a fit without one hardly differs from the next."""


def usual_groups(sites: pd.Series) -> int:
    """How many splits leave out each site alone, but tiny ones together, up to `MOST_GROUPS`."""
    sizes = _sizes(sites)
    tiny = sizes[sizes < TINY]
    shared = max(tiny.sum() // TINY, min(len(tiny), 1))
    return int(np.clip(len(sizes) - len(tiny) + shared, 2, MOST_GROUPS))


def site_groups(sites: pd.Series, groups: int) -> list[list[str]]:
    """The largest site first, each joins the group that has the fewest rows."""
    sizes = _sizes(sites)
    if not 2 <= groups <= len(sizes):
        raise InputError(
            f"Each split leaves out whole sites, so {counted(len(sizes), 'site')} cannot give "
            f"{counted(groups, 'split')}. Set splits to {usual_groups(sites)}."
        )
    members: list[list[str]] = [[] for _ in range(groups)]
    rows = np.zeros(groups)
    for site, size in sizes.items():
        members[rows.argmin()].append(site)
        rows[rows.argmin()] += size
    return sorted(map(sorted, members))


def site_sides(dataset: Dataset, left_out: list[str]) -> Sides:
    held = pd.Series(dataset.sites).isin(left_out).to_numpy()
    strata = dataset.outcome.strata(dataset.y)
    is_flat = len(np.unique((dataset.y if strata is None else strata)[~held], axis=0)) < 2
    if is_flat or (~held).sum() < MIN_ROWS:
        why = "they all have the same outcome" if is_flat else f"a fit needs {MIN_ROWS}"
        raise InputError(
            f"{option('site')}: without {listed(left_out)} only "
            f"{counted(int((~held).sum()), 'row')} remain, and {why}. Give that column to "
            f"{option('subgroup')} in place of {option('site')}."
        )
    return np.flatnonzero(~held), np.flatnonzero(held)


def describe_groups(groups: list[list[str]]) -> str:
    sites = sum(map(len, groups))
    if sites == len(groups):
        return f"Each of the {sites} sites is left out in turn."
    return (
        f"The {sites} sites are left out in {len(groups)} groups, as splits.csv shows. Sites of "
        f"under {TINY} rows, and more sites than splits, share a group."
    )


def _sizes(sites: pd.Series) -> pd.Series:
    sizes = sites.astype(str).value_counts().sort_index()
    return sizes.sort_values(ascending=False, kind="stable")
