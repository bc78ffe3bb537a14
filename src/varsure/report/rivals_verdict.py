"""Whether any other method is worth using in place of the one that a study's answer is about."""

from collections.abc import Iterator

import pandas as pd

from varsure.core.names import counted, joined, with_and
from varsure.core.wording import number, with_interval
from varsure.evaluation.chance import TOO_FEW
from varsure.evaluation.rivals import BETTER, PERHAPS, WORSE
from varsure.evaluation.verdicts import calibration
from varsure.methods.registry import METHODS, in_order
from varsure.report.document import Blocks, Bullets, Paragraph
from varsure.report.layouts import cost_words
from varsure.report.results import Results
from varsure.report.sections.pathway import pathway_of
from varsure.report.sections.performance import tested_on
from varsure.report.verdicts import NO_SCORES, calibration_words, method_words, metric_words
from varsure.saved.contents import PATHWAY, Model

__all__ = ["rivals_verdict"]

_MOST_NAMED = 3


def rivals_verdict(results: Results) -> Blocks:
    """One sentence that decides, and then the points that it rests on."""
    if not results.may_show_scores:
        return [Paragraph("The methods cannot be compared here.", "lead"), NO_SCORES]
    lead, *points = _Wording(results).sentences()
    points = [_sentence(point) for point in points if point]
    return [Paragraph(_sentence(lead), "lead"), Bullets(points) if points else None]


def _sentence(words: str) -> str:
    return words[0].upper() + words[1:]


def _amounts(by_metric: pd.Series) -> str:
    """The positive amounts, such as "0.046 in AUC-ROC, or 0.070 in net benefit"."""
    positive = by_metric[by_metric.round(3) > 0].items()
    return ", or ".join(f"{number(amount)} in {metric_words(name)}" for name, amount in positive)


def _is_miscalibrated(summary: pd.DataFrame, method: str) -> bool:
    return (found := calibration(summary, method)) is not None and found.grade == "faulty"


def _saved_cost(model: Model, method: str) -> float:
    features = model.features(method)
    return model.methods[method].selection.prices(features).cost(range(len(features)))


