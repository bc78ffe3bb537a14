"""report.html: one file that opens offline, built from a study's published files."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from varsure.core.csvfiles import read_csv
from varsure.core.names import counted
from varsure.equation.links import score_labels
from varsure.evaluation.evaluation_settings import EvaluationSettings
from varsure.evaluation.names import METRICS, RANKINGS
from varsure.methods.registry import FITTED, METHODS, in_order, method_name
from varsure.report import findings, prose
from varsure.report.catalogue import figures_for, tables_for
from varsure.report.exhibits import Exhibit
from varsure.report.layouts import score_layout
from varsure.report.numbering import Numbering, Placed
from varsure.report.patients import patient_table
from varsure.report.results import Results, Tables
from varsure.report.tables import read_tables
from varsure.tables.dataset import Dataset

__all__ = ["write_page"]


_MOST_FEATURES = 200
_OWN_SCORES = (
    *("auc_roc", "c_index", "r2", "rmse", "rps", "brier"),
    *("calibration_slope", "calibration_intercept", "observed_to_expected", "coverage"),
    *("sensitivity", "specificity", "ppv", "npv", "net_benefit", "error_rate", "n_features"),
)
_MORE_SCORES = {
    "Discrimination": (
        "average_precision",
        "sensitivity",
        "specificity",
        "ppv",
        "npv",
        "error_rate",
    ),
    "Calibration": (
        *("brier", "calibration_slope", "calibration_intercept"),
        *("observed_to_expected", "coverage"),
    ),
    "Uncertainty": ("aurc", "error_auroc", "margin_error_auroc"),
}


def write_page(
    path: Path,
    dataset: Dataset,
    predictions: pd.DataFrame,
    facts: frozenset[str],
    left_out: Mapping[str, str],
    provenance: dict[str, str],
    settings: EvaluationSettings,
) -> None:
    """`path` is in the study's folder, whose answer, model facts, tables and figures it shows.

    `predictions` are the raw ones, and `left_out` has the reason for each method that did not run.
    """
    folder = path.parent
    tables = read_tables(folder / "tables", facts) | {"predictions": predictions}
    results, methods = Results.of(tables, dataset), in_order(tables["deferral"]["method"])
    is_saved = bool(METHODS[results.method].predict)
    models = json.loads((folder / "model_facts.json").read_bytes())["methods"] if is_saved else {}
    model = models.get(results.method, {})
    rule = model.get("referral")
    found = tables["chance"].set_index("method")["beats_chance"][results.method]
    is_usable = bool(found) and not (rule or {}).get("rejected")
    has_equation = is_usable and "equation" in facts
    design = prose.how_split(dataset, read_csv(folder / "splits.csv"))
    answer = (folder / "answer.txt").read_text(encoding="utf-8")
    own = predictions[predictions["method"] == results.method]
    exhibits = [
        *_figures(folder, tables, facts, settings),
        *_tables(tables, facts, results, dataset, model.get("features", [])),
    ]
    page = _template().render(
        dataset=dataset,
        settings=settings,
        answer=[paragraph.splitlines() for paragraph in answer.strip().split("\n\n")],
        name=method_name(results.method),
        model=model,
        is_usable=is_usable,
        equation=(folder / "equation.txt").read_text(encoding="utf-8") if has_equation else None,
        exhibits=Numbering([e for e in exhibits if is_usable or e.item.category != "Model"]),
        says=findings.sentences(results, model),
        slider=_slider(tables["deferral"], results, dataset.outcome.deferral_metric),
        patients=patient_table(own, dataset, rule) if settings.patient_rows else None,
        other_rules={
            method_name(name): models[name]["referral"]["statement"]
            for name in in_order(models)
            if name != results.method and not METHODS[name].saved_with
        },
        left_out={method_name(name): left_out[name] for name in in_order(left_out)},
        flow=prose.rows_in_and_out(dataset),
        design=design,
        methods_paragraph=prose.methods_paragraph(
            dataset, design, methods, results, model, settings
        ),
        provenance=provenance,
    )
    path.write_text(page, encoding="utf-8")


def _template() -> Any:
    templates = Environment(
        loader=PackageLoader("varsure.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    templates.filters["counted"] = counted
    return templates.get_template("report.html")


def _figures(
    folder: Path, tables: Tables, facts: frozenset[str], settings: EvaluationSettings
) -> Iterator[Placed]:
    for item in figures_for(facts):
        if (settings.patient_rows or not item.shows_patients) and len(tables[item.table]):
            yield Placed(item, folder / "figures" / f"{item.name}.png")


def _tables(
    tables: Tables, facts: frozenset[str], results: Results, dataset: Dataset, listed: list[str]
) -> Iterator[Placed]:
    summary = tables["summary"]
    further = [name for name in in_order(summary["method"]) if name not in FITTED]
    shown = summary.set_index("method").loc[[*results.methods, *further]].reset_index()
    cells = score_layout(shown, _OWN_SCORES).set_index("Method").fillna("–")
    caption = "On patients whom each model had not seen, with 95% intervals."
    item = Exhibit("scores", "The model's scores", caption, category="Performance")
    yield Placed(item, cells.T.rename_axis("Score").reset_index())
    for item in tables_for(facts):
        table = tables[item.name]
        if item.category in ("Performance", "Data") and "method" in table:
            table = table[table["method"] == results.method]
        if not item.typeset or table.empty:
            continue
        if item.name == "equation":
            yield from _equations(item, table, dataset)
        elif "feature" in table and dataset.features.shape[1] > _MOST_FEATURES:
            yield _shortened(item, table, listed)
        else:
            yield Placed(item, item.layout(table))
    for title, metrics in _MORE_SCORES.items():
        if summary["metric"].isin(metrics).any():
            caption = "Further scores on the same test rows, with 95% intervals."
            item = Exhibit(f"more_{title.lower()}", title, caption, category="Comparison")
            yield Placed(item, score_layout(summary, metrics).fillna("–"))


def _shortened(item: Exhibit, table: pd.DataFrame, listed: list[str]) -> Placed:
    """A table with rows for each feature, cut to the model's own and then the first."""
    names = list(dict.fromkeys([*listed, *table["feature"]]))[:_MOST_FEATURES]
    note = f" This covers only {len(names)} features: tables/{item.name}.csv has all."
    cells = item.layout(table[table["feature"].isin(names)])
    return Placed(replace(item, caption=item.caption + note), cells)


