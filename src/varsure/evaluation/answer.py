"""A study's answer in plain words: what to measure, how good that is, and whom to refer.

Only the GP's subset and asking in turn are called features to measure. The other selectors read
every feature before they pick, so their masks explain a prediction and save nothing.
"""

from typing import Any

import pandas as pd

from varsure.data.csvfiles import split_features
from varsure.data.dataset import Dataset
from varsure.data.names import counted, listed, shown
from varsure.evaluation.chance import EVIDENCE_NEEDED
from varsure.evaluation.names import METRICS, in_order, method_name
from varsure.evaluation.wording import decimals_for, number, with_interval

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
        self.metric = "r2" if dataset.task == "regression" else "auc_roc"
        self.width = dataset.features.shape[1]

    def question(self) -> str:
        data = self.dataset
        kind = {
            "binary": f"{listed(data.classes[1:])} against {listed(data.classes[:1])}",
            "multiclass": f"{len(data.classes)} classes",
            "regression": "a number",
        }[data.task]
        return (
            f"Predict {shown(data.target)} ({kind}) from {counted(self.width, 'feature')}. Scores "
            "are on test rows that the models did not see, with 95% intervals in brackets. "
            f"{METRICS[self.metric]} is {0 if data.task == 'regression' else 0.5} for a guess "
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
        if "gp_projected" in self.informative:
            points += self._subset(self.models.get("gp_projected") or self._usual_subset())
        if "ask_in_turn" in self.informative:
            points.append(self._asking(is_alternative=bool(points)))
        tried = {"gp_projected", "ask_in_turn"}.intersection(self.methods)
        outcome = "gave a model that beats chance" if tried else "was run"
        return points or [
            "No smaller set is named. Only the projected GP and asking in turn save measurements, "
            f"and neither {outcome} in this study."
        ]

    def quality(self) -> list[str]:
        wordings = {
            "gp_projected": "The GP's subsets, chosen afresh in each split with {} features on "
            "average, score",
            "ask_in_turn": "Asking in turn, for {} features on average, scores",
            "varsure": "varsure reads every feature and explains each case by {} on average. "
            "That saves no measurement. It scores",
        }
        points = [
            f"{words.format(self._used(method))} {self._score(method)}.{self._against_all(method)}"
            for method, words in wordings.items()
            if method in self.methods
        ]
        rest = [m for m in self.methods if m in ("gp_full", "linear")] or self.informative[:1]
        return points + [f"{method_name(m)}: {self._score(m)}." for m in rest if m not in wordings]

    def referral(self) -> list[str]:
        points = [
            f"With the saved model {method}: {self.models[method]['referral']['statement']}"
            for method in in_order(self.models)
            if method in self.informative and method in ("varsure", "gp_projected", "ask_in_turn")
        ]
        return [*points, self._worth_of_referral(self.informative[0])]

    def _subset(self, model: dict[str, Any]) -> list[str]:
        chosen, reason = model["features"], model.get("size_reason", "")
        if not chosen:
            return [f"The GP kept no feature, so it names none. {reason}"]
        if len(chosen) == self.width:
            return [f"The GP could not spare any of the {counted(self.width, 'feature')}. {reason}"]
        verb = "Measure" if model.get("good_enough", True) else "No subset is good enough. At best:"
        points = [
            f"{verb} {len(chosen)} of the {self.width}: {listed(chosen, _MOST_NAMED)}. {reason}"
        ]
        if swaps := self._stand_ins(chosen):
            points.append(f"Strongly correlated features may stand in: {'; '.join(swaps[:5])}.")
        return points

    def _usual_subset(self) -> dict[str, Any]:
        """For a study that saves no model."""
        choices = self.tables["size_choice"].fillna({"features": ""})
        usual = choices[choices["features"] == choices["features"].mode()[0]]
        return {
            "features": split_features(usual["features"].iloc[0]),
            "good_enough": usual["good_enough"].all(),
            "size_reason": f"{len(usual)} of the {len(choices)} splits chose this subset.",
        }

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

    def _asking(self, is_alternative: bool) -> str:
        uses = self.tables["selection_frequency"].query("method == 'ask_in_turn' and share > 0")
        usual = uses.sort_values("share", ascending=False, kind="stable").head(5)
        named = ", ".join(f"{shown(use.feature)} ({use.share:.0%})" for use in usual.itertuples())
        return (
            f"{'Or ask' if is_alternative else 'Ask'} for one feature at a time, and stop when the "
            f"model is sure enough. That takes {self._used('ask_in_turn')} of the {self.width} per "
            f"case on average, most often {named}."
        )

    def _worth_of_referral(self, method: str) -> str:
        curves = self.tables["deferral"].set_index(["method", "ranking", "metric", "query_rate"])
        values = curves["value"].sort_index()[method]
        metric, name = ("rmse", "RMSE") if self.dataset.task == "regression" else ("errors",) * 2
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
        for reference, words in {"gp_full": "the GP", "linear": "the linear model"}.items():
            if (method, reference, self.metric) in self.differences.index:
                value, low, high = self.differences.loc[(method, reference, self.metric)]
                decimals = decimals_for(self.metric, max(-low, high))
                verdict = "above" if low > 0 else "below" if high < 0 else "not clearly apart from"
                return (
                    f" That is {verdict} {words} on all features: the difference is "
                    f"{with_interval(value, low, high, decimals)}."
                )
        return ""
