"""How the model was tested, scored and given its referral rule."""

import pandas as pd

from varsure.core.names import counted, shown
from varsure.core.privacy import FEWEST
from varsure.decisions.promises import first_test
from varsure.decisions.row_checks import may_lack
from varsure.decisions.rules import CallRule, IntervalRule, Rule, SkewedIntervalRule, ThresholdRule
from varsure.decisions.statements import percent
from varsure.evaluation.design import Design
from varsure.evaluation.intervals import draws_for
from varsure.evaluation.scoring.base import REFERRED
from varsure.methods.registry import METHODS
from varsure.report.procedure.asked import Sentences
from varsure.report.procedure.references import cite
from varsure.report.results import Results
from varsure.report.verdicts import own_threshold_words
from varsure.saved.contents import PATHWAY
from varsure.tables.dataset import Dataset

__all__ = ["decisions", "how_split", "measures", "sample_size", "sites", "validation"]


def how_split(dataset: Dataset, design: Design, splits: pd.DataFrame, chose: bool = True) -> str:
    counts = splits.groupby(["role", "split"]).size()
    train, test = (_about(counts[role]) for role in ("train", "test"))
    many = len(counts["test"])
    times = {1: "once", 2: "twice"}.get(many, f"{many} times")
    if design == Design.TEST_TABLE:
        said = f"Models were trained {times} on {train} rows, and tested on {test} external rows."
    elif design == Design.FRESH_DRAWS:
        said = f"Each of {many} independent draws had {train} training and {test} test rows."
    elif design == Design.SITES and dataset.sites is not None:
        sites = dataset.sites.nunique()
        left = "Each" if many == sites else f"Each of {many} groups"
        said = (
            f"{left} of the {sites} sites was left out in turn (internal-external "
            f"cross-validation) {cite('Steyerberg')}, which gave {train} training and {test} test "
            "rows."
        )
    else:
        said = f"The rows were split at random {times} into {train} training and {test} test rows"
        if dataset.outcome.strata(dataset.y) is not None:
            said += ", stratified by outcome"
        if dataset.repeats_patients:
            said += ", with all of a patient's rows on one side"
        tested = splits.loc[splits["role"] == "test", "row"].nunique()
        said += f". {tested:,} rows were in at least one test set."
    if splits.duplicated(["split", "row"]).any():
        return f"{said} Test rows were also trained on, so the scores are optimistic."
    steps = "scaling, the choice of predictors" if chose else "any knots"
    return (
        f"{said} The handling of missing values, {steps} and every fit used the training rows "
        "alone."
    )


def validation(results: Results, dataset: Dataset) -> Sentences:
    if not results.is_study:
        yield "All rows were scored, but for any that the flow of patients shows as left out."
        return
    yield how_split(dataset, results.design, results.tables["splits"], not results.specified)
    if fitted := results.fit_rows:
        rows = len(dataset.development.y)
        some = f"{fitted:,} rows, and {rows - fitted:,} were kept to set its referral rule"
        which = f"all {fitted:,} development rows" if fitted >= rows else some
        yield f"The final model was fitted on {which}."
        if results.design == Design.TEST_TABLE and METHODS[results.method].is_recommended:
            yield "It is the fit that was scored."
        else:
            yield "The scores are those of the procedure that made it, and not of that one fit."


def measures(results: Results) -> list[Sentences]:
    if results.ranks_only:
        ranks = "Only the order of the patients was judged, by measures of discrimination."
        return [[ranks, *_intervals(results)]]
    return [_scores(results), _intervals(results)]


def _scores(results: Results) -> Sentences:
    outcome = results.outcome
    pooled = "The test predictions of all splits were pooled and" if results.is_study else ""
    yield f"{pooled or 'Predictions were'} judged by {outcome.scores_in_words}."
    yield from _calibration(results)
    if results.is_found and (len(results.rows("net_benefit")) or results.acts_at):
        yield (
            "Net benefit was compared with that of acting on everyone and on no one "
            f"{cite('Vickers')}."
        )
    if len(results.rows("feature_gains")) and results.is_found:
        yield (
            "What a predictor adds was the difference in test score between each split's equation "
            "with and without it, both projected from the full model, in the splits whose search "
            "reached it."
        )
    if len(results.rows("subgroups")):
        yield (
            f"Scores were repeated for each {shown(results.names.label(results.names.subgroup))}, "
            "and compared between them with Bonferroni's correction."
        )
    if len(results.rows("by_time")):
        yield "Scores were repeated in periods of the time from the start to the visit."


