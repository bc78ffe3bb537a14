"""How much a search overfits, by repeating the fit and the search inside the training rows."""

import numpy as np
import pandas as pd

from varsure.core.seeds import derive_seed
from varsure.methods.gp.algebra.kernel import Kernel
from varsure.methods.gp.model.fitting import fit_gp
from varsure.methods.gp.model.full import log_densities
from varsure.methods.gp.projection.path import GPStep, Projector
from varsure.tables.splitting import inner_folds

__all__ = ["validate_search"]

FOLDS = 5


def validate_search(
    projector: Projector,
    path: list[GPStep],
    patients: np.ndarray,
    seed: int,
    kernel: Kernel | None = None,
) -> pd.DataFrame:
    """Two cross-validated mean log densities for each size of `path`.

    Both project a full model fitted without the scored rows. `lpd_search` keeps the subsets of
    `path`, whose search saw those rows, and `lpd_validated` searches again without them.
    """
    full, units, settings = projector.full, projector.units, projector.settings
    x, y, binary = full.inputs.x, full.y, full.link.probit
    totals = np.zeros((len(path), 2))
    strata = y if binary else None
    for fit, held in inner_folds(strata, patients, FOLDS, derive_seed(seed, "search")):
        model = fit_gp(x[fit], y[fit], binary, settings, kernel)
        inner = Projector(model, units, settings, seed, x[held])
        fold_path, subsets = inner.select().path, [step.subset for step in path]
        for total, step in zip(totals, inner.along(subsets), strict=True):
            # Features that go together can make a fold skip a size: take the next one down.
            searched = next(other for other in fold_path if other.size <= step.size)
            total += [log_densities(y[held], s.predicted, s.link).sum() for s in (step, searched)]
    table = pd.DataFrame(totals / len(y), columns=["lpd_search", "lpd_validated"])
    return table.assign(size=[step.size for step in path])[["size", *table]]
