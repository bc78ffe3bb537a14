"""How the full model was fitted, and projected onto a shortlist, a card and a pathway.

Its figures are the code's own constants, so it loads what a fit loads.
"""

import math
from collections.abc import Sequence
from typing import cast

import numpy as np

from varsure.core.names import counted, joined, with_and
from varsure.core.privacy import FEWEST
from varsure.decisions.statements import percent
from varsure.evaluation.design import Design
from varsure.fitting import bases, inputs
from varsure.fitting.assembling import PROJECTION_VARIANCE
from varsure.methods.full import forest, horizon, process, stack
from varsure.methods.pathway import fitting as pathway_fitting
from varsure.methods.pathway import induction, menu
from varsure.methods.pathway.plans import STEP_SAVING
from varsure.methods.pathway.request import PathwayRequest
from varsure.methods.points import projection as card
from varsure.methods.points.steps import MOST_POINTS, STEP_SHARE
from varsure.methods.shortlist import search
from varsure.methods.shortlist.constraints import MOST_LACKING
from varsure.methods.shortlist.evidence import FIRM
from varsure.methods.shortlist.fitting import PROCESS_SHARE
from varsure.report.layouts import plain, three_digits
from varsure.report.procedure.asked import Sentences
from varsure.report.procedure.references import cite
from varsure.report.results import Results
from varsure.saved.contents import POINTS, SHORTLIST
from varsure.selection import worth
from varsure.tables.dataset import Dataset
from varsure.tables.prices import LEAST_RELATIVE_COST
from varsure.tables.splitting import folds_needed

__all__ = ["full_model", "pathway", "points_card", "selection"]


def full_model(results: Results, dataset: Dataset) -> list[Sentences]:
    return [_preparation(), _members(results, dataset), _design(results, dataset)]


def selection(results: Results, dataset: Dataset) -> list[Sentences]:
    return [_search(results, dataset), _length(results), _equation(results)]


def _preparation() -> Sentences:
    yield (
        "Predictors were prepared without regard to the outcome. A number that was never negative "
        f"and had a skewness above {inputs.SKEWED} was log-transformed if that reduced its "
        "skewness, after adding about its lowest positive decile if it had zeros. Numbers were "
        f"limited at about {inputs.FENCE:g} standard deviations from their mean, and all terms "
        "were standardised. A category was coded against its commonest level, and a level of fewer "
        f"than {FEWEST} patients counted as missing. A term that rested on fewer was not used. "
        f"Restricted cubic splines had 4 knots, or 5 from {bases.ROWS_FOR_FIVE_KNOTS:,} rows, at "
        f"round values near the usual quantiles {cite('Harrell')}."
    )