class _Wording:
    def __init__(self, results: Results) -> None:
        self.results, self.reference = results, method_words(results.method)
        table, chance = results.tables["rivals"], results.tables["chance"]
        self.rows = table.set_index(["method", "metric"])
        self.rivals = set(table["method"]) - {results.method}
        self.found = self.rivals & set(chance.loc[chance["beats_chance"], "method"])
        self.compared = table[table["verdict"].notna()]
        self.price = "mean_cost" if results.names.has_prices else "n_measured"

    def sentences(self) -> Iterator[str]:
        results, reference = self.results, self.reference
        if not (results.is_found or self.found):
            yield "No method was shown to predict the outcome, so none is worth using."
            if (results.tables["chance"]["verdict"] == TOO_FEW).any():
                yield "There are too few patients or events to rule out a useful signal."
            yield "The differences below are no ground for choosing one." if self.rivals else ""
            return
        if not self.rivals:
            yield f"{reference} was the only method in this study, so there is nothing to compare."
            return
        ahead, worse = self._judged(BETTER), self._judged(WORSE)
        better = [name for name in ahead if name not in worse]
        perhaps = [name for name in self._judged(PERHAPS + BETTER) if name not in ahead]
        yield self._lead(better)
        yield "" if better else self._room()
        if not METHODS[results.method].is_recommended:
            yield (
                f"The shortlist was not in this study, so the reference is {reference}, which the "
                "report is about. It was chosen after the scores were seen, which can flatter it."
            )
        if not results.is_found:
            yield (
                f"{self._named(in_order(self.found))} passed the test against chance. Confirm that "
                "on other patients before using any."
            )
        yield from map(self._case_for, better[:_MOST_NAMED])
        for name in [name for name in ahead if name in worse][:_MOST_NAMED]:
            yield f"Better on one score and worse on the other: {self._case_for(name)}"
        if perhaps:
            yield (
                f"Perhaps better, though among this many comparisons it could be luck: "
                f"{self._named(perhaps)}."
            )
        if results.is_found:
            yield from self._cheaper(better)
        yield self._multiplicity()

    def _judged(self, verdict: str) -> list[str]:
        """The rivals that beat chance and have this verdict on a score, the surest first."""
        rows = self.compared[self.compared["verdict"] == verdict]
        rows = rows[rows["method"].isin(self.found)]
        sureness = (rows["low"] / rows["value"]).sort_values(ascending=False, kind="stable")
        return list(rows["method"][sureness.index].unique())

    def _named(self, methods: list[str]) -> str:
        words = list(map(method_words, methods))
        return joined(words, _MOST_NAMED) if len(words) > _MOST_NAMED else with_and(words)

    def _lead(self, better: list[str]) -> str:
        unfound = f"{self.reference} was not shown to predict the outcome"
        if better:
            than = self.reference if self.results.is_found else "it"
            said = f"{self._named(better)} scored clearly better than {than}."
            return said if self.results.is_found else f"{unfound}, and {said}"
        if not self.results.is_found:
            return f"{unfound}, and no other method is clearly better."
        if self.compared.empty:
            return f"No difference from {self.reference} could be estimated."
        return f"No other method is clearly better than {self.reference}."

    def _case_for(self, method: str) -> str:
        differences = " and ".join(
            f"{with_interval(row.value, row.low, row.high)} in {metric_words(row.metric)}"
            for row in self.compared[self.compared["method"] == method].itertuples()
        )
        said = f"{method_words(method)} differs by {differences}, and {self._needs(method)}."
        return said + self._caveats(method)

    def _caveats(self, method: str) -> str:
        results, summary, said = self.results, self.results.tables["summary"], ""
        if method == PATHWAY and (pathway := pathway_of(results)) and pathway.expert:
            said += f" It may consult an expert, which {self.reference} was scored without."
        # A fault that the reference shares is no reason to stay with it.
        if _is_miscalibrated(summary, method) and not _is_miscalibrated(summary, results.method):
            said += f" {calibration_words(summary, method, results.outcome, figures=False)}"
        return said if METHODS[method].predict else f"{said} It cannot be saved for use."

    def _needs(self, method: str) -> str:
        scores = self.rows["score"]
        own, base = (scores[name, self.price] for name in (method, self.results.method))
        if self.price == "mean_cost":
            return f"costs {cost_words(own)} a patient against {cost_words(base)}"
        return f"needs {number(own, 1)} features measured against {number(base, 1)}"

    def _cheaper(self, better: list[str]) -> Iterator[str]:
        """The rivals that clearly need less and have no worse score, the least risky first."""
        behind = {*self._judged(WORSE), *self._judged(PERHAPS + WORSE)}
        saving = self.rows.xs(self.price, level="metric").query("high < 0").index
        usable = {name for name in self.found.intersection(saving) if self._saves(name)}
        rows = self.compared[self.compared["method"].isin(usable - behind - set(better))]
        for method in rows.groupby("method")["low"].min().nlargest(_MOST_NAMED).index:
            lows = rows[rows["method"] == method].set_index("metric")["low"]
            loss = _amounts(-lows) and f", but could lose up to {_amounts(-lows)}"
            yield (
                f"To measure less: {method_words(method)} {self._needs(method)}. It is not clearly "
                f"worse{loss}.{self._caveats(method)}"
            )

    def _saves(self, method: str) -> bool:
        """Whether the saved model needs less too. One list can differ from the splits' lists."""
        model, pair = self.results.model, (method, self.results.method)
        if not model or not all(
            METHODS[m].picks == "one_list" and m in model.methods for m in pair
        ):
            return bool(METHODS[method].predict)
        return _saved_cost(model, method) < _saved_cost(model, self.results.method)

    def _room(self) -> str:
        highest = self.compared.groupby("metric", sort=False)["high"].max()
        said = "That does not show the methods to be equal: the intervals allow a gain of up to"
        return _amounts(highest) and f"{said} {_amounts(highest)}."

    def _multiplicity(self) -> str:
        if len(self.compared) < 2:
            return ""
        return (
            f"This rests on {counted(len(self.compared), 'comparison')} {tested_on(self.results)}, "
            "and “clearly better” allows for their number. The best of many is still flattered by "
            "luck, so expect any lead to shrink in new patients."
        )
