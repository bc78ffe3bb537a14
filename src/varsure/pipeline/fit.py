"""Run one method on a batch of folds, from file to file."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from varsure.data.folds import Fold
from varsure.data.results import MethodResult
from varsure.data.storage import load_folds
from varsure.pipeline.bundle import write_bundle

__all__ = ["fit_batch"]


def fit_batch(folds_path: str, out: str, method: Callable[[Sequence[Fold]], MethodResult]) -> None:
    """Splits may train together, so each is given an equal share of the job's processor time."""
    folds = [fold for fold, _ in load_folds(Path(folds_path))]
    started = time.process_time()
    result = method(folds)
    share = (time.process_time() - started) / len(folds)
    if "predictions" in result.tables:
        fits = result.tables["predictions"][["method", "split"]].drop_duplicates()
        result = replace(result, tables=result.tables | {"seconds": fits.assign(seconds=share)})
    write_bundle(result, out)
