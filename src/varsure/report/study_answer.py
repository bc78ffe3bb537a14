"""A study's answer, about one model: what to measure, how good it is, whom to refer, and how far
to trust it.

Only one list for everyone and asking in turn are called features to measure. The other selectors
read every feature before they pick, so their masks explain a prediction and save nothing.
"""

from functools import cache, partial
from itertools import product
from typing import cast

from varsure.core.names import counted, listed, shown
from varsure.evaluation.chance import TOO_FEW
from varsure.evaluation.design import Design
from varsure.evaluation.verdicts import scores_of
from varsure.methods.registry import METHODS, method_name
from varsure.report import verdicts
from varsure.report.answer import Answer, Detail, Sections, Verdict
from varsure.report.layouts import cost_words
from varsure.report.results import Results
from varsure.report.rivals import Rivals
from varsure.report.sections.added_value import marker_words
from varsure.report.sections.calibration import calibration_verdict
from varsure.report.sections.card import card_words
from varsure.report.sections.features import GRADES, firmness, lacking_words
from varsure.report.sections.missing_pattern import pattern_words
from varsure.report.sections.pathway import pathway_of, steps_words, trade_words
from varsure.report.sections.performance import about_whom, tested_on, visits_words
from varsure.report.sections.referral import elsewhere_words, is_unadvised
from varsure.report.sections.subgroups import uneven_words
from varsure.report.specified import fit_words, terms_words
from varsure.saved.contents import SHORTLIST
from varsure.saved.equation import privacy_findings
from varsure.tables.dataset import Dataset

__all__ = ["MOST_WORDS", "TABLES", "study_answer"]

TABLES = (
    *("summary", "differences", "chance", "selection_frequency", "sample_size"),
    *("sites", "pooled", "by_class", "subgroups", "added_value", "missing_pattern"),
)
"""The tables that the answer reads where a study has them."""
MOST_WORDS = 220
_NAMED = range(40, 7, -1)
"""The features that may be named. A short list is the answer itself, and is never cut."""


def study_answer(results: Results) -> Answer:
    """Past `MOST_WORDS` it gives up each `Detail` in turn, and last the end of a long list."""
    wording = _Wording(results)
    drafts = [*product(reversed(Detail), [max(_NAMED)]), *product([Detail.NONE], _NAMED)]
    sections = cache(wording.sections)
    for detail, named in drafts:
        answer = Answer.of(sections(named), detail)
        if len(answer.text.split()) <= MOST_WORDS:
            break
    return answer


