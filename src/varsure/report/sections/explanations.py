"""Which features each prediction used, and whether that choice leaks the outcome."""

import numpy as np
import pandas as pd

from varsure.evaluation.stability import feature_lists
from varsure.methods.registry import METHODS, in_order, method_name
from varsure.report.exhibits import Cells, Exhibit, Section, plotted, tabulated
from varsure.report.layouts import estimates
from varsure.report.naming import Names
from varsure.report.plots.parts import MOST_FEATURES, ROW_HEIGHT, Figure, draw_grid, panels
from varsure.report.results import Results
from varsure.report.style import colour

_MOST_PATIENTS = 120
_LEAKAGE = {
    "mask_alone": "Score from the mask alone",
    "evaluator": "Independent evaluator's score",
    "mask_adds": "Mask adds to the values (nats)",
}


def _mask(rows: pd.DataFrame) -> pd.DataFrame:
    """(features that were used at all, patients)."""
    rows = rows.sort_values(["prediction", "row"]).iloc[:: (len(rows) - 1) // _MOST_PATIENTS + 1]
    lists = feature_lists(rows["features"])
    names = pd.Index(sorted({name for used in lists for name in used}), dtype=object)
    return pd.DataFrame(np.array([names.isin(used) for used in lists], dtype=float).T, names)


@plotted(
    "selections",
    "Which features each patient's prediction used",
    needs="selections",
    drawn_from="predictions",
    shows_patients=True,
)
def selections_figure(predictions: pd.DataFrame, results: Results) -> Figure:
    """The first split's test patients by features, ordered by prediction. Solid stripes mean that
    all patients get the same features. Only ask in turn saves measurements: the other selectors
    read every feature before they pick.
    """
    first = predictions[predictions["split"] == predictions["split"].min()]
    methods = [name for name in in_order(first["method"]) if METHODS[name].varies_by_patient][:3]
    masks = [_mask(first[first["method"] == method]) for method in methods]
    # Ordered by the first method, and by the later ones where it ties.
    use = pd.concat([mask.mean(axis=1) for mask in masks], axis=1, keys=methods).fillna(0)
    chosen = use.loc[use.max(axis=1).nlargest(MOST_FEATURES).index]
    features = chosen.sort_values(methods, ascending=False, kind="stable").index
    height = ROW_HEIGHT * max(len(features), 5) + 0.5
    figure, axes = panels(len(methods), 3, height, sharey=True)
    for panel, method, mask in zip(axes, methods, masks, strict=True):
        if len(features):
            grid = mask.reindex(features, fill_value=0).rename(results.names.label)
            draw_grid(panel, grid, colour(method))
        panel.set(title=method_name(method), xticks=[])
    kept, every = len(features), len(use)
    cut = f"; the {kept} most used features of {every}" if kept < every else ""
    figure.supxlabel(f"{masks[0].shape[1]} patients, by rising prediction{cut}")
    return figure


SELECTION_FREQUENCY = Exhibit(
    "selection_frequency",
    "How often each feature is used",
    "The share of each method's test predictions that use each feature.",
)


@tabulated("leakage", "Leakage audit", needs="leakage_scores")
def leakage_table(table: pd.DataFrame, names: Names) -> Cells:
    """Scores are AUC-ROC, or R² for regression, with 95% intervals. A method leaks only if its mask
    says more about the outcome than the selected values do.
    """
    table = table.set_index("method").loc[in_order(table["method"])].reset_index()
    return {
        "Method": table["method"].map(method_name),
        "Measure": table["measure"].map(_LEAKAGE),
        "Value": estimates(table, 3),
        "Verdict": table["verdict"].fillna(""),
    }


SECTION = Section("What each prediction used", 130, is_about_others=True, shows_scores=True)
