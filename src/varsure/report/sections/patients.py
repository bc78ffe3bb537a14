"""Each tested row, and what the saved model's rule makes of it."""

from typing import Any

import numpy as np
import pandas as pd

from varsure.core.names import counted
from varsure.decisions.rules import IntervalRule, Rule
from varsure.decisions.statements import percent, share
from varsure.evaluation.design import Design
from varsure.evaluation.stability import feature_lists
from varsure.report.document import Blocks, Widget
from varsure.report.exhibits import Exhibit, Section
from varsure.report.results import Results
from varsure.report.sections.referral import decided, is_by_width, is_unadvised

# Together these keep the table under about 5 MB.
_MOST_PATIENTS = 20_000
_MOST_FEATURE_MENTIONS = 500_000
_LONGEST_ID = 40


def _ranked(results: Results) -> pd.DataFrame:
    """Each row's first prediction with its `id`, in the order of the figure that the rule reads."""
    rows = results.rows("predictions").drop_duplicates("row")
    if results.dataset and results.dataset.ids is not None:
        rows = rows.assign(id=rows["row"].map(results.dataset.ids))
    figure = rows["uncertainty"].to_numpy(float)
    if rule := results.rule:
        decision = decided(results, rule, rows)
        rows = rows.assign(uncertainty=decision.uncertainty, referred=decision.referred)
        figure = decision.figure
    return rows.iloc[np.argsort(-figure, kind="stable")].reset_index(drop=True)


def _table(results: Results) -> pd.DataFrame:
    time = ["time"] if results.outcome.is_censored else []
    columns = ["method", "split", "row", "id", "y", *time, "prediction", "uncertainty", "features"]
    return _ranked(results).filter([*columns, "referred"])


def _blocks(results: Results) -> Blocks:
    if not (results.is_study and results.settings.patient_rows and results.dataset):
        return
    rows, features = _ranked(results), results.dataset.features
    yield (
        "Each tested row's first prediction, from a fit that had not seen it, in the order of "
        "tables/patients.csv: the least sure first. Row 0 is the first below the table's header."
    )
    yield _count_words(results, rows["referred"]) if "referred" in rows else ""
    lists = feature_lists(rows["features"].head(_MOST_PATIENTS))
    if results.saved and any(set(used) - set(results.features) for used in lists):
        yield (
            "Each split chose its own features, so a patient's here can differ from the saved "
            f"model's {counted(len(results.features), 'feature')}."
        )
    held = rows.head(np.searchsorted(np.cumsum([*map(len, lists)]), _MOST_FEATURE_MENTIONS))
    if len(held) < len(rows):
        yield f"The page holds {len(held):,} of {len(rows):,}; predictions.csv has all."
    untested = features.index.difference(rows["row"])[:_MOST_PATIENTS].to_frame(name="row")
    if "id" in rows:
        untested["id"] = untested["row"].map(results.dataset.ids)
    outcomes = results.names.outcome(results.outcome).as_text(held)
    cells = _identifiers(held).assign(**outcomes, **_marks(held, results))
    position = {name: at for at, name in enumerate(features)}
    data = {
        "identifiers": untested.shape[1],
        "header": [*cells, "Features used"],
        "names": list(map(results.names.label, position)),
        "rows": [
            [*row, [position[name] for name in used]]
            for row, used in zip(cells.to_numpy(), lists, strict=False)
        ],
        "untested": _identifiers(untested).to_numpy().tolist(),
        "whole": len(held) + len(untested) == len(features),
    }
    yield Widget("patient", data)


def _count_words(results: Results, referred: pd.Series) -> str:
    if not (rule := results.rule) or rule.refers_everyone:
        return ""
    verb = "marks as unsure" if is_unadvised(results) else "refers"
    said = f"The saved model's rule {verb} {referred.sum():,} of these {len(referred):,}."
    if is_by_width(results):
        return f"{said} That mark and the ± are the saved model's own."
    why = {
        Design.RESAMPLED: "these come from the splits' fits, which had fewer patients",
        Design.SITES: "each of these comes from a fit that had not seen its site",
    }.get(results.design, "these patients are from elsewhere")
    return f"{said} That can differ from its own {share(rule.referred)}, since {why}."


def _identifiers(rows: pd.DataFrame) -> pd.DataFrame:
    cells = pd.DataFrame({"Row": rows["row"].astype(str)})
    if "id" in rows:
        cells["Id"] = [str(id_)[:_LONGEST_ID] if pd.notna(id_) else "" for id_ in rows["id"]]
    return cells


def _marks(rows: pd.DataFrame, results: Results) -> dict[str, Any]:
    """The columns that follow a prediction."""
    rule = results.rule or Rule()
    outcome = results.outcome.acting_at(rule.acts_at)
    raw = results.rows("predictions").drop_duplicates("row").set_index("row").loc[rows["row"]]
    cases, decision = outcome.cases_in(raw), decided(results, rule, raw.reset_index())
    wrong, heading = outcome.is_wrong(cases), outcome.wrong_in_words
    marks: dict[str, Any] = {}
    if isinstance(rule, IntervalRule) and decision.interval is not None:
        wrong = (cases.y < decision.interval[0]) | (cases.y > decision.interval[1])
        heading = f"Outside its {percent(rule.level)} interval"
    elif decision.interval is not None and rule.acts_at is not None:
        ends = [f"{low:.3f} to {high:.3f}" for low, high in decision.interval.T]
        marks[f"{percent(rule.level)} interval"] = ends
    marks[rule.figure_name] = rule.figures(decision)
    if results.rule:
        name = "Marked as unsure" if is_unadvised(results) else "Referred"
        marks[name] = np.where(decision.referred, "yes", "no")
    # A row that was censored before the horizon has no outcome to be wrong about.
    marks[heading] = np.where(cases.mass == 0, "not known", np.where(wrong, "yes", "no"))
    return marks


PATIENTS = Exhibit(
    "patients",
    "Patients",
    "Each tested row's first test prediction by the model, the least sure first.",
    make=_table,
    shows_patients=True,
)
SECTION = Section("Patients", 65, _blocks)
