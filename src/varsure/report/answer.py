"""A study's answer, about one model: what to measure, how good it is, whom to refer, and how far
to trust it.

Only one list for everyone and asking in turn are called features to measure. The other selectors
read every feature before they pick, so their masks explain a prediction and save nothing.
"""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import pandas as pd

from varsure.core.names import counted, listed, shown
from varsure.core.wording import number
from varsure.evaluation.chance import TOO_FEW
from varsure.evaluation.comparison import COMPARE, OF_RANKS
from varsure.evaluation.design import Design
from varsure.evaluation.verdicts import scores_of
from varsure.methods.registry import FITTED, METHODS, in_order, method_name
from varsure.report import verdicts
from varsure.report.results import Results, Tables
from varsure.report.sections.calibration import calibration_verdict
from varsure.report.sections.card import card_words
from varsure.report.sections.features import firmness, lacking_words
from varsure.report.sections.performance import about_whom, tested_on
from varsure.saved.words import meaning
from varsure.tables.dataset import Dataset

__all__ = ["MOST_WORDS", "TABLES", "answer", "as_text"]

TABLES = (
    *("summary", "differences", "chance", "selection_frequency", "sample_size"),
    *("sites", "pooled", "by_class"),
)
"""The tables that the answer reads where a study has them."""
MOST_WORDS = 220
_NAMED = range(40, 7, -1)
"""The features that may be named. A short list is the answer itself, and is never cut."""


def answer(tables: Tables, model_facts: Mapping[str, Any], dataset: Dataset) -> str:
    """Past `MOST_WORDS` it drops asides, its verdicts' figures, the rivals, the referral rule's
    reasons, and last the end of a long list.
    """
    findings = _Findings(Results.of(tables, dataset, model_facts), dataset)
    drafts = [*product([4, 3, 2, 1], [max(_NAMED)]), *product([0], _NAMED)]
    for detail, named in drafts:
        text = as_text(findings.sections(detail > 3, detail > 2, detail > 1, detail > 0, named))
        if len(text.split()) <= MOST_WORDS:
            break
    return text


def as_text(sections: Mapping[str, Sequence[str]]) -> str:
    """Paragraphs with a blank line between them. Each has a heading, then a line per point."""
    return "\n\n".join(
        "\n".join([heading, *(f"- {' '.join(point.split())}" for point in points if point.strip())])
        for heading, points in sections.items()
        if "".join(points).strip()
    )


