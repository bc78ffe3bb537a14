"""What each part of the recipe is worth: prints the ablation table of docs/recipe.md.

The draws and folds have seeds of their own, which no study uses.
"""

from contextlib import ExitStack
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import log_loss, roc_auc_score

from varsure.data.dataset import Dataset
from varsure.data.folds import Fold
from varsure.data.generated import generated_fold
from varsure.data.seeds import derive_seed
from varsure.data.splitting import inner_folds, prepare_fold
from varsure.data.synthetic import relevant_inputs
from varsure.invase.inference import predict
from varsure.invase.recipe.fitting import fit_folds
from varsure.invase.recipe.settings import METHODS, RecipeSettings

SEED = derive_seed("ablation")
# Names under varsure.invase.recipe, and what stands in for each.
WITHOUT = {
    "The whole recipe": {},
    "No topping up": {"levels.tolerance": lambda *_: np.inf},
    "No charge for looking": {"selector.LOOK_CHARGE": 0},
    "No switches": {"predictor.SWITCHES": 0},
    "No V shapes": {"problem.Problem.v_shapes": False},
    "No weight decay or input noise": {"predictor.regularisation": lambda _: (0.0, 0.0)},
    "No early stopping": {"predictor.SLACK": 1e9},
    "No opening": {"levels.opening": lambda problem, *_: problem.kept},
    "No screening": {"fitting.telling_columns": lambda x, *_: np.ones(x.shape[1], dtype=bool)},
}
COLUMNS = [
    "",
    "WDBC `varsure`: AUC, log loss, features",
    "WDBC `ask_in_turn`: the same",
    "Weak: AUC",
    "`syn6_100`: TPR / FDR",
]


def folds_of(x: np.ndarray, y: np.ndarray, sides: list) -> list[Fold]:
    features = pd.DataFrame(x).rename(columns=str)
    dataset = Dataset(features, y, "binary", "y", ("no", "yes"), np.arange(len(y)))
    return [prepare_fold(dataset, pair, k, derive_seed(SEED, k))[0] for k, pair in enumerate(sides)]


def wdbc_folds() -> list[Fold]:
    x, benign = load_breast_cancer(return_X_y=True)
    return folds_of(x, 1 - benign, inner_folds(benign, np.arange(len(x)), 5, SEED, "binary"))


def weak_folds() -> list[Fold]:
    """400 rows of 20 inputs, 8 of which add up to a noisy logit."""
    rng = np.random.default_rng(SEED)
    x = rng.normal(size=(4400, 20))
    y = (x[:, :8] @ np.linspace(1.2, 0.3, 8) > rng.logistic(size=len(x))).astype(int)
    return folds_of(x, y, [(np.arange(400), np.arange(400, len(x)))])


def pooled(folds: list[Fold], models: dict) -> tuple[float, float, float]:
    predictions = [predict(models[fold.split], fold.x_test) for fold in folds]
    y = np.concatenate([fold.y_test for fold in folds])
    value = np.concatenate([prediction.value for prediction in predictions])
    sizes = np.concatenate([prediction.selected.sum(axis=1) for prediction in predictions])
    return 100 * roc_auc_score(y, value), log_loss(y, value), sizes.mean()


def cells(settings: RecipeSettings, wdbc: list[Fold], weak: list[Fold], syn: Fold) -> list[str]:
    models = fit_folds(wdbc, settings, METHODS)[0]
    row = ["{:.2f}, {:.3f}, {:.1f}".format(*pooled(wdbc, models[method])) for method in METHODS]
    row.append(f"{pooled(weak, fit_folds(weak, settings, ['varsure'])[0]['varsure'])[0]:.1f}")
    selected = predict(
        fit_folds([syn], settings, ["varsure"])[0]["varsure"][0], syn.x_test
    ).selected
    relevant = relevant_inputs("syn6_100", syn.x_test * syn.scale + syn.centre)
    found = np.mean((selected & relevant).sum(axis=1) / relevant.sum(axis=1))
    false = np.mean((selected & ~relevant).sum(axis=1) / np.maximum(selected.sum(axis=1), 1))
    return [*row, f"{100 * found:.1f} / {100 * false:.1f}"]


def main() -> None:
    tables = wdbc_folds(), weak_folds(), generated_fold("syn6_100", 0, SEED, 10_000, 10_000)[0]
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    for name, changes in WITHOUT.items():
        with ExitStack() as patches:
            for target, stand_in in changes.items():
                patches.enter_context(patch(f"varsure.invase.recipe.{target}", stand_in))
            print(f"| {' | '.join([name, *cells(RecipeSettings(), *tables)])} |", flush=True)
    print(f"| {' | '.join(['Two members', *cells(RecipeSettings(members=2), *tables)])} |")


if __name__ == "__main__":
    main()
