"""A pathway's part in a study: its test predictions, and those along the trade-off with cost."""

from collections.abc import Iterator
from typing import cast

import pandas as pd

from varsure.data.csvfiles import join_features
from varsure.equation.pathway import Pathway
from varsure.methods.base.predictors import PathwayPredictor, Selection, table_predictor
from varsure.methods.base.results import prediction_rows, trace_rows
from varsure.methods.pathway.fitting import PathwayFit
from varsure.methods.pathway.flow import steps_table
from varsure.methods.pathway.inference import predict
from varsure.outcomes.cases import Prediction
from varsure.tables.folds import FINAL, Fold

__all__ = ["pathway_tables"]

BUDGETS = (0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 1)
"""The mean costs at which the trade-off is scored, as shares of the price of everything."""


def pathway_tables(
    fold: Fold, pathway: Pathway, search: PathwayFit
) -> Iterator[tuple[str, pd.DataFrame]]:
    yield "pathway_orders", _order(fold, pathway)
    if fold.split == FINAL:
        yield "pathway", steps_table(pathway)
        return

    def tested(model: Pathway) -> Prediction:
        predictor = table_predictor(model, fold.feature_names, Selection())
        return predict(cast(PathwayPredictor, predictor), fold.table_test)

    yield "predictions", prediction_rows("pathway", fold, tested(pathway))
    everything = fold.prices.cost(range(len(fold.feature_names)))
    for share in BUDGETS:
        for kind in ("pathway", "fixed"):
            model = search.best(share * everything, kind == "fixed").pathway
            yield (
                "pathway_trace",
                trace_rows("pathway", fold, share, tested(model)).assign(kind=kind),
            )


def _order(fold: Fold, pathway: Pathway) -> pd.DataFrame:
    """The later steps' tests. Each is named by its whole panel, whichever parts of it are used."""
    names, rows = fold.feature_names, []
    panels = [[names[at] for at in members] for _, members in fold.prices.panels]
    for number, step in enumerate(pathway.steps, start=1):
        whole = (next((p for p in panels if name in p), [name]) for name in step.features)
        tests = {name for panel in whole for name in panel} if number > 1 else set()
        rows.append((fold.split, number, join_features([name for name in names if name in tests])))
    return pd.DataFrame(rows, columns=["split", "step", "test"])
