"""The plain models that every other method must answer to."""

from varsure.methods.method import Job, Method

_PREDICT = "varsure.methods.references.inference:predict"
_REFERENCES = (
    Method(
        "linear",
        "Linear, all features",
        "a regularised linear model on all features",
        rank=62,
        look=("#777777", "--", "*"),
        predict=_PREDICT,
        is_yardstick=True,
    ),
    Method(
        "lasso",
        "Lasso",
        "a lasso whose penalty was cross-validated within the training rows",
        rank=61,
        look=("#999933", "--", "h"),
        picks="one_list",
        predict=_PREDICT,
        is_yardstick=True,
    ),
    Method(
        "boosting",
        "Boosting",
        "gradient-boosted trees with early stopping",
        rank=60,
        look=("#661100", ":", ">"),
    ),
)

JOBS = tuple(
    Job(
        method.name,
        f"varsure.methods.references.{method.name}:run",
        (method,),
        place=40,
        rule="fit_reference",
        mem_mb=2000,
    )
    for method in _REFERENCES
)
