"""Saved models of an invented clinic."""

import functools
from dataclasses import replace

import pytest

AGE, SITE, LAB, FLAG = (
    "age=years",
    "</script><script>window.ran=1</script>",
    "__proto__",
    "a|b {{x}}",
)
SITES = ["<img src=x onerror=window.ran=1>", "=1+1", "Süd 'alt'", "east"]
WHOM = "Adults at <b>the clinic</b>"
SCORES = [
    ("auc_roc", 0.871, 0.83, 0.902),
    ("r2", 0.6, 0.5, 0.7),
    ("calibration_slope", 1.5, 1.3, 1.7),
    ("calibration_intercept", 0.0, -0.1, 0.1),
]
"""Invented, for a model to quote."""


def clinic(task, rows, seed):
    """Awkward names, a skewed value, a bend, an interaction and a cheap stand-in for a dear lab."""
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(seed)
    age, lab, pulse, noise = rng.normal(size=(4, rows))
    lab, site, flag = 0.5 * age + 0.85 * lab, rng.integers(0, 4, rows), rng.integers(0, 2, rows)
    f = (
        age
        + 0.7 * lab
        + 0.6 * (pulse**2 - 1)
        + 0.6 * (site - 1.5)
        + 1.6 * (flag - 0.5) * (age + 0.5)
    )
    latent, amount = f + rng.logistic(size=rows), np.exp(1 + 0.4 * f)
    times = rng.exponential(size=(rows, 3)) * np.exp(np.column_stack([0 * f, -0.7 * f, 0.5 - lab]))
    outcomes = {
        "binary": np.where(latent > 1, "<b>ill</b>", "well"),
        "regression": 100 + 10 * (f + noise),
        "multiclass": np.array(["<i>a", "b", "c"])[np.argmax([latent, noise, 2 * lab], axis=0)],
        "ordinal": np.digitize(latent, [-2, 0, 2]),
        "count": rng.poisson(amount * rng.gamma(4, 0.25, rows)),
        "positive": amount * rng.gamma(3, 1, rows) * (latent > -3),
        "survival": times.argmin(axis=1),
    }
    table = {
        AGE: (60 + 10 * age).round(),
        LAB: np.exp(lab).round(3),
        "pulse": (75 + 10 * pulse).round(),
        SITE: np.array(SITES)[site],
        FLAG: flag,
    }
    follow_up = {"days": np.ceil(1000 * times.min(axis=1))} if task == "survival" else {}
    return pd.DataFrame(table | follow_up | {"<u>y": outcomes[task]})


@pytest.fixture(scope="session")
def patients():
    """New rows for `short_model`, the features alone, with this share of their cells blank."""

    def draw(rows, gaps=0.0, seed=1):
        import numpy as np

        table = clinic("binary", rows, seed).iloc[:, :5]
        return table.mask(np.random.default_rng(seed).random(table.shape) < gaps)

    return draw


@pytest.fixture(scope="session")
def short_model(tmp_path_factory):
    """The folder of a saved shortlist of `clinic`, whose lab and pulse come from one dear test."""
    import pandas as pd

    from varsure.decisions.referral_settings import ReferralSettings
    from varsure.methods.shortlist.constraints import ListRequest
    from varsure.methods.shortlist.shortlist_job import run
    from varsure.methods.shortlist.shortlist_settings import ShortlistSettings
    from varsure.saved.model import save_model
    from varsure.saved.writing import calibrated
    from varsure.tables.folds import FINAL
    from varsure.tables.loading import load_dataset
    from varsure.tables.splitting import make_fold
    from varsure.tables.table_settings import TableSettings

    @functools.cache
    def fitted(task):
        path = tmp_path_factory.mktemp("clinic") / "t.csv"
        clinic(task, 500, 0).to_csv(path, index=False)
        own = {
            "binary": {"positive": "<b>ill</b>"},
            "survival": {"time": "days", "positive": "1", "censored": "0", "horizon": (300, 100)},
        }
        dataset = load_dataset(path, TableSettings(target="<u>y", task=task, **own.get(task, {})))
        fold, preparation = make_fold(dataset, FINAL, 0, 0.25)
        request = ListRequest(features=list(dataset.features), panels=[(10, [LAB, "pulse"])])
        settings = ShortlistSettings(inner_folds=2, trees=10)
        models = run([fold], settings, request, with_card=task == "binary").models
        return dataset, fold, preparation, models

    @functools.cache
    def saved(task="binary", found=True, **referral):
        *study, models = fitted(task)
        models = {
            method: replace(model, selection=model.selection.model_copy(update={"found": found}))
            for method, model in models.items()
        }
        chance = pd.DataFrame({"method": ["shortlist"], "beats_chance": True})
        summary = pd.DataFrame(SCORES, columns=["metric", "value", "low", "high"])
        about = {"tables": {"summary": summary.assign(method="shortlist")}, "population": WHOM}
        folder = tmp_path_factory.mktemp("model")
        save_model(
            calibrated(*study, models, ReferralSettings(**referral), chance, **about), folder
        )
        return folder

    saved.fitted = fitted

    return saved


@pytest.fixture(scope="session")
def described(short_model):
    """A `short_model`, loaded, with a title and a codebook."""
    from varsure.core.codebook import Codebook, Entry
    from varsure.saved.model import load_model

    entries = {
        AGE: Entry("Age", "years"),
        "pulse": Entry("Heart rate", "/min", low=20, high=250),
        FLAG: Entry("Smoking", levels={"0": "never", "1": "smoker"}),
        "<u>y": Entry("Diagnosis", levels={"<b>ill</b>": "pneumonia"}),
    }

    def load(*task, **referral):
        model = load_model(short_model(*task, **referral))
        layout = model.layout.model_copy(update={"codebook": Codebook(entries)})
        about = model.about.model_copy(update={"title": "Chest <i>clinic</i> score"})
        return replace(model, layout=layout, about=about)

    return load