class _Findings:
    def __init__(self, results: Results, dataset: Dataset) -> None:
        self.results, self.dataset, self.outcome = results, dataset, results.outcome
        self.method, self.summary = results.method, results.tables["summary"]
        gaps = results.own("differences").loc[lambda rows: rows["metric"] == self.outcome.headline]
        self.differences = gaps.set_index("reference")
        is_close = ((gaps["low"] > 0) | (gaps["high"] < 0)) & (gaps["value"].abs() < 0.02)
        usual = verdicts.score_decimals(self.summary, self.method, self.outcome)
        self.decimals = 3 if is_close.any() else usual
        self.question = meaning(self.outcome, dataset.target, dataset.codebook)
        self.question += f" ({self.outcome.in_words()})" * (self.outcome.positive is None)

    def sections(
        self, asides: bool, figures: bool, rivals: bool, reasons: bool, named: int
    ) -> dict[str, list[str]]:
        results, summary, method = self.results, self.summary, self.method
        warning = {"Warning": [self.dataset.reading.get("follow_up_warning") or ""]}
        if not results.is_found:
            return warning | {"Nothing was found": self._nothing()}
        sites = []
        if results.design == Design.SITES:
            tables = results.tables["sites"], results.tables["pooled"]
            sites = verdicts.sites_words(*tables, method, self.outcome)
        use, advice = (
            verdicts.use_words(summary, method, figures),
            verdicts.referral_words(summary, method),
        )
        is_elsewhere = results.design in (Design.TEST_TABLE, Design.SITES)
        basis = "Internal figures, from the development patients: " * is_elsewhere
        rule = results.rule.summary if results.rule else ""
        rule = rule if reasons else "".join(rule.partition(" missed.")[:2])
        return warning | {
            "At another site": sites,
            "What to measure": self._features(named),
            "How good it is": [
                f"{self._score()}{f'; {verdicts.scale_words(self.outcome)}' * asides}.",
                self._rivals() if rivals else "",
                card_words(results, self.decimals),
                use if sites else about_whom(results, use),
            ],
            "Whom to refer": [advice or basis + rule] if results.rule else [],
            "How far to trust it": [
                calibration_verdict(results, figures),
                self._adequacy(figures),
                self._near_a_guess(),
            ],
        }

    def _near_a_guess(self) -> str:
        """A finding rests on the development rows, and the test rows need not bear it out."""
        pooled = self.results.tables.get("pooled", self.summary[:0])
        metric, by_site = self.outcome.headline, scores_of(pooled, self.method)
        score = by_site.get(metric) or scores_of(self.summary, self.method)[metric]
        which = "The sites' average" if metric in by_site else "Its test score"
        is_near = score.low <= self.outcome.guess
        return f"{which} is not clearly better than a guess: do not use it yet." * is_near

    def _adequacy(self, figures: bool = True) -> str:
        return verdicts.adequacy_words(self.results.own("sample_size"), self.method, figures)

    def _nothing(self) -> list[str]:
        model, verdict = self.results.model, self.results.own("chance")["verdict"].item()
        why = "These features were not shown to predict"
        if model.get("too_few", verdict == TOO_FEW):
            why = "There are too few patients or events to say whether these features predict"
        return [
            f"{why} {self.question}.",
            f"{self._score()}, where a guess scores {self.outcome.guess}.",
            self._adequacy(),
            "No features are recommended."
            + " The saved model refers everyone, and should not be used." * bool(model),
        ]

    def _features(self, named: int) -> list[str]:
        results, method = self.results, METHODS[self.method]
        lead, width = f"To predict {self.question},", self.dataset.features.shape[1]
        uses = results.own("selection_frequency").query("share > 0")
        uses = uses.sort_values("share", ascending=False, kind="stable")
        features = results.model.get("features", list(uses.query("share >= 0.5")["feature"]))
        if method.picks == "in_turn":
            usual = listed(map(results.names.label, uses["feature"].head(min(named, 5))))
            what = f"ask for one feature at a time: {self._used(self.method)} of {width:,} on "
            what += f"average, most often {usual}"
        elif method.picks == "one_list":
            what = f"measure {len(features)} of {counted(width, 'feature')}"
        else:
            what = f"it reads {counted(len(features), 'feature')} for every patient"
        groups: dict[str, list[str]] = {}
        marks, forced = firmness(results), results.model.get("forced", ())
        for name in features[:named] if method.picks == "one_list" else ():
            grade, stand_in = marks.get(name, ("", ""))
            pair = f" (or {shown(results.names.label(stand_in), 40)})" if stand_in else ""
            required = " (required)" * (name in forced and len(forced) < len(features))
            groups.setdefault(grade, []).append(
                shown(results.names.label(name), 40) + pair + required
            )
        if ungraded := groups.pop("", None):
            what += f": {', '.join(ungraded)}"
        lines = [f"{grade.capitalize()}: {', '.join(own)}." for grade, own in groups.items()]
        more = len(features) - named if method.picks == "one_list" else 0
        return [
            f"{lead} {what}.",
            *sorted(lines, key=lambda line: line.startswith("Could")),
            f"The report names {more} more." * (more > 0),
            lacking_words(results, brief=True),
            "" if method.is_recommended else self._which_model(),
        ]

    def _which_model(self) -> str:
        models = self.results.models
        is_default = not models or self.method == in_order(models)[0]
        flag = "" if is_default else f" (predict --method {self.method})"
        unsaved = "" if METHODS[self.method].predict else ", which cannot be saved"
        is_other = self.results.design == Design.TEST_TABLE and bool(self.results.model)
        other = " It is saved from a fit on fewer rows than the one scored." * is_other
        return f"The best model is {method_name(self.method)}{flag}{unsaved}.{other}"

    def _rivals(self) -> str:
        present = [m for m in in_order(self.differences.index) if m in FITTED]
        whole = [m for m in present if METHODS[m].picks == "nothing"]
        whole.sort(key=lambda name: name not in METHODS[self.method].compared_with)
        rivals = dict.fromkeys(whole[:1], "All features")
        for name in present:
            if METHODS[name].is_yardstick and METHODS[name].picks == "one_list":
                rivals[name] = f"{method_name(name)}, {self._used(name)} features"
        if COMPARE in self.differences.index:
            score = pd.Series(self.dataset.compare)
            label = shown(self.results.names.label(str(score.name)))
            rivals[COMPARE] = label + ", where given" * bool(score.isna().any())
        return " ".join(f"{words}: {self._against(name)}." for name, words in rivals.items())

    def _used(self, method: str) -> str:
        return number(scores_of(self.summary, method)["n_features"].value, 1)

    def _score(self) -> str:
        score = verdicts.score_words(self.summary, self.method, self.outcome, self.decimals)
        return f"{score or 'No score'} {tested_on(self.results)}"

    def _against(self, rival: str) -> str:
        low, high = self.differences.loc[rival, ["low", "high"]]
        verdict = "worse" if low > 0 else "better" if high < 0 else "no clear difference"
        value, _, best = scores_of(self.summary, rival)[self.outcome.headline]
        if rival == COMPARE and self.outcome.headline in OF_RANKS and best < self.outcome.guess:
            verdict = "backwards, so negate it and compare again"
        return f"{number(value, self.decimals)}, {verdict}"
