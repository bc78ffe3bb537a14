"""How a specified model is described, in the answer, the report and the manuscript."""

from collections.abc import Iterator

from varsure.core.names import counted, listed
from varsure.evaluation.design import Design
from varsure.methods.base.predictors import FormulaRecord
from varsure.methods.formula import SPLIT_IMPUTATIONS
from varsure.report.procedure.references import cite
from varsure.report.results import Results

__all__ = ["IMPUTED", "MARKERS", "fit_words", "procedure", "terms_words"]

IMPUTED = (
    "imputed by a variant of substantive-model-compatible fully conditional specification "
    f"{cite('Bartlett')}, which proposes observed values by predictive mean matching on the "
    "model's other predictors and chooses among them by the outcome, and pooled by Rubin's rules "
    f"{cite('Rubin')}"
)
MARKERS = (
    "Among the rows that had every marker, we fitted the model with and without each, and with "
    "them all. A marker was said to carry information if its likelihood-ratio test gave p < 0.05, "
    "after Holm's correction where there were several. The test statistic was divided by the "
    "design effect of any weights or repeated patients, pooled over any imputations by the D2 "
    "rule for chi-squared statistics, and referred to F for a continuous outcome. A marker was "
    "said to improve decisions if, besides, the 95% interval of its paired, cross-validated gain "
    "in net benefit lay above 0."
)


def terms_words(specified: FormulaRecord) -> str:
    added = f", with {listed(specified.add, 20)} added" if specified.add else ""
    return f"{' '.join(specified.formula.split())}{added}"


def fit_words(results: Results, specified: FormulaRecord) -> Iterator[str]:
    """For the answer. A sentence that does not apply is empty."""
    if specified.imputations and results.dataset:
        lacking = results.dataset.development.features[results.features].isna().any(axis=1)
        rows = f" in {counted(int(lacking.sum()), 'row')}" if results.settings.patient_rows else ""
        yield f"Missing values{rows} were imputed {specified.imputations} times."
    yield "Its coefficients are shrunk by a ridge." if specified.penalty == "ridge" else ""
    if specified.firth:
        yield f"A term separates the outcomes, so {specified.corrected} has Firth's correction."


def procedure(results: Results, specified: FormulaRecord) -> Iterator[str]:
    """For the methods. A sentence that does not apply is empty."""
    how = "partial likelihood" if results.outcome.is_censored else "likelihood"
    how = "quasi-likelihood" if results.outcome.task == "positive" else how
    yield f"Its terms were {terms_words(specified)}."
    yield (
        "Values were used as recorded. A restricted cubic spline had its knots at the usual "
        f"quantiles {cite('Harrell')} unless they were given, and a category was coded against its "
        "first level unless another was named."
    )
    if specified.penalty == "ridge":
        yield (
            f"The terms were fitted by {how} with a ridge penalty on the standardised "
            "coefficients, whose weight maximised the marginal likelihood."
        )
    else:
        yield f"The terms were fitted by maximum {how}."
    if specified.firth:
        corrected = f"{specified.corrected} had Firth's correction {cite('Firth')}"
        yield f"A term separated the outcomes, so {corrected}."
    if specified.aliased:
        yield f"{listed(specified.aliased, 20)} followed from the others, so had no coefficient."
    if specified.imputations:
        yield f"The model was fitted to {specified.imputations} data sets that were {IMPUTED}."
        if results.design != Design.TEST_TABLE:
            fewer = min(specified.imputations, SPLIT_IMPUTATIONS)
            yield f"In validation, each split's training rows were imputed {fewer} times."
        yield (
            "A test patient's missing term was estimated by regression on the others, without the "
            "outcome."
        )
    else:
        yield "No value of a predictor was missing in development."
