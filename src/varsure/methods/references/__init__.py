"""The plain models that every other method must answer to."""

from functools import partial

from varsure.methods.method import Job, Method

_AS_AN_EQUATION = (
    "Columns were standardised, and extreme values limited. A missing term was set to its mean in "
    "fitting, and estimated by regression on the other terms in prediction."
)
_PREDICT = "varsure.methods.references.inference:predict"
_Method = partial(Method, takes_weights=True)
_REFERENCES = (
    _Method(
        "linear",
        "Linear, all features",
        "a regularised linear model on all features",
        in_brief="A regression on every feature, with its coefficients shrunk. It is the plain "
        "yardstick, with no curves, interactions or selection.",
        rank=62,
        look=("#777777", "--", "*"),
        predict=_PREDICT,
        is_yardstick=True,
    ),
    _Method(
        "lasso",
        "Lasso",
        "a lasso, on the logarithms of skewed features, with a cross-validated penalty",
        _AS_AN_EQUATION,
        in_brief="A regression whose penalty sets the weaker coefficients to zero. It is the usual "
        "way to get one list, which tends to be long and to vary between samples.",
        rank=61,
        look=("#999933", "--", "h"),
        picks="one_list",
        most_features=None,
        predict=_PREDICT,
        is_yardstick=True,
    ),
    _Method(
        "boosting",
        "Boosting",
        "gradient-boosted trees with early stopping",
        in_brief="Many small decision trees, each correcting those before it. It finds steps and "
        "interactions among all features, but usually needs many patients.",
        rank=60,
        look=("#661100", ":", ">"),
    ),
)

_Job = partial(Job, place=40, rule="fit_reference", mem_mb=2000)
JOBS = tuple(_Job(m.name, f"varsure.methods.references.{m.name}:run", (m,)) for m in _REFERENCES)
