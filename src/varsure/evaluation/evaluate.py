"""From the methods' raw tables to the tables that a study publishes."""

from collections.abc import Callable, Iterable

import pandas as pd

from varsure.evaluation import cohort, curves, scores, sizes
from varsure.evaluation.chance import chance
from varsure.evaluation.deferral import deferral_table
from varsure.evaluation.evaluation_settings import EvaluationSettings
from varsure.evaluation.leakage import leakage_table
from varsure.evaluation.pool import Pool
from varsure.evaluation.stability import selection_frequency, stability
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
) -> dict[str, pd.DataFrame]:
    """The `wanted` tables, by name. One that is not made here is a job's raw table as it is."""
    pool, outcome = Pool(raw["predictions"], dataset, settings.draws, seed), dataset.outcome
    replicates = scores.score_replicates(pool)
    deferral = pd.concat(
        [
            deferral_table(m, outcome, cases, settings.expert_error)
            for m, cases in pool.cases.items()
        ],
        ignore_index=True,
    )
    patients = pd.Series(dataset.patients, dataset.features.index)
    makers: dict[str, Callable[[], pd.DataFrame]] = {
        "baseline": lambda: cohort.baseline(dataset),
        "missing_data": lambda: cohort.missing_data(dataset),
        "patients": lambda: cohort.patients(pool),
        "summary": lambda: scores.summary(replicates),
        "differences": lambda: scores.differences(replicates),
        "subgroups": lambda: scores.subgroups(pool, dataset.subgroup),
        "chance": lambda: chance(pool),
        "calibration": lambda: curves.calibration(pool),
        "net_benefit": lambda: curves.net_benefit(pool),
        "deferral": lambda: deferral,
        "gain_auc_roc": lambda: curves.gains(deferral, "auc_roc"),
        "gain_average_precision": lambda: _gains_for_either_class(deferral, outcome.classes),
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
        "quality_by_cost": lambda: sizes.quality_by_cost(raw["trace"], pool),
        "densities": lambda: sizes.densities(raw["trace"], pool),
        "alternatives_summary": lambda: sizes.alternatives_summary(raw["alternatives"], pool),
    }
    return {name: makers[name]() if name in makers else raw[name] for name in wanted}


def _gains_for_either_class(deferral: pd.DataFrame, classes: tuple[str, ...]) -> pd.DataFrame:
    metrics = {"average_precision": classes[1], "average_precision_negative": classes[0]}
    parts = [curves.gains(deferral, name).assign(positive=label) for name, label in metrics.items()]
    columns = ["method", "positive", "ranking", "query_rate", "base", "gain"]
    return pd.concat(parts, ignore_index=True)[columns]
