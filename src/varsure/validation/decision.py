"""What a hospital should do with the model that it has validated, and why."""

from varsure.core.findings import option
from varsure.core.names import listed
from varsure.decisions.statements import percent
from varsure.evaluation import verdicts
from varsure.evaluation.verdicts import SMALL_SHIFT
from varsure.report.naming import Names
from varsure.report.results import Tables
from varsure.report.sections.subgroups import uneven_words
from varsure.updating import TASKS
from varsure.validation.cohort import Validation
from varsure.validation.steps import steps_off

__all__ = ["decision"]

_LARGE_MISS = 2


def decision(validation: Validation, tables: Tables) -> list[str]:
    method, outcome, summary = validation.method, validation.tested.outcome, tables["summary"]
    if validation.cohort.reading.said("seen_in_training"):
        return ["No advice is given: the model was developed on some of these patients."]
    if validation.repeats_patients:
        return []
    scores = verdicts.scores_of(summary, method)
    headline = scores[outcome.headline]
    if outcome.classes and headline.high < outcome.guess:
        return ["It ranks these patients backwards. Check how the outcome is coded."]
    use = verdicts.use(summary, method)
    harm = ""
    if use and use.grade == "worse":
        harm = f"at {percent(use.threshold)} it is clearly worse than acting on {use.rival}"
    # A mere shift sinks R², so a number is judged by its slope.
    if not (
        headline.low > outcome.guess if outcome.classes else scores["calibration_slope"].low > 0
    ):
        also = harm and f", and {harm}"
        return [f"Do not rely on it here: it is not shown to tell these patients apart{also}."]
    refusal = harm and f"Do not act on it as it is: {harm}."
    uneven = uneven_words(tables, method, Names.of(validation.cohort))
    updating = [
        _on_updating(validation, tables, may_reassure=not uneven),
        uneven and f"{uneven} An update for all patients alike does not mend that.",
    ]
    if "sites" not in tables:
        return [refusal, *updating]
    harmed = [
        f"Do not act on it as it is at {listed(at, 3)}, where acting on {rival} is clearly better."
        for rival, at in verdicts.sites_harmed(tables["sites"], method).items()
    ]
    unscored = verdicts.sites_unscored(tables["sites"], method)
    return [
        *([refusal] if refusal else harmed),
        *updating,
        f"It could not be judged at {listed(unscored, 3)}." if unscored else "",
    ]


def _on_updating(validation: Validation, tables: Tables, may_reassure: bool) -> str:
    method, outcome, saved = validation.method, validation.tested.outcome, validation.saved
    if (found := verdicts.calibration(tables["summary"], method)) is None:
        rows = tables["by_class"].query("metric == 'observed_to_expected'")
        is_clear = (rows["high"] < 1) | (rows["low"] > 1)
        if (is_clear & (abs(rows["value"] - 1) >= SMALL_SHIFT)).any():
            return "Recalibrate it before use: some class is predicted too often or too seldom."
        return "Nothing shows that it needs much change." if may_reassure else ""
    off = verdicts.sites_off(tables["sites"], method) if "sites" in tables else {}
    if not (fault := _fault(found, off, tables)):
        if not may_reassure:
            return ""
        return {
            "faulty": "Its miscalibration is small, so an update would change little.",
            "undefined": "",
            "good": "It needs no update: it is well calibrated here.",
        }.get(found.grade, "Nothing shows that it needs an update, though a larger cohort might.")
    where = " at the sites where it is off," if off else ""
    advice = f"Recalibrate it{where} before use"
    if saved and outcome.task in TASKS and saved.reader(method):
        is_default = method == saved.default_method and not validation.pathway
        which = "" if is_default else f" {option('method', method)}"
        advice = f"Update it{where} before use, with varsure update{which}"
    said = (
        f"{advice}: its {'risks' if outcome.predicts_probability else 'predictions'} are {fault}."
    )
    if found.ratio and not 1 / _LARGE_MISS < found.ratio.value < _LARGE_MISS:
        return f"{said} So large a miss often comes of a unit or a coding, so check those first."
    return said


def _fault(found: verdicts.Calibration, off: dict[str, list[str]], tables: Tables) -> str:
    """What is wrong with the predictions, if it is enough to mend."""
    if off:
        return ", and ".join(f"{fault} at {listed(sites, 3)}" for fault, sites in off.items())
    is_small = found.ratio and abs(found.ratio.value - 1) < SMALL_SHIFT
    faults = None if is_small else found.level, None if found.slight else found.spread
    is_off_at_a_step = "by_step" in tables and len(steps_off(tables["by_step"]))
    return " and ".join(filter(None, faults)) or ("off at some step" if is_off_at_a_step else "")
