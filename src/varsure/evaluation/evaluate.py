"""From the methods' raw tables to the tables that a study publishes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from varsure.evaluation import cohort, curves, path_scores, scores
from varsure.evaluation.adequacy import sample_size
from varsure.evaluation.calibration import calibration_curve
from varsure.evaluation.chance import chance
from varsure.evaluation.classes import by_class, confusion
from varsure.evaluation.comparison import COMPARE, compared_metrics, with_existing_score
from varsure.evaluation.deferral import deferral_table
from varsure.evaluation.evaluation_settings import EvaluationSettings
from varsure.evaluation.incidence import incidence_by_group
from varsure.evaluation.leakage import leakage_table
from varsure.evaluation.stability import selection_frequency, stability
from varsure.evaluation.tested import Pool
from varsure.methods.registry import METHODS
from varsure.outcomes import Outcome
from varsure.tables.dataset import Dataset

__all__ = ["evaluate"]

_PATH_COLUMNS = [
    "split",
    "size",
    "features",
    "kl",
    "explanatory_power",
    "lpd_projected",
    "lpd_refit",
]


def evaluate(
    raw: dict[str, pd.DataFrame],
    dataset: Dataset,
    settings: EvaluationSettings,
    wanted: Iterable[str],
    seed: int = 0,
    threshold: float | None = None,
) -> dict[str, pd.DataFrame]:
    """The `wanted` tables, by name. One that is not made here is a job's raw table as it is."""
    dataset = replace(dataset, outcome=dataset.outcome.acting_at(threshold))
    pool, outcome = Pool(raw["predictions"], dataset, settings.draws, seed), dataset.outcome
    summary, differences = _scored(raw, lambda rows: Pool(rows, dataset, settings.draws, seed))

    @cache
    def deferral() -> pd.DataFrame:
        parts = [
            deferral_table(m, outcome, c, settings.expert_error) for m, c in pool.cases.items()
        ]
        return pd.concat(parts, ignore_index=True)

    patients = pd.Series(dataset.patients, dataset.features.index)
    makers: dict[str, Callable[[], pd.DataFrame]] = {
        "baseline": lambda: cohort.baseline(dataset),
        "missing_data": lambda: cohort.missing_data(dataset),
        "patients": lambda: cohort.patients(pool),
        "summary": lambda: _with_cut_off(summary, outcome),
        "differences": lambda: _with_cut_off(differences, outcome),
        "subgroups": lambda: scores.subgroups(pool, dataset.subgroup),
        "chance": lambda: chance(pool),
        "calibration": lambda: curves.calibration(pool),
        "calibration_curve": lambda: calibration_curve(pool),
        "sample_size": lambda: sample_size(pool),
        "net_benefit": lambda: curves.net_benefit(pool),
        "deferral": deferral,
        "by_class": lambda: by_class(pool),
        "confusion": lambda: confusion(pool),
        "incidence": lambda: incidence_by_group(pool),
        "effects": lambda: _effects(raw["effects"]),
        "feature_gains": lambda: path_scores.feature_gains(
            raw["shortlist_steps"], raw["trace"], pool
        ),
        "gain_auc_roc": lambda: curves.gains(deferral(), "auc_roc"),
        "gain_average_precision": lambda: _gains_for_either_class(deferral(), outcome.classes),
        "risk_coverage": lambda: curves.risk_coverage(pool),
        "selection_frequency": lambda: selection_frequency(pool),
        "leakage": lambda: leakage_table(
            raw["leakage_scores"], outcome, patients, settings.draws, seed
        ),
        "projection_path": lambda: raw["projection_path"][_PATH_COLUMNS],
        "excursion": lambda: raw["excursion"][_PATH_COLUMNS],
        "stability": lambda: stability(
            raw["projection_path"], list(dataset.features), raw.get("stand_ins")
        ),
        "quality_by_cost": lambda: path_scores.quality_by_cost(raw["trace"], pool),
        "densities": lambda: path_scores.densities(raw["trace"], pool),
        "alternatives_summary": lambda: path_scores.alternatives_summary(raw["alternatives"], pool),
    }
    return {name: makers[name]() if name in makers else raw[name] for name in wanted}


def _scored(
    raw: dict[str, pd.DataFrame], pooled: Callable[[pd.DataFrame], Pool]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The summary and the differences, with any further form that predicts otherwise than its
    method, and any existing score.
    """
    predictions = raw["predictions"]
    parts = [predictions]
    for name, rows in raw.get("further_predictions", predictions[:0]).groupby("method"):
        own = predictions[predictions["method"] == METHODS[name].saved_with]
        rows = rows.sort_values(["split", "row"])
        if len(own) and not np.array_equal(rows["uncertainty"], own["uncertainty"]):
            parts.append(rows)
    pool = pooled(pd.concat(parts, ignore_index=True))
    replicates = scores.score_replicates(pool)
    summary, differences = scores.summary(replicates), scores.differences(replicates)
    if pool.dataset.compare is None:
        return summary, differences
    replicates = scores.score_replicates(pooled(with_existing_score(predictions, pool.dataset)))
    theirs = scores.summary(replicates).loc[lambda rows: rows["method"] == COMPARE]
    against = scores.differences(replicates).loc[lambda rows: rows["reference"] == COMPARE]
    kept = compared_metrics(pool.dataset)
    return _stacked(summary, theirs, kept), _stacked(differences, against, kept)


def _stacked(above: pd.DataFrame, below: pd.DataFrame, metrics: Sequence[str]) -> pd.DataFrame:
    below = below[below["metric"].isin(metrics)]
    return pd.concat([above, below] if len(above) else [below], ignore_index=True)


def _with_cut_off(table: pd.DataFrame, outcome: Outcome) -> pd.DataFrame:
    """A score of calls states the risk from which a case is called positive."""
    return table.assign(cut_off=table["metric"].map(outcome.cut_offs).astype(float))


def _effects(raw: pd.DataFrame) -> pd.DataFrame:
    is_level = raw["level"].notna()
    value = raw["value"].astype(object).mask(is_level, raw["level"])
    return raw.assign(value=value, kind=np.where(is_level, "level", "number")).drop(columns="level")


def _gains_for_either_class(deferral: pd.DataFrame, classes: tuple[str, ...]) -> pd.DataFrame:
    metrics = {"average_precision": classes[1], "average_precision_negative": classes[0]}
    parts = [curves.gains(deferral, name).assign(positive=label) for name, label in metrics.items()]
    columns = ["method", "positive", "ranking", "query_rate", "base", "gain"]
    return pd.concat(parts, ignore_index=True)[columns]
