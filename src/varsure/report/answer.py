"""A study's answer in plain words: what to measure, how good that is, and whom to refer.

Only one list for everyone and asking in turn are called features to measure. The other selectors
read every feature before they pick, so their masks explain a prediction and save nothing.
"""

from typing import Any

import pandas as pd

from varsure.core.names import counted, listed, shown
from varsure.core.wording import decimals_for, number, with_interval
from varsure.evaluation.chance import EVIDENCE_NEEDED
from varsure.evaluation.names import METRICS
from varsure.methods.registry import METHODS, in_order, method_name
from varsure.tables.dataset import Dataset

__all__ = ["answer"]

Tables = dict[str, pd.DataFrame]

_MOST_NAMED = 30
_RATE = 0.2


def answer(
    tables: Tables, model_facts: dict[str, Any], dataset: Dataset, left_out: dict[str, str]
) -> str:
    """Paragraphs with a blank line between them. Each has a heading, then a line per point."""
    study = _Findings(tables, model_facts.get("methods", {}), dataset)
    sections = {"The question": [study.question()]}
    if study.informative:
        sections |= {
            "Features to measure": study.features(),
            "How good it is": study.quality(),
            "Whom to refer": study.referral(),
        }
    else:
        sections["Nothing was found"] = study.nothing()
    sections["Left out"] = [f"{method_name(name)}: {why}" for name, why in left_out.items()]
    return "\n\n".join(
        "\n".join([heading, *(f"- {' '.join(point.strip().splitlines())}" for point in points)])
        for heading, points in sections.items()
        if points
    )


