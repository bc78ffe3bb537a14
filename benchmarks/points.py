"""Cross-validate the points card beside the equation of at most five features that it follows.

The tables, folds and skill are those of `clinical.py`. docs/benchmark.md quotes the figures.
"""

import argparse
import time
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
from clinical_scores import losses, no_feature_prediction
from clinical_tables import Fold, folds_of, read_table

import varsure
from varsure.equation.card import MISSING
from varsure.estimators.frames import coded
from varsure.methods.points.fitting import card_of

TABLES = (
    *("alizadeh_sani", "cleveland", "framingham", "hepatitis", "support2_hospdead"),
    *("flchain", "gbsg2", "pbc", "whas500"),
)


def scored(fold: Fold) -> dict[str, object]:
    table, y = fold.table, fold.table.y[fold.train]
    model = varsure.PointsClassifier(equation_only=True)
    if table.task == "survival":
        model = varsure.PointsSurvival(horizon=table.horizon, cause=table.cause, equation_only=True)
        y = pd.DataFrame({"time": y[:, 0], "event": y[:, 1].astype(int)})
    started = time.process_time()
    model.fit(table.x.iloc[fold.train], y)
    fitted = time.process_time()
    card_of(model.fit_)
    row = {"card_seconds": time.process_time() - fitted, "seconds": fitted - started}
    for name, short in {"card": model.model_, "equation": model.fit_.equation}.items():
        risk = short.predict(coded(table.x.iloc[fold.test])).value
        row[name] = losses(fold, risk if table.task == "survival" else np.c_[1 - risk, risk]).mean()
    return row | {
        "task": table.task,
        "table": table.name,
        "none": losses(fold, no_feature_prediction(fold)).mean(),
        "features": len(model.model_.features),
        "lines": ((model.card_["points"] > 0) & (model.card_["condition"] != MISSING)).sum(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tables", nargs="+", default=TABLES)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    settings = tomllib.loads(Path(__file__).with_name("clinical.toml").read_text())
    tables = [read_table(given.folder / f"{n}.csv", **settings.get(n, {})) for n in given.tables]
    folds = [fold for table in tables for fold in folds_of(table, given.repeats, given.seed)]
    means = pd.DataFrame(map(scored, folds)).groupby(["task", "table"]).mean()
    none = means.pop("none")
    for name in ("card", "equation"):
        means[name] = 100 * (1 - means[name] / none)
    print(means.round(2).to_string(), means.groupby("task").mean().round(2).to_string(), sep="\n\n")


if __name__ == "__main__":
    main()