def _calibration(results: Results) -> Sentences:
    outcome = results.outcome
    if not outcome.takes_score:
        yield (
            "The area was the mean over the classes with 5 or more tested patients. Calibration "
            "was scored by each class's observed over expected count, and by how often the "
            "likeliest class was right, in bands of its probability."
        )
        return
    if outcome.is_censored:
        is_competing = len(outcome.names) > 1
        slope = "least squares on pseudo-values" if is_competing else "Cox's regression up to then"
        yield (
            "Calibration at the horizon was scored by observed over expected events, and by the "
            f"slope on the complementary log-log of the risk, by {slope} "
            f"{cite('van Geloven' if is_competing else 'McLernon')}. The intercept, with the slope "
            "held at 1, and the curve used pseudo-values."
        )
    elif outcome.predicts_probability:
        yield (
            "Calibration was scored by observed over expected events, by the slope of a logistic "
            "regression of the outcome on the predicted log odds, and by its intercept with the "
            f"slope held at 1 {cite('Van Calster')}."
        )
    else:
        yield (
            "Calibration was scored by the mean error and by the slope of a linear regression of "
            "the outcome on the prediction. The curve was a natural cubic spline with 4 knots."
        )
        return
    yield (
        "The calibration curve was a logistic regression on a natural cubic spline of the log "
        "odds, with 4 knots and its bends shrunk by a standard normal prior. Its mean distance "
        f"from the diagonal is the integrated calibration index {cite('Austin')}."
    )


def _intervals(results: Results) -> Sentences:
    draws = draws_for(len(results.rows("predictions")), results.settings.draws)
    yield (
        f"The scores' 95% intervals were from {draws:,} bootstrap samples of the patients, each "
        "with all of their predictions. A calibration regression was fitted once, and moved by its "
        "influence function. The percentile half-widths were set about the estimate, and widened "
        "by Student's t for few patients, and as in Wilson's interval near a score's limit."
    )
    yield from _training_variance(results) if results.is_study else ()
    if len(results.rows("calibration_curve")):
        yield (
            "The calibration curve's band is pointwise, and assumes that the true curve does not "
            "fall where the fitted one rises. The points in that plot have Wilson's intervals."
        )
    dataset = results.dataset
    is_weighted = dataset is not None and dataset.weights is not None
    if results.specified:
        is_robust = dataset and dataset.has_design_effect
        errors = ", with sandwich standard errors by patient" if is_robust else ""
        yield f"The intervals of coefficients and effects are Wald's{errors}."
    elif results.is_study and results.equation and results.is_found:
        yield (
            "The intervals of coefficients and effects are normal, with the variance of the "
            f"unshrunk estimate{' (a sandwich, for the weights)' if is_weighted else ''} plus the "
            "square of its distance from ours."
        )


def _training_variance(results: Results) -> Sentences:
    tested = results.tables["splits"].query("role == 'test'")
    if tested["row"].duplicated().any():
        yield (
            "Where it was larger, a jackknife allowance for the chance in who was trained on took "
            "the place of the t factor. It came from how each patient's predictions differed "
            "between splits."
        )
    if results.design == Design.SITES:
        yield (
            "For a score of all patients, the variance between the left-out sites beyond their "
            "sampling error was added, divided by their number. It can be most of the interval."
        )
    elif tested["split"].nunique() > 1:
        yield "Any further variance between the splits was added."


def decisions(results: Results) -> Sentences:
    if results.acts_at is not None and results.method == PATHWAY:
        yield f"The cut-offs and the net benefit are for a threshold of {percent(results.acts_at)}."
    elif results.acts_at is not None:
        yield f"The threshold for acting was set at a risk of {percent(results.acts_at)}."
    elif results.outcome.positive:
        yield "No threshold for acting was named, so patients were classed at a risk of 50%."
    if not (rule := results.rule) or not rule.patients or rule.rejected:
        return
    if not results.is_study:
        yield "The model's own rule for marking patients as unsure was applied unchanged."
        yield own_threshold_words(rule) if rule.acts_at != results.acts_at else ""
    else:
        is_held_out = results.dataset and results.fit_rows < len(results.dataset.development.y)
        rows = "the rows that were kept for it" if is_held_out else "cross-validated predictions"
        how = f"was set on {rows}"
        if isinstance(rule, ThresholdRule) and not rule.settings().is_promised:
            how = f"was fixed beforehand, and the share that it marks was estimated on {rows}"
        yield f"A rule that marks patients as unsure, for referral to an expert, {how}."
        yield from _rule(rule, results.outcome.is_censored)
    if isinstance(rule, ThresholdRule) and not rule.refers_everyone:
        has_own = results.saved and results.saved.reader(results.method)
        error = "model's standard error" if has_own else "standard error of a calibration line"
        across = "the threshold" if rule.acts_at == results.acts_at else percent(rule.acts_at)
        yield (
            f"It marks a patient if the probability that their true risk lies across {across} "
            f"is {percent(rule.threshold or 1)} or more, taking the log odds to be normal with the "
            f"{error}."
        )
        if rule.rule_out < rule.acts_at:
            yield f"It also marks risks from {percent(rule.rule_out)} up to the threshold."
    else:
        yield "It marks everyone." if rule.refers_everyone else rule.whom("It marks")
    if results.saved and not rule.refers_everyone:
        needed = len(results.features)
        most = int(may_lack(needed, rule.most_missing))
        lacking = f"more than {counted(most, 'predictor')}" if most else "any predictor"
        yield (
            f"In use it also marks a patient who lacks {lacking}, or has an implausible value or a "
            "level that was not seen in development."
        )
    yield (
        f"Referral was recommended only if the least sure {percent(REFERRED)} of the test "
        "predictions held more than their share of all error, by the lower 95% limit."
    )


