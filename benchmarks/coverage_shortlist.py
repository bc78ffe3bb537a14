"""Do a study's 95% intervals cover for the shortlist itself, its search included?

python benchmarks/coverage_shortlist.py [--studies 60] [--splits 5]

The truth is the mean score on new patients of all the studies' fits.
"""

import argparse

import numpy as np
import pandas as pd
from coverage_studies import Cell, cases, deal, generator

from varsure import ShortlistClassifier
from varsure.evaluation.intervals import Bootstrap, interval
from varsure.evaluation.scoring import scorer

CELL = Cell(200, 60, 0.8)
METRICS = ("auc_roc", "brier", "observed_to_expected", "calibration_slope")


def statistics(y: np.ndarray, risk: np.ndarray) -> dict:
    every = scorer(CELL.outcome, cases(CELL, y, risk, risk)).scores()
    return {name: every[name] for name in METRICS}


def study(seed: int, splits: int) -> tuple[dict, list[dict]]:
    """Its intervals, and each fit's scores on new patients."""
    rng = generator(CELL, seed)
    (x, y, patient), (new_x, new_y, _) = CELL.draw(rng, CELL.patients), CELL.draw(rng, 3000)
    test, risks, new = deal(CELL, y, patient, rng)[0][:splits], [], []
    for held in test:
        model = ShortlistClassifier().fit(x[~held], y[~held])
        risks.append(model.predict_proba(x[held])[:, 1])
        scores = statistics(new_y, model.predict_proba(new_x)[:, 1])
        new.append({name: score(np.ones((1, 3000)))[0] for name, score in scores.items()})
    split, row = np.nonzero(test)
    bootstrap = Bootstrap.of(pd.DataFrame({"split": split, "row": row, "y": y[row]}), CELL.outcome)
    replicates = bootstrap.each(statistics(y[row], np.concatenate(risks)))
    return {name: interval(each) for name, each in replicates.items()}, new


def report(found: list[tuple[dict, list[dict]]]) -> None:
    truth = pd.DataFrame([scores for _, new in found for scores in new]).mean()
    for name in METRICS:
        value, low, high = np.array([intervals[name] for intervals, _ in found]).T
        is_held = (low <= truth[name]) & (truth[name] <= high)
        print(
            f"{name}: {is_held.sum()} of {np.isfinite(value).sum()} hold {truth[name]:.3f}, at a "
            f"median width of {np.nanmedian(high - low):.3f}",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=60)
    parser.add_argument("--splits", type=int, default=5)
    options = parser.parse_args()
    found = []
    for seed in range(options.studies):
        found.append(study(seed, options.splits))
        if len(found) % 10 == 0 or len(found) == options.studies:
            report(found)
