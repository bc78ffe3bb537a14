"""Each verdict's one wording, for the answers, the pages, the manuscript and the calculator.

A sentence that does not apply is empty.
"""

import math
from collections.abc import Mapping

import pandas as pd

from varsure.core.names import counted, joined, listed, shown, with_and
from varsure.core.privacy import FEW, may_show
from varsure.core.wording import decimals_for, number, with_interval
from varsure.decisions.rules import Rule
from varsure.decisions.statements import percent, share
from varsure.evaluation import verdicts
from varsure.evaluation.names import METRICS
from varsure.evaluation.sharing import shareable
from varsure.methods.registry import METHODS, method_name
from varsure.outcomes import Outcome
from varsure.report.naming import Names
from varsure.saved.contents import FORMULA, PATHWAY, Model

NO_SCORES = (
    f"No score is shown: {FEW} of the tested patients have one of the outcomes, and any score "
    "would give them away."
)
_OWN_SITES = "The figures are from its study's own sites, and can be worse at another."
_SPREAD = {
    "too extreme": "high ones are overstated and low ones understated",
    "too moderate": "high ones are understated and low ones overstated",
}
_GRADES = {
    "good": "{} are well calibrated",
    "unclear": "{} show no clear miscalibration, though some is possible",
    "vague": "Calibration is too uncertain to judge",
}
_FEW_SITES = 6
"""With fewer, a prediction interval owes much of its width to their number."""
_USE = {
    "better": "beats",
    "unclear": "is not shown to beat",
    "no better": "does no better than",
    "worse": "is clearly worse than",
}


def method_words(method: str) -> str:
    """A method's name within a sentence. Others' labels are quoted, since some hold a comma."""
    name = method_name(method)
    return f"the {name.lower()}" if METHODS[method].is_recommended else f"“{name}”"


def score_decimals(summary: pd.DataFrame, method: str, outcome: Outcome) -> int:
    """Two would print a score near 1 as 1."""
    return 3 if verdicts.scores_of(summary, method)[outcome.headline].value > 0.95 else 2


def score_words(summary: pd.DataFrame, method: str, outcome: Outcome, decimals: int = 0) -> str:
    """Such as "AUC-ROC 0.91 (95% interval 0.80 to 0.96)"."""
    score = verdicts.scores_of(summary, method).get(outcome.headline)
    if score is None or math.isnan(score.value):
        return ""
    text = with_interval(*score, decimals or score_decimals(summary, method, outcome), named=True)
    return f"{METRICS[outcome.headline]} {text}"


def rival_words(low: float, high: float) -> str:
    """The verdict on a rival, from the interval of the model's score less the rival's."""
    return "worse" if low > 0 else "better" if high < 0 else "no clear difference"


def scale_words(outcome: Outcome) -> str:
    return f"a guess scores {outcome.guess}, perfection 1"


def calibration_words(
    summary: pd.DataFrame, method: str, outcome: Outcome, figures: bool = True
) -> str:
    """Each fault cites the figure that shows it."""
    if (found := verdicts.calibration(summary, method)) is None:
        return ""
    if found.grade == "undefined":
        return "Calibration cannot be judged: the predictions are all alike, or never overlap."
    are = "Risks" if outcome.predicts_probability else "Predictions"
    slope = f": slope {with_interval(*found.slope, 2)}" if figures else ""
    if found.grade != "faulty":
        return f"{_GRADES[found.grade].format(are)}{slope}."
    faults = []
    if found.level:
        level = _level(found, outcome) if figures else ""
        faults.append(f"{are} are {found.level} on average{level}.")
    if found.spread:
        # Beside a shift of them all, neither end need be wrong in the way that the slope says.
        lead, gloss = ("They are also", "") if faults else (f"{are} are", _SPREAD[found.spread])
        slightly = "slightly " if found.slight else ""
        faults.append(f"{lead} {slightly}{found.spread}{gloss and f', so {gloss}'}{slope}.")
    return " ".join(faults)


def off_words(places: Mapping[str, str], outcome: Outcome) -> str:
    """From the sites of each fault, in words."""
    are = "Risks" if outcome.predicts_probability else "Predictions"
    said = ", and ".join(f"{fault} at {where}" for fault, where in places.items())
    return said and f"{are} are clearly {said}."


def sites_off_words(sites: pd.DataFrame | None, method: str, outcome: Outcome) -> str:
    off = {} if sites is None else verdicts.sites_off(sites, method)
    return off_words({fault: listed(names, 3) for fault, names in off.items()}, outcome)


