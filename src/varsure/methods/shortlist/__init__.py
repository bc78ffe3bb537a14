"""The best full model that a table allows, projected onto a short equation."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from varsure.methods.method import Job, Key, Method
from varsure.methods.shortlist.shortlist_settings import ShortlistSettings

_PREDICT = "varsure.methods.shortlist.inference:predict"
_PROCEDURE = (
    "For the shortlist, skewed features were log-transformed and extreme values were limited, "
    "without regard to the outcome. A restricted cubic spline or a product entered where it paid. "
    "A missing value was estimated by regression on the listed features in hand, and was not "
    "itself taken as evidence. The list's size minimised its divergence from the full model, "
    "plus half a standard error, plus a price for each feature. Its left-out predictions came from "
    "inner folds, with the full model and the search repeated in each."
)
_Method = partial(Method, most_features=None, takes_weights=True)


def request_of(study: Any) -> dict[str, Any]:
    """The fields of `ListRequest`, from a study's settings."""
    request = study.model_dump(
        include={"costs", "keep", "together", "max_features", "budget", "features"}
    )
    return request | {"panels": [(panel.cost, panel.features) for panel in study.panels]}


def _tables(study: Any, methods: Sequence[str]) -> list[str]:
    published = ["equation", "effects"] if study.outputs == "all" else []
    return ["shortlist_steps", "trace", *published] if "shortlist" in methods else []


JOBS = (
    Job(
        "shortlist",
        "varsure.methods.shortlist.shortlist_job:run",
        (
            _Method(
                "shortlist",
                "Shortlist",
                "the projection of the full model onto a short list of features",
                _PROCEDURE,
                rank=10,
                look=("#332288", "-", "o"),
                picks="one_list",
                takes_request=True,
                predict=_PREDICT,
                compared_with=("full", "lasso"),
                is_recommended=True,
            ),
            _Method(
                "equation",
                "Equation",
                "the shortlist as an additive equation",
                rank=11,
                look=("#AA4499", "-", "d"),
                picks="one_list",
                saved_with="shortlist",
                compared_with=("shortlist",),
                predict=_PREDICT,
            ),
            _Method(
                "full",
                "Full model",
                "a full model that stacks Gaussian processes and a forest on left-out rows",
                rank=12,
                look=("#44AA99", "--", "p"),
            ),
        ),
        Key("shortlist", ShortlistSettings, "`shortlist` and `full`."),
        arguments=lambda study, _: {"settings": study.shortlist, "request": request_of(study)},
        tables=_tables,
        place=60,
        rule="fit_shortlist",
        priority=3,
    ),
)
