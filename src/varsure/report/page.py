"""report.html: one file that opens offline, built from a study's published tables and figures."""

import base64
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from varsure.core.csvfiles import read_csv
from varsure.evaluation.evaluation_settings import EvaluationSettings
from varsure.evaluation.names import METRICS, RANKINGS
from varsure.evaluation.stability import feature_lists
from varsure.methods.registry import in_order, method_name
from varsure.report import prose
from varsure.report.catalogue import figures_for, tables_for
from varsure.report.layouts import layout, score_layout
from varsure.report.tables import read_tables
from varsure.tables.dataset import Dataset

__all__ = ["write_page"]

# Together these keep the table of patients under about 4 MB.
_MOST_PATIENTS = 20_000
_MOST_FEATURE_MENTIONS = 500_000
_LONGEST_ID = 40

_MORE_SCORES = {
    "Discrimination": (
        "average_precision",
        "sensitivity",
        "specificity",
        "ppv",
        "npv",
        "error_rate",
    ),
    "Calibration": ("brier", "observed_to_expected", "coverage"),
    "Uncertainty": ("aurc", "error_auroc", "margin_error_auroc"),
}


def write_page(
    path: Path,
    folder: Path,
    dataset: Dataset,
    facts: frozenset[str],
    answer: str,
    provenance: dict[str, str],
    settings: EvaluationSettings,
) -> None:
    """`folder` is the study's. The page reads its splits.csv, tables/ and figures/."""
    tables = read_tables(folder / "tables", facts)
    summary, methods = tables["summary"], in_order(tables["deferral"]["method"])
    design = prose.how_split(dataset, read_csv(folder / "splits.csv"))
    figures = [
        (item, base64.b64encode((folder / "figures" / f"{item.name}.png").read_bytes()).decode())
        for item in figures_for(facts)
        if (settings.patient_rows or not item.shows_patients) and _has_rows(item.table, tables)
    ]
    templates = Environment(
        loader=PackageLoader("varsure.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    page = templates.get_template("report.html").render(
        dataset=dataset,
        settings=settings,
        answer=[paragraph.splitlines() for paragraph in answer.strip().split("\n\n")],
        figures=figures,
        tables=[
            (item, layout(item.name, tables[item.name]))
            for item in tables_for(facts)
            if item.typeset and len(tables[item.name])
        ],
        more_scores={
            title: score_layout(summary, metrics)
            for title, metrics in _MORE_SCORES.items()
            if summary["metric"].isin(metrics).any()
        },
        slider=_slider(tables["deferral"], methods, dataset.outcome.deferral_metric),
        patients=_patients(tables["patients"], dataset) if settings.patient_rows else None,
        flow=prose.rows_in_and_out(dataset),
        design=design,
        methods_paragraph=prose.methods_paragraph(dataset, design, methods, settings),
        provenance=provenance,
    )
    path.write_text(page, encoding="utf-8")


def _has_rows(name: str, tables: dict[str, pd.DataFrame]) -> bool:
    return name == "predictions" or len(tables[name]) > 0


def _slider(deferral: pd.DataFrame, methods: list[str], metric: str) -> dict[str, Any]:
    """deferral.csv's own figures, so that the page computes none."""
    rows = deferral[deferral["metric"].isin(["queried", metric])]
    curves: dict[str, dict[str, dict[str, list[float]]]] = {method: {} for method in methods}
    for (method, ranking, name), curve in rows.groupby(["method", "ranking", "metric"], sort=False):
        key = "referred" if name == "queried" else "left"
        curves[method].setdefault(ranking, {})[key] = curve["value"].tolist()
    return {
        "rates": rows["query_rate"].unique().tolist(),
        "methods": {method: method_name(method) for method in methods},
        "rankings": {ranking: RANKINGS[ranking] for ranking in curves[methods[0]]},
        "counts": metric == "errors",
        "metric": METRICS[metric],
        "curves": curves,
    }


def _patients(table: pd.DataFrame, dataset: Dataset) -> dict[str, Any]:
    """The most uncertain patients, their features as positions in one list of names."""
    lists = feature_lists(table["features"].head(_MOST_PATIENTS))
    shown = table.head(np.searchsorted(np.cumsum([*map(len, lists)]), _MOST_FEATURE_MENTIONS))
    position = {name: at for at, name in enumerate(dataset.features)}
    columns = {"Row": shown["row"].astype(str)}
    if "id" in shown:
        columns["Id"] = shown["id"].astype(str).mask(shown["id"].isna(), "").str[:_LONGEST_ID]
    columns |= dataset.outcome.as_text(shown)
    columns["Uncertainty"] = shown["uncertainty"].map("{:.4g}".format)
    return {
        "method": method_name(table["method"].iloc[0]),
        "tested": len(table),
        "header": [*columns, "Features used"],
        "names": list(position),
        "rows": [
            [*cells, [position[name] for name in used]]
            for *cells, used in zip(*columns.values(), lists, strict=False)
        ],
    }