def calibration_over_sites(
    summary: pd.DataFrame, method: str, outcome: Outcome, off: str, figures: bool = True
) -> str:
    """Beside sites that are `off`, all of them together can add a fault but cannot reassure."""
    found = verdicts.calibration(summary, method)
    if found is None or (off and found.grade != "faulty"):
        return off
    said = calibration_words(summary, method, outcome, figures)
    return f"{off} All sites together: {said}".lstrip() if said else off


def class_words(by_class: pd.DataFrame, method: str, names: Names) -> str:
    """With more than two classes, those that are predicted too often or too seldom."""
    if by_class.empty:
        return ""
    rows = by_class[(by_class["method"] == method) & (by_class["metric"] == "observed_to_expected")]
    labels = rows["class"].map(lambda label: names.level(names.target, label))
    faults = {"too high": rows["high"] < 1, "too low": rows["low"] > 1}
    said = [f"{fault} for {listed(labels[off])}" for fault, off in faults.items() if off.any()]
    verdict = ", and ".join(said) or "not clearly too high or too low for any class"
    return f"On average its probabilities are {verdict}."


def _level(found: verdicts.Calibration, outcome: Outcome) -> str:
    means = found.predicted, found.observed
    if math.isnan(sum(means)):
        return f": observed / expected {with_interval(*found.ratio, 2)}" if found.ratio else ""
    decimals = decimals_for("rmse", 10 * (means[0] - means[1]))
    said, seen = (share(m) if outcome.predicts_probability else number(m, decimals) for m in means)
    if said == seen:
        said, seen = (f"{mean:.2%}" for mean in means)
    return f": {said} predicted, {seen} observed"


def acting_words(method: str, threshold: float) -> str:
    """What is done, as a sentence's subject. A pathway acts by its own cut-offs."""
    if method == PATHWAY:
        return f"Following the pathway, judged at a threshold of {percent(threshold)},"
    return f"Acting from a risk of {percent(threshold)}"


def use_words(summary: pd.DataFrame, method: str, figures: bool = True) -> str:
    """Against acting on everyone or no one, at the user's threshold."""
    if (found := verdicts.use(summary, method)) is None:
        return ""
    rival = "everyone and on no one" if found.grade == "better" else found.rival
    benefits = (
        f": net benefit {number(found.benefit.value)}, against {number(found.everyone.value)} for "
        f"everyone{' and 0 for no one' if found.rival == 'no one' else ''}"
    )
    return (
        f"{acting_words(method, found.threshold)} flags {share(found.flagged)} of "
        f"patients, and {_USE[found.grade]} acting on {rival}{benefits if figures else ''}."
    )


def useful_ranges(tables: Mapping[str, pd.DataFrame], method: str) -> list[tuple[float, float]]:
    """Among the thresholds that the decision curve may show."""
    drawn = shareable({"net_benefit": tables["net_benefit"]})["net_benefit"]
    return verdicts.useful_ranges(drawn, method, verdicts.use(tables["summary"], method))


def range_words(tables: Mapping[str, pd.DataFrame], method: str) -> str:
    """The same for any threshold."""
    lead = "clearly beats acting on everyone and on no one"
    if not (ranges := useful_ranges(tables, method)):
        return f"There is no threshold at which the model {lead}."
    spans = [" to ".join(dict.fromkeys(map(percent, ends))) for ends in ranges]
    is_one = len(ranges) == 1 and ranges[0][0] == ranges[0][1]
    return f"The model {lead} at {'a threshold' if is_one else 'thresholds'} of {with_and(spans)}."


def referral_words(rule: Rule, summary: pd.DataFrame, method: str, threshold: float | None) -> str:
    """Only where a validation finds that referring should not be recommended."""
    # The ranking that is judged is the rule's only at the rule's own threshold.
    is_judged = rule.patients and rule.acts_at == threshold
    return rule.caveat if is_judged and verdicts.doubts_referral(summary, method) else ""


def own_threshold_words(rule: Rule) -> str:
    """For a validation at another threshold than the rule's."""
    own = f"a threshold of {percent(rule.acts_at)}" if rule.acts_at else "the likelier class"
    return f"Its rule was made for {own}, and marks the same patients at any other threshold."


def is_referral_unadvised(saved: Model, method: str) -> bool:
    """Whether its study found no use in referring the least sure, which a pathway never does."""
    summary = saved.about.development.summary()
    return not saved.pathway_of(method) and verdicts.doubts_referral(summary, method)


