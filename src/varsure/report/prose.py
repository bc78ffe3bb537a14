"""The page's sentences about a study's rows, splits and methods, computed from its results."""

from typing import Any

import pandas as pd

from varsure.core.names import counted, shown
from varsure.evaluation.chance import EVIDENCE_NEEDED
from varsure.evaluation.evaluation_settings import EvaluationSettings
from varsure.methods.registry import METHODS, in_order
from varsure.report.results import Results
from varsure.tables.dataset import Dataset

__all__ = ["how_split", "methods_paragraph", "rows_in_and_out"]


def rows_in_and_out(dataset: Dataset) -> dict[str, str]:
    """The flow of rows and columns, as label and text."""
    reading = dataset.reading
    rows, unlabelled = reading["rows"], len(reading["rows_without_target"])
    flow = {
        "Rows in the table": f"{rows + unlabelled:,}",
        "Left out for want of a target": f"{unlabelled:,}",
        "Rows analysed": f"{rows:,}",
        **{f"Class {shown(label)}": f"{count:,}" for label, count in reading["classes"].items()},
    }
    if reading["positive"] is not None:
        flow["Positive class"] = shown(reading["positive"])
    if reading["group"] is not None:
        flow["Patients"] = f"{reading['patients']:,}, from {shown(reading['group'])}"
    if reading["test"]:
        flow["Rows in the external test table"] = f"{reading['test']['rows']:,}"
    flow["Features"] = f"{len(reading['features']):,}"
    flow["Missing cells among them"] = f"{reading['missing_cells']:,}"
    return flow | {f"Ignored: {shown(name)}": why for name, why in reading["ignored"].items()}


def how_split(dataset: Dataset, splits: pd.DataFrame) -> str:
    counts = splits.groupby(["role", "split"]).size()
    train, test = (_about(counts[role]) for role in ("train", "test"))
    many = len(counts["test"])
    times = {1: "once", 2: "twice"}.get(many, f"{many} times")
    in_test = splits["role"] == "test"
    if dataset.external is not None and dataset.external.any():
        design = f"Models were trained {times} on {train} rows, and tested on {test} external rows."
    elif many > 1 and splits["row"].is_unique:
        design = f"Each of {many} independent draws had {train} training and {test} test rows."
    else:
        design = f"The rows were split at random {times} into {train} training and {test} test rows"
        if dataset.reading["group"] is not None:
            design += ", with all of a patient's rows on one side"
        elif dataset.outcome.strata(dataset.y) is not None:
            design += ", stratified by class"
        design += "."
    if splits.duplicated(["split", "row"]).any():
        return f"{design} Test rows were also trained on, so the scores are optimistic."
    return (
        f"{design} Imputation, scaling, the choice of features and every model were fitted on the "
        f"training rows alone. {splits.loc[in_test, 'row'].nunique():,} different rows were tested."
    )


def methods_paragraph(
    dataset: Dataset,
    design: str,
    methods: list[str],
    results: Results,
    model: dict[str, Any],
    settings: EvaluationSettings,
) -> str:
    """`model` is the recommended one's entry in model_facts.json."""
    reading, outcome = dataset.reading, dataset.outcome
    compared = "; ".join(METHODS[method].description for method in in_order(methods))
    expert = (
        f"an expert who is wrong in {100 * settings.expert_error:g}% of cases"
        if settings.expert_error and outcome.classes
        else "an expert who is always right"
    )
    return (
        f"We used varsure to predict {shown(dataset.target)} ({outcome.in_words()}) from "
        f"{counted(len(reading['features']), 'candidate feature')} in {reading['rows']:,} rows, "
        f"with {counted(reading['missing_cells'], 'missing cell')}. {design} We fitted {compared}. "
        f"{METHODS[results.method].procedure} Test "
        f"predictions were pooled over the splits and judged by {outcome.scores_in_words}. "
        "The 95% intervals are "
        "from a bootstrap that resampled patients, each with all of their test predictions, and "
        "were widened for the chance in who was trained on, as estimated from how each patient's "
        "predictions differed between splits. A method was taken to beat chance if "
        "the covariance of the ranks of its predictions and the outcomes was at least "
        f"{EVIDENCE_NEEDED} standard errors above zero. Deferral was simulated by giving the most "
        f"uncertain cases to {expert}.{_final_fit(model, reading['rows'])}"
    )


def _final_fit(model: dict[str, Any], rows: int) -> str:
    if not model:
        return ""
    fitted = model["fit_rows"]
    return (
        f" The final model was fitted on all {fitted:,} rows, and its referral rule was set on "
        "cross-validated predictions for them."
        if fitted >= rows
        else f" The final model was fitted on {fitted:,} rows, and its referral rule was set on "
        f"the other {rows - fitted:,}."
    ) + " The scores are those of the whole procedure, since the final model has no test rows."


def _about(counts: pd.Series) -> str:
    low, high = counts.min(), counts.max()
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"