def _members(results: Results, dataset: Dataset) -> Sentences:
    settings, own = results.asked.settings, dataset.development
    strata = results.outcome.likelihood(own.y).strata(own.y)
    folds = folds_needed(
        strata, np.unique(own.patients, return_inverse=True)[1], settings.inner_folds
    )
    trees = settings.trees_over(folds)
    yield (
        "The full model was a weighted average of three models' linear predictors. The first was a "
        "ridge regression on the linear terms, with its penalty set by the marginal likelihood. "
        f"The second was a Gaussian process {cite('Rasmussen')}, fitted in a basis expansion by "
        "Laplace's approximation. To the linear terms it added splines, the untransformed values "
        "of the logged predictors and indicators of missing values. It then added the products of "
        f"the {process.PAIRED} predictors whose fitted effects varied most, and of any pair that "
        "passed a Bonferroni-corrected score test, and a squared-exponential kernel on the first "
        f"{process.JOINED}. A category of more than two levels entered no product. Its prior lay "
        "between a ridge and a horseshoe, as the marginal likelihood favoured. The third was a "
        f"random forest {cite('Breiman')} on the linear terms and those indicators. Its trees "
        "split on the residuals of a constant model, tried the square root of the number of "
        f"columns at each split, and had at least {forest.LEAF} rows in a leaf (more in a large "
        "sample). It predicted by a local likelihood fit to the patients who shared a row's "
        "leaves, out of bag for a training row. In all three, a missing term was set to its mean."
    )
    if dataset.features.shape[1] > process.CURVED:
        yield (
            f"With so many candidates, only the {process.WIDE_CURVED} strongest and those that "
            "passed such a test were given splines, and the weakest could be screened out."
        )
    if results.outcome.is_censored:
        yield "In the full model, hazard ratios could change with time."
    prior = ", ".join(f"{each:g}" for each in stack.STACK_PRIOR)
    slope = (
        "calibration slope at the horizon" if results.outcome.is_censored else "calibration slope"
    )
    yield (
        f"The training patients were divided into {folds} inner folds, and the three models were "
        f"fitted with each left out in turn. Their weights were the posterior means, under a "
        f"Dirichlet({prior}) prior, given the left-out predictions {cite('Wolpert')}. The ridge "
        "and the process were then refitted on all training rows, and the folds' forests were "
        f"joined into one of {trees:,} trees. The average was multiplied by its {slope} among the "
        "left-out predictions, which was shrunk towards 1 by a normal prior on its logarithm "
        f"(standard deviation {stack.STRENGTH_PRIOR}), and its intercept was refitted. We "
        "concluded that the candidates predict the outcome only if the left-out predictions made "
        f"the outcomes over {math.exp(stack.FINDING):.0f} times as likely as the best constant did."
    )


def _design(results: Results, dataset: Dataset) -> Sentences:
    if dataset.repeats_patients:
        yield (
            "A patient's rows are not independent, so the log likelihood was divided by one design "
            "effect: the variance of a constant model's score by patient, over that by row. The "
            "likelihood ratio above could also be reached with each patient counted once."
        )
        if results.outcome.is_censored:
            yield (
                "The full model's mean risk was then moved halfway to the observed incidence at "
                "the horizon."
            )
    if dataset.weights is not None:
        yield "The sampling weights were scaled down by their design effect."
    if results.design == Design.SITES:
        yield (
            "Effects were fitted on terms centred within sites, with the sites' intercepts from a "
            "pilot ridge regression as offsets. The level was then set again for the uncentred "
            "terms, from which a model predicts. The sites' intercepts, or log multiples of the "
            "baseline hazard, were normal random effects, with a half-normal prior on their "
            "standard deviation. The model is for the average site, weighted by its patients, and "
            "the variance between sites widens each prediction's interval."
        )


def _search(results: Results, dataset: Dataset) -> Sentences:
    request, label = results.asked.request, results.names.label
    own = dataset.development
    spread = math.sqrt(PROJECTION_VARIANCE) * results.outcome.likelihood(own.y).unit
    yield (
        "Each candidate equation was fitted to the outcomes that the full model expected of the "
        "training rows, and not to the observed ones. That minimises its Kullback-Leibler "
        f"divergence from the full model, and passes on that model's shrinkage {cite('Piironen')}. "
        "A weak ridge penalty was added (a normal prior with standard deviation "
        f"{three_digits(spread)} on the standardised coefficients). Below, G is "
        "the log likelihood by which the full model expected to beat a constant."
    )
    if results.outcome.is_censored:
        yield (
            f"At least {percent(1 - horizon.LATE)} of the weight of the events went to the "
            "follow-up before the horizon."
        )
    pool = f" among the {search.POOL} strongest" if dataset.features.shape[1] > search.POOL else ""
    start = with_and(list(map(label, request.keep))) if request.keep else "no predictor"
    panels = ", a whole panel" if request.panels else ""
    yield (
        f"A forward search began with {start}. At each step it added whatever most reduced the "
        "divergence for its price (below, without the charge for chance): one "
        f"predictor{pool}{panels} or the two that form a product. Any "
        "spline, product or untransformed value of the full model was then added or dropped, and "
        f"stayed if each of its columns reduced the divergence by {_chance_price(results)}, and by "
        f"{percent(search.TERM_SHARE)} of G."
    )
    for group in request.together:
        yield f"The predictors {with_and(list(map(label, group)))} could only enter together."
    if len(own.y) > search.SEARCH_ROWS:
        yield f"The search used at most {search.SEARCH_ROWS:,} rows, drawn at random."


