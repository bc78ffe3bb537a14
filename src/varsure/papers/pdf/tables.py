"""The paper's tables as rows of text, the header first. A row of one cell is a heading."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from varsure.core.wording import number, with_interval
from varsure.evaluation.curves import GAIN_RATES
from varsure.evaluation.names import RANKINGS
from varsure.methods.registry import in_order, method_name
from varsure.papers.claims import invase, own, projection
from varsure.papers.claims.published import PublishedStudy
from varsure.papers.sections.projection import alternatives_layout
from varsure.report.naming import Names

__all__ = ["alternatives", "benchmark", "engines", "of_wdbc"]

Rows = list[list[str]]

_DEFERRAL_RATE = 0.2
_FAVOURITES = 10


def of_wdbc(study: PublishedStudy) -> dict[str, Rows]:
    """The tables of the main study, under the names that the templates use."""
    return {
        "gain_auc_roc": gains(study, "auc_roc"),
        "gain_average_precision": gains(study, "average_precision_negative"),
        "densities": densities(study),
        "methods": methods(study),
        "leakage": leakage(study),
        "agreement": agreement(study),
        "favourites": favourites(study),
    }


def gains(study: PublishedStudy, metric: str) -> Rows:
    """Zhong and Zhang's Table 1 or 2, then ours. For average precision, with either class."""
    base, published = invase.TABLES[metric]
    rows = [["Ranking", *(f"{100 * rate:g}%" for rate in GAIN_RATES)]]
    blocks = {"": metric}
    if metric != "auc_roc":
        blocks = {", benign positive": metric, ", malignant positive": "average_precision"}
    rows += [[f"Published{next(iter(blocks))}: {base:.2f} with no queries"]]
    for ranking in (name for name in RANKINGS if name in published):
        rows += [[RANKINGS[ranking], *(number(gain, 2) for gain in published[ranking])]]
    for label, name in blocks.items():
        curves = study.rows("tables/deferral", method=invase.METHOD, metric=name)
        curves = 100 * curves.set_index(["ranking", "query_rate"])[["value", "gain"]]
        rows += [[f"Ours{label}: {number(curves['value']['oracle', 0], 2)} with no queries"]]
        for ranking, title in RANKINGS.items():
            rows += [[title, *(number(curves["gain"][ranking, r], 2) for r in GAIN_RATES)]]
    return rows


def densities(study: PublishedStudy) -> Rows:
    """The slides' table, beside our excursion and our search."""
    kinds, full = list(projection.DENSITIES), int(study.rows("tables/excursion")["size"].max())

    def cells(size: int) -> list[float]:
        # With every feature there is nothing to project or refit.
        shown = ["projected"] * len(kinds) if size == full else kinds
        return [
            *(projection.DENSITIES[kind].get(size, projection.FULL_DENSITY) for kind in kinds),
            *(
                math.exp(projection.densities(study, kind, size, path).map(math.log).mean())
                for path in ("excursion", "projection_path")
                for kind in shown
            ),
        ]

    sources = ("Slides", "Excursion", "Our search")
    header = [f"{source},\n{kind}" for source in sources for kind in ("projected", "refitted")]
    sizes = [full, *projection.DENSITIES["projected"]]
    return [["Features", *header], *([str(s), *(number(v, 3) for v in cells(s))] for s in sizes)]


def engines(studies: Mapping[str, PublishedStudy]) -> Rows:
    """GPflow's test densities beside the closed forms', by problem and size."""
    rows = [["Problem", "Features", "GPflow", "Closed forms", "Largest difference\nin a split"]]
    for name, study in studies.items():
        for size, splits in reversed(list(projection.engine_differences(study).groupby("size"))):
            means = np.exp(np.log(splits[["gpflow", "closed_form"]]).mean())
            figures = *means, splits["difference"].max()
            rows += [[name, str(size), *(number(figure, 4) for figure in figures)]]
    return rows


