"""Time and memory of one fit of `varsure` and `ask_in_turn` together, against rows and features.

Prints a JSON line for each table. `seconds` is CPU time, `quality` is `varsure`'s test AUC, and
`peak_mb` is the peak of a process that ran only that table.
"""

import argparse
import json
import multiprocessing
import resource
import time

import numpy as np

TEST_ROWS = 1000
FIXED_ROWS, FIXED_FEATURES = 500, 10


def time_table(rows: int, features: int) -> dict:
    """Two classes that depend on four of the features, through a product, a sine and a line."""
    # Imported late, so that only the measured process holds torch.
    import pandas as pd
    from sklearn.metrics import roc_auc_score

    from varsure.data.dataset import Dataset
    from varsure.data.splitting import prepare_fold
    from varsure.invase.recipe.settings import METHODS, RecipeSettings
    from varsure.invase.recipe.study import run

    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows + TEST_ROWS, features))
    latent = 2 * x[:, 0] * x[:, 1] + 2 * np.sin(2 * x[:, 2]) + x[:, 3]
    y, every = (latent > rng.normal(size=len(x))).astype(int), np.arange(len(x))
    dataset = Dataset(pd.DataFrame(x).rename(columns=str), y, "binary", "y", ("no", "yes"), every)
    fold, _ = prepare_fold(dataset, (every[:rows], every[rows:]), 0, 0)
    start = time.process_time()
    predictions = run([fold], RecipeSettings(), METHODS).tables["predictions"]
    seconds = time.process_time() - start
    ours = predictions[predictions["method"] == "varsure"]
    return {
        "work": f"{rows} rows, {features} features",
        "contender": "varsure recipe",
        "seconds": round(seconds, 2),
        "quality": round(roc_auc_score(ours["y"], ours["prediction"]), 4),
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
        "rows": rows,
        "features": features,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="*", default=[500, 1000, 10_000, 30_000, 100_000])
    parser.add_argument("--features", type=int, nargs="*", default=[10, 30, 100, 300, 1000])
    arguments = parser.parse_args()
    shapes = [(rows, FIXED_FEATURES) for rows in arguments.rows]
    shapes += [(FIXED_ROWS, features) for features in arguments.features]
    for shape in dict.fromkeys(shapes):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            print(json.dumps(pool.apply(time_table, shape)), flush=True)


if __name__ == "__main__":
    main()
