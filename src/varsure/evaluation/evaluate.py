"""From the methods' raw tables to the tables that a study publishes."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from varsure.evaluation import adequacy, calibration, cohort, curves, path_scores, scores, sites
from varsure.evaluation.added_value import (
    added_value,
    marker_curves,
    marker_risks,
    no_marker_predictions,
)
from varsure.evaluation.by_time import scores_by_time
from varsure.evaluation.chance import chance
from varsure.evaluation.deferral import deferral_table
from varsure.evaluation.design import Design
from varsure.evaluation.evaluation_settings import EvaluationSettings
from varsure.evaluation.leakage import leakage_table
from varsure.evaluation.missing_pattern import missing_pattern
from varsure.evaluation.pathways import frontier, orders
from varsure.evaluation.rivals import answering_method, rivals
from varsure.evaluation.sharing import beside_totals, shareable
from varsure.evaluation.stability import instability, selection_frequency, stability
from varsure.evaluation.tested import Tested
from varsure.tables.dataset import Dataset

__all__ = ["evaluate"]

_PATH = ["split", "size", "features", "kl", "explanatory_power", "lpd_projected", "lpd_refit"]
_PATH += ["engine", "lpd_closed_form"]


def evaluate(
    raw: dict[str, pd.DataFrame],
    dataset: Dataset,
    settings: EvaluationSettings,
    wanted: Iterable[str],
    seed: int = 0,
    threshold: float | None = None,
    design: Design | None = None,
    in_full: Collection[str] | None = None,
) -> dict[str, pd.DataFrame]:
    """The `wanted` tables, by name. One that is not made here is a job's raw table as it is.

    With `in_full`, the other methods get only a few scores, which is much quicker.
    """
    dataset = replace(dataset, outcome=dataset.outcome.acting_at(threshold))
    tested = Tested(raw["predictions"], dataset, design or Design.of(dataset), settings.draws, seed)
    outcome = dataset.outcome
    scored = cache(lambda: scores.scored(tested, raw.get("further_predictions"), in_full))
    by_site = cache(lambda: sites.site_tables(sites.site_scores(tested, in_full), threshold))

    deferral = cache(lambda: deferral_table(outcome, tested.ranked_cases, settings.expert_error))
    with_markers = cache(
        lambda: replace(
            tested, predictions=raw.get("marker_predictions", no_marker_predictions(tested))
        )
    )
    development = tested
    if tested.design is Design.TEST_TABLE and "left_out" in raw:
        development = replace(tested, predictions=raw["left_out"], design=Design.RESAMPLED)
    findings = cache(lambda: chance(tested, development, raw.get("finding")))

    answering = cache(lambda: answering_method(scored()[0], findings(), outcome))
    makers: dict[str, Callable[[], pd.DataFrame]] = {
        "baseline": lambda: cohort.baseline(dataset.at_first_visit),
        "missing_data": lambda: cohort.missing_data(dataset),
        "summary": lambda: scored()[0],
        "differences": lambda: scored()[1],
        "rivals": lambda: rivals(tested, answering()),
        "subgroups": lambda: scores.subgroups(tested, cohort.subgroup_labels(dataset)),
        "by_time": lambda: scores_by_time(tested),
        "sites": lambda: by_site()[0] if settings.patient_rows else beside_totals(by_site()[0]),
        "pooled": lambda: by_site()[1],
        "site_curves": lambda: calibration.site_curves(tested),
        "missing_by_site": lambda: cohort.missing_by_site(dataset, dataset.sites),
        "missing_pattern": lambda: missing_pattern(tested, answering()),
        "instability": lambda: instability(tested),
        "chance": findings,
        "calibration": lambda: calibration.calibration_bins(tested),
        "calibration_curve": lambda: calibration.calibration_curve(tested),
        "sample_size": lambda: adequacy.sample_size(development, raw.get("specified")),
        "added_value": lambda: added_value(raw["marker_tests"], with_markers()),
        "marker_curves": lambda: marker_curves(with_markers()),
        "marker_risks": lambda: marker_risks(with_markers()),
        "net_benefit": lambda: curves.net_benefit(tested),
        "deferral": deferral,
        "by_class": lambda: scores.by_class(tested),
        "confusion": lambda: scores.confusion(tested),
        "incidence": lambda: calibration.incidence_by_group(tested),
        "effects": lambda: _effects(raw["effects"]),
        "feature_gains": lambda: path_scores.feature_gains(
            raw["shortlist_steps"], raw["trace"], raw.get("without"), tested
        ),
        "gain_auc_roc": lambda: curves.gains(deferral(), "auc_roc"),
        "gain_average_precision": lambda: _gains_for_either_class(deferral(), outcome.classes),
        "risk_coverage": lambda: curves.risk_coverage(tested),
        "selection_frequency": lambda: selection_frequency(tested),
        "leakage": lambda: leakage_table(raw["leakage_scores"], outcome, tested.bootstrap),
        "projection_path": lambda: raw["projection_path"].filter(_PATH),
        "excursion": lambda: raw["excursion"].filter(_PATH),
        "stability": lambda: stability(
            raw["projection_path"], list(dataset.features), raw.get("stand_ins")
        ),
        "quality_by_cost": lambda: path_scores.quality_by_cost(raw["trace"], tested),
        "pathway_frontier": lambda: frontier(raw["pathway_trace"], tested),
        "pathway_orders": lambda: orders(raw["pathway_orders"]),
        "densities": lambda: path_scores.densities(raw["trace"], tested),
        "alternatives_summary": lambda: path_scores.alternatives(raw["alternatives"], tested),
    }
    tables = {name: makers[name]() if name in makers else raw[name] for name in wanted}
    return tables if settings.patient_rows else shareable(tables)


def _effects(raw: pd.DataFrame) -> pd.DataFrame:
    is_level = raw["level"].notna()
    value = raw["value"].astype(object).mask(is_level, raw["level"])
    return raw.assign(value=value, kind=np.where(is_level, "level", "number")).drop(columns="level")


def _gains_for_either_class(deferral: pd.DataFrame, classes: tuple[str, ...]) -> pd.DataFrame:
    metrics = {"average_precision": classes[1], "average_precision_negative": classes[0]}
    parts = [curves.gains(deferral, name).assign(positive=label) for name, label in metrics.items()]
    columns = ["method", "positive", "ranking", "query_rate", "base", "gain"]
    return pd.concat(parts, ignore_index=True)[columns]
