"""The `varsure` recipe on syn4, against the `invase` package and a reimplemented Hide&Seek.

Prints a JSON line for each contender. `seconds` is CPU time without imports. `quality` is the F1
of `tpr` and `fdr`, which are taken per test row, averaged, and given in percent. The package gives
importances and no rule for selecting, so it is granted the threshold that scores best in hindsight.
"""

import argparse
from collections.abc import Iterable
from typing import Any

import numpy as np
from peers import run_peer
from timing import print_line, timed

from varsure.core.seeds import derive_seed
from varsure.data.csvfiles import split_features
from varsure.methods.recipe.recipe_settings import RecipeSettings
from varsure.papers.data.generated import generated_fold
from varsure.papers.data.synthetic import relevant_inputs
from varsure.tables.folds import Fold

ROWS = 10_000
PACKAGE_EPOCHS, PACKAGE_FOLDS = 10_000, 5
"""The defaults of `invase.INVASE`. It stops each fold early, after 301 epochs at the soonest."""


def rates(selected: np.ndarray, relevant: np.ndarray) -> tuple[float, float, float]:
    """F1, TPR and FDR."""
    tpr = 100 * np.mean((selected & relevant).sum(axis=1) / relevant.sum(axis=1))
    fdr = 100 * np.mean((selected & ~relevant).sum(axis=1) / np.maximum(selected.sum(axis=1), 1))
    return 2 * tpr * (100 - fdr) / (tpr + 100 - fdr), tpr, fdr


def report(contender: str, fold: Fold, run: dict[str, Any], cuts: Iterable[float] = (0.5,)) -> None:
    relevant = relevant_inputs("syn4", fold.x_test * fold.scale + fold.centre)
    f1, tpr, fdr = max(rates(run["importance"] > cut, relevant) for cut in cuts)
    print_line("syn4", contender, [run], f1, tpr=tpr, fdr=fdr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=PACKAGE_EPOCHS, help="the package's most")
    parser.add_argument("--folds", type=int, default=PACKAGE_FOLDS, help="the package's ensemble")
    parser.add_argument("--skip-package", action="store_true", help="it is by far the slowest")
    arguments = parser.parse_args()
    fold, _ = generated_fold("syn4", 0, derive_seed(0, "syn4", 0), ROWS, ROWS)
    data = {"x": fold.x_train, "y": fold.y_train, "x_test": fold.x_test}
    if not arguments.skip_package:
        epochs, folds = arguments.epochs, arguments.folds
        run = run_peer("pypi_invase.py", **data, epochs=epochs, folds=folds)
        cuts = np.quantile(run["importance"], np.arange(1, 100) / 100)
        report(f"invase package, n_folds={folds}, n_epoch={epochs}", fold, run, cuts)
    report("Hide&Seek, our reimplementation", fold, run_peer("hide_and_seek.py", **data))

    # Imported late, so that Lightning is in neither the peers' memory nor our time.
    from varsure.methods.recipe import recipe_job as study

    def fit() -> dict[str, Any]:
        return study.run([fold], RecipeSettings(), ["varsure"], "cpu").tables

    run = timed(fit)
    masks = [np.isin(fold.feature_names, split_features(f)) for f in run["predictions"]["features"]]
    report("varsure", fold, run | {"importance": np.array(masks)})


if __name__ == "__main__":
    main()
