"""The equation: its terms, its nomogram, and the checks that a reviewer asks for."""

import pandas as pd

from varsure.core.names import shown
from varsure.core.privacy import patients_range
from varsure.core.wording import number, with_interval
from varsure.equation.terms import Number
from varsure.evaluation.names import METRICS
from varsure.methods.registry import METHODS
from varsure.report.document import Blocks, Heading, Links, Paragraph
from varsure.report.exhibits import Cells, Section, plotted, tabulated
from varsure.report.layouts import ratios, significant, with_scores
from varsure.report.naming import Names
from varsure.report.plots.parts import Figure, notice
from varsure.report.results import Results

_FLAGGED = 0.05


def _blocks(results: Results) -> Blocks:
    if not (results.shows_equation and results.equation_text):
        return
    yield _what_it_loses(results)
    yield Paragraph(results.equation_text.strip(), "printed", "equation-text")
    if results.is_study and not results.specified:
        yield "The coefficients' intervals allow for shrinkage and for the search."
    yield equation_table.as_table(results, folded=not results.specified)
    yield nomogram_figure.as_picture(results)
    if results.is_study:
        links = {"calculator.html": "Try it for one patient", "equation.json": "As data"}
        yield Links(links | {"figures/nomogram.pdf": "Print the nomogram"})
    yield Heading("Checks")
    yield _hazards_words(results)
    yield proportional_hazards_table.as_table(results, folded=True)
    if len(results.rows("conventional")) and not results.specified:
        yield (
            "The conventional fits ignore the equation's limits and the search that chose its "
            "terms, so their coefficients tend to be too large and their intervals too narrow."
        )
    yield conventional_table.as_table(results, folded=True)


def _what_it_loses(results: Results) -> str:
    if results.selection.is_equation:
        return ""
    lead = (
        "The model is a Gaussian process, which fitted left-out training rows clearly better than "
        "an equation. Below is the best equation on the same features."
    )
    metric, rows = results.outcome.headline, results.tables["differences"]
    forms = [name for name, method in METHODS.items() if method.saved_with == results.method]
    rows = rows[rows["method"].isin(forms) & (rows["reference"] == results.method)]
    if (rows := rows[rows["metric"] == metric]).empty:
        return f"{lead} Every split chose an equation, so what it loses could not be measured."
    value, low, high = rows.iloc[0][["value", "low", "high"]]
    return (
        f"{lead} On unseen patients it loses {with_interval(-value, -high, -low)} of "
        f"{METRICS[metric]}, with a 95% interval."
    )


def _hazards_words(results: Results) -> str:
    if (tests := results.tables.get("proportional_hazards")) is None:
        return ""
    if (rows := tests.dropna(subset="p_value")).empty:
        return "The complete cases have too few events to check that hazards are proportional."
    rows, overall = rows.iloc[:-1], rows["p_value"].iloc[-1]
    globally = f"The global test has a p-value {'of ' if overall >= 0.001 else ''}{_p(overall)}."
    # Bonferroni's, since each feature is one more try.
    drifting = rows[rows["p_value"] < _FLAGGED / len(rows)]
    if drifting.empty and overall >= _FLAGGED:
        return (
            "No effect clearly changes over follow-up. The equation assumes that none does. "
            + globally
        )
    trends = zip(drifting["feature"].map(results.names.label), drifting["trend"], strict=True)
    changes = ", ".join(f"that of {shown(label)} {trend}" for label, trend in trends)
    return (
        f"The equation assumes that effects hold over follow-up, but "
        f"{changes or 'taken together they do not'}. Its ratios are averages, so trust a risk "
        f"only at a horizon whose calibration has been checked. {globally}"
    )


def _p(p_value: float) -> str:
    return "below 0.001" if p_value < 0.001 else number(p_value)


@tabulated("equation", "The equation's terms", needs="equation")
def equation_table(table: pd.DataFrame, names: Names) -> pd.DataFrame:
    """Each term's coefficient in the table's own units, with a 95% interval. A curve's terms have
    no ratio, and those of a product and its features mean little apart: read such a feature from
    the effects.
    """
    table = names.by_score(table)
    ends = table["coefficient_low"], table["coefficient_high"]
    cells = {"Term": table["term"], "Coefficient": list(map(significant, table.coefficient, *ends))}
    if table["ratio"].notna().any():
        # The ratio of an intercept compares no two patients.
        has_one = table["ratio"].notna() & (table["term"] != "intercept")
        cells["Ratio"] = ratios(table["ratio"], table).where(has_one)
        cells["Per"] = table["per"].where(has_one)
    return with_scores(cells, table["predictor"])


@plotted("nomogram", "Nomogram", needs="equation", drawn_from="equation")
def nomogram_figure(table: pd.DataFrame, results: Results) -> Figure:
    """For working out a prediction with a ruler."""
    from varsure.report.plots.nomogram import nomogram

    model, names, dataset = results.equation, results.names, results.dataset
    if model is None or dataset is None:
        return notice("There is no equation to draw.")
    features, patients = dataset.development.features, dataset.development.patients
    numbers = (item.name for item in model.inputs if isinstance(item, Number))
    ranges = {name: patients_range(features[name].to_numpy(), patients) for name in numbers}
    said = names.meaning(results.outcome)
    return nomogram(model, results.outcome, names.codebook, said, ranges)


@tabulated("proportional_hazards", "Check of proportional hazards", needs="proportional_hazards")
def proportional_hazards_table(table: pd.DataFrame, names: Names) -> Cells:
    """A score test of whether each effect changes with time, as R's cox.zph gives for the complete
    cases. A small p-value says that it does. The text names a feature if its p-value is below 0.05
    divided by their number. The global test is of all effects at once.
    """
    return {
        "Feature": table["feature"].map(names.label),
        "p-value": table["p_value"].map(_p, na_action="ignore"),
        "With time its effect": table["trend"].where(table["p_value"] < _FLAGGED),
    }


@tabulated("conventional", "The same terms, fitted conventionally", needs="conventional")
def conventional_table(table: pd.DataFrame, names: Names) -> pd.DataFrame:
    """Our coefficients beside unshrunk fits on the complete cases, and on multiple imputations
    pooled by Rubin's rules, with 95% intervals. Those two take values as recorded, and have no
    estimate where the outcomes are separated.
    """
    keys, table = ["predictor", "term"], names.by_score(table)
    table = table.assign(cell=list(map(significant, table.coefficient, table.low, table.high)))
    terms = table[keys].drop_duplicates(ignore_index=True)
    cells = {"Term": terms["term"]}
    for analysis, rows in table.groupby("analysis", sort=False):
        cells[analysis.capitalize()] = terms.merge(rows.drop_duplicates(keys), "left", keys)["cell"]
    return with_scores(cells, terms["predictor"])


SECTION = Section("The equation", 22, _blocks)
