"""Who was studied, what is missing, and whether they were enough."""

import numpy as np
import pandas as pd

from varsure.core.findings import findings_table
from varsure.core.names import counted, listed, shown
from varsure.core.privacy import FEW, may_show, withheld
from varsure.core.wording import number
from varsure.decisions.statements import share
from varsure.evaluation.cohort import class_sizes, leaves_out_classes
from varsure.evaluation.names import CRITERIA
from varsure.evaluation.sharing import shareable
from varsure.report.document import Blocks, Bullets, Facts, Heading, Paragraph
from varsure.report.exhibits import Cells, Exhibit, Section, plotted, tabulated
from varsure.report.layouts import leading, three_digits, widened
from varsure.report.naming import Names
from varsure.report.plots.parts import MOST_FEATURES, Figure, name_rows, notice, panels
from varsure.report.results import Results
from varsure.report.style import colour
from varsure.report.verdicts import adequacy_words
from varsure.saved.equation import model_findings
from varsure.saved.words import by_time
from varsure.tables.dataset import Dataset

_WITHHELD = "withheld"


def _blocks(results: Results) -> Blocks:
    if (dataset := results.dataset) is None:
        return
    yield _cohort_words(results, dataset.development)
    yield Heading("Flow of patients")
    yield Facts(_flow(results, dataset))
    if warnings := list(map(str, dataset.reading.findings)):
        yield Heading("Warnings")
        yield (
            Bullets(warnings)
            if results.settings.patient_rows
            else Paragraph(
                f"Reading the table gave {len(warnings)}. They may quote its cells, so they are "
                "left out here: tables/findings.csv lists them.",
                "help",
            )
        )
    yield Heading("Characteristics")
    if dataset.visits is not None:
        yield "The characteristics are those at each patient's first visit."
    yield baseline_table.as_table(results, folded=True)
    yield missing_data_table.as_table(results, folded=True)
    yield Heading("How they differ from the development patients")
    yield case_mix_exhibit.as_picture(results)
    yield case_mix_exhibit.as_table(results, folded=True)
    yield Heading("Sample size")
    yield adequacy_words(results.rows("sample_size"), results.method)
    yield sample_size_table.as_table(results, folded=True)


def _cohort_words(results: Results, dataset: Dataset) -> str:
    outcome, sizes = dataset.outcome, class_sizes(dataset)
    if not may_show(patients := len(np.unique(dataset.patients))):
        return ""
    said = counted(patients, "patient")
    if dataset.repeats_patients:
        said = f"{counted(len(dataset.y), 'row' if dataset.visits is None else 'visit')} of {said}"
    if outcome.positive is not None:
        event = outcome.classes.index(outcome.positive)
        when = " during follow-up" if outcome.is_censored else ""
        if not withheld(sizes, event)[event] and may_show(patients - sizes[event]):
            said += f", of whom {sizes[event]:,} had the event{when}"
    said = f"The model was {'developed' if results.is_study else 'validated'} on {said}."
    if outcome.is_censored and len(table := results.rows(baseline_table.name)):
        median = shareable({"baseline": table.iloc[:1]})["baseline"]["median"].item()
        time = results.names.titled(str(outcome.time))
        said += f" Median follow-up ({time}) was {_digits(median)}." if pd.notna(median) else ""
    return said


