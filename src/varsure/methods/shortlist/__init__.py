"""The best full model that a table allows, projected onto a short equation."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from varsure.methods import pathway, points
from varsure.methods.method import Job, Key, Method
from varsure.methods.shortlist.shortlist_settings import ShortlistSettings

_PREDICT = "varsure.methods.shortlist.inference:predict"
_PROCEDURE = (
    "For the shortlist, skewed features were log-transformed and extreme values were limited, "
    "without regard to the outcome. A restricted cubic spline, a product or a skewed feature's "
    "untransformed value was added if, for each of its columns, it raised the log likelihood that "
    "the full model expects by at least 0.7 per linear predictor, and by at least 0.3% of that "
    "model's gain. A missing value was estimated by regression on the listed features that were "
    "measured, and was not itself taken as evidence. Left-out predictions came from inner folds, "
    "with the full model and the search repeated in each. They set the full model's calibration "
    "slope, and there was a finding only if they made the outcomes 100 times as likely as the best "
    "constant did. The list's size minimised its divergence from the full model plus a price for "
    "each feature, which rose with the chance that it was noise. A feature was called firm if its "
    "likelihood-ratio test beside the other listed ones had p < 0.05 and, among all the features "
    "searched, a local false discovery rate of at most 15%."
)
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
                _PROCEDURE,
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
                "a full model that stacks Gaussian processes and a forest on left-out rows",
                in_brief="Gaussian processes and a forest, combined, with every feature on offer. "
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
