"""A study's model against the full model, the lasso and an existing score."""

from typing import cast

import pandas as pd

from varsure.core.names import shown
from varsure.core.wording import number
from varsure.evaluation.comparison import COMPARE, OF_RANKS
from varsure.evaluation.verdicts import scores_of
from varsure.methods.registry import FITTED, METHODS, in_order, method_name
from varsure.report.results import Results
from varsure.report.verdicts import rival_words, score_decimals
from varsure.tables.dataset import Dataset

__all__ = ["Rivals"]


class Rivals:
    """`differences` are the model's headline score less each rival's. `decimals` show them."""

    def __init__(self, results: Results) -> None:
        self._results, self._summary = results, results.tables["summary"]
        rows = results.rows("differences")
        self.differences = rows[rows["metric"] == results.outcome.headline].set_index("reference")
        is_clear = (self.differences["low"] > 0) | (self.differences["high"] < 0)
        is_close = is_clear & (self.differences["value"].abs() < 0.02)
        usual = score_decimals(self._summary, results.method, results.outcome)
        self.decimals = 3 if is_close.any() else usual

    def words(self) -> str:
        results = self._results
        present = [m for m in in_order(self.differences.index) if m in FITTED]
        whole = [m for m in present if METHODS[m].picks == "nothing"]
        whole.sort(key=lambda name: name not in METHODS[results.method].compared_with)
        rivals = {m: "All features" if m == "full" else method_name(m) for m in whole[:1]}
        for name in present:
            if METHODS[name].is_yardstick and METHODS[name].picks == "one_list":
                rivals[name] = f"{method_name(name)}, {self.features_used(name)} features"
        if COMPARE in self.differences.index:
            score = pd.Series(cast(Dataset, results.dataset).compare)
            label = shown(results.names.label(str(score.name)))
            rivals[COMPARE] = f"{label}, where given" if score.isna().any() else label
        return " ".join(f"{words}: {self.against(name)}." for name, words in rivals.items())

    def features_used(self, method: str) -> str:
        return number(scores_of(self._summary, method)["n_features"].value, 1)

    def against(self, rival: str) -> str:
        """The rival's score, and whether it is better."""
        outcome = self._results.outcome
        verdict = rival_words(*self.differences.loc[rival, ["low", "high"]])
        value, _, best = scores_of(self._summary, rival)[outcome.headline]
        if rival == COMPARE and outcome.headline in OF_RANKS and best < outcome.guess:
            verdict = "backwards, so negate it and compare again"
        return f"{number(value, self.decimals)}, {verdict}"