def _equations(item: Exhibit, table: pd.DataFrame, dataset: Dataset) -> Iterator[Placed]:
    """A table for each score, that of the event of interest ahead of those that compete."""
    outcome = dataset.outcome
    likelihood = outcome.likelihood(dataset.y)
    heading = {"Ratio per unit": f"{likelihood.ratio} per unit".capitalize()}
    scores = dict(iter(table.groupby("predictor", sort=False)))
    if len(scores) > 1 and outcome.positive is not None:
        own = score_labels(likelihood, outcome.names)[outcome.names.index(outcome.positive)]
        scores = {own: scores[own]} | scores
    for place, (label, rows) in enumerate(scores.items()):
        part = replace(item, title=f"{item.title}: {label}") if len(scores) > 1 else item
        if place:
            caption = "A competing event, which is not the one predicted." * bool(outcome.positive)
            part = replace(part, caption=caption)
        yield Placed(part, item.layout(rows).rename(columns=heading))


def _slider(deferral: pd.DataFrame, results: Results, metric: str) -> dict[str, Any]:
    """deferral.csv's own figures, so that the page computes none."""
    methods = list(dict.fromkeys([results.method, *in_order(deferral["method"])]))
    rows = deferral[deferral["metric"].isin(["queried", metric])]
    curves: dict[str, dict[str, dict[str, list[float]]]] = {method: {} for method in methods}
    for (method, ranking, name), curve in rows.groupby(["method", "ranking", "metric"], sort=False):
        key = "deferred" if name == "queried" else "left"
        curves[method].setdefault(ranking, {})[key] = curve["value"].tolist()
    return {
        "rates": rows["query_rate"].unique().tolist(),
        "methods": {method: method_name(method) for method in methods},
        "rankings": {ranking: RANKINGS[ranking] for ranking in curves[results.method]},
        "counts": metric == "errors",
        "metric": METRICS[metric],
        "curves": curves,
    }
