"""How well INVASE's variance finds errors: with shaping against without, and against the margin."""

from collections.abc import Iterator, Sequence
from pkgutil import resolve_name

import numpy as np

from varsure.evaluation.scoring.metrics import auc_roc
from varsure.methods.invase.inference import predict
from varsure.methods.invase.invase_settings import PaperSettings
from varsure.outcomes.cases import Cases, Prediction
from varsure.papers.replication.questions import FITS, MARGIN, SHAPING
from varsure.tables.folds import Fold

__all__ = ["differences"]


def differences(
    folds: Sequence[Fold], settings: PaperSettings, accelerator: str = "cpu"
) -> Iterator[tuple[str, int, float]]:
    """(claim, draw, difference). Every ω has the same rows, first weights and random draws."""
    by_variance, by_margin = {}, {}
    for weight in (0.0, *SHAPING.values):
        shaped = settings.model_copy(update={"shaping_weight": weight})
        models, _ = resolve_name(FITS["invase"])(folds, shaped, "invase_shaped", accelerator)
        aurocs = [_aurocs(fold, predict(models[fold.split], fold.x_test)) for fold in folds]
        by_variance[weight], by_margin[weight] = np.transpose(aurocs)
    gains = {SHAPING.claim(w): by_variance[w] - by_variance[0] for w in SHAPING.values}
    gains |= {MARGIN.claim(w): by_variance[w] - by_margin[w] for w in MARGIN.values}
    for claim, values in gains.items():
        yield from ((claim, fold.split, value) for fold, value in zip(folds, values, strict=True))


def _aurocs(fold: Fold, prediction: Prediction) -> list[float]:
    """The variance's and the margin's AUROC for the test errors, or NaN if there is no error."""
    risk, variance = prediction.value, prediction.uncertainty
    wrong, once = fold.outcome.loss(Cases(fold.y_test, risk, variance)), np.ones((1, len(risk)))
    with np.errstate(invalid="ignore"):
        return [auc_roc(wrong, score)(once)[0] for score in (variance, risk * (1 - risk))]