def rule_words(saved: Model, method: str) -> str:
    """The whole rule. Where its study doubted referral, it is described and not advised."""
    rule = saved.rules[method]
    said = (rule.unadvised() if is_referral_unadvised(saved, method) else rule).statement
    is_local = saved.about.development.design == "sites" and rule.patients
    return f"{said} {_OWN_SITES}" if is_local and not rule.refers_everyone else said


def adequacy_words(sample_size: pd.DataFrame, method: str, figures: bool = True) -> str:
    if sample_size.empty or (found := verdicts.adequacy(sample_size, method)) is None:
        return ""
    is_shown = found.events is not None and may_show(found.events, found.patients - found.events)
    events = f" ({found.events:,} events)" if is_shown else ""
    # Only where `--group` names matched sets, or patients with many visits.
    is_grouped = found.events == found.patients
    who = "groups of rows (each with an event)" if is_grouped else f"patients{events}"
    parameter = "parameter" if method == FORMULA else "candidate parameter"
    aim = " to learn a modest signal" if found.assumed else ""
    asked = f": Riley's criteria ask for {found.needed:,}{aim}"
    return (
        f"{found.patients:,} {who} are {'enough' if found.met else 'too few'} for "
        f"{counted(found.parameters, parameter)}{asked if figures else ''}."
    )


def sites_words(
    sites: pd.DataFrame, pooled: pd.DataFrame, method: str, outcome: Outcome
) -> list[str]:
    """What to expect at a new site, then the average, the sites apart and those not scored."""
    found = verdicts.across_sites(sites, pooled, method, outcome.headline)
    ratio = verdicts.across_sites(sites, pooled, method, "observed_to_expected")
    if found is None:
        return ["No site has enough patients or events for scores of its own, so none are pooled."]
    decimals = score_decimals(pooled, method, outcome)
    if found.next_site:
        events = ratio.next_site if ratio else None
        lead = new_site_words(found.next_site, found.sites, outcome, decimals, events)
    else:
        lead = (
            "What to expect at a new site cannot be said: that takes 3 sites with scores, and "
            f"there {'is 1' if found.sites == 1 else f'are {found.sites}'}."
        )
    scores = sites.loc[(sites["method"] == method) & (sites["metric"] == outcome.headline), "value"]
    whose = f"The {found.sites} sites score {_span((scores.min(), scores.max()), 2)}, and average"
    whose = "The one site with scores has" if found.sites == 1 else whose
    apart = {each.site: each for each in reversed(found.apart)}
    named = [
        f"{shown(site)} ({metric_words(each.metric)} {number(each.value, 2)})"
        for site, each in reversed(apart.items())
    ]
    small = len(found.unscored)
    unscored = listed(found.unscored) if small < 3 else f"{small} sites"
    harmed = verdicts.sites_harmed(sites, method).items()
    worse = [f"At {listed(at, 3)}, it is clearly worse than acting on {on}." for on, at in harmed]
    return [
        lead,
        f"{whose} {score_words(pooled, method, outcome)}.",
        *worse,
        f"{joined(named, 2)} {'stands' if len(named) == 1 else 'stand'} apart." if named else "",
        f"Too few patients or events to score: {unscored}." if small else "",
    ]


def new_site_words(
    ends: tuple[float, float],
    sites: int,
    outcome: Outcome,
    decimals: int,
    ratio: tuple[float, float] | None = None,
) -> str:
    """From the prediction intervals of the headline score and of observed over expected."""
    expected = f"{METRICS[outcome.headline]} {_span(ends, 3 if ends[1] > 0.99 else decimals)}"
    is_few = sites < _FEW_SITES
    is_untold = is_few and ends[0] <= outcome.guess
    if ratio and not (is_untold and ratio[0] < 0.1):
        expected += f" and observed / expected events {_span(ratio, 2)}"
    few = f"): {sites} sites are too few to tell" if is_untold else f", from only {sites} sites)"
    return f"At a new site, expect {expected} (95% prediction interval{few if is_few else ')'}."


def _span(ends: tuple[float, float], decimals: int) -> str:
    return " to ".join(number(end, decimals) for end in ends)


def metric_words(metric: str) -> str:
    """A metric's name within a sentence."""
    name = METRICS[metric]
    return name[0].lower() + name[1:] if name[1].islower() and "'" not in name else name
