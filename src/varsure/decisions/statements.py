"""A referral rule in words: whom it refers, what that costs, and what it promises."""

import math

from varsure.decisions.referral import EVERYONE, Rule

__all__ = ["FLAGS", "percent", "worded"]

FLAGS = (
    "Name the risk at which you act with --threshold, and the misses you accept with --max-missed."
)


def worded(rule: Rule, is_grouped: bool, is_held_out: bool, is_weighted: bool) -> dict[str, str]:
    """`summary` is one sentence for the answer, and `statement` the whole of it."""
    basis = " It is about patients, each counted once however many rows they have." * is_grouped
    if not is_held_out:
        basis += " It rests on cross-validation, and so is approximate."
    elif is_weighted:
        basis += " The patients are weighted, so it is approximate."
    if rule.get("rejected"):
        summary = "The study did not show that this model predicts, so every case is referred."
        return {"summary": summary, "statement": f"{summary} It should not be used."}
    if "widest" in rule:
        return _intervals(rule, basis)
    hint = f" {FLAGS}" if "missed" in rule and rule["acts_at"] is None else ""
    brief = " Tune with --threshold and --max-missed." * bool(hint)
    if rule["threshold"] == EVERYONE:
        why = (
            f"Always calling the commonest class would be wrong in only {rule['base_error']:.1%} "
            "of cases, so a promise about wrong calls says nothing"
            if rule["is_empty"]
            else f"{_refusal(rule)} Nor can a weaker one"
        )
        summary = "Nothing useful can be promised, so every case is referred."
        return {
            "summary": summary + brief,
            "statement": f"{why}, and every case is referred.{hint}",
        }
    missed = f", and {rule['missed']:.0%} of the events are missed" if "missed" in rule else ""
    summary = f"{_action(rule)}: {rule['referred']:.0%} of the cases{missed}."
    if rule["bound"] is None:
        return {"summary": summary, "statement": f"{summary} No rate of mistakes is promised."}
    bound = rule["bound"] if rule["met"] else math.ceil(1000 * rule["bound"]) / 1000
    promise = (
        f"With {percent(rule['confidence'])} confidence, at most {percent(bound)} of "
        f"{_promised(rule)}, among patients like the {_evidence(rule)}.{basis}"
    )
    lead = "" if rule["met"] else f"{_refusal(rule)} A weaker promise holds. "
    hint = hint if max(rule["referred"], rule.get("missed", 0)) > 0.5 else ""
    return {
        "summary": summary + brief * bool(hint),
        "statement": f"{lead}{summary} {promise}{hint}",
    }


def percent(share: float) -> str:
    return f"{100 * share:.10g}%"


def _action(rule: Rule) -> str:
    if rule["acts_at"] is None:
        if rule["threshold"] is None:
            return "No case is too uncertain to call, so none is referred"
        return f"Refer cases with an uncertainty of {rule['threshold']!r} or more"
    acts_at = percent(rule["acts_at"])
    if rule["rule_out"] < rule["acts_at"]:
        return (
            f"Act from a risk of {acts_at} and rule out below {percent(rule['rule_out'])}. "
            "Refer the risks between, and those that could well lie across the threshold"
        )
    return f"Act from a risk of {acts_at}. Refer those whose risk could well lie on its other side"


def _promised(rule: Rule) -> str:
    if rule["risk"] == "error":
        return "the cases that are not referred are called wrongly"
    if rule["acts_at"] is None:
        return "the positive cases that are not referred are missed"
    return "all events are ruled out"


def _evidence(rule: Rule) -> str:
    positive = "positive " * (rule.get("risk") == "missed_positive")
    return f"{rule['patients']:,} {positive}calibration patients"


def _refusal(rule: Rule) -> str:
    why = (
        f"the table is too small, with {_evidence(rule)} where at least "
        f"{rule['patients_needed']} are needed"
        if rule["patients"] < rule["patients_needed"]
        else f"the {_evidence(rule)} do not show it"
    )
    asked = (
        f"rate of {percent(rule['rate'])}"
        if "risk" in rule
        else f"coverage of {percent(rule['coverage'])}"
    )
    return f"A {asked} cannot be promised: {why}."


def _intervals(rule: Rule, basis: str) -> dict[str, str]:
    bound = rule["bound"] if rule["met"] else math.floor(1000 * rule["bound"]) / 1000
    which = f"whose interval is ± {rule['widest']:,.10g} or wider"
    summary = f"Refer cases {which}: {rule['referred']:.0%} of the cases."
    promise = (
        f"The interval holds the true value for at least {percent(bound)} of new "
        f"cases, on average over patients like the {_evidence(rule)}.{basis}"
    )
    lead = "" if rule["met"] else f"{_refusal(rule)} "
    return {"summary": summary, "statement": f"{lead}{promise} {summary}"}
