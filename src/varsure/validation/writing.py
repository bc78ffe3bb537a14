"""The folders of `validate` and `pool`."""

from importlib.metadata import version
from pathlib import Path

from varsure.core.files import new_folder
from varsure.data.csvfiles import write_csv
from varsure.evaluation.cohort import missing_data
from varsure.evaluation.sites import site_of, site_scores, site_tables
from varsure.report.documents import write_pool, write_validation
from varsure.report.naming import Names
from varsure.report.tables import write_tables
from varsure.validation.answers import pool_answer, validation_answer
from varsure.validation.case_mix import case_mix
from varsure.validation.cohort import Validation
from varsure.validation.shared_file import SharedFile

__all__ = ["write_pooled", "write_validated"]


def write_validated(validation: Validation, name: str, out: Path) -> str:
    """Gives the answer. `name` is that of the site, where the table is of one."""
    method, saved, predictions = validation.method, validation.saved, validation.predictions()
    if validation.cohort.sites is None:
        sites = [site_of(name, validation.tested, method)]
    else:
        sites = site_scores(validation.tested)[method]
        validation = validation.for_totals([site.name for site in sites if not site.scores])
    tested = validation.tested
    dataset, outcome = tested.dataset, tested.outcome
    served = {
        "summary": True,
        "baseline": dataset.features.shape[1] > 0,
        "differences": dataset.compare is not None,
        "subgroups": dataset.subgroup is not None,
        "calibration": validation.is_fitted or outcome.predicts_probability,
        "calibration_curve": outcome.takes_score,
        "net_benefit": outcome.positive is not None,
        "incidence": outcome.is_censored and validation.is_fitted,
        **dict.fromkeys(("by_class", "confusion"), not outcome.takes_score),
    }
    tables = validation.tables(*(table for table, is_served in served.items() if is_served))
    if served["baseline"]:
        tables["missing_data"] = missing_data(validation.cohort)
    if saved and len(mix := case_mix(saved.about.development.features, validation.cohort)):
        tables["case_mix"] = mix
    if dataset.sites is not None:
        tables["sites"], tables["pooled"] = site_tables({method: sites}, validation.threshold)
    shared, answer = SharedFile.of(validation, sites), validation_answer(validation, tables)
    about = _provenance(shared) | {"Table": Path(dataset.reading.get("source", name)).name}
    with new_folder(out) as folder:
        (folder / "answer.txt").write_text(f"{answer}\n", encoding="utf-8")
        shared.write(folder)
        write_csv(predictions, folder / "predictions.csv")
        write_tables(tables, folder / "tables", Names.of(dataset))
        draws = tested.bootstrap(tested.rows[method]).draws
        threshold, left_out = validation.threshold, validation.left_out
        write_validation(
            folder, answer, tables, dataset, method, saved, about, threshold, left_out, draws
        )
    return answer


def write_pooled(shared: SharedFile, out: Path) -> str:
    """Gives the answer."""
    tables = dict(
        zip(
            ("sites", "pooled"),
            site_tables({shared.method: shared.sites}, shared.threshold),
            strict=True,
        )
    )
    answer, about = pool_answer(shared, tables), _provenance(shared)
    with new_folder(out) as folder:
        (folder / "answer.txt").write_text(f"{answer}\n", encoding="utf-8")
        write_tables(tables, folder / "tables")
        write_pool(
            folder,
            answer,
            tables,
            shared.outcome,
            shared.target,
            shared.method,
            about,
            shared.threshold,
        )
    return answer


def _provenance(shared: SharedFile) -> dict[str, str]:
    model = {"Model's checksum": shared.checksum} if shared.checksum else {}
    return {"varsure": version("varsure")} | model
