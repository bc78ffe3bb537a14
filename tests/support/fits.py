import numpy as np
import pandas as pd
import pytest

from varsure.likelihoods import Binary, Count, Gaussian, Multiclass, Ordinal, Positive, Survival
from varsure.methods.shortlist.fitting import fit_shortlist
from varsure.methods.shortlist.shortlist_settings import ShortlistSettings

KINDS = ("binary", "gaussian", "multiclass", "ordinal", "count", "positive", "survival")


def quick_fit(table, y, likelihood, **arguments):
    settings = ShortlistSettings(inner_folds=3, trees=30)
    return fit_shortlist(table, y, likelihood, settings=settings, **arguments)


def clinic(rows, seed=0):
    """A table whose score has a skewed lab, a U shape, a category and a product."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": rng.normal(60, 10, rows).round(),
            "lab (mg/L)": rng.lognormal(2, 1, rows),
            "sodium": rng.normal(140, 4, rows),
            "ward": pd.Categorical(rng.choice(["a", "b", "c"], rows)),
            "noise": rng.normal(size=rows),
            "constant": 1.0,
        }
    )
    age, lab = (table.age - 60) / 10, np.log(table["lab (mg/L)"]) - 2
    bend = np.minimum(((table.sodium - 140) / 4) ** 2, 4)
    score = 0.7 * age + 0.7 * lab + 0.6 * age * lab + 0.6 * bend + (table.ward == "c") - 1
    return table, score.to_numpy()


def outcome(kind, score, seed=0):
    rng = np.random.default_rng(seed + 1)
    latent = score + rng.logistic(size=len(score))
    if kind == "binary":
        return (y := (latent > 0).astype(int)), Binary.of(y)
    if kind == "gaussian":
        return (y := 3000 + 200 * latent), Gaussian.of(y)
    if kind in ("multiclass", "ordinal"):
        y = np.digitize(latent, [-1, 1])
        return y, (Multiclass if kind == "multiclass" else Ordinal).of(y, 3)
    amount = np.exp(score / 2) * rng.gamma(4, 1 / 4, len(score))
    if kind == "count":
        return (y := rng.poisson(3 * amount)), Count.of(y)
    if kind == "positive":
        return (y := 1000 * amount * (latent > -2)), Positive.of(y)
    times = rng.exponential([3 + 0 * score, np.exp(-score), 4 + 0 * score])
    return (y := np.column_stack([times.min(axis=0), times.argmin(axis=0)])), Survival.of(y, 1.0)


@pytest.fixture(scope="session")
def tools():
    return type("Tools", (), {f.__name__: staticmethod(f) for f in (quick_fit, clinic, outcome)})


@pytest.fixture(scope="session", params=KINDS)
def study(request):
    """(table, y, fit) for each kind of outcome, with gaps in the lab."""
    table, score = clinic(700)
    y, likelihood = outcome(request.param, score)
    table.loc[::10, "lab (mg/L)"] = np.nan
    return table, y, quick_fit(table, y, likelihood)
