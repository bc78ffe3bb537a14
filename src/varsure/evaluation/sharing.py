"""Tables as they may be shared: no count, summary or point rests on fewer than five patients, and
none that is withheld follows from the rest.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from varsure.core.privacy import FEWEST, may_show, withheld
from varsure.evaluation.names import AT_THRESHOLD

__all__ = ["NO_LABEL", "OR_MISSING", "OR_RARE", "RARE", "beside_totals", "rare_levels", "shareable"]

NO_LABEL, RARE = "(missing)", "(rare levels)"
OR_MISSING, OR_RARE = ", or missing", ", or a rare level"
_POINTS = ("calibration", "risk_coverage", "net_benefit", "instability", "marker_curves")
"""Tables whose rows each count their `patients`."""


def shareable(tables: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Rows are dropped, and cells are emptied. Doing it twice changes nothing more."""
    return {name: _shareable(name, table) for name, table in tables.items()}


def beside_totals(sites: pd.DataFrame) -> pd.DataFrame:
    """A study's sites. Its totals hold those without scores, whose counts are taken to be few."""
    each = sites.drop_duplicates("site").set_index("site")
    is_scored = sites.groupby("site")["value"].count().reindex(each.index) > 0
    for column in ("rows", "events"):
        counts = each[column].astype(float)
        if counts.notna().any():
            hidden = each.index[
                withheld(counts.fillna(is_scored.map({True: 2 * FEWEST, False: 1})))
            ]
            sites = _emptied(sites, sites["site"].isin(hidden), column)
    return sites


def rare_levels(sizes: pd.Series) -> tuple[pd.Index, str]:
    """From each level's patients: the levels that must be joined, and the name of them together."""
    rare = sizes.index[withheld(sizes) | (sizes == 0)]
    usual = [level for level in rare if sizes[level] >= FEWEST]
    return rare, f"{usual[0]}{OR_RARE}" if usual else RARE


def _few(counts: pd.Series) -> pd.Series:
    """For counts that are no parts of one total."""
    return counts.map({n: not may_show(n) for n in counts.dropna().unique()}).eq(True)


def _hidden(table: pd.DataFrame, part: str, count: str) -> pd.Series:
    """The rows of each `part` that is withheld, where the parts' counts make up one total."""
    counts = table.groupby(part, sort=False, dropna=False)[count].max()
    return table[part].isin(counts.index[withheld(counts.astype(float))])


def _emptied(table: pd.DataFrame, rows: pd.Series, *columns: str) -> pd.DataFrame:
    return table.assign(**{name: table[name].mask(rows) for name in columns if name in table})


def _without(table: pd.DataFrame, rows: pd.Series) -> pd.DataFrame:
    return table[~rows].reset_index(drop=True)


def _shareable(name: str, table: pd.DataFrame) -> pd.DataFrame:
    if name in _POINTS:
        return _without(table, _few(table["patients"]))
    if name == "added_value":
        is_share = table["measure"].isin(["decisions_changed", "reached"])
        is_few = is_share & _few(
            (table["value"] * table["patients"]).where(is_share).apply(np.ceil)
        )
        return _emptied(
            _emptied(table, is_few, "value"), _few(table["lacking"]), "rows", "patients", "lacking"
        )
    if name == "site_intercepts":
        return _without(table, _hidden(table, "site", "rows"))
    if name in ("subgroups", "by_time"):
        return _groups(table, "subgroup" if name == "subgroups" else None)
    if name == "by_class":
        return _without(table, _hidden(table, "class", "patients"))
    if name == "confusion":
        return _confusion(table)
    if name == "incidence":
        group = table.groupby(["method", "group"])["at_risk"].transform("max")
        table = _without(table, group < FEWEST)
        return _emptied(table, _few(table["at_risk"]), "observed", "at_risk")
    if name == "missing_data":
        for start in ("", "test_") if "test_missing" in table else ("",):
            count, share, patients = (start + name for name in ("missing", "share", "patients"))
            table = _emptied(table, _few(table.get(patients, table[count])), count, share, patients)
    return _baseline(table) if name == "baseline" else table


