"""The leakage audit's predictions: from the mask alone, from the selected values, and from both.

Everything is fitted on training rows and scored on test rows. `evaluation.leakage` turns the
scores into intervals and verdicts.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from varsure.data.folds import FINAL, Fold
from varsure.data.results import MethodResult, log_density
from varsure.data.seeds import derive_seed
from varsure.invase.batches import encode_target, stackable, target_scale
from varsure.invase.exported import forward
from varsure.invase.masks import selected_features
from varsure.invase.outputs import Bernoulli, Categorical, Gaussian, Output
from varsure.invase.probes import BATCH_ROWS, Evaluator, Probes
from varsure.invase.training import train

__all__ = ["run"]

logger = logging.getLogger(__name__)

_OUTPUTS: dict[str, Output] = {
    "binary": Bernoulli(),
    "multiclass": Categorical(),
    "regression": Gaussian(min_variance=1e-3),
}
_PROBES = ("mask", "values", "both")


@dataclass(frozen=True)
class _Selection:
    """One method's masks on one fold, and the evaluator's raw output. Training rows come first."""

    method: str
    fold: Fold
    mask: np.ndarray
    evaluated: np.ndarray

    def probe_rows(self, probe: str) -> np.ndarray:
        """What a probe may not see is zero, and so is a mask that never changes."""
        centred = self.mask - self.mask[: len(self.fold.y_train)].mean(axis=0, dtype=np.float32)
        return np.hstack([self.evaluated * (probe != "mask"), centred * (probe != "values")])


def run(folds: Sequence[Fold], selections: pd.DataFrame, accelerator: str = "cpu") -> MethodResult:
    """`leakage_scores`: a row for each test row of each method in `selections`."""
    scores = []
    for stack in stackable([fold for fold in folds if fold.split != FINAL], BATCH_ROWS):
        for steps in sorted({_evaluator_steps(fold) for fold in stack}):
            alike = [fold for fold in stack if _evaluator_steps(fold) == steps]
            scores += _audit(alike, steps, selections, accelerator)
    columns = ["method", "split", "row", "y", "gain"]
    return MethodResult(
        {
            "leakage_scores": pd.concat(scores, ignore_index=True)
            if scores
            else pd.DataFrame(columns=columns)
        }
    )


def _evaluator_steps(fold: Fold) -> int:
    return 600 * 2 ** sum(len(fold.y_train) >= rows for rows in (1000, 2000, 4000))


def _audit(
    folds: list[Fold], steps: int, selections: pd.DataFrame, accelerator: str
) -> list[pd.DataFrame]:
    output = _OUTPUTS[folds[0].task]
    logger.info("audit: training %d evaluators for %d steps", len(folds), steps)
    evaluator = Evaluator(folds, output, steps)
    train(evaluator, accelerator)
    audited = [
        _evaluate(str(method), fold, rows, evaluator.network.export(member))
        for member, fold in enumerate(folds)
        for method, rows in selections[selections["split"] == fold.split].groupby("method")
    ]
    members = [(selection, probe) for selection in audited for probe in _PROBES]
    # A fold's probes share a seed, so that they differ only by what they see.
    probes = Probes(
        [derive_seed(selection.fold.seed, "probe") for selection, _ in members],
        [
            selection.probe_rows(probe)[: len(selection.fold.y_train)]
            for selection, probe in members
        ],
        [encode_target(selection.fold, selection.fold.y_train) for selection, _ in members],
        output,
    )
    train(probes, accelerator)
    weights = (probes.network.export(member) for member in range(len(members)))
    return [_scores(s, {probe: next(weights) for probe in _PROBES}, output) for s in audited]


def _evaluate(method: str, fold: Fold, rows: pd.DataFrame, weights: dict) -> _Selection:
    order = [("train", fold.train_rows), ("test", fold.test_rows)]
    in_order = pd.concat(rows[rows["role"] == role].set_index("row").loc[at] for role, at in order)
    mask = selected_features(in_order, len(fold.feature_names))
    values = np.vstack([fold.x_train, fold.x_test]) * mask[:, fold.feature_of_column]
    evaluated = forward(weights, "evaluator", np.hstack([values, mask], dtype=np.float32))
    return _Selection(method, fold, mask, evaluated)


def _scores(selection: _Selection, weights: dict[str, dict], output: Output) -> pd.DataFrame:
    fold = selection.fold
    test = slice(len(fold.y_train), None)
    centre, scale = target_scale(fold)
    raw = {"evaluator": selection.evaluated[test]}
    for probe in _PROBES:
        rows = selection.probe_rows(probe)[test]
        raw[probe] = rows[:, : raw["evaluator"].shape[1]] + forward(weights[probe], "probe", rows)

    def predicted(source: str) -> tuple[np.ndarray, np.ndarray | None]:
        mean, variance = output.moments(raw[source].astype(float))
        value = mean if fold.task == "multiclass" else mean[:, 0] * scale + centre
        return value, variance * scale**2 if fold.task == "regression" else None

    with_mask, without = (log_density(fold.y_test, *predicted(p)) for p in ("both", "values"))
    columns = {"row": fold.test_rows, "y": fold.y_test, "gain": with_mask - without}
    for source in ("mask", "evaluator"):
        per_target = predicted(source)[0].reshape(len(fold.y_test), -1).T
        columns |= {f"{source}_{target}": value for target, value in enumerate(per_target)}
    return pd.DataFrame({"method": selection.method, "split": fold.split, **columns})
