"""The slides' excursion against a GP refitted on the same features, at fixed sizes."""

from collections.abc import Collection, Iterator

from varsure.methods.gp.gp_job import fit_full
from varsure.methods.gp.gp_settings import ProjectionSettings
from varsure.methods.gp.model.fitting import refit_gp
from varsure.methods.gp.model.full import log_densities
from varsure.methods.gp.projection.path import Projector
from varsure.selection.units import units_of
from varsure.tables.folds import Fold

__all__ = ["projection_gains"]


def projection_gains(
    fold: Fold, settings: ProjectionSettings, sizes: Collection[float]
) -> Iterator[tuple[int, float]]:
    """(size, mean test log density projected less refitted), for the sizes that drop a feature."""
    full = fit_full(fold, settings)
    for step in Projector(full, units_of(fold), settings, fold.seed, fold.x_test).excursion():
        if step.size in sizes and step.size < len(fold.feature_names):
            refit = refit_gp(full, step.columns, settings)
            refitted = refit.link(*refit.predictor(step.columns)(fold.x_test))
            gain = log_densities(fold.y_test, step.predicted, full.link)
            gain -= log_densities(fold.y_test, refitted, full.link)
            yield step.size, float(gain.mean())
