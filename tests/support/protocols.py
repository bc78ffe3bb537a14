"""A table with every kind of outcome, and the formulas whose answers from R the tests hold."""

import numpy as np
import pandas as pd
from scipy.special import expit

from varsure.equation.formula import Specification
from varsure.fitting.specified import Specified
from varsure.methods.formula.fitting import Fitter, Rows
from varsure.outcomes import OUTCOMES

FORMULA = "rcs(age, 4) + ln(marker) + ward + sex*dose + sex:age"
HORIZONS = (6.0, 15.0)


def patients(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": rng.normal(60, 12, rows).round(1),
            "marker": rng.lognormal(0, 1, rows).round(3) + 0.001,
            "dose": rng.choice([0.0, 5, 10, 20], rows),
            "sex": pd.Categorical(rng.choice(["F", "M"], rows)),
            "ward": pd.Categorical(rng.choice(["a", "b", "c"], rows, p=[0.2, 0.5, 0.3])),
            "noise": rng.normal(size=rows).round(3),
        }
    )
    f = 0.04 * (table.age - 60) + 0.6 * np.log(table.marker) + 0.5 * (table.ward == "c")
    f += 0.03 * table.dose * (table.sex == "M")
    death, other = rng.exponential(15 * np.exp(-f)), rng.exponential(40, rows)
    lost = rng.uniform(3, 40, rows)
    outcomes = {
        "binary": rng.binomial(1, expit(f - 0.7)),
        "regression": (120 + 8 * f + rng.normal(0, 9, rows)).round(1),
        "ordinal": np.digitize(f + rng.logistic(size=rows), [-1, 0.5, 2]),
        "multiclass": (np.outer(f, [0, 1, -0.5]) + rng.gumbel(size=(rows, 3))).argmax(axis=1),
        "count": rng.negative_binomial(2, 2 / (2 + np.exp(0.5 + 0.5 * f))),
        "positive": rng.gamma(2, 50 * np.exp(0.4 * f)).round(2),
        "time": np.ceil(np.min([death, other, lost], axis=0)),
        "cause": np.argmin([lost, death, other], axis=0),
    }
    return table, pd.DataFrame(outcomes)


def rows_of(task, table, outcomes, **more):
    """`competing` is survival with both causes."""
    if task in ("survival", "competing"):
        cause = outcomes["cause"] * (task == "competing" or outcomes["cause"] == 1)
        classes = ("alive", "dead", "other")[: 2 + (task == "competing")]
        outcome = OUTCOMES["survival"](classes, horizons=HORIZONS)
        y = np.column_stack([outcomes["time"], cause]).astype(float)
    else:
        y, kind = outcomes[task].to_numpy(), OUTCOMES[task]
        is_class = task in ("binary", "ordinal", "multiclass")
        outcome = kind(tuple(map(str, range(y.max() + 1)))) if is_class else kind()
    return Rows(table, y, outcome, **{"patients": np.arange(len(y))} | more)


def fitter_of(rows, formula, add=(), imputations=5):
    specified = Specified.of(Specification(formula, add), rows.table, rows.patients)
    return Fitter(specified, rows, imputations, 0, rows.likelihood())


def fitted(rows, formula, penalty="none", **more):
    fitter = fitter_of(rows, formula, **more)
    return fitter.fit(fitter.specified.terms, penalty)