class _Wording:
    def __init__(self, results: Results) -> None:
        dataset = cast(Dataset, results.dataset)
        self.results, self.dataset, self.outcome = results, dataset, results.outcome
        self.method, self.summary = results.method, results.tables["summary"]
        self.rivals = Rivals(results)
        self.question = results.names.meaning(self.outcome)
        if self.outcome.positive is None:
            self.question += f" ({self.outcome.in_words()})"

    def sections(self, named: int) -> Sections:
        results, summary, method = self.results, self.summary, self.method
        codes = ["ignored_follow_up", "delayed_entry", "visits"]
        codes += ["copy_of_target"] if results.specified else []
        warning, fitted = {"Warning": [self.dataset.reading.said(*codes)]}, self._specified()
        if not results.is_found:
            return {**warning, **fitted, "Nothing was found": self._nothing()}
        sites = []
        if results.design == Design.SITES:
            tables = results.tables["sites"], results.tables["pooled"]
            sites = verdicts.sites_words(*tables, method, self.outcome)

        def use(figures: bool) -> str:
            said = verdicts.use_words(summary, method, figures)
            return said if sites else about_whom(results, said)

        score, scale = self._score(), verdicts.scale_words(self.outcome)
        rivals, pattern = self.rivals.words(), pattern_words(results)
        return {
            **warning,
            "At another site": sites,
            **(fitted or {"What to measure": self._features(named)}),
            "How good it is": [
                Verdict(f"{score}; {scale}.", f"{score}.", Detail.ASIDES),
                # The pattern explains the full model's lead, which must then be given.
                rivals if pattern else Verdict(rivals, "", Detail.RIVALS),
                pattern,
                self._tested_cost(),
                card_words(results, self.rivals.decimals),
                Verdict.with_figures(use),
            ],
            "Or test in steps (pathway.html)": self._pathway(),
            "Whom to refer": [self._referral()],
            "How far to trust it": [
                Verdict.with_figures(partial(calibration_verdict, results)),
                uneven_words(results.tables, method, results.names),
                Verdict.with_figures(self._adequacy),
                self._near_a_guess(),
                visits_words(self.results),
            ],
        }

    def _specified(self) -> Sections:
        if not ((results := self.results).saved and (specified := results.specified)):
            return {}
        terms = (
            f"To predict {self.question}, the terms {terms_words(specified)}{self._saved_cost()}."
        )
        unsafe = map(str, privacy_findings(results.saved))
        return {
            "What was fitted": [terms, *fit_words(results, specified), *unsafe],
            "What the markers add": marker_words(results, in_full=False),
            "Is there a better list?": [self._better_list()],
        }

    def _better_list(self) -> str:
        model, names = self.results.model, self.results.names
        if not model or SHORTLIST not in self.rivals.differences.index:
            return ""
        if model.rules[SHORTLIST].rejected:
            return "The data suggest none: the shortlist found nothing."
        ours, theirs = self.results.features, model.features(SHORTLIST)
        changes = {
            "adds": [name for name in theirs if name not in ours],
            "drops": [name for name in ours if name not in theirs],
        }
        how = [f"{verb} {listed(map(names.label, each))}" for verb, each in changes.items() if each]
        is_better = self.rivals.differences.loc[SHORTLIST, "high"] < 0
        return (
            f"The data {'suggest one' if is_better else 'do not show one'}. The shortlist "
            f"{' and '.join(how) or 'has the same features'}. "
            f"It scores {self.rivals.against(SHORTLIST)}."
        )

    def _pathway(self) -> list[Verdict | str]:
        if not (self.results.names.has_prices and (pathway := pathway_of(self.results))):
            return []
        long, short = (f"Measure {steps_words(self.results, pathway, named)}" for named in (5, 1))
        return [Verdict(long, short, Detail.ASIDES), trade_words(self.results)]

    def _saved_cost(self) -> str:
        results = self.results
        if not (results.names.has_prices and results.saved):
            return ""
        prices = results.selection.prices(results.features)
        return f", at a cost of {cost_words(prices.cost(range(len(results.features))))}"

    def _tested_cost(self) -> str:
        """The scores are of the splits' own lists. The pathway's lines give their cost too."""
        cost = scores_of(self.summary, self.method).get("mean_cost")
        is_told = pathway_of(self.results) or self.results.specified
        if not (self.results.names.has_prices and cost) or is_told:
            return ""
        return f"What was scored cost {cost_words(cost.value)} a patient, on average."

    def _referral(self) -> Verdict | str:
        if not (rule := self.results.rule):
            return ""
        if is_unadvised(self.results):
            return rule.caveat
        if elsewhere := elsewhere_words(self.results):
            return f"{rule.whom()} {elsewhere}"
        return Verdict(rule.summary, rule.short_summary, Detail.REASONS)

    def _near_a_guess(self) -> str:
        """A finding rests on the development rows, and the test rows need not bear it out."""
        pooled = self.results.tables.get("pooled", self.summary[:0])
        metric, by_site = self.outcome.headline, scores_of(pooled, self.method)
        score = by_site.get(metric) or scores_of(self.summary, self.method)[metric]
        which = "The sites' average" if metric in by_site else "Its test score"
        is_near = score.low <= self.outcome.guess
        return f"{which} is not clearly better than a guess: do not use it yet." if is_near else ""

    def _adequacy(self, figures: bool = True) -> str:
        return verdicts.adequacy_words(self.results.rows("sample_size"), self.method, figures)

    def _nothing(self) -> list[str]:
        too_few = self.results.selection.too_few
        verdict = self.results.rows("chance")["verdict"].item()
        saved = "The saved model refers everyone, and should not be used."
        advice = "" if self.results.specified else "No features are recommended."
        why = "These features were not shown to predict"
        if verdict == TOO_FEW if too_few is None else too_few:
            why = "There are too few patients or events to say whether these features predict"
        return [
            f"{why} {self.question}.",
            f"{self._score()}, where a guess scores {self.outcome.guess}.",
            self._adequacy(),
            f"{advice} {saved if self.results.rule else ''}",
        ]

    def _features(self, named: int) -> list[str]:
        results, method = self.results, METHODS[self.method]
        lead, width = f"To predict {self.question},", self.dataset.features.shape[1]
        uses = results.rows("selection_frequency").query("share > 0")
        uses = uses.sort_values("share", ascending=False, kind="stable")
        features = results.features if results.rule else list(uses.query("share >= 0.5")["feature"])
        if method.picks == "in_turn":
            usual = listed(map(results.names.label, uses["feature"].head(min(named, 5))))
            used = self.rivals.features_used(self.method)
            what = f"ask for one feature at a time: {used} of {width:,} on "
            what += f"average, most often {usual}"
        elif method.picks == "one_list":
            what = f"measure {len(features)} of {counted(width, 'feature')}{self._saved_cost()}"
        else:
            what = f"it reads {counted(len(features), 'feature')} for every patient"
        groups: dict[str, list[str]] = {grade: [] for grade in ("", *GRADES)}
        marks, forced = firmness(results), results.selection.forced
        for name in features[:named] if method.picks == "one_list" else ():
            grade, stand_in = marks.get(name, ("", ""))
            pair = f" (or {shown(results.names.label(stand_in), 40)})" if stand_in else ""
            required = " (required)" if name in forced and len(forced) < len(features) else ""
            groups[grade].append(shown(results.names.label(name), 40) + pair + required)
        if ungraded := groups.pop(""):
            what += f": {', '.join(ungraded)}"
        graded = [grade for grade in GRADES if groups[grade]]
        more = len(features) - named if method.picks == "one_list" else 0
        return [
            f"{lead} {what}.",
            *(f"{grade.capitalize()}: {', '.join(groups[grade])}." for grade in graded),
            f"The report names {more} more." if more > 0 else "",
            lacking_words(results, brief=True),
            "" if method.is_recommended else self._which_model(),
        ]

    def _which_model(self) -> str:
        model = self.results.model
        is_default = not model or self.method == model.default_method
        flag = "" if is_default else f" (predict --method {self.method})"
        unsaved = "" if METHODS[self.method].predict else ", which cannot be saved"
        is_other = self.results.design == Design.TEST_TABLE and bool(self.results.rule)
        other = " It is saved from a fit on fewer rows than the one scored." if is_other else ""
        return f"The best model is {method_name(self.method)}{flag}{unsaved}.{other}"

    def _score(self) -> str:
        score = verdicts.score_words(self.summary, self.method, self.outcome, self.rivals.decimals)
        return f"{score or 'No score'} {tested_on(self.results)}"
