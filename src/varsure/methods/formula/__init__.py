"""The terms that a protocol names, by maximum likelihood, and what further markers add to them."""

from collections.abc import Sequence
from typing import Any

from varsure.methods import points
from varsure.methods.method import Job, Method

OWN_METHODS = "formula", "points"
"""Those that read no column but the formula's. They are all that its study runs by default."""
SPLIT_IMPUTATIONS = 5
"""A fit that is only scored needs no standard errors, and so fewer imputations."""
WITHOUT, WITH, IN_STEPS = "without", "with", "in steps"
"""The models by which a marker is judged."""

METHOD = Method(
    "formula",
    "Specified model",
    "a regression on terms that were specified beforehand",
    in_brief="Exactly the terms of your formula, fitted as R would fit them. Nothing is selected.",
    rank=9,
    look=("#0077BB", "-", "s"),
    picks="one_list",
    most_features=None,
    takes_weights=True,
    predict="varsure.methods.shortlist.inference:predict",
    compared_with=("shortlist", "full", "lasso"),
    is_recommended=True,
)


def _arguments(study: Any, methods: Sequence[str]) -> dict[str, Any]:
    request = study.model_dump(include={"formula", "add", "penalty", "imputations"})
    decisions = {"threshold": study.referral.threshold} if study.add else {}
    return {"request": request | decisions, "with_card": "points" in methods}


def _tables(study: Any, methods: Sequence[str]) -> list[str]:
    tables = ["marker_tests", "marker_predictions"] if study.add else []
    return [*tables, "specified", *study.published_tables(methods)]


JOBS = (
    Job(
        "formula",
        "varsure.methods.formula.formula_job:run",
        (METHOD, points.METHOD),
        arguments=_arguments,
        tables=_tables,
        place=65,
        rule="fit_formula",
        priority=4,
    ),
)