def _length(results: Results) -> Sentences:
    request, settings = results.asked.request, results.asked.settings
    if request.features is not None:
        named = joined(list(map(results.names.label, request.features)), 40)
        return [f"The search was confined to {named}, and all were kept.", *_costs(results)]
    most = counted(request.max_features or settings.longest, "predictor")
    budget = "" if request.budget is None else f", at a cost of {plain(request.budget)}"
    loss = "half the full model's cross-validated deviance"
    if results.outcome.is_censored:
        loss = (
            "the full model's cross-validated negative log likelihood, with each step of the "
            "baseline hazard as one unit of time"
        )
    scaled = (
        f"That was multiplied by {LEAST_RELATIVE_COST} + {1 - LEAST_RELATIVE_COST} × its cost / "
        "the mean cost."
    )
    lacking = (
        "If most patients lacked it at a share s of the sites, it paid a further 1 / (1 − s)² − 1 "
        f"times the price of an average predictor, with s at most {MOST_LACKING}."
    )
    return [
        f"The search ended at {most}{budget}, or after {search.PATIENCE} steps in a row that each "
        "brought less than their price. If the candidates were not shown to predict, none was "
        "selected. Otherwise we chose the step, with at least one predictor, that minimised the "
        "divergence plus the prices of its predictors. A predictor's price was "
        f"{settings.worth:g} × min(G, max({worth.LOSS_MULTIPLE} L, {worth.LEAST_SHARE} G)), where "
        f"L is {loss}.",
        scaled if results.names.has_prices else "",
        lacking if results.design == Design.SITES else "",
        f"It paid a further {_chance_price(results)} times the probability that it had no effect, "
        "and a category that again for each further level. The probability was the lower of its "
        f"local false discovery rates {cite('Efron')} on its own and beside the others, from a "
        "normal mixture for all candidates' test statistics, with a standard normal null.",
        *_costs(results),
    ]


def _chance_price(results: Results) -> str:
    """It is charged for each linear predictor, of which most outcomes have one."""
    own = cast(Dataset, results.dataset).development
    return f"{search.CHANCE_NATS * results.outcome.likelihood(own.y).predictors:.3g}"


def _costs(results: Results) -> Sentences:
    def named(features: Sequence[str]) -> str:
        return with_and(list(map(results.names.label, features)))

    request = results.asked.request
    each = [f"{plain(cost)} for {named([name])}" for name, cost in request.costs.items()]
    each += [
        f"{plain(price)} for the panel of {named(members)}" for price, members in request.panels
    ]
    return [f"The costs were {'; '.join(each)}; and 1 for any other predictor."] if each else []


def _equation(results: Results) -> Sentences:
    yield (
        "The equation takes no missing value as evidence. In the search and its tests, a missing "
        "term was set to its mean. In the chosen equation's fit and in prediction, it was "
        "estimated by linear regression on the terms in hand, and a prediction was averaged over "
        "the variance that was left. The search was repeated in each inner fold, up to the chosen "
        "cost, to predict the patients whom that fold left out."
    )
    if not results.asked.settings.equation_only:
        yield (
            "A Gaussian process on the chosen predictors replaced the equation if its log "
            f"likelihood among those patients was higher by {percent(PROCESS_SHARE)} of G and by "
            "two standard errors."
        )
        if results.model and (saved := results.model.methods.get(SHORTLIST)) and results.is_found:
            yield f"In the final shortlist it did{' not' if saved.selection.is_equation else ''}."
    yield (
        "A chosen predictor was called firm if its likelihood-ratio test beside the other chosen "
        f"ones gave p < 0.05, with a local false discovery rate of at most {percent(FIRM)}. Two "
        "with a rank correlation of 0.9 or more could be firm as a pair."
    )


