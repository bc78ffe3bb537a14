"""Join the tables of all of a study's jobs and batches."""

from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from varsure.methods.base.predictors import Predictor
from varsure.methods.registry import METHODS
from varsure.pipeline.bundle import Bundle

__all__ = ["collect", "spread_over_test_sets", "stored_models"]


def collect(bundles: Sequence[Bundle], methods: Sequence[str]) -> dict[str, pd.DataFrame]:
    """Predictions come by method, split and row, however the splits were batched."""
    parts = defaultdict(list)
    for bundle in bundles:
        for name, table in bundle.tables(leave=["selections"]).items():
            parts[name].append(table)
    # An empty table's columns have no type, and would change the others'.
    tables = {
        name: pd.concat([part for part in found if len(part)] or found[:1], ignore_index=True)
        for name, found in parts.items()
    }
    predictions = tables["predictions"]
    place = predictions["method"].map({method: i for i, method in enumerate(methods)})
    ordered = predictions.assign(place=place).dropna(subset="place")
    ordered = ordered.sort_values(["place", "split", "row"], ignore_index=True)
    return tables | {"predictions": ordered.drop(columns="place")}


def stored_models(bundles: Sequence[Bundle], methods: Sequence[str]) -> dict[str, Predictor]:
    """Those of `methods` that are saved, and the further forms that are saved with them."""
    models = {name: model for bundle in bundles for name, model in bundle.models().items()}
    return {
        name: model
        for name, model in models.items()
        if METHODS[name].predict and (METHODS[name].saved_with or name) in methods
    }


def spread_over_test_sets(predictions: pd.DataFrame, roles: pd.DataFrame) -> pd.DataFrame:
    """One fit's predictions for every row, repeated for each test set that holds the row."""
    tests = roles.loc[roles["role"] == "test", ["split", "row"]]
    methods = predictions.drop(columns="split").groupby("method", sort=False)
    spread = pd.concat([tests.merge(rows, on="row") for _, rows in methods], ignore_index=True)
    return spread[predictions.columns]