def _flow(results: Results, dataset: Dataset) -> dict[str, str]:
    """What became of the rows and the columns, as label and text."""
    reading, names, is_open = dataset.reading, results.names, results.settings.patient_rows

    def count(n: int, *others: int) -> str:
        """`others` are the counts that would follow from it."""
        if is_open or may_show(n, *others):
            return f"{n:,}"
        return _WITHHELD if others else FEW

    outcome, y = dataset.outcome, dataset.development.y
    rows = len(y)
    lost = results.rows_left_out or {_no_outcome(dataset): len(reading.rows_without_target)}
    lost, read = reading.flow.left_out | dict(lost), reading.flow
    parts, visits = (rows, *lost.values()), dataset.development.visits
    flow = {"Rows in the table": count(sum(parts), *parts)}
    if read.patients is not None and visits is None:
        flow = {
            "Rows in the table": f"{read.rows:,}",
            "Patients in it": count(read.patients, *parts),
        }
    flow |= {f"Left out: {why}": count(n) for why, n in lost.items() if n}
    flow |= {
        f"Not in the table, but in {shown(name)}": count(n) for name, n in read.unmatched.items()
    }
    flow["Rows analysed" if visits is None else "Visits analysed"] = count(rows)
    patients = dataset.development.patients
    if dataset.repeats_patients or visits is not None:
        analysed = len(np.unique(patients))
        flow["Patients"] = f"{analysed:,}, from {shown(reading.settings.group)}"
        if visits is not None and (without := (read.patients or 0) - analysed):
            flow["Further patients, with no visit left"] = count(without)
    # Each patient's follow-up ends once, however many visits they have.
    ended = y if visits is None or not outcome.is_censored else dataset.development.at_first_visit.y
    sizes, event = class_sizes(dataset.development), outcome.positive
    hidden = withheld(sizes, outcome.classes.index(event) if event else None) & (not is_open)
    for code, label in enumerate(outcome.classes):
        role = ", the event" if label == event else ""
        if outcome.is_censored and not role:
            role = ", competing" if code else "" if label == "censored" else ", censored"
        if is_open or label == event or may_show(sizes[code]):
            n = np.sum(outcome.codes(ended) == code)
            flow[names.having(dataset.target, label) + role] = (
                _WITHHELD if hidden[code] else f"{n:,}"
            )
    if horizons := outcome.horizons:
        early, label = (
            outcome.events_by(y, horizons[0]),
            by_time(outcome, names.codebook, horizons[0]),
        )
        sides = (len(np.unique(patients[side])) for side in (early, ~early))
        what = "Events" if visits is None else "Visits with the event"
        flow[f"{what} {label}"] = count(early.sum(), *sides)
    if dataset.sites is not None:
        flow["Sites"] = f"{dataset.sites.nunique():,}"
    if reading.test:
        omitted = (reading.test.left_out or {}).items()
        flow |= {f"Left out of the test table: {who}": count(n) for who, n in omitted}
        flow["Rows in the external test table"] = count(len(dataset.y) - rows)
    if not results.is_study:
        return flow
    flow["Features read" if results.specified else "Candidate features"] = (
        f"{dataset.features.shape[1]:,}"
    )
    if ignored := reading.ignored:
        # A reason may quote a cell.
        reasons = "; ".join(f"{shown(name)} ({why})" for name, why in list(ignored.items())[:40])
        flow["Other columns"] = (
            reasons
            if is_open and len(ignored) <= 40 and not reading.settings.only_terms
            else listed(ignored, 40)
        )
    return flow


def _no_outcome(dataset: Dataset) -> str:
    return "no outcome, or a rare one" if leaves_out_classes(dataset) else "no outcome"


def _findings(results: Results) -> pd.DataFrame:
    found = list(results.dataset.reading.findings) if results.dataset else []
    return findings_table(found + (model_findings(results.model) if results.model else []))


def _middle(median: float, low: float, high: float) -> str:
    if np.isnan(median):
        return _WITHHELD
    quartiles = "" if np.isnan(low + high) else f" ({_digits(low)} to {_digits(high)})"
    return _digits(median) + quartiles


def _digits(value: float) -> str:
    return "not reached" if np.isinf(value) else three_digits(value)


def _named(names: Names, feature: str, level: object) -> str:
    if feature == names.time:
        return f"Follow-up, {names.titled(feature)}"
    return names.titled(feature) if pd.isna(level) else names.having(feature, level)


def _case_mix(table: pd.DataFrame, names: Names) -> pd.DataFrame:
    def cell(row: pd.Series, side: str) -> str:
        value, low, high, missing = (row[side + end] for end in ("", "_low", "_high", "_missing"))
        if np.isnan(value):
            return "–"
        lacking = f"; {share(missing)} missing" if missing > 0 else ""
        return (_middle(value, low, high) if pd.isna(row["level"]) else share(value)) + lacking

    rows = [
        (_named(names, row["feature"], row["level"]), cell(row, "development"), cell(row, "here"))
        for _, row in table.iterrows()
    ]
    return pd.DataFrame(rows, columns=["Feature", "In development", "Here"])


FINDINGS = Exhibit(
    "findings",
    "Findings",
    "What the checks found in the table. A message may quote its cells.",
    make=_findings,
)