def points_card(results: Results) -> Sentences:
    request, saved = results.asked.request, results.model
    whose = f"the shortlist's first steps, up to {card.MOST_FEATURES} predictors"
    if results.specified or request.features is not None or request.max_features:
        whose = "the model's predictors"
    teacher = "specified" if results.specified else "full"
    size = len(saved.features(POINTS)) if saved and POINTS in saved.methods else 0
    yield (
        f"A points card was made from {whose}. Forward selection divided them at round cut-offs, "
        f"up to {card.most_steps(size)} in all, so as to follow their equation, with at least "
        f"{FEWEST} patients in a band. After each addition every cut-off was moved to its best "
        f"place, and selection ended when one more gained under {percent(STEP_SHARE)} of what the "
        "equation gained. A predictor's points ran in one direction unless its effect turned back "
        f"by {card.BEND} on the linear predictor. The steps were rounded to whole points, at "
        f"most {MOST_POINTS} for a predictor, and changed by one while that improved the fit, on "
        "the coarsest scale that lost no more than that share. A predictor without a cut-off was "
        "left out. A missing value scored the rounded mean of the measured patients' points, "
        "weighted by their Fisher information. The card's linear predictor was linear in the "
        f"total, and was fitted to the risks of the {teacher} model."
    )


def pathway(results: Results, request: PathwayRequest) -> Sentences:
    limits = results.asked.request
    is_limited = limits.features is not None or limits.max_features or limits.budget is not None
    yield (
        "In the testing pathway, some predictors were measured in everyone, and up to "
        f"{counted(request.max_steps, 'further test')} only while the risk so far lay between two "
        f"round cut-offs. Its candidates{', from the shortlist,' if is_limited else ''} were found "
        "by adding the cheapest predictor that reduced the divergence by "
        f"{percent(search.TERM_SHARE)} of G, and a dearer test also by {search.CHANCE_NATS}, until "
        f"none did or there were {menu.MOST_FEATURES}. Each step's equation was the full model's "
        "projection onto what had been measured, with its intercept and slope fitted again to the "
        "full model's risks among the patients who reached it. For a given order of tests, "
        "backward induction set the cut-offs that maximised the net benefit which the full model "
        "expected, less a multiple of the mean cost, for a range of multiples. It worked on a "
        "smoothed bootstrap sample of the steps' log odds. A local search chose what everyone "
        "had measured and the order of the later tests, by adding, moving, swapping or dropping "
        "one test or cheap predictor at a time. Each step had to be reached by "
        f"{pathway_fitting.FEWEST_REACHING} patients, and by a share of "
        f"{pathway_fitting.LEAST_SHARE} or, if less, {pathway_fitting.LEAST_SHARE_OF_RISK} times "
        "the mean risk."
    )
    if request.mean_cost is None:
        yield (
            f"We chose the cheapest pathway, after a surcharge of {percent(STEP_SAVING)} for each "
            f"further step, that kept {percent(induction.KEPT)} of the net benefit which the full "
            "model expected measuring all its candidates to add to acting on everyone or on no one."
        )
    else:
        yield (
            "We chose the pathway with the highest expected net benefit, at a mean cost of at most "
            f"{plain(request.mean_cost)}."
        )
    if request.expert:
        cost, error = request.expert
        yield (
            f"An expert could be the last test, at a cost of {plain(cost)}, and was assumed to be "
            f"wrong in {percent(error)} of cases."
        )
    if request.max_missed:
        yield (
            "The threshold was lowered, and all cut-offs set again, until the "
            f"{percent(request.confidence)} upper bound {cite('Clopper')} on the share of events "
            f"that got no action was at most {percent(request.max_missed)}. Only the coefficients "
            "were cross-validated for that, so the bound is approximate."
        )
    yield "A patient who lacked a test was charged for it, and was decided on the risk so far."
