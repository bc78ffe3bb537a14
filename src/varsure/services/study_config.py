"""The config that `varsure analyze` writes, checked before any job starts."""

import hashlib
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import yaml

from varsure.core.base_settings import checked
from varsure.core.extras import how_to_install
from varsure.core.findings import Finding
from varsure.equation.formula import Specification
from varsure.methods.formula import OWN_METHODS
from varsure.methods.formula.checking import check_terms
from varsure.methods.pathway.budget import check_mean_cost
from varsure.methods.registry import METHODS, fitted_with
from varsure.methods.shortlist import request_of
from varsure.methods.shortlist.constraints import Constraints, ListRequest
from varsure.pipeline.config import Study, load_config, overlay
from varsure.pipeline.plan import NEEDS_TORCH, Plan
from varsure.pipeline.running import QUICK_CONFIG, config_changes
from varsure.pipeline.site_splits import describe_groups, site_groups, site_sides, usual_groups
from varsure.services.requests import Analyze
from varsure.tables.dataset import Dataset
from varsure.tables.reading.formats import Source, as_parquet
from varsure.tables.splitting import prepare_fold
from varsure.tables.table_settings import CohortSettings, TableSettings

__all__ = ["StudyConfig", "reading_of", "study_config"]

# The seeds derive from this name, so a table gives the same results whatever its file is called.
STUDY = "study"
# Large test sets need few repeats: (up to this many rows, splits).
SPLITS_BY_ROWS = ((2_000, 20), (5_000, 10), (float("inf"), 3))
CELLS_PER_JOB = 10_000_000
_OF_THE_STUDY = {
    "title",
    "population",
    "formula",
    "add",
    "penalty",
    "imputations",
    "keep",
    "together",
    "max_features",
    "budget",
    "features",
    "mean_cost",
    "max_steps",
    "expert",
}


class StudyConfig(NamedTuple):
    text: str
    """In YAML."""
    frames: dict[Path, bytes]
    """The jobs read files, so a DataFrame becomes one. Its checksum keeps it from any other's."""
    notes: list[str]
    findings: list[Finding]


def reading_of(request: Analyze) -> CohortSettings:
    is_alone = bool(request.formula) and set(request.methods) <= set(OWN_METHODS)
    terms = {"only_terms": is_alone} if request.formula else {"add": ()}
    return request.part(CohortSettings).model_copy(update=terms)


def study_config(request: Analyze, dataset: Dataset) -> StudyConfig:
    frames: dict[Path, bytes] = {}

    def path_of(table: Source, name: str) -> str:
        if isinstance(table, pd.DataFrame):
            digest = hashlib.sha256(content := as_parquet(table)).hexdigest()[:12]
            table = request.out / "work/tables" / digest / f"{name}.parquet"
            frames[table] = content
        return str(table.resolve())

    given = {"table": request.table, "test_table": request.test}
    tables: dict[str, Any] = {k: path_of(each, k) for k, each in given.items() if each is not None}
    if request.join:
        numbered = enumerate(request.join, start=1)
        tables["joined_tables"] = [path_of(each, f"joined_table_{i}") for i, each in numbered]
    told = {
        "task": dataset.outcome.task,
        "codebook": request.codebook and str(Path(request.codebook).resolve()),
    }
    reading = request.part(TableSettings).model_copy(update=told)
    study = {
        **tables,
        "reading": reading.model_dump(mode="json", exclude_defaults=True),
        **request.model_dump(mode="json", include=_OF_THE_STUDY, exclude_defaults=True),
        **({"costs": request.cost} if request.cost else {}),
        "table_features": dataset.features.shape[1],
    }
    if request.panel:
        study["panels"] = [{"cost": cost, "features": list(names)} for cost, names in request.panel]
    shared = overlay(_size(dataset, request), _choices(request))
    # Checked as one study first, so that a fault is told in the names that the user gave.
    checked(Study, shared | study)
    config = shared | {"results": ".", "study_folders": False, "studies": {STUDY: study}}
    changed = overlay(config, config_changes(request.snakemake))
    plan = Plan(STUDY, load_config(changed, {}).studies[STUDY])
    plan.check_installed()
    # Preparing a fold finds a misspelt feature now.
    rows = np.arange(len(dataset.y))
    prepare_fold(dataset, (rows, rows[:1]), 0, 0, **plan.study.constraints)
    limits = Constraints.of(ListRequest(**request_of(plan.study)), list(dataset.features))
    check_mean_cost(plan.study.mean_cost, limits)
    if plan.study.formula:
        check_terms(Specification(plan.study.formula, plan.study.add), dataset.development)
    notes = [f"Methods: {', '.join(plan.methods)}. Splits: {plan.study.splits}."]
    if plan.study.leaves_out_sites:
        groups = site_groups(dataset.sites, plan.study.splits)
        for group in groups:
            site_sides(dataset, group)
        notes.append(describe_groups(groups))
    if refitted := [m for m in plan.methods if plan.study.test_table and _is_refitted(m)]:
        notes.append(
            f"For {', '.join(refitted)}, the test table scores a fit on all rows, and not the "
            "saved one, which holds rows back to set its referral rule."
        )
    text = yaml.safe_dump(config, sort_keys=False, allow_unicode=True)
    left_out = _left_out_notes(plan.left_out)
    if request.methods:
        return StudyConfig(
            text, frames, notes, [Finding("unused_setting", None, said) for said in left_out]
        )
    return StudyConfig(text, frames, notes + left_out, [])


def _is_refitted(method: str) -> bool:
    is_whole = any(METHODS[name].is_recommended for name in fitted_with(method))
    return bool(METHODS[method].predict) and not is_whole


def _left_out_notes(reasons: dict[str, str]) -> list[str]:
    methods = defaultdict(list)
    for method, reason in reasons.items():
        advice = f". {how_to_install('torch')}" if reason == NEEDS_TORCH else "."
        methods[reason + advice].append(method)
    return [
        f"{names[0]} is left out: it {reason}"
        if len(names) == 1
        else f"{', '.join(names)} are left out: each {reason}"
        for reason, names in methods.items()
    ]


def _size(dataset: Dataset, request: Analyze) -> dict[str, Any]:
    rows, columns = dataset.features.shape
    size = {
        "splits": next(splits for most, splits in SPLITS_BY_ROWS if rows <= most),
        "splits_per_job": max(1, min(10, CELLS_PER_JOB // (rows * columns))),
    }
    if request.quick:
        quick = yaml.safe_load(QUICK_CONFIG.read_bytes())
        size |= {key: quick[key] for key in quick if key in Study.model_fields}
    if request.test is not None:
        # Further splits would only repeat the same one.
        size["splits"] = 1
    elif dataset.sites is not None:
        size["splits"] = usual_groups(dataset.sites)
        # Few sites still fill two cores.
        size["splits_per_job"] = min(size["splits_per_job"], (size["splits"] + 1) // 2)
    return size


def _choices(request: Analyze) -> dict[str, Any]:
    choices = request.model_dump(
        mode="json", include={"splits", "seed", "methods"}, exclude_defaults=True
    )
    if request.referral:
        choices["referral"] = request.referral
    return choices | ({"evaluation": {"patient_rows": False}} if request.no_patient_rows else {})
