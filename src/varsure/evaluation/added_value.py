"""What markers add on patients who were left out, beside the tests of one fit to them all."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from varsure.core.thinning import thinned
from varsure.evaluation import curves, scores
from varsure.evaluation.intervals import interval
from varsure.evaluation.tested import INTERVAL, Tested
from varsure.methods.formula import IN_STEPS, WITH, WITHOUT

__all__ = [
    "DIFFERENCES",
    "IN_STEPS_GAIN",
    "added_value",
    "marker_curves",
    "marker_risks",
    "no_marker_predictions",
]

DIFFERENCES = ("auc_roc", "scaled_brier", "r2", "rmse", "rps", "net_benefit")
IN_STEPS_GAIN = "net_benefit_in_steps"
_MOST_POINTS = 2000


def no_marker_predictions(tested: Tested) -> pd.DataFrame:
    """No split may have had enough rows with the markers, as when one site alone measures them."""
    return tested.predictions[:0].assign(marker="", model="")


def added_value(tests: pd.DataFrame, tested: Tested) -> pd.DataFrame:
    """`tested` holds the predictions by `marker` and `model`. Its differences are paired."""
    found: list[tuple] = []
    for marker, forms in _by_marker(tested):
        each = {form: scores.replicates_of(t, "formula", DIFFERENCES) for form, t in forms.items()}
        base = each[WITHOUT]
        found += [(marker, name, *interval(each[WITH][name] - base[name])) for name in base]
        if IN_STEPS in each:
            gain = each[IN_STEPS]["net_benefit"] - base["net_benefit"]
            found.append((marker, IN_STEPS_GAIN, *interval(gain)))
        if (threshold := tested.outcome.threshold) is not None:
            rows = forms[WITH].predictions
            before, after = (forms[f].cases["formula"].value >= threshold for f in (WITHOUT, WITH))
            weights = tested.dataset.weights
            weights = None if weights is None else weights[tested.positions(rows)]
            found.append(
                (marker, "decisions_changed", np.average(before != after, weights=weights))
            )
    names = ["marker", "measure", *INTERVAL]
    differences = pd.DataFrame(
        [dict(zip(names, row, strict=False)) for row in found], columns=names
    )
    differences = differences.assign(**tests[["rows", "patients"]].iloc[0])
    table = pd.concat([tests, differences] if len(differences) else [tests], ignore_index=True)
    table["lacking"] = len(tested.dataset.development.y) - table["rows"]
    places = pd.factorize(table["marker"])[0]
    return table.iloc[np.argsort(places, kind="stable")].reset_index(drop=True)


def marker_curves(tested: Tested) -> pd.DataFrame:
    """The decision curve with and without each marker."""
    parts = []
    for marker, forms in _by_marker(tested):
        for form in (WITHOUT, WITH):
            curve = curves.net_benefit(replace(forms[form], draws=1))
            curve = curve[(curve["method"] == "formula") | (form == WITH)]
            parts.append(
                curve.assign(marker=marker, model=curve["method"].replace("formula", form))
            )
    columns = ["marker", "model", "threshold", "value", "patients"]
    return pd.concat(parts, ignore_index=True)[columns] if parts else pd.DataFrame(columns=columns)


def marker_risks(tested: Tested) -> pd.DataFrame:
    """Each row's mean prediction with and without each marker, over the splits that tested it."""
    if tested.predictions.empty:
        return pd.DataFrame(columns=["marker", "row", WITHOUT, WITH])
    means = tested.predictions.pivot_table("prediction", ["marker", "row"], "model", sort=False)
    table = means.reindex(columns=[WITHOUT, WITH]).rename_axis(columns=None).reset_index()
    kept = thinned(np.unique(table["row"]), _MOST_POINTS)
    return table[table["row"].isin(kept)].reset_index(drop=True)


def _by_marker(tested: Tested) -> Iterator[tuple[str, dict[str, Tested]]]:
    for marker, rows in tested.predictions.groupby("marker", sort=False):
        forms = rows.sort_values(["split", "row"], kind="stable").groupby("model")
        yield str(marker), {str(form): replace(tested, predictions=each) for form, each in forms}
