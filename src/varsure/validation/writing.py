"""The folders of `validate` and `pool`."""

from importlib.metadata import version
from pathlib import Path

import pandas as pd

from varsure.core.files import new_folder
from varsure.core.findings import findings_table
from varsure.core.names import counted
from varsure.data.csvfiles import write_csv
from varsure.evaluation.cohort import missing_by_site, missing_data
from varsure.evaluation.comparison import OF_RANKS
from varsure.evaluation.evaluation_settings import EvaluationSettings
from varsure.evaluation.names import AT_THRESHOLD, SPENT
from varsure.evaluation.sites import site_of, site_scores, site_tables
from varsure.evaluation.tested import may_show_scores
from varsure.report.answer import Answer
from varsure.report.documents import write_pool, write_validation
from varsure.report.naming import Names
from varsure.report.results import Results, Tables
from varsure.report.tables import write_tables
from varsure.validation.answers import pool_answer, validation_answer
from varsure.validation.case_mix import case_mix
from varsure.validation.cohort import Validation
from varsure.validation.shared_file import SharedFile

__all__ = ["write_pooled", "write_validated"]

_NO_OUTCOMES = ("baseline", "missing_data", "case_mix")
"""The tables that are left to draw from where no score may be shown."""


def write_validated(validation: Validation, name: str, out: Path) -> Answer:
    """`name` is that of the site, where the table is of one."""
    findings = findings_table(validation.findings)
    method, saved, predictions = validation.method, validation.saved, validation.predictions()
    missing = _missing(validation, name)
    if validation.cohort.sites is None:
        sites = [site_of(name, validation.tested, method)]
    else:
        sites = site_scores(validation.tested)[method]
        validation = validation.for_totals([site.name for site in sites if not site.scores])
    tested, has_risks = validation.tested, not validation.ranks_only
    dataset, outcome = tested.dataset.with_findings(validation.findings), tested.outcome
    if not has_risks:
        sites = [
            site.model_copy(
                update={"scores": {m: s for m, s in site.scores.items() if m in OF_RANKS}}
            )
            for site in sites
        ]
    served = {
        "summary": True,
        "baseline": dataset.features.shape[1] > 0,
        "differences": dataset.compare is not None,
        "subgroups": dataset.subgroup is not None,
        "by_time": dataset.visits is not None,
        "calibration": has_risks and (validation.is_fitted or outcome.predicts_probability),
        "calibration_curve": has_risks and outcome.takes_score,
        "site_curves": has_risks and outcome.takes_score and dataset.sites is not None,
        "net_benefit": has_risks and outcome.positive is not None and not validation.pathway,
        "incidence": outcome.is_censored and validation.is_fitted,
        **dict.fromkeys(("by_class", "confusion"), not outcome.takes_score),
    }
    tables = validation.tables(*(table for table, is_served in served.items() if is_served))
    if served["baseline"]:
        tables["missing_data"] = missing_data(validation.cohort, validation.needed)
    if saved and len(mix := case_mix(saved, method, validation.cohort)):
        tables["case_mix"] = mix
    if dataset.sites is not None:
        tables["sites"], tables["pooled"] = site_tables({method: sites}, validation.threshold)
        tables["missing_by_site"] = missing
    shared = SharedFile.of(validation, sites, missing)
    answer = validation_answer(validation, tables)
    is_scored, shown = may_show_scores(dataset), _to_share(validation, tables)
    results = Results(
        shown if is_scored else {name: tables[name] for name in _NO_OUTCOMES if name in tables},
        outcome,
        Names.of(dataset, validation.has_prices),
        method,
        acts_at=validation.threshold,
        dataset=dataset,
        model=saved,
        settings=EvaluationSettings(
            draws=tested.bootstrap(tested.rows[method]).draws, patient_rows=False
        ),
        provenance=_provenance(shared) | {"Table": dataset.reading.source},
        ranks_only=validation.ranks_only,
        rows_left_out={each.why: each.rows for each in validation.left_out},
    )
    with new_folder(out) as folder:
        answer.write(folder)
        shared.write(folder)
        write_csv(predictions, folder / "predictions.csv")
        write_tables(tables | {"findings": findings}, folder / "tables", results.names)
        where = Path(name).stem if name == dataset.reading.source else name
        where = where if dataset.sites is None else counted(len(sites), "site")
        to_share = validation_answer(validation, shown, to_share=True)
        write_validation(results, to_share, where, folder)
    return answer


def _missing(validation: Validation, name: str) -> pd.DataFrame:
    cohort, saved = validation.cohort, validation.saved
    sites = name if cohort.sites is None else cohort.sites
    table = missing_by_site(cohort, sites, validation.needed)
    return table[table["feature"].isin(saved.features(validation.method) if saved else [])]


def _to_share(validation: Validation, tables: Tables) -> Tables:
    """Where a few patients lie on one side of the threshold, its scores give their outcomes."""
    tested, method = validation.tested, validation.method
    hidden = [] if tested.may_show_cost(method) else [*SPENT]
    if not tested.may_show_decisions(method):
        hidden += AT_THRESHOLD
    scores = tables.keys() & {"summary", "subgroups", "by_time", "differences"}
    return tables | {name: tables[name][~tables[name]["metric"].isin(hidden)] for name in scores}


def write_pooled(shared: SharedFile, out: Path) -> Answer:
    sites, pooled = site_tables({shared.method: shared.sites}, shared.threshold)
    shares = [(site.name, *each) for site in shared.sites for each in site.missing.items()]
    missing = pd.DataFrame(shares, columns=["site", "feature", "share"])
    results = Results(
        {"sites": sites, "pooled": pooled, "missing_by_site": missing},
        shared.outcome,
        Names(target=shared.target, moment=shared.moment),
        shared.method,
        acts_at=shared.threshold,
        settings=EvaluationSettings(patient_rows=False),
        provenance=_provenance(shared),
    )
    answer = pool_answer(shared, results.tables)
    with new_folder(out) as folder:
        answer.write(folder)
        write_tables(results.tables, folder / "tables")
        write_pool(results, answer, folder)
    return answer


def _provenance(shared: SharedFile) -> dict[str, str]:
    model = {"Model's checksum": shared.checksum} if shared.checksum else {}
    return {"varsure": version("varsure")} | model
