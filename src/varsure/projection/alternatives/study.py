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

from varsure.core.csvfiles import join_features
from varsure.core.seeds import derive_seed
from varsure.methods.base.results import MethodResult
from varsure.outcomes.divergences import Moments
from varsure.projection.alternatives.jumps import reversible_jump
from varsure.projection.alternatives.lindley import best_subsets, fit_linear
from varsure.projection.alternatives.relevance import ard, predictive_comparison
from varsure.projection.alternatives.settings import AlternativesSettings
from varsure.projection.full import FullModel, log_densities
from varsure.projection.path import Projector
from varsure.projection.settings import ProjectionSettings, SearchName
from varsure.projection.study import fit_full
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
    full = fit_full(fold, gp)
    comparison = _Comparison(fold, full, gp)
    others = [search for search in settings.searches if search != gp.search]
    approaches: dict[str, Callable[[], Path]] = {
        "projection": partial(comparison.projection, gp.search),
        **{f"projection_{search}": partial(comparison.projection, search) for search in others},
        "ard": comparison.ard,
        "predictive_comparison": comparison.predictive_comparison,
        "reversible_jump": partial(comparison.reversible_jump, settings.jump_steps),
        "lindley": comparison.lindley,
        "lindley_linear": comparison.lindley_linear,
    }
    for approach, find_path in approaches.items():
        started = time.process_time()
        path = find_path()
        seconds = time.process_time() - started
        logger.info("Alternatives, split %d: %s took %.1f s.", fold.split, approach, seconds)
        for subset, predicted in path:
            features = comparison.units.features(subset)
            names = join_features(fold.feature_names[feature] for feature in features)
            lpd = float(log_densities(fold.y_test, predicted, full.link).mean())
            yield approach, fold.split, len(features), names, lpd, seconds


class _Comparison:
    """The approaches on one fold. They share the full model and no other work."""

    def __init__(self, fold: Fold, full: FullModel, gp: ProjectionSettings) -> None:
        self.fold, self.full, self.gp, self.units = fold, full, gp, units_of(fold)

    def projection(self, search: SearchName) -> Path:
        projector = self._projector(self.gp.model_copy(update={"search": search}))
        return [(step.subset, step.predicted) for step in projector.select().path]

    def ard(self) -> Path:
        return self._nested(np.argsort(-ard(self.full, self.units), kind="stable"))

    def predictive_comparison(self) -> Path:
        predictor, link = self.full.predictor(), self.full.link
        comparisons = predictive_comparison(
            lambda x: link(*predictor(x))[0], self.fold.x_train, self.units, self._rng("comparison")
        )
        return self._nested(np.argsort(-comparisons, kind="stable"))

    def reversible_jump(self, steps: int) -> Path:
        sketch = self._projector(self.gp).sketch
        return self._nested(reversible_jump(sketch, self.units, steps, self._rng("jump")).ranking())

    def lindley(self) -> Path:
        return self._projected([subset for subset, _ in self.lindley_linear()])

    def lindley_linear(self) -> Path:
        fold, units = self.fold, self.units
        model = fit_linear(fold.x_train, fold.y_train, self.full.link.probit)
        # With `together`, two numbers of units can be one number of features: the better stays.
        subsets = sorted(best_subsets(model, units), key=lambda s: -model.loss(units.columns(s)))
        by_size = sorted({len(units.features(s)): s for s in subsets}.items(), reverse=True)
        return [(s, model.predict(units.columns(s), fold.x_test)) for _, s in by_size]

    def _nested(self, ranking: np.ndarray) -> Path:
        """The leading units of `ranking`, in the numbers that the downward search visits."""
        ranking = ranking[~self.units.kept[ranking]]
        counts = [len(ranking)]
        while count := counts[-1]:
            counts += [max(WIDEST, count // 2) if count > WIDEST else count - 1]
        return self._projected([frozenset(ranking[:count].tolist()) for count in counts])

    def _projected(self, subsets: list[Subset]) -> Path:
        projector, candidate, path = self._projector(self.gp), None, []
        for subset in subsets:
            candidate = projector.latent.project(subset, candidate)
            path += [(subset, projector.step(candidate).predicted)]
        return path

    def _projector(self, gp: ProjectionSettings) -> Projector:
        return Projector(self.full, self.units, gp, self.fold.seed, self.fold.x_test)

    def _rng(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng(derive_seed(self.fold.seed, purpose))
