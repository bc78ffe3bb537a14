"""Tables as they may be shared: no count, summary or point rests on fewer than five patients."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from varsure.core.privacy import FEWEST

__all__ = ["RARE", "shareable"]

RARE = "(rare levels)"
_POINTS = ("calibration", "risk_coverage", "net_benefit", "instability", "by_class", "subgroups")
"""Tables whose rows each count their `patients`."""


def shareable(tables: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Rows are dropped, and cells are emptied. Doing it twice changes nothing more."""
    return {name: _withheld(name, table) for name, table in tables.items()}


def _few(counts: pd.Series) -> pd.Series:
    return (counts > 0) & (counts < FEWEST)


def _emptied(table: pd.DataFrame, rows: pd.Series, *columns: str) -> pd.DataFrame:
    return table.assign(**{name: table[name].mask(rows) for name in columns if name in table})


def _withheld(name: str, table: pd.DataFrame) -> pd.DataFrame:
    if name in _POINTS:
        table = table[~_few(table["patients"])].reset_index(drop=True)
    if name == "site_intercepts":
        return table[~_few(table["rows"])].reset_index(drop=True)
    if name == "subgroups":
        return _emptied(table, ~(table["fewest"] >= FEWEST), "value", "low", "high", "fewest")
    if name == "confusion":
        # A row's shares add up to 1, so one withheld cell would follow from the others.
        cells = _few(table["patients"])
        rows = cells.groupby([table["method"], table["y"]]).transform("any")
        return _emptied(_emptied(table, rows, "share"), cells, "cases", "patients")
    if name == "incidence":
        group = table.groupby(["method", "group"])["at_risk"].transform("max")
        table = table[group >= FEWEST].reset_index(drop=True)
        return _emptied(table, _few(table["at_risk"]), "observed", "at_risk")
    if name == "missing_data":
        for count, share in (("missing", "share"), ("test_missing", "test_share")):
            table = _emptied(table, _few(table[count]), count, share) if count in table else table
    return _baseline(table) if name == "baseline" else table


def _baseline(table: pd.DataFrame) -> pd.DataFrame:
    """A quantile needs `FEWEST` patients on each side. A small count is withheld with the counts
    that would give it away: those of its feature in every class.
    """
    parts = [_rare_levels_joined(rows) for _, rows in table.groupby("feature", sort=False)]
    table = pd.concat(parts, ignore_index=True) if parts else table
    is_level, count = table["level"].notna(), table["count"]
    ones = np.rint(count * table["share"])
    is_small = _few(count) | (~is_level & (_few(ones) | _few(count - ones)))
    tables = table["group"].mask(table["class"].notna(), "")
    withheld = is_small.groupby([table["feature"], tables]).transform("any")
    is_hidden = (withheld & (is_level | table["share"].notna())) | _few(count)
    table = _emptied(table, is_hidden, "count", "share", "median", "q1", "q3")
    table = _emptied(table, count < 2 * FEWEST, "median")
    return _emptied(_emptied(table, count < 4 * FEWEST, "q1", "q3"), _few(table["rows"]), "rows")


def _rare_levels_joined(rows: pd.DataFrame) -> pd.DataFrame:
    """Even a level's name can point to a patient, so the rarest are joined into one."""
    sizes = rows[rows["group"] == "All"].set_index("level")["count"].sort_values(kind="stable")
    if rows["level"].isna().any() or not (sizes < FEWEST).any():
        return rows
    rare = sizes.index[(sizes < FEWEST) | (sizes.cumsum() - sizes < FEWEST)]
    usual = [level for level in rare if sizes[level] >= FEWEST]
    name = f"{usual[0]}, or a rare level" if usual else RARE
    levels = rows.assign(level=rows["level"].mask(rows["level"].isin(rare), name))
    keys = ["feature", "group", "class", "rows", "level"]
    joined = levels.groupby(keys, sort=False, dropna=False)[["count", "share"]]
    return joined.sum().reset_index().reindex(columns=rows.columns)