@tabulated("baseline", "Characteristics of the patients")
def baseline_table(table: pd.DataFrame, names: Names) -> pd.DataFrame:
    """Median (quartiles) of each number, and n (%) of each category, grade or flag, among the rows
    in which it was recorded. Any follow-up is by the reverse Kaplan-Meier method. A withheld cell
    would rest on fewer than 5 patients, or give one away. A flag that is missing in fewer than 5
    rows is counted as absent there.
    """
    has_share = table["share"].notna().groupby(table["feature"]).transform("any")
    is_flag = table["level"].isna() & has_share
    counts = table["count"].astype(float).mask(is_flag, table["share"] * table["count"])

    def cell(row: pd.Series) -> str:
        if row.count == 0 and pd.isna(row.level):
            return "–"
        if row.is_flag or pd.notna(row.level):
            return _WITHHELD if np.isnan(row.n) else f"{row.n:,.0f} ({share(row.share)})"
        return _middle(row.median, row.q1, row.q3)

    def heading(group: str, label: object, rows: float) -> str:
        group = group if pd.isna(label) else names.having(names.target, label)
        return group if np.isnan(rows) else f"{group} (n = {rows:,.0f})"

    levels = table["level"].astype(object).mask(is_flag, "1")
    labels = [_named(names, *pair) for pair in zip(table["feature"], levels, strict=True)]
    keys = [labels, list(map(heading, table["group"], table["class"], table["rows"]))]
    cells = map(cell, table.assign(n=counts, is_flag=is_flag).itertuples())
    index = pd.MultiIndex.from_arrays(keys, names=["Feature", "group"])
    return widened(pd.Series(cells, index).loc[~index.duplicated()], "group").reset_index()


@tabulated("missing_data", "Missing data")
def missing_data_table(table: pd.DataFrame, names: Names) -> pd.DataFrame:
    """Rows without a value, n (%)."""
    starts = {"Missing": ""}
    if "test_missing" in table:
        starts = {"In development": "", "In the test table": "test_"}
    lacking = table[(table[[f"{start}missing" for start in starts.values()]] != 0).any(axis=1)]
    cells = pd.DataFrame({"Feature": lacking["feature"].map(names.label)})
    few = f"{FEW} patients" if "patients" in table else FEW
    for heading, start in starts.items():
        cells[heading] = [
            few if np.isnan(n) else f"{n:,.0f} ({share(part)})"
            for n, part in lacking[[f"{start}missing", f"{start}share"]].to_numpy(float)
        ]
    cells = cells.astype(object).reset_index(drop=True)
    if len(lacking) < len(table):
        rest = "All other features" if len(lacking) else "All features"
        cells.loc[len(cells)] = [rest, *["0"] * len(starts)]
    return cells


@plotted(
    "case_mix", "These patients beside the development ones", needs="case_mix", cells=_case_mix
)
def case_mix_exhibit(table: pd.DataFrame, results: Results) -> Figure:
    """The table has the median (quartiles) or share, and the figure the standardised difference:
    above 0 is higher here, and beyond 0.5 is large. Those of development are rounded.
    """
    rows = table.dropna(subset="difference")
    if rows.empty:
        return notice("The model does not describe its development patients.")
    rows = rows.loc[rows["difference"].abs().nlargest(MOST_FEATURES).index]
    figure, (axes,) = panels(1, 1, 0.17 * len(rows) + 0.4)
    places, color = np.arange(len(rows)), colour(results.method)
    axes.hlines(places, 0, rows["difference"], color, linewidth=1.1)
    axes.plot(rows["difference"], places, "o", color=color)
    axes.axvline(0, color="black", linewidth=0.7)
    name_rows(axes, [_named(results.names, row.feature, row.level) for row in rows.itertuples()])
    reach = 1.1 * max(rows["difference"].abs().max(), 0.5)
    axes.set(xlabel="Standardised difference", xlim=(-reach, reach))
    return figure


@tabulated("sample_size", "Are there enough patients?", needs="one_number")
def sample_size_table(table: pd.DataFrame, names: Names) -> Cells:
    """The patients that each of Riley and colleagues' criteria asks for, given the
    parameters and the model's R², which for a risk is Cox and Snell's.
    """
    rows = leading(table)
    r2 = f"R² {number(rows['r2'].iloc[0])}{', assumed' if rows['r2_assumed'].iloc[0] else ''}"
    criterion = f"Criterion ({rows['parameters'].iloc[0]:,} parameters, {r2})"
    return {
        criterion: rows["criterion"].map(CRITERIA),
        "Patients needed": rows["needed"].map("{:,}".format),
        f"Met by {rows['patients'].iloc[0]:,}": rows["met"].map({True: "yes", False: "no"}),
    }


SECTION = Section("The data", 70, _blocks)
