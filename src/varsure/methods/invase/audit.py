"""The leakage audit's predictions: from the mask alone, from the selected values, and from both.

Everything is fitted on training rows and scored on test rows. `evaluation.leakage` turns the
scores into intervals and verdicts.
"""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from varsure.core.seeds import derive_seed
from varsure.core.thinning import thinned
from varsure.methods.base.results import MethodResult
from varsure.methods.invase.probes import BATCH_ROWS, Evaluator, Probes
from varsure.methods.networks.batches import encode_target, stackable
from varsure.methods.networks.masks import selected_features
from varsure.methods.networks.outputs import OUTPUTS, Gaussian, Output
from varsure.methods.networks.training import train
from varsure.outcomes.cases import Cases, Prediction
from varsure.tables.folds import FINAL, Fold

__all__ = ["run"]

logger = logging.getLogger(__name__)

_PROBES = ("mask", "values", "both")
# These bound the probes' memory: rows of each side of a split, and features over all folds.
_PROBED_ROWS = 4000
_FEATURES_AT_ONCE = 400


@dataclass(frozen=True)
class _Side:
    """A method's masks on the training or the test rows, and the evaluator's raw output."""

    rows: np.ndarray
    y: np.ndarray
    mask: np.ndarray
    evaluated: np.ndarray


@dataclass(frozen=True)
class _Selection:
    method: str
    fold: Fold
    train: _Side
    test: _Side

    def probe_rows(self, probe: str, side: _Side) -> np.ndarray:
        """What a probe may not see is zero, and so is a mask that never changes."""
        centred = side.mask - self.train.mask.mean(axis=0)
        seen = [side.evaluated * (probe != "mask"), centred * (probe != "values")]
        return np.hstack(seen, dtype=np.float32)


def run(folds: Sequence[Fold], selections: pd.DataFrame, accelerator: str = "cpu") -> MethodResult:
    """`leakage_scores`, for the test rows of each method in `selections`.

    `gain` is the log density that the mask adds. `mask_<k>` and `evaluator_<k>` are the
    predictions from the mask alone and from the selected values, one for each target.
    """
    selected = set(selections["split"]) - {FINAL}
    stacks = stackable([fold for fold in folds if fold.split in selected], BATCH_ROWS)
    scores = [rows for stack in stacks for rows in _audit(stack, selections, accelerator)]
    nothing = pd.DataFrame(columns=["method", "split", "row", "y", "gain"])
    return MethodResult({"leakage_scores": pd.concat(scores or [nothing], ignore_index=True)})


def _audit(folds: list[Fold], selections: pd.DataFrame, accelerator: str) -> Iterator[pd.DataFrame]:
    name = folds[0].outcome.output
    evaluator = Evaluator(folds, OUTPUTS[name]() if name else Gaussian(min_variance=1e-3))
    logger.info("audit: training %d evaluators for %d steps", len(folds), evaluator.steps)
    train(evaluator, accelerator)
    at_once = max(1, _FEATURES_AT_ONCE // evaluator.features)
    for start in range(0, len(folds), at_once):
        audited = [
            _evaluate(str(method), rows, fold, evaluator, member)
            for member, fold in enumerate(folds[start : start + at_once], start)
            for method, rows in selections[selections["split"] == fold.split].groupby("method")
        ]
        yield from _probe(audited, evaluator.output, accelerator)


def _evaluate(
    method: str, selections: pd.DataFrame, fold: Fold, evaluator: Evaluator, member: int
) -> _Selection:
    def side(role: str, rows: np.ndarray, x: np.ndarray, y: np.ndarray) -> _Side:
        rows, x, y = (thinned(part, _PROBED_ROWS) for part in (rows, x, y))
        by_row = selections[selections["role"] == role].set_index("row")
        mask = selected_features(by_row.loc[rows], evaluator.features)
        return _Side(rows, y, mask, evaluator.raw(member, x, mask))

    training = side("train", fold.train_rows, fold.x_train, fold.y_train)
    test = side("test", fold.test_rows, fold.x_test, fold.y_test)
    return _Selection(method, fold, training, test)


def _probe(audited: list[_Selection], output: Output, accelerator: str) -> Iterator[pd.DataFrame]:
    members = list(product(audited, _PROBES))
    # A fold's probes share a seed, so that they differ only by what they see.
    probes = Probes(
        [derive_seed(selection.fold.seed, "probe") for selection, _ in members],
        [selection.probe_rows(probe, selection.train) for selection, probe in members],
        [encode_target(selection.fold, selection.train.y) for selection, _ in members],
        output,
    )
    train(probes, accelerator)
    for position, selection in enumerate(audited):
        raw = {
            probe: probes.raw(member, selection.probe_rows(probe, selection.test))
            for member, probe in enumerate(_PROBES, position * len(_PROBES))
        }
        yield _scores(selection, raw | {"evaluator": selection.test.evaluated}, output)


def _scores(selection: _Selection, raw: dict[str, np.ndarray], output: Output) -> pd.DataFrame:
    fold, test = selection.fold, selection.test
    outcome, (centre, scale) = fold.outcome, fold.outcome.scale(fold.y_train)

    def predicted(source: str) -> Cases:
        mean, variance = output.moments(raw[source].astype(float))
        value = outcome.value(mean) * scale + centre
        return outcome.cases(test.y, Prediction(value, variance * scale**2, test.mask))

    with_mask, without = (outcome.log_density(predicted(probe)) for probe in ("both", "values"))
    columns = {"row": test.rows, "y": test.y, "gain": with_mask - without}
    for source in ("mask", "evaluator"):
        per_target = predicted(source).value.reshape(len(test.y), -1).T
        columns |= {f"{source}_{target}": value for target, value in enumerate(per_target)}
    return pd.DataFrame({"method": selection.method, "split": fold.split, **columns})