def _groups(table: pd.DataFrame, part: str | None) -> pd.DataFrame:
    """Scores by group. A score's fraction tells its counts, so it goes where those must.

    A patient may be in several periods, so those are no `part` of one total.
    """

    def hidden(count: str) -> pd.Series:
        by_method = (rows for _, rows in table.groupby("method"))
        each = [_hidden(rows, part, count) if part else _few(rows[count]) for rows in by_method]
        return pd.concat(each).reindex(table.index) if each else _few(table[count])

    is_small, is_lopsided = hidden("patients"), hidden("decided")
    is_unscored = is_small | hidden("fewest") | ~(table["fewest"] >= FEWEST)
    is_blank = is_unscored | (is_lopsided & table["metric"].isin(AT_THRESHOLD))
    shown = _emptied(table, is_blank, "value", "low", "high")
    shown = _emptied(_emptied(shown, is_unscored, "fewest", "events"), is_small, "patients")
    return _without(_emptied(shown, is_unscored | is_lopsided, "decided"), _few(table["patients"]))


def _confusion(table: pd.DataFrame) -> pd.DataFrame:
    """Each class's size, sensitivity and predictive value give its diagonal cell and both of its
    totals. So where one kind of mistake is few, no other is shown.
    """
    sizes = table.assign(size=table.groupby(["method", "y"])["patients"].transform("sum"))
    is_mistake = table["y"] != table["call"]
    has_few = (_few(table["patients"]) & is_mistake).groupby(table["method"]).transform("any")
    hidden = has_few & is_mistake
    if table["patients"].notna().all():
        hidden |= _hidden(sizes, "y", "size")
    return _emptied(table, hidden, "share", "cases", "patients")


def _baseline(table: pd.DataFrame) -> pd.DataFrame:
    """A quantile needs `FEWEST` patients on each side. A small count is withheld with the counts
    that would give it away: those of its feature in every class.
    """
    is_class = table["class"].notna()
    if not may_show(*table[is_class].groupby("class")["rows"].max()):
        table = _without(table, is_class)
    features = table.groupby("feature", sort=False)
    parts = [_with_few_missing(_rare_levels_joined(rows)) for _, rows in features]
    table = pd.concat(parts, ignore_index=True) if parts else table
    is_level, count = table["level"].notna(), table["count"]
    ones = np.rint(count * table["share"])
    is_small = _few(count) | (~is_level & (_few(ones) | _few(count - ones)))
    tables = table["group"].mask(table["class"].notna(), "")
    has_small = is_small.groupby([table["feature"], tables]).transform("any")
    is_hidden = (has_small & (is_level | table["share"].notna())) | _few(count)
    table = _emptied(table, is_hidden, "count", "share", "median", "q1", "q3")
    table = _emptied(table, count < 2 * FEWEST, "median")
    return _emptied(_emptied(table, count < 4 * FEWEST, "q1", "q3"), _few(table["rows"]), "rows")


def _rare_levels_joined(rows: pd.DataFrame) -> pd.DataFrame:
    """Even a level's name can point to a patient, so the rarest are joined into one."""
    sizes = rows[rows["group"] == "All"].set_index("level")["count"]
    if rows["level"].isna().any() or not (sizes < FEWEST).any():
        return rows
    rare, name = rare_levels(sizes)
    levels = rows.assign(level=rows["level"].mask(rows["level"].isin(rare), name))
    keys = ["feature", "group", "class", "rows", "level"]
    joined = levels.groupby(keys, sort=False, dropna=False)[["count", "share"]]
    return joined.sum().reset_index().reindex(columns=rows.columns)


def _with_few_missing(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows less a feature's counts are its missing values. If those are few, they are counted
    with a flag's zeros or the commonest level, and a number has no count.
    """
    missing = rows["rows"] - rows.groupby("group")["count"].transform("sum", min_count=1)
    if not _few(missing[rows["class"].isna()]).any():
        return rows
    if rows["level"].isna().all():
        if rows["share"].isna().all():
            return _emptied(rows, rows["count"] >= 4 * FEWEST, "count")
        return rows.assign(count=rows["rows"], share=rows["share"] * rows["count"] / rows["rows"])
    takes = rows["level"] == rows.loc[rows["count"].idxmax(), "level"]
    count, level = rows["count"] + missing * takes, rows["level"]
    level = level.mask(takes, level + OR_MISSING)
    return rows.assign(count=count, share=count / rows["rows"], level=level)
