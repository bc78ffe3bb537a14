"""Time and memory of the GP's fit and whole path, against rows and features.

Prints a JSON line for each table. `seconds` is CPU time, `quality` is the suggested submodel's test
density, and `peak_mb` is the peak of a process that ran only that table.
"""

from collections.abc import Callable

import numpy as np
import scaling

from varsure.methods.gp.gp_settings import ProjectionSettings
from varsure.methods.gp.model.full import log_densities
from varsure.methods.gp.projection.path import Projector
from varsure.selection.units import Units
from varsure.tables.prices import Prices


def prepare(x: np.ndarray, y: np.ndarray, rows: int) -> Callable[[], dict]:
    # Imported late, so that only the measured process holds TensorFlow.
    from varsure.methods.gp.model.fitting import fit_gp

    settings, units = (
        ProjectionSettings(),
        Units.of(np.arange(x.shape[1]), Prices(np.ones(x.shape[1]))),
    )

    def fit() -> dict:
        full = fit_gp(x[:rows], y[:rows], True, settings)
        step = Projector(full, units, settings, 0, x[rows:]).select().choice.step
        density = float(np.exp(log_densities(y[rows:], step.predicted, step.link).mean()))
        return {"quality": round(density, 4), "suggested": step.size}

    return fit


if __name__ == "__main__":
    scaling.main("varsure GP", prepare)
