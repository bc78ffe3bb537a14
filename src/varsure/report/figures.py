"""Drawing every figure that the catalogue lists for a study."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from varsure.report.catalogue import Item, figures_for
from varsure.report.focus import Focus
from varsure.report.plots import deferral, grids, model, paths, performance, training
from varsure.report.plots.parts import notice
from varsure.report.style import save, styled
from varsure.tables.dataset import Dataset

__all__ = ["draw", "write_figures"]


def write_figures(
    tables: dict[str, pd.DataFrame], dataset: Dataset, facts: frozenset[str], folder: Path
) -> None:
    """`tables` holds the published ones and the predictions."""
    folder.mkdir(parents=True, exist_ok=True)
    focus = Focus.of(tables, dataset)
    with styled():
        for item in figures_for(facts):
            save(draw(item, tables, focus, dataset), folder / item.name)


def draw(item: Item, tables: dict[str, pd.DataFrame], focus: Focus, dataset: Dataset) -> Figure:
    """Call it inside `styled()`."""
    about: dict[str, Any] = {"focus": focus, "outcome": dataset.outcome}
    plots: dict[str, Callable[[pd.DataFrame], Figure]] = {
        "alternatives": paths.alternatives,
        "calibration": partial(
            performance.calibration, curves=tables.get("calibration_curve"), **about
        ),
        "deferral": partial(deferral.deferral, **about),
        "deferral_shaped": deferral.deferral_shaped,
        "density_by_size": paths.density_by_size,
        "divergence": paths.divergence,
        "effects": partial(model.effects, focus=focus, dataset=dataset),
        "error_by_variance": deferral.error_by_variance,
        "excursion": grids.excursion,
        "explanatory_power": partial(
            paths.explanatory_power, size_choice=tables.get("size_choice")
        ),
        "feature_gains": partial(model.feature_gains, focus=focus),
        "feature_profiles": deferral.feature_profiles,
        "hmc_path": paths.divergence_and_density,
        "incidence": partial(performance.incidence, focus=focus),
        "net_benefit": partial(performance.net_benefit, focus=focus),
        "projection_path": paths.divergence_and_density,
        "quality_by_cost": paths.quality_by_cost,
        "risk_coverage": partial(deferral.risk_coverage, **about),
        "search_overfit": paths.search_overfit,
        "selections": grids.selections,
        "stability": grids.stability,
        "summary": performance.summary,
        "training_curves": training.training_curves,
    }
    table = tables[item.table]
    return plots[item.name](table) if len(table) else notice("This study gave no such result.")
