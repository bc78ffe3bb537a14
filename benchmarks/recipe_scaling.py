"""Time and memory of one fit of `varsure` and `ask_in_turn` together, against rows and features.

Prints a JSON line for each table. `seconds` is CPU time, `quality` is `varsure`'s test AUC, and
`peak_mb` is the peak of a process that ran only that table.
"""

from collections.abc import Callable

import numpy as np
import scaling

from varsure.outcomes import outcome_with


def prepare(x: np.ndarray, y: np.ndarray, rows: int) -> Callable[[], dict]:
    # Imported late, so that only the measured process holds torch.
    import pandas as pd
    from sklearn.metrics import roc_auc_score

    from varsure.methods.recipe.recipe_job import run
    from varsure.methods.recipe.recipe_settings import METHODS, RecipeSettings
    from varsure.tables.dataset import Dataset
    from varsure.tables.splitting import prepare_fold

    every = np.arange(len(x))
    dataset = Dataset(
        pd.DataFrame(x).rename(columns=str), y, outcome_with(("no", "yes")), "y", every
    )
    fold, _ = prepare_fold(dataset, (every[:rows], every[rows:]), 0, 0)

    def fit() -> dict:
        predictions = run([fold], RecipeSettings(), METHODS).tables["predictions"]
        ours = predictions[predictions["method"] == "varsure"]
        return {"quality": round(roc_auc_score(ours["y"], ours["prediction"]), 4)}

    return fit


if __name__ == "__main__":
    scaling.main("varsure recipe", prepare)
