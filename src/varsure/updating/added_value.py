"""What an update's markers add to the old score, whose level and slope are refitted."""

from dataclasses import replace

import numpy as np
import pandas as pd

from varsure.core.names import unused_name
from varsure.equation.terms import UNLIMITED, Number, Value
from varsure.evaluation.added_value import (
    added_value,
    marker_curves,
    marker_risks,
    no_marker_predictions,
)
from varsure.evaluation.design import Design
from varsure.evaluation.evaluation_settings import DRAWS
from varsure.evaluation.tested import Tested
from varsure.fitting import IMPUTATIONS
from varsure.fitting.specified import Specified, unlimited
from varsure.methods.formula import SPLIT_IMPUTATIONS
from varsure.methods.formula.fitting import Rows
from varsure.methods.formula.markers import Markers
from varsure.report.results import Tables
from varsure.tables.splitting import prepare_fold
from varsure.updating.start import Start
from varsure.updating.update import Update, folds_of

__all__ = ["marker_tables"]


def marker_tables(update: Update) -> Tables:
    """There are none if too few patients have the markers."""
    start, dataset, seed = update.start, update.dataset, update.tested[1].seed
    if not start.markers:
        return {}
    name = unused_name("old score", dataset.features)
    table = dataset.features.assign(**{name: _old_score(update)})
    score = Number(name, -UNLIMITED, UNLIMITED, float(table[name].median()), (0.0, 0.0))
    read = {feature for terms in start.markers.values() for t in terms for feature in t.features}
    inputs = (score, *(unlimited(item) for item in start.model.inputs if item.name in read))
    specified = Specified(inputs, (Value(name),), start.markers)
    saved, in_score = update.saved, update.parent.features(update.method)
    threshold = saved.rules[saved.default_method].acts_at
    dataset = replace(dataset, features=table, outcome=dataset.outcome.acting_at(threshold))
    rows, names = Rows(table, start.y, dataset.outcome, start.patients, start.weights), list(table)
    prices = saved.methods[saved.default_method].selection.prices(names)

    def markers_of(rows: Rows, imputations: int) -> Markers | None:
        markers = Markers.of(specified, rows, imputations, seed)
        return markers and replace(markers, in_score=in_score).priced(prices, names, threshold)

    if not (whole := markers_of(rows, IMPUTATIONS)):
        return {}
    parts = [
        markers.predictions(prepare_fold(dataset, sides, split, seed)[0])
        for split, sides in enumerate(folds_of(update.dataset, seed))
        if (markers := markers_of(rows.take(sides[0]), SPLIT_IMPUTATIONS))
    ]
    none = no_marker_predictions(update.tested[1])
    predictions = pd.concat(parts or [none], ignore_index=True)
    tested = Tested(predictions, dataset, Design.RESAMPLED, DRAWS, seed)
    tables = {
        "added_value": added_value(whole.tests(), tested),
        "marker_risks": marker_risks(tested),
    }
    return tables | ({"marker_curves": marker_curves(tested)} if dataset.outcome.positive else {})


def _old_score(update: Update) -> np.ndarray:
    """For the predicted cause. No marker helps to estimate its missing terms."""
    start = update.start
    if start.added.all():
        return np.zeros(len(start.y))
    absent = update.dataset.reading.settings.absent
    plain = Start.of(update.parent.equation(update.method), update.dataset, (), absent)
    return plain.filled @ plain.model.coefficients[:, plain.model.likelihood.main_predictor]
