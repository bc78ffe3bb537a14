"""Drawing every figure that the catalogue lists for a study."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from varsure.outcomes import OUTCOMES, Outcome
from varsure.report.catalogue import Item, figures_for
from varsure.report.plots import deferral, grids, paths, performance, training
from varsure.report.plots.parts import notice
from varsure.report.style import save, styled

__all__ = ["draw", "write_figures"]


def write_figures(
    tables: dict[str, pd.DataFrame], predictions: pd.DataFrame, facts: frozenset[str], folder: Path
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (outcome,) = (kind() for task, kind in OUTCOMES.items() if task in facts)
    with styled():
        for item in figures_for(facts):
            save(draw(item, tables | {"predictions": predictions}, outcome), folder / item.name)


def draw(item: Item, tables: dict[str, pd.DataFrame], outcome: Outcome) -> Figure:
    """Call it inside `styled()`."""
    plots: dict[str, Callable[[pd.DataFrame], Figure]] = {
        "alternatives": paths.alternatives,
        "calibration": partial(performance.calibration, outcome=outcome),
        "deferral": deferral.deferral,
        "density_by_size": paths.density_by_size,
        "divergence": paths.divergence,
        "error_by_variance": deferral.error_by_variance,
        "excursion": grids.excursion,
        "explanatory_power": partial(
            paths.explanatory_power, size_choice=tables.get("size_choice")
        ),
        "feature_profiles": deferral.feature_profiles,
        "hmc_path": paths.divergence_and_density,
        "net_benefit": performance.net_benefit,
        "projection_path": paths.divergence_and_density,
        "quality_by_cost": paths.quality_by_cost,
        "risk_coverage": partial(deferral.risk_coverage, outcome=outcome),
        "search_overfit": paths.search_overfit,
        "selections": grids.selections,
        "stability": grids.stability,
        "summary": performance.summary,
        "training_curves": training.training_curves,
    }
    table = tables[item.table]
    return plots[item.name](table) if len(table) else notice("This study gave no such result.")
