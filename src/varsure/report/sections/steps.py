"""A validated pathway, step by step."""

import pandas as pd

from varsure.core.wording import with_interval
from varsure.data.csvfiles import split_features
from varsure.decisions.statements import percent, share
from varsure.report.exhibits import Cells, Section, tabulated
from varsure.report.naming import Names


@tabulated("by_step", "The pathway's steps in these patients", needs="by_step")
def by_step_table(table: pd.DataFrame, names: Names) -> Cells:
    """Between a step's two cut-offs, a patient goes on. Its predicted and observed risks are among
    all who took it, and their ratio has a 95% interval. An empty cell has no patients, or would
    tell of fewer than 5.
    """
    ratios = map(with_interval, table["observed_to_expected"], table["low"], table["high"])
    shares = {
        "Reach it here": "reached",
        "In development": "development",
        "Predicted": "expected",
        "Observed": "observed",
    }
    return {
        "Step": table["step"],
        "Measure": [
            ", ".join(map(names.label, split_features(each))) for each in table["features"]
        ],
        "No action below": table["no_action_below"].map(percent),
        "Act from": table["act_from"].map(percent),
        **{title: table[name].map(share, na_action="ignore") for title, name in shares.items()},
        "Observed / expected": list(ratios),
    }


SECTION = Section("Step by step", 45, shows_scores=True)
