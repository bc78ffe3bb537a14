"""A pathway whose equations are known to be right, and hospitals to take it to."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, PoissonRegressor

from varsure import likelihoods
from varsure.decisions.rules import PathwayRule
from varsure.equation.gaps import TermMoments
from varsure.equation.model import ShortModel
from varsure.equation.pathway import Pathway, Step
from varsure.equation.terms import evaluate, read
from varsure.fitting.inputs import describe
from varsure.methods.base.predictors import Selection
from varsure.methods.pathway.flow import with_flow
from varsure.outcomes import outcome_of
from varsure.saved.about import About
from varsure.saved.bare import Part, assembled
from varsure.saved.contents import PATHWAY
from varsure.saved.writing import development_of
from varsure.tables.dataset import Dataset

HORIZON = 5.0
STEPS = {("age", "smoker"): 1.0, ("lab",): 10.0, ("scan",): 50.0}
CUT_OFFS = ((0.1, 0.6), (0.15, 0.5), (0.3, 0.3))


def true_risk(table, shift):
    tests = (table.lab - 100) / 15 + (table.scan - 20) / 4
    return expit(shift - 1.9 + 0.08 * (table.age - 60) + 0.7 * table.smoker + tests).to_numpy()


def hospital(rows, seed=0, shift=0.0, task="binary"):
    """Its true log odds of the event, by the horizon, are `shift` above development's."""
    rng = np.random.default_rng(seed)
    age, lab, scan = rng.normal(size=(3, rows))
    smoker, lab = rng.random(rows) < 0.4, 0.5 * age + lab
    table = pd.DataFrame({"age": 60 + 10 * age, "smoker": 1.0 * smoker}).round(2)
    table = table.assign(lab=(100 + 15 * lab).round(2), scan=(20 + 4 * scan).round(2))
    risk = true_risk(table, shift)
    if task == "binary":
        return table.assign(y=rng.binomial(1, risk))
    ends = [rng.uniform(2, 20, rows), HORIZON * rng.exponential(size=rows) / -np.log1p(-risk)]
    return table.assign(y=np.argmin(ends, axis=0), time=np.min(ends, axis=0).clip(0.001).round(3))


def selective(table, pathway):
    """As a hospital that follows the pathway would have recorded it."""
    done = pathway.follow(table)[1].reached
    later = {name: k for k, step in enumerate(pathway.steps) for name in step.features}
    return table.assign(**{name: table[name].where(done > k) for name, k in later.items()})


@cache
def known_model(task="binary", cut_offs=CUT_OFFS, expert=None, source=None):
    """Each step is an ordinary regression on a large sample of those who reach it."""
    table = source(20_000, 99) if source else hospital(20_000, 99, task=task)
    features, patients = table[[name for step in STEPS for name in step]], np.arange(len(table))
    y, outcome, likelihood = table.y.to_numpy(), outcome_of("binary", classes=("0", "1")), None
    if task == "survival":
        y = table[["time", "y"]].to_numpy()
        outcome = outcome_of(task, classes=("0", "1"), horizons=(HORIZON,), time="time")
        likelihood = likelihoods.Survival(HORIZON, 1, [0, HORIZON, 20], [[1.0, 1.0]], 0.001)
    steps, inputs, terms, here = [], (), (), np.ones(len(table), bool)
    for (names, cost), (low, high) in zip(STEPS.items(), cut_offs, strict=True):
        for item, factors in (describe(name, table[name], patients) for name in names):
            inputs, terms = (*inputs, item), (*terms, factors[0])
        x = evaluate(terms, read(inputs, table), len(table))
        if likelihood:
            time, event = y[here, 0].clip(max=HORIZON), y[here, 1] * (y[here, 0] <= HORIZON)
            fit = PoissonRegressor(alpha=0, solver="newton-cholesky").fit(
                x[here], event / time, time
            )
        else:
            fit = LogisticRegression(C=1e6, solver="newton-cholesky").fit(x[here], y[here])
        equation = ShortModel(
            likelihood or likelihoods.Binary.of(y),
            inputs,
            terms,
            np.ravel(fit.intercept_),
            fit.coef_.reshape(-1, 1),
            np.zeros((1 + len(terms), 1) * 2),
            TermMoments.of(x, np.ones(len(x))),
        )
        steps.append(Step(equation, names, (names,), cost, low, high))
        risk = equation.predict(table).value
        here &= (low <= risk) & (risk < high)
    pathway = Pathway(tuple(steps), 0.3, 0.3, 3e-4, expert)
    pathway = with_flow(pathway, features, y, np.ones(len(y)), patients)
    dataset = Dataset(features, y, outcome, "y", patients)
    about = About(development=development_of(dataset, pathway.features, pathway))
    part = Part(pathway, PathwayRule.of(pathway), Selection(costs={"lab": 10.0, "scan": 50.0}))
    return assembled({PATHWAY: part}, outcome, dataset.layout, about)
