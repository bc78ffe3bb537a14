"""The HMC job of a study: the slides' excursion, averaged over draws of the hyperparameters."""

import logging
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from varsure.core.seeds import derive_seed
from varsure.data.csvfiles import join_features
from varsure.methods.base.results import MethodResult
from varsure.methods.gp.gp_job import fit_full
from varsure.methods.gp.gp_settings import HmcSettings, ProjectionSettings
from varsure.methods.gp.hmc.diagnostics import complaints, diagnose
from varsure.methods.gp.hmc.posterior import evidence_on
from varsure.methods.gp.hmc.sampler import sample
from varsure.methods.gp.model.full import FullModel, log_densities
from varsure.methods.gp.projection.objectives import MeanObjective
from varsure.methods.gp.projection.path import GPStep, Projector
from varsure.selection.searches import downward
from varsure.selection.units import units_of
from varsure.tables.folds import FINAL, Fold

__all__ = ["run"]

logger = logging.getLogger(__name__)

DIAGNOSTIC_COLUMNS = ["split", "parameter", "r_hat", "ess_bulk", "divergences"]
PATH_COLUMNS = ["split", "size", "features", "kl", "lpd_projected"]


def run(folds: Sequence[Fold], gp: ProjectionSettings, settings: HmcSettings) -> MethodResult:
    diagnostics, path = [], []
    for fold in (fold for fold in folds if fold.split != FINAL):
        full = fit_full(fold, gp)
        chains = sample(full, settings, derive_seed(fold.seed, "hmc"))
        logger.info("HMC, split %d: %.0f%% accepted.", fold.split, 100 * chains.acceptance)
        table = diagnose(chains, _parameter_names(fold))
        if found := complaints(table):
            logger.warning(
                "warning: HMC, split %d: %s. Distrust hmc_path, and raise draws (now %d).",
                *(fold.split, "; ".join(found), settings.draws),
            )
        diagnostics += [(fold.split, *row) for row in table.itertuples(index=False)]
        path += _path_rows(fold, full, chains.thinned(settings.projected_draws), gp)
    tables = {"hmc_diagnostics": pd.DataFrame(diagnostics, columns=DIAGNOSTIC_COLUMNS)}
    return MethodResult(tables | {"hmc_path": pd.DataFrame(path, columns=PATH_COLUMNS)})


def _parameter_names(fold: Fold) -> list[str]:
    """The hyperparameters' names, in the order of `theta`. A category's columns are numbered."""
    names = ["signal variance", "noise variance"]
    for column, feature in enumerate(fold.feature_of_column):
        same = fold.feature_of_column == feature
        level = f" ({same[: column + 1].sum()})" if same.sum() > 1 else ""
        names += [f"length-scale of {fold.feature_names[feature]}{level}"]
    return names


def _path_rows(
    fold: Fold, full: FullModel, draws: np.ndarray, gp: ProjectionSettings
) -> list[tuple]:
    evidence, units = evidence_on(full, full.inputs), units_of(fold)
    models = map(evidence.model_at, draws)
    projectors = [Projector(model, units, gp, fold.seed, fold.x_test) for model in models]
    rows = []
    for candidate in downward(MeanObjective([projector.latent for projector in projectors])):
        steps = [p.step(p.latent.project(candidate.subset)) for p in projectors]
        names = join_features(fold.feature_names[feature] for feature in steps[0].features)
        kl, lpd = np.mean([step.kl for step in steps]), mixture_log_densities(fold.y_test, steps)
        rows += [(fold.split, steps[0].size, names, float(kl), float(lpd.mean()))]
    return rows


def mixture_log_densities(y: np.ndarray, steps: Sequence[GPStep]) -> np.ndarray:
    """log of the mean over draws of p(y | that draw's submodel), per row."""
    each = [log_densities(y, step.predicted, step.link) for step in steps]
    return logsumexp(each, axis=0) - np.log(len(steps))
