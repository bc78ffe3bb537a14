"""The best full model that a table allows, projected onto a short equation."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from varsure.methods import pathway, points
from varsure.methods.method import Job, Key, Method
from varsure.methods.shortlist.shortlist_settings import ShortlistSettings

_PREDICT = "varsure.methods.shortlist.inference:predict"
_Method = partial(Method, most_features=None, takes_weights=True)


def request_of(study: Any) -> dict[str, Any]:
    """The fields of `ListRequest`, from a study's settings."""
    return study.constraints | study.model_dump(include={"max_features", "budget", "features"})


def _arguments(study: Any, methods: Sequence[str]) -> dict[str, Any]:
    request = request_of(study)
    arguments = {"settings": study.shortlist, "request": request, "with_card": "points" in methods}
    arguments["is_answer"] = not study.formula
    return arguments | ({"pathway_request": study.pathway_request} if "pathway" in methods else {})


def _tables(study: Any, methods: Sequence[str]) -> list[str]:
    is_saved, tables = study.outputs == "all", []
    if "shortlist" in methods:
        tables += ["trace"]
    if "shortlist" in methods and not study.formula:
        tables += ["shortlist_steps", *(["without"] if is_saved else [])]
        if is_saved and study.reading and study.reading.site:
            tables += ["site_intercepts"]
    tables += study.published_tables(methods)
    if "pathway" in methods:
        tables += ["pathway_trace", "pathway_orders", *(["pathway"] if is_saved else [])]
    return [*tables, "finding"] if is_saved and tables else tables


JOBS = (
    Job(
        "shortlist",
        "varsure.methods.shortlist.shortlist_job:run",
        (
            _Method(
                "shortlist",
                "Shortlist",
                "the projection of the full model onto a short list of features",
                in_brief="A few features, the same for everyone, chosen and weighted to imitate "
                "the full model. It gives an equation that can be printed and checked at "
                "another hospital.",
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
            points.METHOD,
            pathway.METHOD,
            _Method(
                "full",
                "Full model",
                "an average of a ridge regression, a Gaussian process and a random forest",
                in_brief="A ridge, a Gaussian process and a forest, with every feature on offer. "
                "It shows what the table allows, and is the model that the shortlist "
                "imitates.",
                rank=12,
                look=("#44AA99", "--", "p"),
            ),
        ),
        Key("shortlist", ShortlistSettings, "`shortlist` and `full`."),
        arguments=_arguments,
        tables=_tables,
        place=60,
        rule="fit_shortlist",
        priority=3,
    ),
)
