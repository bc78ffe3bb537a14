"""INVASE's default schedule against the constant one, on a long binary TABLE with outcome `y`.

Prints each fit's mean scores, and its paired change in test AUC. `--penalties` adds staged fits
with a fixed L2 penalty.
"""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from sklearn.metrics import roc_auc_score

from varsure.core.wording import with_interval
from varsure.evaluation.intervals import split_interval
from varsure.methods.invase.inference import predict
from varsure.methods.invase.invase_job import fit_folds
from varsure.methods.invase.invase_settings import PaperSettings
from varsure.tables.folds import Fold
from varsure.tables.loading import load_dataset
from varsure.tables.splitting import make_fold
from varsure.tables.table_settings import TableSettings

TEST_FRACTION = 0.2


def scores(folds: Sequence[Fold], settings: PaperSettings, method: str) -> pd.DataFrame:
    started, rows = time.process_time(), []
    models, _ = fit_folds(folds, settings, method, "cpu")
    for fold in folds:
        trained, tested = (predict(models[fold.split], x) for x in (fold.x_train, fold.x_test))
        rows.append(
            {
                "training_auc": roc_auc_score(fold.y_train, trained.value),
                "test_auc": roc_auc_score(fold.y_test, tested.value),
                "variance": tested.uncertainty.mean(),
                "squared_error": np.mean((fold.y_test - tested.value) ** 2),
            }
        )
    return pd.DataFrame(rows).assign(seconds=(time.process_time() - started) / len(folds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--methods", nargs="+", default=["invase_uncertainty", "invase_shaped"])
    parser.add_argument("--penalties", type=float, nargs="+", default=[])
    given = parser.parse_args()
    torch.set_num_threads(1)
    dataset = load_dataset(given.table, TableSettings(target="y"))
    folds = [make_fold(dataset, k, 7000 + k, TEST_FRACTION)[0] for k in range(given.splits)]
    fits = {"constant": PaperSettings(schedule="constant"), "default": PaperSettings()}
    fits |= {
        f"staged, {p}": PaperSettings(schedule="staged", l2_penalty=p) for p in given.penalties
    }
    for method in given.methods:
        found = {}
        for name, settings in fits.items():
            found[name] = scores(folds, settings, method)
            change = found[name]["test_auc"] - found["constant"]["test_auc"]
            interval = split_interval(change, TEST_FRACTION / (1 - TEST_FRACTION))
            means = found[name].mean().round(3).to_dict()
            print(method, name, means, with_interval(*interval, 4), flush=True)


if __name__ == "__main__":
    main()
