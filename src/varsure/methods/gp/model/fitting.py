"""Fit a GP: where its hyperparameters start, and which of their modes it settles on."""

import logging
from dataclasses import replace

import numpy as np

from varsure.methods.gp.algebra.inputs import Inputs
from varsure.methods.gp.algebra.kernel import SCALES, VARIANCE, Kernel, restrict
from varsure.methods.gp.gp_settings import ProjectionSettings
from varsure.methods.gp.model.evidence import SWITCHED_OFF, evidence_for
from varsure.methods.gp.model.full import FullModel
from varsure.methods.gp.model.optimiser import Optimiser, kernel_of
from varsure.selection.score_tests import missed_columns, silent_columns, standing_out

__all__ = ["fit_gp", "refit_gp"]

logger = logging.getLogger(__name__)

PILOT_ROWS = 5000
"""FIC first settles on about this many rows, so that a longer table needs only a few steps."""
ROWS_PER_SCALE = 10
"""With fewer rows per column than this, a length-scale for each would be fitted to noise."""
MOST_RESTARTS = 6
FALSE_ALARMS = 0.2
"""The chance, in each round, of a restart that only noise called for."""
SILENT_SHARE = 1 / 3
"""Where fewer columns than this show no sign of an effect, those get the benefit of the doubt."""
SILENT_WORTH = 1.0
"""The nats of evidence that the silent columns must bring between them, to stay switched on."""


def fit_gp(
    x: np.ndarray,
    y: np.ndarray,
    binary: bool,
    settings: ProjectionSettings,
    kernel: Kernel | None = None,
) -> FullModel:
    """`x` is standardised. `y` is 0 or 1 if `binary`, and otherwise in any units."""
    rows, kernel = _pilot_rows(y, binary), kernel or kernel_of(settings.kernel)
    if len(y) > settings.exact_rows:
        logger.info("%d rows are more than exact_rows, so FIC takes over.", len(y))
    optimiser = Optimiser(binary, kernel, len(y) <= settings.exact_rows, settings.inducing_points)
    if _is_wide(len(rows), x.shape[1]):
        optimiser = replace(optimiser, shared=tuple(range(x.shape[1])))
    optimiser, model = _with_restarts(optimiser, x[rows], y[rows])
    if binary:
        optimiser, model = _without_silent_columns(optimiser, model)
    return model if len(rows) == len(y) else optimiser.polish(x, y, model.theta)


def refit_gp(full: FullModel, columns: np.ndarray, settings: ProjectionSettings) -> FullModel:
    """A GP fitted to the data on `columns` alone. The full model is only its starting point."""
    x, y, binary = full.inputs.x[:, columns], full.y, full.link.probit
    rows, theta = _pilot_rows(y, binary), restrict(full.theta, columns)
    if _is_wide(len(rows), len(columns)):
        return fit_gp(x, y, binary, settings)
    is_exact = len(y) <= settings.exact_rows
    optimiser = Optimiser(binary, full.inputs.kernel, is_exact, settings.inducing_points)
    if len(rows) == len(y):
        return optimiser.fit(x, y, theta, full.sites)[0]
    return optimiser.polish(x, y, optimiser.fit(x[rows], y[rows], theta, None)[0].theta)


def _with_restarts(
    optimiser: Optimiser, x: np.ndarray, y: np.ndarray
) -> tuple[Optimiser, FullModel]:
    """Fit, and fit again for as long as the residuals show an effect that was missed.

    From long length-scales a GP is nearly linear, so a curved or joint effect gives it no slope.
    """
    start = evidence_for(Inputs(x), y, optimiser.binary).prior.mode
    best, height = optimiser.fit(x, y, start, None)
    for _ in range(MOST_RESTARTS):
        residuals, shared = y - best.left_out()[0], np.array(optimiser.shared, dtype=int)
        missed = missed_columns(x, residuals, FALSE_ALARMS)
        freed = np.union1d(missed, shared[standing_out(x[:, shared], residuals, FALSE_ALARMS)])
        if not len(freed):
            break
        theta = best.theta.copy()
        if len(missed):
            # Short enough to bend, and a little longer the more columns must share the distance.
            longest = 0.7 + 0.3 * np.log(len(missed))
            theta[SCALES][missed] = np.minimum(theta[SCALES][missed], longest)
            theta[VARIANCE] = min(theta[VARIANCE], 1.5)
        freer = replace(optimiser, shared=tuple(np.setdiff1d(shared, freed)))
        other, other_height = freer.fit(x, y, theta, best.sites)
        if other_height < height + 1:
            break
        optimiser, best, height = freer, other, other_height
    return optimiser, best


def _without_silent_columns(optimiser: Optimiser, model: FullModel) -> tuple[Optimiser, FullModel]:
    """A classifier with the columns that show no sign of an effect switched off, if it is as good.

    Each useless column keeps a faint chance effect, and on a few hundred rows these add up to more
    than a projection may lose. Switching every column off by default, as in regression, would cost
    a table of many weak or correlated features its accuracy.
    """
    x, y = model.inputs.x, model.y
    silent = silent_columns(x, y, FALSE_ALARMS)
    if not SILENT_SHARE * x.shape[1] <= len(silent) < x.shape[1]:
        return optimiser, model
    # Columns with one length-scale have one prior.
    off = np.union1d(silent, optimiser.shared).astype(int)
    theta, usual = model.theta.copy(), evidence_for(model.inputs, y, True).prior.mode[SCALES]
    # A column that the fit found a use for keeps its start, so that the data can insist on it.
    idle = off[theta[SCALES][off] > usual[off]]
    theta[SCALES][idle] = usual[idle] + SWITCHED_OFF
    sparser = replace(optimiser, off=tuple(off))
    other, _ = sparser.fit(x, y, theta, model.sites)
    if _log_evidence(other) < _log_evidence(model) - SILENT_WORTH:
        return optimiser, model
    return sparser, other


def _log_evidence(model: FullModel) -> float:
    evidence = evidence_for(model.inputs, model.y, model.link.probit, model.sites)
    return evidence.log_likelihood(model.theta)[0]


def _is_wide(rows: int, columns: int) -> bool:
    return columns > max(10, rows / ROWS_PER_SCALE)


def _pilot_rows(y: np.ndarray, binary: bool) -> np.ndarray:
    """Evenly spread rows. Each class may fill half of them, so that a rare one is kept whole."""
    if len(y) <= PILOT_ROWS:
        return np.arange(len(y))
    parts = [np.flatnonzero(y == label) for label in (0, 1)] if binary else [np.arange(len(y))]
    chosen = []
    for part in parts:
        count = min(len(part), PILOT_ROWS // len(parts))
        chosen.append(part[np.arange(count) * len(part) // count])
    return np.sort(np.concatenate(chosen))