class _Findings:
    def __init__(self, tables: Tables, models: dict[str, Any], dataset: Dataset) -> None:
        self.tables, self.models, self.dataset = tables, models, dataset
        self.summary = tables["summary"].set_index(["method", "metric"]).sort_index()
        self.differences = (
            tables["differences"].set_index(["method", "reference", "metric"]).sort_index()
        )
        self.methods = in_order(tables["summary"]["method"])
        self.informative = in_order(tables["chance"].query("beats_chance")["method"])
        self.metric = dataset.outcome.headline
        self.width = dataset.features.shape[1]

    def question(self) -> str:
        data = self.dataset
        return (
            f"Predict {shown(data.target)} ({data.outcome.in_words()}) from "
            f"{counted(self.width, 'feature')}. Scores "
            "are on test rows that the models did not see, with 95% intervals in brackets. "
            f"{METRICS[self.metric]} is {data.outcome.guess} for a guess "
            "and 1 for a perfect model."
        )

    def nothing(self) -> list[str]:
        best = self.tables["chance"].sort_values("evidence", kind="stable").iloc[-1]
        return [
            f"No method beats chance. The nearest, {method_name(best.method)}, has "
            f"{self._score(best.method)}. Its predictions agree with the outcomes by "
            f"{number(best.evidence, 1)} standard errors, and the rule asks for {EVIDENCE_NEEDED}.",
            "Either these features do not predict the target, or too few patients were tested to "
            "show it (more splits test more of them). No features are recommended, and the saved "
            "model should not be used.",
        ]

    def features(self) -> list[str]:
        points = []
        for method in self._picking("one_list", self.informative):
            points += self._subset(method, self.models.get(method) or self._usual_subset(method))
        for method in self._picking("in_turn", self.informative):
            points.append(self._asking(method, is_alternative=bool(points)))
        tried = any(METHODS[method].saves_measurements for method in self.methods)
        outcome = "gave a model that beats chance" if tried else "was run"
        return points or [
            f"No smaller set is named. No method that saves measurements {outcome} in this study."
        ]

    def quality(self) -> list[str]:
        wordings = {
            "one_list": "{}, with its list chosen afresh in each split and {} features on "
            "average, scores",
            "in_turn": "{}, for {} features on average, scores",
            "per_patient": "{} reads every feature and explains each case by {} on average. "
            "That saves no measurement. It scores",
        }
        told = {
            m: words
            for picks, words in wordings.items()
            for m in self._picking(picks, self.methods)
        }
        points = [
            f"{words.format(method_name(method), self._used(method))} {self._score(method)}."
            f"{self._against_all(method)}"
            for method, words in told.items()
        ]
        rest = [m for m in self.methods if METHODS[m].is_yardstick and m not in told]
        rest = rest or self.informative[:1] * (not told)
        return points + [f"{method_name(m)}: {self._score(m)}." for m in rest]

    def referral(self) -> list[str]:
        points = [
            f"With the saved model {method}: {self.models[method]['referral']['statement']}"
            for method in in_order(self.models)[:3]
            if method in self.informative
        ]
        return [*points, self._worth_of_referral(self.informative[0])]

    @staticmethod
    def _picking(picks: str, among: list[str]) -> list[str]:
        """The first that picks its features in this way, if there is one."""
        return [method for method in among if METHODS[method].picks == picks][:1]

    def _subset(self, method: str, model: dict[str, Any]) -> list[str]:
        chosen, reason = model["features"], model.get("size_reason", "")
        if not chosen:
            return [f"{method_name(method)} kept no feature, so it names none. {reason}"]
        if len(chosen) == self.width:
            return [f"{method_name(method)} could spare none of the {self.width}. {reason}"]
        verb = "Measure" if model.get("good_enough", True) else "No subset is good enough. At best:"
        points = [
            f"{verb} {len(chosen)} of the {self.width}: {listed(chosen, _MOST_NAMED)}. {reason}"
        ]
        if swaps := self._stand_ins(chosen):
            points.append(f"Strongly correlated features may stand in: {'; '.join(swaps[:5])}.")
        return points

    def _usual_subset(self, method: str) -> dict[str, Any]:
        """For a study that saves no model."""
        uses = self.tables["selection_frequency"].query("method == @method and share >= 0.5")
        return {"features": list(uses["feature"]), "size_reason": "Most splits chose each."}

    def _stand_ins(self, chosen: list[str]) -> list[str]:
        pairs = self.tables.get("stand_ins")
        if pairs is None or pairs.empty:
            return []
        mirrored = pairs.rename(columns={"feature": "stand_in", "stand_in": "feature"})
        pairs = pd.concat([pairs, mirrored]).drop_duplicates(["split", "feature", "stand_in"])
        pairs = pairs[pairs["feature"].isin(chosen) & ~pairs["stand_in"].isin(chosen)]
        strength = pairs["correlation"].abs().groupby([pairs["feature"], pairs["stand_in"]])
        usual = 2 * strength.size() >= self.tables["projection_path"]["split"].nunique()
        best = strength.mean()[usual].sort_values(ascending=False, kind="stable").reset_index()
        stand_in = best.drop_duplicates("feature").set_index("feature")["stand_in"]
        return [f"{shown(stand_in[name])} for {shown(name)}" for name in chosen if name in stand_in]

    def _asking(self, method: str, is_alternative: bool) -> str:
        uses = self.tables["selection_frequency"].query("method == @method and share > 0")
        usual = uses.sort_values("share", ascending=False, kind="stable").head(5)
        named = ", ".join(f"{shown(use.feature)} ({use.share:.0%})" for use in usual.itertuples())
        return (
            f"{'Or ask' if is_alternative else 'Ask'} for one feature at a time, and stop when the "
            f"model is sure enough. That takes {self._used(method)} of the {self.width} per "
            f"case on average, most often {named}."
        )

    def _worth_of_referral(self, method: str) -> str:
        curves = self.tables["deferral"].set_index(["method", "ranking", "metric", "query_rate"])
        values = curves["value"].sort_index()[method]
        metric = self.dataset.outcome.deferral_metric
        name = METRICS[metric] if METRICS[metric].isupper() else metric
        decimals = decimals_for(metric, values["uncertainty", metric, 0])
        before, after, at_random = (
            number(values[ranking, metric, rate], decimals)
            for ranking, rate in [("random", 0), ("uncertainty", _RATE), ("random", _RATE)]
        )
        return (
            f"On the {values['random', 'queried', 1]:,.0f} test predictions of "
            f"{method_name(method)}, referring the most uncertain {_RATE:.0%} takes the {name} "
            f"from {before} to {after}. Referring as many at random leaves {at_random}."
        )

    def _used(self, method: str) -> str:
        return number(self.summary.loc[(method, "n_features"), "value"], 1)

    def _score(self, method: str) -> str:
        return f"{METRICS[self.metric]} {with_interval(*self.summary.loc[(method, self.metric)])}"

    def _against_all(self, method: str) -> str:
        for reference in (*METHODS[method].compared_with, *self.methods[::-1]):
            if (method, reference, self.metric) in self.differences.index:
                value, low, high = self.differences.loc[(method, reference, self.metric)]
                decimals = decimals_for(self.metric, max(-low, high))
                verdict = "above" if low > 0 else "below" if high < 0 else "not clearly apart from"
                return (
                    f" That is {verdict} {method_name(reference)}: the difference is "
                    f"{with_interval(value, low, high, decimals)}."
                )
        return ""
