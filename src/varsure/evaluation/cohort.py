"""Who is in the table: the baseline characteristics, and what is missing."""

import numpy as np
import pandas as pd

from varsure.core.follow_up import FollowUp
from varsure.core.privacy import FEWEST, rounding_step
from varsure.evaluation.sharing import NO_LABEL, rare_levels
from varsure.evaluation.tested import development_rows
from varsure.outcomes.censoring import follow_up_quantiles
from varsure.tables.dataset import Dataset

__all__ = [
    "baseline",
    "class_sizes",
    "leaves_out_classes",
    "missing_by_site",
    "missing_data",
    "subgroup_labels",
]

_MOST_CLASSES, _MOST_GRADES = 4, 6
_QUARTILES = (0.5, 0.25, 0.75)


def baseline(dataset: Dataset) -> pd.DataFrame:
    """A row per number and per level of a category or a grade, for each group of rows.

    A number that is only ever 0 or 1 also has the `share` of its ones. The quartiles of follow-up
    are by the reverse Kaplan-Meier method, and infinite if they were not reached.
    """
    features, outcomes = dataset.features, dataset.outcome.numbers(dataset.target, dataset.y)
    coded = {name: found for name, column in features.items() if (found := _levels(column))}
    measured = features.drop(columns=list(coded))
    names = [*outcomes, *measured]
    numbers = np.vstack([*outcomes.values(), measured.to_numpy(float, na_value=np.nan).T])
    is_mark = ((numbers == 0) | (numbers == 1) | np.isnan(numbers)).all(axis=1)
    is_mark &= (numbers == 1).any(axis=1)
    parts = []
    for (group, label), inside in _groups(dataset).items():
        described = _quartiles(numbers[:, inside])
        if dataset.outcome.is_censored:
            described.iloc[0, :3] = _follow_up(*FollowUp.of(dataset.y[inside]))
        ones = pd.Series(np.count_nonzero(numbers[:, inside] == 1, axis=1)).where(is_mark)
        tables = [described.assign(feature=names, share=ones / described["count"])]
        levels = [
            (name, level, n, n / max(counts.sum(), 1))
            for name, (codes, labels) in coded.items()
            for counts in [np.bincount(codes[inside & (codes >= 0)], minlength=len(labels))]
            for level, n in zip(labels, counts, strict=True)
        ]
        if levels:
            tables.append(pd.DataFrame(levels, columns=["feature", "level", "count", "share"]))
        about = {"group": group, "rows": inside.sum(), "class": label}
        parts += [table.assign(**about) for table in tables if len(table)]
    place = {name: at for at, name in enumerate([*outcomes, *features])}
    table = pd.concat(parts).sort_values("feature", key=lambda f: f.map(place), kind="stable")
    columns = ["feature", "level", "group", "rows", "count", "share", "median", "q1", "q3", "class"]
    return table.reset_index(drop=True).reindex(columns=columns)


def class_sizes(dataset: Dataset) -> list[int]:
    """The patients in each class, or with each way in which follow-up ended."""
    codes, classes = dataset.outcome.codes(dataset.y), range(len(dataset.outcome.classes))
    return [len(np.unique(dataset.patients[codes == k])) for k in classes]


def subgroup_labels(dataset: Dataset) -> pd.Series:
    """A group of a few patients is joined to the next smallest, whose scores would give it away."""
    labels = pd.Series(dataset.subgroup)
    named = labels.astype(object).fillna(NO_LABEL).astype(str)
    sizes = pd.Series(dataset.patients).groupby(named.to_numpy()).nunique()
    rare, name = rare_levels(sizes)
    return named.mask(named.isin(rare), name) if len(rare) else labels


def leaves_out_classes(dataset: Dataset) -> bool:
    """Whether the rows of a rare class were left out in reading. A rare cause is censored."""
    reading = dataset.layout.readings.get(dataset.target)
    return bool(reading and reading.open) and not dataset.outcome.is_censored