def methods(study: PublishedStudy) -> Rows:
    def row(method: str) -> list[str]:
        scores = study.rows("tables/summary", method=method).set_index("metric")["value"]
        errors = study.rows("tables/deferral", method=method, metric="errors")
        left = errors[errors["query_rate"] == _DEFERRAL_RATE].set_index("ranking")["value"]
        return [
            method_name(method),
            with_interval(*study.interval("summary", 100, method=method, metric="auc_roc"), 2),
            number(scores["n_features"], 1),
            *(number(scores[metric], 3) for metric in ("density", "error_auroc")),
            *(number(count, 0) for count in (scores["errors"], *left[["uncertainty", "margin"]])),
        ]

    header = ["Method", "AUC-ROC (%)", "Features", "Density", "Finds\nerrors", "Errors"]
    header += [f"Left at {_DEFERRAL_RATE:.0%},\n{name}" for name in ("uncertainty", "margin")]
    return [header, *map(row, in_order(study.rows("tables/summary")["method"]))]


def leakage(study: PublishedStudy) -> Rows:
    def row(method: str) -> list[str]:
        of = {"method": method}
        return [
            method_name(method),
            number(study.interval("summary", 100, metric="auc_roc", **of).value, 2),
            number(study.interval("leakage", 100, measure="evaluator", **of).value, 2),
            number(study.interval("leakage", 100, measure="mask_alone", **of).value, 2),
            with_interval(*study.interval("leakage", measure="mask_adds", **of), 3),
            study.rows("tables/leakage", measure="mask_adds", **of)["verdict"].iloc[0],
        ]

    header = ["Method", "Its AUC", "Evaluator's", "Mask alone", "Mask adds (nats)", "Verdict"]
    return [header, *map(row, in_order(study.rows("tables/leakage")["method"]))]


def agreement(study: PublishedStudy) -> Rows:
    def row(method: str) -> list[str]:
        shares = 100 * own.agreement(study, method)
        cells = [method_name(method)]
        for kind in ("same", "stand_in"):
            cells.append(with_interval(*study.over_splits(shares[kind], (0, 100)), 0))
            cells.append(number(shares[f"{kind}_by_chance"].mean(), 0))
        return cells

    header = ["Method", "In the subset (%)", "By chance", "Or a stand-in (%)", "By chance"]
    return [header, *map(row, own.SELECTORS)]


def favourites(study: PublishedStudy) -> Rows:
    """The features that the GP and the selectors use most, on average."""
    shown = ["gp_projected", *own.SELECTORS]
    frequency = study.rows("tables/selection_frequency")
    shares = 100 * frequency.pivot(index="feature", columns="method", values="share")[shown]
    top = shares.loc[shares.mean(axis=1).nlargest(_FAVOURITES).index]
    rows = [[str(name), *(number(share, 0) for share in row)] for name, row in top.iterrows()]
    return [["Feature", *map(method_name, shown)], *rows]


def alternatives(study: PublishedStudy) -> Rows:
    cells = alternatives_layout(study.rows("tables/alternatives_summary"), Names()).fillna("–")
    return [cells.columns.tolist(), *cells.to_numpy().tolist()]


def benchmark(medians: pd.DataFrame) -> Rows:
    """TPR / FDR with 11 inputs and F1 with 100, as Hide&Seek's figures are given."""

    def cell(row: pd.Series, prefix: str = "") -> str:
        rates = ("f1",) if np.isnan(row["cited_tpr"]) else ("tpr", "fdr")
        return " / ".join(number(row[prefix + rate], 0) for rate in rates)

    shown = in_order(medians["method"])
    rows = [["Problem", "Hide&Seek (cited)", *map(method_name, shown)]]
    for problem, group in medians.groupby("problem", sort=False):
        cells = {row["method"]: f"{cell(row)} [{row['seeds']}]" for _, row in group.iterrows()}
        rows += [[problem, cell(group.iloc[0], "cited_"), *(cells.get(m, "–") for m in shown)]]
    return rows