def _rule(rule: Rule, is_censored: bool) -> Sentences:
    if isinstance(rule, IntervalRule):
        how = "scaled by the model's standard deviation"
        if isinstance(rule, SkewedIntervalRule):
            how = "the model's own, at the level that gave that coverage"
        yield (
            f"Those predictions calibrated a {percent(rule.coverage)} conformal interval "
            f"{cite('Lei')}, {how}, whose coverage is exact only for rows that were held out. The "
            f"cut-off marks the widest {percent(rule.rate)} of the final model's intervals."
        )
    if not isinstance(rule, CallRule) or rule.bound is None:
        return
    bound = f"the {percent(rule.confidence)} upper bound {cite('Clopper')}"
    if rule.acts_at is not None and rule.risk != "error":
        yield (
            f"The event was ruled out only below the highest risk at which {bound} on the share of "
            f"events ruled out was at most {percent(rule.rate)}."
        )
    else:
        errors = "error rate" if rule.risk == "error" else "share of missed events"
        yield (
            "With one random row of each, patients were ordered from the surest to the least sure. "
            f"Fixed-sequence testing began with the {first_test(rule.patients, rule.settings()):,} "
            f"surest, and added one at a time for as long as {bound} on their {errors} was at most "
            f"{percent(rule.rate)}. The rest were marked. If the first test failed, its cut-off "
            "and its bound were kept."
        )
    if is_censored:
        yield (
            "Patients who were censored before the horizon were left out, and the rest weighted by "
            "the inverse probability of censoring, so the bound used their effective number."
        )


def sites(results: Results) -> Sentences:
    outcome = results.outcome
    fewest = f"{2 * FEWEST} patients"
    scales = "on the logarithmic scale for the RMSE and for 1 − R²"
    if outcome.classes:
        sides = "events or non-events" if outcome.positive else "in or outside its commonest class"
        fewest = f"{FEWEST} {sides}"
        scales = "on the logit scale for the AUC-ROC"
        if outcome.predicts_probability and not results.ranks_only:
            scales += " and the logarithmic one for observed over expected"
    yield (
        f"Each site was scored on its own, unless it had fewer than {fewest}. The sites' scores "
        f"were combined by random-effects meta-analysis {cite('Debray')}, {scales}, with "
        "bootstrap variances, restricted maximum likelihood and Hartung and Knapp's interval (no "
        "narrower than the plain one). The 95% prediction interval for a new site is the posterior "
        "predictive one, with a flat prior on the mean and a half-t prior on the standard "
        "deviation between sites (3 degrees of freedom, and scale 0.5 on those scales), and "
        "no narrower than that of the mean."
    )
    if outcome.takes_score and not results.ranks_only:
        yield (
            "A site's predictions were called too high or too low if they were off by about a "
            f"tenth{'' if outcome.classes else ' of its RMSE'} or more, and significantly so after "
            "Bonferroni's correction for the number of sites."
        )
    yield "" if results.dataset else "The sites sent only their summaries, and no patient's row."


def sample_size(results: Results) -> Sentences:
    if len(results.rows("sample_size")):
        yield (
            "After the analysis, the number of development patients was compared with the criteria "
            f"for developing a prediction model {cite('Riley')}, at the cross-validated R² (or "
            "15% of its maximum, if that was not above 0)."
        )
        if results.specified:
            yield "The model's own parameters were counted."
        else:
            yield (
                "Every candidate was counted, with one parameter for a number, and one fewer than "
                "its levels for a category."
            )


def _about(counts: pd.Series) -> str:
    low, high = counts.min(), counts.max()
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"
