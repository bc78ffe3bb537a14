"""The comparison job of a study: each approach's subsets, scored on the same test rows.

Every approach's subsets are scored by projecting the same full GP onto them, so that the scores
differ by the choice of features alone. `lindley_linear` is the exception: it is Lindley's method
whole, predicting with its own linear model.
"""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd

from varsure.core.seeds import derive_seed
from varsure.data.csvfiles import join_features
from varsure.methods.base.results import MethodResult
from varsure.methods.gp.alternatives.jumps import reversible_jump
from varsure.methods.gp.alternatives.lindley import best_subsets, fit_linear
from varsure.methods.gp.alternatives.relevance import ard, predictive_comparison
from varsure.methods.gp.gp_job import fit_full
from varsure.methods.gp.gp_settings import AlternativesSettings, ProjectionSettings, SearchName
from varsure.methods.gp.model.full import FullModel, log_densities
from varsure.methods.gp.projection.path import Projector
from varsure.outcomes.divergences import Moments
from varsure.selection.searches import WIDEST
from varsure.selection.units import Subset, units_of
from varsure.tables.folds import FINAL, Fold

__all__ = ["run"]

logger = logging.getLogger(__name__)

COLUMNS = ["approach", "split", "size", "features", "lpd", "seconds"]

Path = list[tuple[Subset, Moments]]
"""Subsets, the largest first, each with its predictions for the test rows."""


def run(
    folds: Sequence[Fold], gp: ProjectionSettings, settings: AlternativesSettings
) -> MethodResult:
    rows = [row for fold in folds if fold.split != FINAL for row in _rows(fold, gp, settings)]
    return MethodResult({"alternatives": pd.DataFrame(rows, columns=COLUMNS)})


def _rows(fold: Fold, gp: ProjectionSettings, settings: AlternativesSettings) -> Iterator[tuple]:
    """`seconds` is the processor time of an approach's whole path, the full GP's fit left out."""
    full, units = fit_full(fold, gp), units_of(fold)
    for approach, find_path in _approaches(fold, full, gp, settings).items():
        started = time.process_time()
        path = find_path()
        seconds = time.process_time() - started
        logger.info("Alternatives, split %d: %s took %.1f s.", fold.split, approach, seconds)
        for subset, predicted in path:
            features = units.features(subset)
            names = join_features(fold.feature_names[feature] for feature in features)
            lpd = float(log_densities(fold.y_test, predicted, full.link).mean())
            yield approach, fold.split, len(features), names, lpd, seconds


def _approaches(
    fold: Fold, full: FullModel, gp: ProjectionSettings, settings: AlternativesSettings
) -> dict[str, Callable[[], Path]]:
    """Each approach's search, by name. They share the full model and no other work."""
    x, units = fold.x_train, units_of(fold)
    rng = {k: np.random.default_rng(derive_seed(fold.seed, k)) for k in ("comparison", "jump")}

    def projector(search: SearchName = gp.search) -> Projector:
        settings = gp.model_copy(update={"search": search})
        return Projector(full, units, settings, fold.seed, fold.x_test)

    def searched(search: SearchName) -> Path:
        return [(step.subset, step.predicted) for step in projector(search).select().path]

    def projected(subsets: list[Subset]) -> Path:
        return [(step.subset, step.predicted) for step in projector().along(subsets)]

    def nested(ranking: np.ndarray) -> Path:
        """The leading units of `ranking`, in the numbers that the downward search visits."""
        ranking = ranking[~units.kept[ranking]]
        counts = [len(ranking)]
        while count := counts[-1]:
            counts += [max(WIDEST, count // 2) if count > WIDEST else count - 1]
        return projected([frozenset(ranking[:count].tolist()) for count in counts])

    def compared() -> Path:
        latent, stream = full.predictor(), rng["comparison"]
        size = predictive_comparison(lambda x: full.link(*latent(x))[0], x, units, stream)
        return nested(np.argsort(-size, kind="stable"))

    def lindley() -> Path:
        model = fit_linear(x, fold.y_train, full.link.probit)
        # With `together`, two numbers of units can be one number of features: the better stays.
        subsets = sorted(best_subsets(model, x, units), key=lambda s: -model.loss(units.columns(s)))
        by_size = sorted({len(units.features(s)): s for s in subsets}.items(), reverse=True)
        return [(s, model.predict(units.columns(s), fold.x_test)) for _, s in by_size]

    return {
        "projection": partial(searched, gp.search),
        **{f"projection_{s}": partial(searched, s) for s in settings.searches if s != gp.search},
        "ard": lambda: nested(np.argsort(-ard(full, units), kind="stable")),
        "predictive_comparison": compared,
        "reversible_jump": lambda: nested(
            reversible_jump(projector().sketch, units, settings.jump_steps, rng["jump"]).ranking()
        ),
        "lindley": lambda: projected([subset for subset, _ in lindley()]),
        "lindley_linear": lindley,
    }