def _levels(column: pd.Series) -> tuple[np.ndarray, list[str]] | None:
    """The codes and labels of a category, or of a number with a few values that is not a flag."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.array.codes, list(map(str, column.array.categories))
    codes, values = pd.factorize(column.to_numpy(float, na_value=np.nan), sort=True)
    is_grade = 1 < len(values) <= min(_MOST_GRADES, np.sum(codes >= 0) / 10)
    return (codes, [f"{v:.15g}" for v in values]) if is_grade and {*values} != {0, 1} else None


def _follow_up(time: np.ndarray, event: np.ndarray) -> np.ndarray:
    """Each quartile is a censored patient's time, and so needs enough of those on either side."""
    found, censored = follow_up_quantiles(time, event, _QUARTILES), time[event == 0, None]
    fewest = np.minimum((censored <= found).sum(axis=0), (censored >= found).sum(axis=0))
    return np.where(np.isinf(found) | (fewest >= FEWEST), found, np.nan)


def _quartiles(values: np.ndarray) -> pd.DataFrame:
    """The quartiles of each row's known values. `np.nanquantile` would loop over the rows."""
    counts = np.count_nonzero(~np.isnan(values), axis=1)
    ordered, found = np.sort(values, axis=1), np.full((len(values), 3), np.nan)
    for count in np.unique(counts[counts > 0]):
        alike = counts == count
        found[alike] = np.quantile(ordered[alike, :count], _QUARTILES, axis=1).T
    return pd.DataFrame(found, columns=["median", "q1", "q3"]).assign(count=counts)


def missing_data(dataset: Dataset, needed: pd.DataFrame | None = None) -> pd.DataFrame:
    """The missing values among the development rows, and then in any test table.

    For a pathway, they are among the cells that are `needed`. Where patients repeat, those who
    lack a value are counted too.
    """
    missing, is_development = dataset.features.isna(), development_rows(dataset)
    table = {"missing": missing[is_development].sum(), "share": missing[is_development].mean()}
    if needed is not None:
        counts = (missing & needed).sum()
        table = {"missing": counts, "share": counts / needed.sum().clip(lower=1)}
    if len(of_test := missing[~is_development]):
        table |= {"test_missing": of_test.sum(), "test_share": of_test.mean()}
    if dataset.repeats_patients:
        cells = missing if needed is None else missing & needed
        sides = {"patients": is_development, "test_patients": ~is_development}
        for name, rows in sides.items():
            if rows.any():
                table[name] = cells[rows].groupby(dataset.patients[rows]).any().sum()
    return pd.DataFrame(table).rename_axis("feature").reset_index()


def missing_by_site(
    dataset: Dataset, sites: pd.Series | str, needed: pd.DataFrame | None = None
) -> pd.DataFrame:
    """The share of each site's rows that lack each feature, where it does not round to 0.

    It is rounded so far that it gives no small count away.
    """
    labels, missing = pd.Series(sites, dataset.features.index), dataset.features.isna()
    if needed is None:
        needed = pd.DataFrame(True, missing.index, missing.columns)
    missing, found = missing & needed, []
    for site, rows in labels.groupby(labels, observed=True).indices.items():
        patients, asked = dataset.patients[rows], needed.iloc[rows]
        steps = asked.groupby(patients).any().sum().map(rounding_step)
        shares = (100 * missing.iloc[rows].sum() / asked.sum() / steps).round() * steps / 100
        shares = shares.where(missing.iloc[rows].groupby(patients).any().sum() >= FEWEST)
        found += [(str(site), *each) for each in shares[(shares > 0) & (steps < 100)].items()]
    return pd.DataFrame(found, columns=["site", "feature", "share"])


def _groups(dataset: Dataset) -> dict[tuple[str, str | None], np.ndarray]:
    """The rows of each group, by its name and its class."""
    is_development = development_rows(dataset)
    groups: dict[tuple[str, str | None], np.ndarray] = {("All", None): is_development}
    # Whether follow-up ended in the event depends on how long it was, so it makes no groups.
    if len(dataset.outcome.classes) <= _MOST_CLASSES and not dataset.outcome.is_censored:
        for k, name in enumerate(dataset.outcome.classes):
            groups[f"Class {name}", name] = is_development & (dataset.outcome.codes(dataset.y) == k)
    return groups if is_development.all() else groups | {("Test table", None): ~is_development}
