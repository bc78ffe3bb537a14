"""Drawing every figure that the catalogue lists for a study."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import get_args

import pandas as pd
from matplotlib.figure import Figure

from varsure.data.settings import Task
from varsure.report.catalogue import Item, figures_for
from varsure.report.plots import grids, paths, performance, referral, training
from varsure.report.plots.parts import notice
from varsure.report.style import save, styled

__all__ = ["draw", "write_figures"]


def write_figures(
    tables: dict[str, pd.DataFrame], predictions: pd.DataFrame, facts: frozenset[str], folder: Path
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (task,) = (task for task in get_args(Task) if task in facts)
    with styled():
        for item in figures_for(facts):
            save(draw(item, tables | {"predictions": predictions}, task), folder / item.name)


def draw(item: Item, tables: dict[str, pd.DataFrame], task: Task) -> Figure:
    """Call it inside `styled()`."""
    plots: dict[str, Callable[[pd.DataFrame], Figure]] = {
        "alternatives": paths.alternatives,
        "calibration": partial(performance.calibration, task=task),
        "deferral": referral.deferral,
        "density_by_size": paths.density_by_size,
        "divergence": paths.divergence,
        "error_by_variance": referral.error_by_variance,
        "excursion": grids.excursion,
        "explanatory_power": partial(
            paths.explanatory_power, size_choice=tables.get("size_choice")
        ),
        "feature_profiles": partial(referral.feature_profiles, task=task),
        "hmc_path": paths.divergence_and_density,
        "net_benefit": performance.net_benefit,
        "projection_path": paths.divergence_and_density,
        "quality_by_cost": paths.quality_by_cost,
        "risk_coverage": partial(referral.risk_coverage, task=task),
        "search_overfit": paths.search_overfit,
        "selections": grids.selections,
        "stability": grids.stability,
        "summary": performance.summary,
        "training_curves": training.training_curves,
    }
    table = tables[item.table]
    return plots[item.name](table) if len(table) else notice("This study gave no such result.")
