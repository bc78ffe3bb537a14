"""A saved pathway of three steps, built by hand, and patients who take every way through it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from varsure.equation.gaps import TermMoments
from varsure.equation.model import ShortModel
from varsure.equation.pathway import Expert, Pathway, Step
from varsure.equation.terms import Category, Level, Number, Value, evaluate, read
from varsure.likelihoods import Binary, Survival
from varsure.outcomes import outcome_of
from varsure.saved.about import About
from varsure.saved.bare import Part, assembled, layout_of, no_rule

LAB, SCAN = "lab|<b>µg", "</template>=scan"
FINDINGS = ("clear", "=A1", "it's <i>odd")
INPUTS = (
    Number("age", 20, 100, 60, (35, 85)),
    Number("sugar", 1, 20, 6, (3, 9)),
    Number(LAB, 0, 20, 5, (2, 8)),
    Number("pulse", 30, 150, 75, (50, 100)),
    Category(SCAN, FINDINGS),
)
NAMES = [item.name for item in INPUTS]
TERMS = (*map(Value, NAMES[:4]), *(Level(SCAN, FINDINGS[k], k) for k in (1, 2)))
EFFECTS = np.array([0.08, 0.3, 0.7, 0.04, 0.6, 1.5])
BANDS = [(0.15, 0.6), (0.2, 0.5), (0.25, 0.4)]
COSTS, FEE = [2.5, 10.1, 100.0], 40.0


def patients(rows, seed=0):
    """With every value."""
    rng = np.random.default_rng(seed)
    numbers = rng.normal([60, 6, 5, 75], [10, 1, 1, 8], (rows, 4)).round(1)
    return pd.DataFrame(numbers, columns=NAMES[:4]).assign(**{SCAN: rng.choice(FINDINGS, rows)})


def untidy(rows, seed=0):
    """Whole tests are missing, at each step, and some scans have a level that is not known."""
    table, kind = patients(rows, seed), np.arange(rows) % 10
    table.loc[kind == 1, [LAB, "pulse"]] = np.nan
    table.loc[(kind == 2) | (kind == 3), SCAN] = None
    table.loc[kind == 4, SCAN] = "blurred"
    table.loc[np.arange(rows) % 50 == 5, "sugar"] = np.nan
    return table


def equation(likelihood, features, terms):
    values = evaluate(TERMS[:terms], read(INPUTS, patients(500)), 500)
    moments, b = TermMoments.of(values, np.ones(500)), EFFECTS[:terms, None]
    error = np.diag([0.02, *(0.01 / values.var(axis=0))]).reshape(1 + terms, 1, 1 + terms, 1)
    intercept = -0.7 - moments.mean @ b
    return ShortModel(likelihood, INPUTS[:features], TERMS[:terms], intercept, b, error, moments)


def pathway(task="binary", expert=False):
    """It acts from 0.3, below its threshold, as one with a limit on misses may."""
    hazards = Survival(2, 1, [0, 1, 2, 6], [[0.3, 0.5, 0.2]], 0.1)
    likelihood = Binary() if task == "binary" else hazards
    features = ("age", "sugar"), (LAB, "pulse"), (SCAN,)
    tests = [("sugar",), *features[1:]]
    sizes, bands = [(2, 2), (4, 4), (5, 6)], BANDS if expert else [*BANDS[:2], (0.3, 0.3)]
    steps = tuple(
        Step(equation(likelihood, *size), names, (test,), cost, *band)
        for size, names, test, cost, band in zip(sizes, features, tests, COSTS, bands, strict=True)
    )
    refers = Expert(FEE, 0.1) if expert else None
    return Pathway(steps, 0.35, 0.3, 0.001, refers, reached=(1.0, 0.6, 0.3))


def saved(task="binary", expert=False, beside=None):
    """A model that is only the pathway, unless a saved model is given to stand `beside` it."""
    own = pathway(task, expert)
    timed = {"horizons": (2.0,), "time": "years"} if task == "survival" else {}
    outcome = outcome_of(task, classes=("0", "1") if timed else ("well", "ill'"), **timed)
    parts = {"pathway": Part(own, no_rule(own, outcome))}
    if beside:
        parts["equation"] = Part(own.last, replace(beside.rules["equation"], most_missing=5))
    return assembled(parts, outcome, layout_of(own.last, outcome, "y"), About())
