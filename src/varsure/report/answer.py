"""A study's answer, about one model: what to measure, how good it is, whom to refer, and how far
to trust it.

Only one list for everyone and asking in turn are called features to measure. The other selectors
read every feature before they pick, so their masks explain a prediction and save nothing.
"""

import re
from typing import Any

import pandas as pd

from varsure.core.names import counted, listed, shown
from varsure.core.wording import number, with_interval
from varsure.evaluation.adequacy import sample_size_verdict
from varsure.evaluation.calibration import calibration_verdict
from varsure.evaluation.chance import FOUND, TOO_FEW
from varsure.evaluation.comparison import COMPARE, OF_RANKS
from varsure.evaluation.names import METRICS
from varsure.evaluation.stability import list_agreement
from varsure.methods.registry import FITTED, METHODS, in_order, method_name
from varsure.report.results import Tables, answering_method
from varsure.tables.dataset import Dataset

__all__ = ["MOST_WORDS", "TABLES", "answer"]

TABLES = ("summary", "differences", "chance", "selection_frequency", "sample_size")
"""The tables that the answer reads where a study has them, besides the predictions."""
MOST_WORDS = 150
ALIKE = 0.5
"""The least overlap with the splits' lists at which the saved list is like theirs."""


def answer(tables: Tables, model_facts: dict[str, Any], dataset: Dataset) -> str:
    """Paragraphs with a blank line between them. Each has a heading, then a line per point.

    Past `MOST_WORDS`, it drops its asides, then its verdicts' figures, and last of all features.
    """
    findings = _Findings(tables, model_facts["methods"], dataset)
    drafts = [(True, True, 40), (False, True, 40), *((False, False, n) for n in range(40, 0, -1))]
    texts = (_text(findings.sections(*draft)) for draft in drafts)
    fitting = (text for text in texts if len(text.split()) <= MOST_WORDS)
    return next(fitting, None) or _text(findings.sections(*drafts[-1]))


def _text(sections: dict[str, list[str]]) -> str:
    return "\n\n".join(
        "\n".join([heading, *(f"- {' '.join(point.split())}" for point in points if point)])
        for heading, points in sections.items()
        if any(points)
    )


