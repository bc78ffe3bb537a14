"""Scoring selections against the known relevant inputs of the generated problems."""

import numpy as np
import pandas as pd

from varsure.data.csvfiles import split_features
from varsure.papers.data.synthetic import relevant_inputs
from varsure.tables.dataset import Dataset

__all__ = ["benchmark_medians", "selection_scores"]

_SCORES = ["problem", "method", "seed", "tpr", "fdr", "seconds"]
# Ellinson, Afshar and Cripps's medians of 20 seeds for Hide&Seek, in percent. With 100 inputs
# they give F1.
_CITED = pd.DataFrame(
    {
        "cited_tpr": {"syn1": 100, "syn2": 100, "syn3": 99, "syn4": 99, "syn5": 97, "syn6": 98},
        "cited_fdr": {"syn1": 0, "syn2": 0, "syn3": 0, "syn4": 4, "syn5": 3, "syn6": 4},
        "cited_f1": {f"syn{k}_100": f1 for k, f1 in enumerate((100, 100, 99, 73, 79, 75), 1)},
    }
)


def selection_scores(
    problem: str, predictions: pd.DataFrame, dataset: Dataset, seconds: pd.DataFrame
) -> pd.DataFrame:
    """A problem's rows of `selection_benchmark.csv`, one per method and split.

    The true positive and false discovery rates are taken per row, averaged, and given in percent.
    A row that selects nothing discovers nothing falsely. `seconds` has `method, split, seconds`.
    """
    inputs = dataset.features
    relevant = relevant_inputs(problem, inputs.to_numpy())
    relevant = relevant[inputs.index.get_indexer(predictions["row"])]
    pattern_of_row, patterns = pd.factorize(predictions["features"].fillna(""))
    position = {name: column for column, name in enumerate(inputs.columns)}
    masks = np.zeros((len(patterns), len(position)), dtype=bool)
    for mask, pattern in zip(masks, patterns, strict=True):
        mask[[position[name] for name in split_features(pattern)]] = True
    selected = masks[pattern_of_row]

    rates = predictions[["method", "split"]].assign(
        tpr=100 * (selected & relevant).sum(axis=1) / relevant.sum(axis=1),
        fdr=100 * (selected & ~relevant).sum(axis=1) / np.maximum(selected.sum(axis=1), 1),
    )
    scores = rates.groupby(["method", "split"], as_index=False, sort=False).mean()
    scores = scores.merge(seconds, on=["method", "split"], how="left", validate="one_to_one")
    return scores.rename(columns={"split": "seed"}).assign(problem=problem)[_SCORES]


def benchmark_medians(scores: pd.DataFrame) -> pd.DataFrame:
    """Medians over seeds beside Hide&Seek's, and whether ours, rounded, are at least as good.

    F1 is the harmonic mean of a seed's true positive rate and its precision, 100 − `fdr`.
    """
    precision = 100 - scores["fdr"]
    f1 = (2 * precision * scores["tpr"] / (precision + scores["tpr"])).fillna(0)
    seeds = scores.assign(f1=f1).groupby(["problem", "method"], sort=False)
    medians = seeds[["tpr", "fdr", "f1", "seconds"]].median().assign(seeds=seeds.size())
    table = medians.reset_index().join(_CITED, on="problem")
    rounded = table[["tpr", "fdr", "f1"]].round()
    by_rates = (rounded["tpr"] >= table["cited_tpr"]) & (rounded["fdr"] <= table["cited_fdr"])
    return table.assign(matches_cited=by_rates | (rounded["f1"] >= table["cited_f1"]))
