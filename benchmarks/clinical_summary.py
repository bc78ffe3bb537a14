"""The clinical benchmark's summary in Markdown."""

import pandas as pd
from clinical_scores import complete_methods, on_shared_folds, table_rows

GROUPS = {
    "Binary and regression tables": ("binary", "regression"),
    "Survival tables": ("survival",),
    "Multiclass tables": ("multiclass",),
}
FORMATS = {"skill": "{:.1f}", "features": "{:.1f}", "stability": "{:.2f}", "seconds": "{:.2f}"}
LABELS = {
    "shortlist": "**`shortlist`**",
    "shortlist_held": "**`shortlist`**, held to projpred's size",
    "lasso": "glmnet, `lambda.min`",
    "lasso_1se": "glmnet, `lambda.1se`",
    "abess": "abess",
    "projpred": "projpred",
    "gp_projected": "**`gp_projected`**",
    "gp_longer": "`worth: 0.008`",
    "gp_99": "`explanatory_power: 0.99`",
    "full": "**`full`**",
    "ridge": "Ridge",
    "ridge_gaps": "Ridge, told of gaps",
    "cox": "Cox",
    "forest": "Random forest",
    "catboost": "CatBoost",
}
GP_RULES = ("gp_projected", "gp_longer", "gp_99")
WITH_LISTS = ("shortlist", "shortlist_held", "lasso", "lasso_1se", "abess", "projpred", *GP_RULES)
PARTIAL = {
    "projpred": ("shortlist_held", "shortlist", "lasso"),
    "gp_projected": (*GP_RULES, "shortlist"),
}
"""The methods that skip some tables, and those that are shown beside each."""


def summary(by_fold: pd.DataFrame) -> str:
    """A method that lacks a fold of a section is left out of that section."""
    sections = []
    for title, tasks in GROUPS.items():
        rows = by_fold[by_fold["task"].isin(tasks)]
        if methods := complete_methods(rows):
            sections.append(section(title, table_rows(rows[rows["method"].isin(methods)])))
    for method, others in PARTIAL.items():
        beside = {method, *others} & set(by_fold["method"])
        if method in beside and len(scores := on_shared_folds(by_fold, list(beside))):
            sections.append(section(f"The tables and folds that {method} has", scores))
    return "\n".join(sections)


def section(title: str, scores: pd.DataFrame) -> str:
    methods = [method for method in LABELS if method in set(scores["method"])]
    means = scores.groupby("method")[list(FORMATS)].mean()
    by_method = [
        [LABELS[method], *(shown(name, value) for name, value in means.loc[method].items())]
        for method in methods
    ]
    by_table = [
        [
            f"`{table}`, {rows['rows'].iloc[0]:,} × {rows['of'].iloc[0]:,}",
            *map(cell, rows.set_index("method").loc[methods].itertuples()),
        ]
        for table, rows in scores.groupby("table")
    ]
    return "\n".join(
        [
            f"## {title}\n",
            f"Means over tables, of which there are {len(by_table)}.\n",
            markdown(["Method", "Skill", "Features", "Stability", "Seconds a fit"], by_method),
            "Skill on each table, with the number of features in brackets.\n",
            markdown(["Table, rows × features", *map(LABELS.get, methods)], by_table),
        ]
    )


def shown(name: str, value: float) -> str:
    return "" if pd.isna(value) else FORMATS[name].format(value)


def cell(row: tuple) -> str:
    size = f" ({shown('features', row.features)})" if row.Index in WITH_LISTS else ""
    return shown("skill", row.skill) + size


def markdown(header: list[str], rows: list[list[str]]) -> str:
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (header, rule, *rows))
