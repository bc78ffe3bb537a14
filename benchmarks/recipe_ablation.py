"""What each part of the recipe is worth: prints the ablation table of docs/recipe.md.

The draws and folds have seeds of their own, which no study uses.
"""

from contextlib import ExitStack
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import log_loss, roc_auc_score

from varsure.core.seeds import derive_seed
from varsure.methods.recipe.fitting import fit_folds
from varsure.methods.recipe.inference import predict
from varsure.methods.recipe.problem import problem_of
from varsure.methods.recipe.recipe_settings import RecipeSettings
from varsure.outcomes import outcome_with
from varsure.tables.dataset import Dataset
from varsure.tables.folds import Fold
from varsure.tables.papers.generated import generated_fold
from varsure.tables.papers.synthetic import relevant_inputs
from varsure.tables.splitting import inner_folds, prepare_fold

SEED = derive_seed("ablation")
# For each row, the tables that it bears on, and stand-ins for names under varsure.methods.recipe.
ROWS = {
    "The whole recipe": ("wdbc asking weak syn", {}),
    "No topping up": ("wdbc", {"thresholds.tolerance": lambda *_: np.inf}),
    "No charge for looking": ("syn", {"selector.LOOK_CHARGE": 0}),
    "No switches": ("syn", {"predictor.SWITCHES": 0}),
    "No weight decay or input noise": ("wdbc", {"predictor.regularisation": lambda _: (0.0, 0.0)}),
    "No early stopping": ("weak", {"predictor.SLACK": 1e9}),
    "No opening": ("asking", {"thresholds.opening": lambda problem, *_: problem.kept}),
    "Two members": ("wdbc syn", {"fitting.problem_of": lambda fold, _: problem_of(fold, 2)}),
    "No screening": (
        "weak syn",
        {"fitting.telling_columns": lambda x, *_: np.ones(x.shape[1], dtype=bool)},
    ),
}
COLUMNS = {
    "wdbc": "WDBC: AUC, log loss, features",
    "asking": "The same by `ask_in_turn`",
    "weak": "Weak: the same",
    "syn": "`syn6_100`: TPR / FDR",
}


def folds_of(x: np.ndarray, y: np.ndarray, sides: list) -> list[Fold]:
    features = pd.DataFrame(x).rename(columns=str)
    dataset = Dataset(features, y, outcome_with(("no", "yes")), "y", np.arange(len(y)))
    return [prepare_fold(dataset, pair, k, derive_seed(SEED, k))[0] for k, pair in enumerate(sides)]


def wdbc_folds() -> list[Fold]:
    x, benign = load_breast_cancer(return_X_y=True)
    return folds_of(x, 1 - benign, inner_folds(benign, np.arange(len(x)), 5, SEED))


def weak_folds() -> list[Fold]:
    """400 rows of 20 inputs, 8 of which add up to a noisy logit."""
    rng = np.random.default_rng(SEED)
    x = rng.normal(size=(4400, 20))
    y = (x[:, :8] @ np.linspace(1.2, 0.3, 8) > rng.logistic(size=len(x))).astype(int)
    return folds_of(x, y, [(np.arange(400), np.arange(400, len(x)))])


def pooled(folds: list[Fold], method: str) -> str:
    models = fit_folds(folds, RecipeSettings(), [method])[0][method]
    predictions = [predict(models[fold.split], fold.x_test) for fold in folds]
    y = np.concatenate([fold.y_test for fold in folds])
    value = np.concatenate([prediction.value for prediction in predictions])
    sizes = np.concatenate([prediction.selected.sum(axis=1) for prediction in predictions])
    return f"{100 * roc_auc_score(y, value):.2f}, {log_loss(y, value):.3f}, {sizes.mean():.1f}"


def recovered(problem: str) -> str:
    fold = generated_fold(problem, 0, SEED, 10_000, 10_000)[0]
    model = fit_folds([fold], RecipeSettings(), ["varsure"])[0]["varsure"][0]
    selected = predict(model, fold.x_test).selected
    relevant = relevant_inputs(problem, fold.x_test * fold.scale + fold.centre)
    found = np.mean((selected & relevant).sum(axis=1) / relevant.sum(axis=1))
    false = np.mean((selected & ~relevant).sum(axis=1) / np.maximum(selected.sum(axis=1), 1))
    return f"{100 * found:.1f} / {100 * false:.1f}"


def main() -> None:
    measures = {
        "wdbc": lambda: pooled(wdbc_folds(), "varsure"),
        "asking": lambda: pooled(wdbc_folds(), "ask_in_turn"),
        "weak": lambda: pooled(weak_folds(), "varsure"),
        "syn": lambda: recovered("syn6_100"),
    }
    print(f"| | {' | '.join(COLUMNS.values())} |\n|---{'|---' * len(COLUMNS)}|")
    for name, (tables, changes) in ROWS.items():
        with ExitStack() as patches:
            for target, stand_in in changes.items():
                patches.enter_context(patch(f"varsure.methods.recipe.{target}", stand_in))
            cells = [measures[table]() if table in tables.split() else "" for table in COLUMNS]
        print(f"| {' | '.join([name, *cells])} |", flush=True)


if __name__ == "__main__":
    main()
