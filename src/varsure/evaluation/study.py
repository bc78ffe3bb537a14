"""From the methods' raw tables to the tables that a study publishes."""

import pandas as pd

from varsure.data.dataset import Dataset
from varsure.evaluation import cohort, curves, scores, sizes
from varsure.evaluation.chance import chance
from varsure.evaluation.deferral import deferral_table
from varsure.evaluation.leakage import leakage_table
from varsure.evaluation.pool import Pool
from varsure.evaluation.settings import EvaluationSettings
from varsure.evaluation.stability import selection_frequency, stability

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
_AS_THEY_ARE = (
    "alternatives",
    "feature_profiles",
    "hmc_diagnostics",
    "hmc_path",
    "search_overfit",
    "size_choice",
    "stand_ins",
    "training_curves",
)


def evaluate(
    raw: dict[str, pd.DataFrame],
    dataset: Dataset,
    settings: EvaluationSettings,
    facts: frozenset[str],
    seed: int = 0,
) -> dict[str, pd.DataFrame]:
    """The tables that the catalogue lists for `facts`, by name."""
    pool = Pool(raw["predictions"], dataset, settings.draws, seed)
    replicates = scores.score_replicates(pool)
    deferral = pd.concat(
        [deferral_table(name, cases, settings.expert_error) for name, cases in pool.cases.items()],
        ignore_index=True,
    )
    tables = {
        "baseline": cohort.baseline(dataset),
        "missing_data": cohort.missing_data(dataset),
        "patients": cohort.patients(pool),
        "summary": scores.summary(replicates),
        "differences": scores.differences(replicates),
        "chance": chance(pool),
        "calibration": curves.calibration(pool),
        "deferral": deferral,
        "risk_coverage": curves.risk_coverage(pool),
        "selection_frequency": selection_frequency(pool),
    }
    if dataset.task == "binary":
        tables["net_benefit"] = curves.net_benefit(pool)
        tables["gain_auc_roc"] = curves.gains(deferral, "auc_roc")
        tables["gain_average_precision"] = _gains_for_either_class(deferral, dataset.classes)
    if "subgroup" in facts:
        tables["subgroups"] = scores.subgroups(pool, dataset.subgroup)
    if "leakage_scores" in facts:
        patients = pd.Series(dataset.patients, dataset.features.index)
        tables["leakage"] = leakage_table(
            raw["leakage_scores"], dataset.task, patients, settings.draws, seed
        )
    return tables | _from_methods({name: raw[name] for name in raw if name in facts}, pool)


def _gains_for_either_class(deferral: pd.DataFrame, classes: tuple[str, ...]) -> pd.DataFrame:
    metrics = {"average_precision": classes[1], "average_precision_negative": classes[0]}
    parts = [curves.gains(deferral, name).assign(positive=label) for name, label in metrics.items()]
    columns = ["method", "positive", "ranking", "query_rate", "base", "gain"]
    return pd.concat(parts, ignore_index=True)[columns]


def _from_methods(raw: dict[str, pd.DataFrame], pool: Pool) -> dict[str, pd.DataFrame]:
    """The tables that only some methods give."""
    tables = {name: raw[name] for name in _AS_THEY_ARE if name in raw}
    tables |= {n: raw[n][_PATH_COLUMNS] for n in ("projection_path", "excursion") if n in raw}
    if "trace" in raw:
        tables["quality_by_cost"] = sizes.quality_by_cost(raw["trace"], pool)
    if "projection_path" in raw:
        features = list(pool.dataset.features)
        tables["stability"] = stability(raw["projection_path"], features, raw.get("stand_ins"))
        if "trace" in raw:
            tables["densities"] = sizes.densities(raw["trace"], pool)
    if "alternatives" in raw:
        tables["alternatives_summary"] = sizes.alternatives_summary(raw["alternatives"], pool)
    return tables
