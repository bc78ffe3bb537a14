"""The config that `varsure analyze` writes, checked before any job starts."""

import argparse
from collections import defaultdict
from typing import Any, cast

import numpy as np
import yaml
from pydantic import ValidationError

from varsure.commands.referral_flags import referral_of
from varsure.commands.running import QUICK_CONFIG, config_changes
from varsure.core.errors import InputError
from varsure.core.names import listed
from varsure.methods.registry import JOBS, METHODS
from varsure.methods.shortlist import request_of
from varsure.methods.shortlist.constraints import Constraints, ListRequest
from varsure.pipeline.config import load_config, overlay
from varsure.pipeline.plan import Plan
from varsure.pipeline.site_splits import describe_groups, site_groups, site_sides, usual_groups
from varsure.tables.dataset import Dataset
from varsure.tables.splitting import prepare_fold
from varsure.tables.table_settings import TableSettings

__all__ = ["study_config"]

# The seeds derive from this name, so a table gives the same results whatever its file is called.
STUDY = "study"
# Large test sets need few repeats: (up to this many rows, splits).
SPLITS_BY_ROWS = ((2_000, 20), (5_000, 10), (float("inf"), 3))
CELLS_PER_JOB = 10_000_000


def study_config(
    arguments: argparse.Namespace, reading: TableSettings, dataset: Dataset
) -> tuple[dict[str, Any], list[str]]:
    """The config, and sentences on what it will do."""
    reading = reading.model_copy(update={"task": dataset.outcome.task})
    study = {
        "table": str(arguments.table.resolve()),
        "test_table": arguments.test and str(arguments.test.resolve()),
        "reading": reading.model_dump(mode="json", exclude_defaults=True),
        "title": arguments.title,
        "population": arguments.population,
        "imputations": arguments.imputations,
        "keep": arguments.keep,
        "together": arguments.together,
        "costs": dict(map(_cost, arguments.cost)),
        "panels": list(map(_panel, arguments.panel)),
        "max_features": arguments.max_features,
        "budget": arguments.budget,
        "features": arguments.features,
        "table_features": dataset.features.shape[1],
    }
    config = overlay(_size(dataset, arguments), _choices(arguments)) | {
        "results": ".",
        "study_folders": False,
        "studies": {
            STUDY: {key: value for key, value in study.items() if value not in (None, [], {})}
        },
    }
    _check_flags(config)
    changed = overlay(config, config_changes(arguments.snakemake))
    plan = Plan(STUDY, load_config(changed, {}).studies[STUDY])
    # Preparing a fold finds a misspelt feature now.
    constraints = plan.study.model_dump(include={"keep", "together", "costs"})
    rows = np.arange(len(dataset.y))
    prepare_fold(dataset, (rows, rows[:1]), 0, 0, **constraints)
    Constraints.of(ListRequest(**request_of(plan.study)), list(dataset.features))
    notes = [f"Methods: {', '.join(plan.methods)}. Splits: {plan.study.splits}."]
    if plan.study.leaves_out_sites:
        groups = site_groups(dataset.sites, plan.study.splits)
        for group in groups:
            site_sides(dataset, group)
        notes.append(describe_groups(groups))
    if refitted := [m for m in plan.methods if arguments.test and _is_refitted(m)]:
        notes.append(
            f"For {', '.join(refitted)}, the test table scores a fit on all rows, and not the "
            "saved one, which holds rows back to set its referral rule."
        )
    return config, notes + _left_out_notes(plan.left_out)


def _is_refitted(method: str) -> bool:
    [job] = [job for job in JOBS.values() if METHODS[method] in job.methods]
    return bool(METHODS[method].predict) and not any(m.is_recommended for m in job.methods)


def _left_out_notes(reasons: dict[str, str]) -> list[str]:
    methods = defaultdict(list)
    for method, reason in reasons.items():
        methods[reason].append(method)
    return [
        f"{names[0]} is left out: {reason}."
        if len(names) == 1
        else f"{', '.join(names)} are left out: each {reason.removeprefix('it ')}."
        for reason, names in methods.items()
    ]


def _check_flags(config: dict[str, Any]) -> None:
    """The message is in terms of the flags, since the user wrote no config."""
    try:
        load_config(config, {})
    except InputError as error:
        fault = cast(ValidationError, error.__cause__).errors()[0]
        flags = {key: f"--{key}" for key in ("splits", "seed", "methods", "budget", "imputations")}
        flags |= {"costs": "--cost", "panels": "--panel", "max_features": "--max-features"}
        named = [f"{flags[key]} {fault['input']}: " for key in fault["loc"] if key in flags]
        raise InputError("".join(named[:1]) + fault["msg"].removeprefix("Value error, ")) from None


def _size(dataset: Dataset, arguments: argparse.Namespace) -> dict[str, Any]:
    rows, columns = dataset.features.shape
    size = {
        "splits": next(splits for most, splits in SPLITS_BY_ROWS if rows <= most),
        "splits_per_job": max(1, min(10, CELLS_PER_JOB // (rows * columns))),
    }
    if arguments.quick:
        size |= yaml.safe_load(QUICK_CONFIG.read_bytes())
    if arguments.test:
        # Further splits would only repeat the same one.
        size["splits"] = 1
    elif dataset.sites is not None:
        size["splits"] = usual_groups(dataset.sites)
        # Few sites still fill two cores.
        size["splits_per_job"] = min(size["splits_per_job"], (size["splits"] + 1) // 2)
    return size


def _choices(arguments: argparse.Namespace) -> dict[str, Any]:
    choices = {key: getattr(arguments, key) for key in ("splits", "seed", "methods")}
    choices["referral"] = referral_of(arguments) or None
    if arguments.no_patient_rows:
        choices["evaluation"] = {"patient_rows": False}
    return {key: value for key, value in choices.items() if value is not None}


def _cost(words: str) -> tuple[str, float]:
    name, _, cost = words.rpartition("=")
    try:
        return name, float(cost)
    except ValueError:
        raise InputError(f"--cost takes COLUMN=NUMBER, as in age=2.5, not {words!r}.") from None


def _panel(words: list[str]) -> dict[str, Any]:
    try:
        cost, first, *others = words
        return {"cost": float(cost), "features": [first, *others]}
    except ValueError:
        raise InputError(
            f"--panel takes a cost and then columns, as in 10 chol glucose, not {listed(words)}."
        ) from None
