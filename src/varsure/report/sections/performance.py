"""How good the predictions are: overall, for each class and in each subgroup."""

import pandas as pd

from varsure.core.names import shown
from varsure.decisions.statements import percent
from varsure.evaluation.comparison import COMPARE
from varsure.evaluation.design import Design
from varsure.methods.registry import method_name
from varsure.report.document import Blocks, Heading
from varsure.report.exhibits import Section, tabulated
from varsure.report.layouts import leading, score_layout, widened
from varsure.report.naming import Names
from varsure.report.results import Results
from varsure.report.rivals import Rivals
from varsure.report.verdicts import scale_words, score_words
from varsure.saved.contents import PATHWAY, POINTS

_SCORES = (
    *("auc_roc", "c_index", "r2", "rmse", "rps", "brier", "scaled_brier"),
    *("observed_to_expected", "calibration_slope", "calibration_intercept", "ici", "coverage"),
    *("sensitivity", "specificity", "ppv", "npv", "net_benefit", "net_benefit_all", "error_rate"),
    *("referred", "missed", "mean_cost"),
)


def tested_on(results: Results) -> str:
    """Which patients a score is about."""
    if results.dataset and (test := results.dataset.reading.test):
        return f"on the {test.rows:,} external test rows"
    if results.design == Design.SITES:
        return "over all patients, predicted without their own site"
    return "on unseen patients (internal validation)" if results.is_study else "on these patients"


def about_whom(results: Results, verdict: str) -> str:
    """With a lead where the patients are external, or where the sites' own faults can cancel."""
    if results.design == Design.TEST_TABLE:
        return verdict and f"In the test table: {verdict}"
    return f"All sites together: {verdict}" if verdict and "sites" in results.tables else verdict


def visits_words(results: Results) -> str:
    if not results.dataset or results.dataset.visits is None:
        return ""
    return "Scores and shares are of visits, and their intervals count patients."


def _blocks(results: Results) -> Blocks:
    if (summary := results.tables.get("summary")) is None:
        return
    if score := score_words(summary, results.method, results.outcome):
        yield f"{score} {tested_on(results)}; {scale_words(results.outcome)}."
    if results.is_study and results.is_found:
        yield Rivals(results).words()
    if results.is_found:
        yield _at_threshold(results.rows("summary").set_index("metric"), results.method)
    yield visits_words(results)
    yield scores_table.as_table(results, _scored(results))
    yield Heading("Each class")
    yield by_class_table.as_table(results)
    yield confusion_table.as_table(results)


def _scored(results: Results) -> pd.DataFrame:
    """The summary's rows that belong on the model's own page, each with its `column`."""
    summary = results.tables["summary"]
    if not results.is_study:
        then = results.about.development.summary().loc[lambda t: t["method"] == results.method]
        average = then[then["metric"].str.startswith("pooled_")]
        average = average.assign(metric=average["metric"].str.removeprefix("pooled_"))
        whole = "In development, all patients" if len(average) else "In development"
        parts = {
            "Here": results.rows("summary"),
            "In development, average site": average[average["metric"].isin(summary["metric"])],
            whole: then[then["metric"].isin(summary["metric"])],
            method_name(COMPARE): summary[summary["method"] != results.method],
        }
        return pd.concat([rows.assign(column=name) for name, rows in parts.items() if len(rows)])
    shown_here = dict.fromkeys([results.method, POINTS, COMPARE])
    rows = pd.concat([summary[summary["method"] == name] for name in shown_here])
    return rows.assign(column=rows["method"].map(method_name))


def _at_threshold(scores: pd.DataFrame, method: str) -> str:
    """In natural frequencies, which are misread less often than conditional probabilities."""
    values = scores["value"].reindex(["sensitivity", "specificity", "ppv"])
    if values.iloc[:2].isna().any():
        return ""
    found, spared, right = 100 * values
    acting = (
        f"Acting from a risk of {percent(scores['cut_off']['sensitivity'])}, with nobody referred,"
    )
    text = (
        f"{'The pathway' if method == PATHWAY else acting} flags {found:.0f} in 100 patients who "
        f"have the event, and {100 - spared:.0f} in 100 who do not."
    )
    return text if pd.isna(right) else f"{text} Of 100 who are flagged, {right:.0f} have it."


@tabulated("scores", "The model's scores", drawn_from="summary")
def scores_table(table: pd.DataFrame, names: Names) -> pd.DataFrame:
    """With 95% intervals. A calibrated model has a slope of 1 and an intercept of 0."""
    # A score of decisions at another threshold would stand under the wrong heading.
    cut_offs = table["cut_off"].fillna(0)
    table = table[cut_offs == cut_offs.groupby(table["metric"]).transform("first")]
    cells = score_layout(table, names.to_show(_SCORES), ("column",)).set_index("Column")
    return cells.T.rename_axis(index="Score", columns=None).reset_index()


@tabulated("by_class", "Scores for each class", needs="classes")
def by_class_table(table: pd.DataFrame, names: Names) -> pd.DataFrame:
    """Each class against the rest, with 95% intervals. The predicted class is the likeliest one."""
    rows = leading(table)
    rows = rows.assign(**{"class": [names.having(names.target, c) for c in rows["class"]]})
    return score_layout(rows, table["metric"].unique(), ("class",))


@tabulated("confusion", "Predicted classes against the truth", needs="classes")
def confusion_table(table: pd.DataFrame, names: Names) -> pd.DataFrame:
    """Test predictions by true and predicted class, and their share of the true class."""
    rows = leading(table)
    counts = rows["cases"].map(lambda n: "withheld" if pd.isna(n) else f"{n:,.0f}")
    cells = counts + rows["share"].map(lambda part: "" if pd.isna(part) else f" ({part:.0%})")
    classes = rows[["y", "call"]].map(lambda label: names.level(names.target, label))
    wide = widened(cells.set_axis(pd.MultiIndex.from_frame(classes)), "call")
    title = f"True {shown(names.label(names.target))}"
    return wide.rename(columns="Predicted {}".format).rename_axis(title).reset_index()


SECTION = Section("How good it is", 30, _blocks, shows_scores=True)
