"""How much a search overfits, by repeating the fit and the search inside the training rows."""

import numpy as np
import pandas as pd

from varsure.core.seeds import derive_seed
from varsure.projection.fitting import fit_gp
from varsure.projection.full import log_densities
from varsure.projection.path import GPStep, Projector
from varsure.tables.splitting import inner_folds

__all__ = ["validate_search"]

FOLDS = 5


def validate_search(
    projector: Projector, path: list[GPStep], patients: np.ndarray, seed: int
) -> pd.DataFrame:
    """Two cross-validated mean log densities for each size of `path`.

    Both project a full model fitted without the scored rows. `lpd_search` keeps the subsets of
    `path`, whose search saw those rows, and `lpd_validated` searches again without them.
    """
    full, units, settings = projector.full, projector.units, projector.settings
    x, y, binary = full.inputs.x, full.y, full.link.probit
    totals = np.zeros((len(path), 2))
    for fit, held in inner_folds(
        y if binary else None, patients, FOLDS, derive_seed(seed, "search")
    ):
        inner = Projector(fit_gp(x[fit], y[fit], binary, settings), units, settings, seed, x[held])
        own, candidate = inner.select().path, None
        for total, step in zip(totals, path, strict=True):
            candidate = inner.latent.project(step.subset, candidate)
            # Features that go together can make a fold skip a size: take the next one down.
            searched = next(other for other in own if other.size <= step.size)
            scored = inner.step(candidate), searched
            total += [log_densities(y[held], s.predicted, s.link).sum() for s in scored]
    table = pd.DataFrame(totals / len(y), columns=["lpd_search", "lpd_validated"])
    return table.assign(size=[step.size for step in path])[["size", *table]]