class _Findings:
    def __init__(self, tables: Tables, models: dict[str, Any], dataset: Dataset) -> None:
        self.tables, self.dataset, self.metric = tables, dataset, dataset.outcome.headline
        self.method = answering_method(tables, dataset)
        self.model = models.get(self.method, {})
        self.is_default = not models or self.method == in_order(models)[0]
        self.summary = tables["summary"].set_index(["method", "metric"]).sort_index()
        ours = tables["differences"].query("method == @self.method and metric == @self.metric")
        self.differences = ours.set_index("reference")
        is_clear = ((ours["low"] > 0) | (ours["high"] < 0)) & (ours["value"].abs() < 0.02)
        is_high = self.summary.loc[(self.method, self.metric), "value"] > 0.95
        self.decimals = 3 if is_high or is_clear.any() else 2
        self.width = dataset.features.shape[1]
        self.question = f"{shown(dataset.target)} ({dataset.outcome.in_words()})"
        uses = tables["selection_frequency"].query("method == @self.method and share > 0")
        self.uses = uses.sort_values("share", ascending=False, kind="stable")
        self.listed = self.model.get("features", list(self.uses.query("share >= 0.5")["feature"]))
        if METHODS[self.method].picks == "one_list":
            rows = tables["predictions"].query("method == @self.method")
            self.splits = rows["split"].nunique()
            self.shares, self.overlap = list_agreement(self.listed, rows, dataset.features)

    def sections(self, asides: bool, reasons: bool, named: int) -> dict[str, list[str]]:
        warning = {"Warning": [self.dataset.reading.get("follow_up_warning") or ""]}
        found = self.tables["chance"].set_index("method")["beats_chance"][self.method]
        if not found or self.model.get("referral", {}).get("rejected"):
            return warning | {"Nothing was found": self._nothing()}
        return warning | {
            "What to measure": self._features(named),
            "How good it is": self._quality(asides),
            "Whom to refer": [self.model.get("referral", {}).get("summary", "")],
            "How far to trust it": self._trust(reasons),
        }

    def _nothing(self) -> list[str]:
        verdict = self.tables["chance"].set_index("method").loc[self.method, "verdict"]
        sizes = self.tables.get("sample_size")
        if verdict == TOO_FEW or self.model.get("too_few"):
            why = "There are too few patients or events to say whether these features predict"
        elif verdict == FOUND:
            why = "The splits beat chance, but the final fit did not show that its features predict"
        else:
            why = "These features show no sign of predicting"
        return [
            f"{why} {self.question}.",
            f"{self._score()} on unseen patients, where a guess scores "
            f"{self.dataset.outcome.guess}.",
            sample_size_verdict(sizes, self.method) if sizes is not None else "",
            "No features are recommended."
            + " The saved model refers everyone, and should not be used." * bool(self.model),
        ]

    def _features(self, named: int) -> list[str]:
        lead, picks = f"To predict {self.question},", METHODS[self.method].picks
        which = "" if METHODS[self.method].is_recommended else self._which_model()
        if picks == "in_turn":
            usual = listed(self.uses["feature"].head(min(named, 5)))
            return [
                f"{lead} ask for one feature at a time: {self._used(self.method)} of "
                f"{self.width:,} on average, most often {usual}.",
                which,
            ]
        if picks != "one_list":
            read = counted(len(self.listed), "feature")
            return [f"{lead} it reads {read} for every patient.", which]
        marks = {name: f" ({share:.0%})" * (self.splits > 1) for name, share in self.shares.items()}
        marks |= dict.fromkeys(self.model.get("forced", ()), " (required)")
        names = ", ".join(f"{shown(name)}{marks[name]}" for name in self.listed[:named])
        size = f"{len(self.listed)} of {counted(self.width, 'feature')}"
        more = f" and {len(self.listed) - named} more" if len(self.listed) > named else ""
        return [
            f"{lead} measure {size}: {names}{more}.",
            f"Percentages: how often the {self.splits} splits chose it or a stand-in."
            * ("%" in "".join(marks.values())),
            "This list is unlike the splits' own: others would do as well."
            * (self.overlap < ALIKE),
            which,
        ]

    def _which_model(self) -> str:
        flag = "" if self.is_default else f" (predict --method {self.method})"
        unsaved = "" if METHODS[self.method].predict else ", which cannot be saved"
        return f"The best model is {method_name(self.method)}{flag}{unsaved}."

    def _quality(self, asides: bool) -> list[str]:
        present = [m for m in in_order(self.differences.index) if m in FITTED]
        whole = [m for m in present if METHODS[m].picks == "nothing"]
        whole.sort(key=lambda name: name not in METHODS[self.method].compared_with)
        rivals = dict.fromkeys(whole[:1], "All features")
        for name in present:
            if METHODS[name].is_yardstick and METHODS[name].picks == "one_list":
                rivals[name] = f"{method_name(name)}, {self._used(name)} features"
        if COMPARE in self.differences.index:
            score = pd.Series(self.dataset.compare)
            rivals[COMPARE] = shown(score.name) + ", where given" * bool(score.isna().any())
        scale = f"; a guess scores {self.dataset.outcome.guess}, perfection 1" * asides
        return [
            f"{self._score()} on unseen patients{scale}.",
            " ".join(f"{words}: {self._against(name)}." for name, words in rivals.items()),
        ]

    def _trust(self, reasons: bool) -> list[str]:
        verdicts = [calibration_verdict(self.tables["summary"], self.method)]
        if "sample_size" in self.tables:
            verdicts.append(sample_size_verdict(self.tables["sample_size"], self.method))
        if not any(verdicts):
            verdicts = ["Check each class's calibration in the report."]
        if not reasons:
            verdicts = [re.sub(r":.*", ".", verdict) for verdict in verdicts]
        return [" ".join(verdicts)]

    def _used(self, method: str) -> str:
        return number(self.summary.loc[(method, "n_features"), "value"], 1)

    def _score(self) -> str:
        value, low, high = self.summary.loc[(self.method, self.metric), ["value", "low", "high"]]
        text = with_interval(value, low, high, self.decimals).replace("(", "(95% interval ")
        return f"{METRICS[self.metric]} {text}"

    def _against(self, rival: str) -> str:
        low, high = self.differences.loc[rival, ["low", "high"]]
        verdict = "worse" if low > 0 else "better" if high < 0 else "no clear difference"
        value, best = self.summary.loc[(rival, self.metric), ["value", "high"]]
        if rival == COMPARE and self.metric in OF_RANKS and best < self.dataset.outcome.guess:
            verdict = "backwards, so negate it and compare again"
        return f"{number(value, self.decimals)}, {verdict}"
