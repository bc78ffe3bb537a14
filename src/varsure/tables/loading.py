"""From a user's file to a `Dataset`, with an account of every choice made on the way."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from varsure.core.checksums import checksum
from varsure.core.errors import InputError
from varsure.core.names import counted, find_name, flag_text, listed, shown
from varsure.tables import limits
from varsure.tables.checks import warnings_for
from varsure.tables.dataset import Dataset
from varsure.tables.external import add_test_table
from varsure.tables.follow_up_guard import follow_up_warning
from varsure.tables.reading.amounts import SIDES, read_side, side_readings
from varsure.tables.reading.column import ColumnReading
from varsure.tables.reading.conform import Layout
from varsure.tables.reading.grid import Table, as_text
from varsure.tables.reading.labels import MISSING_MARKS, parse_labels, tidy, value_key
from varsure.tables.reading.numerals import parse_numbers
from varsure.tables.reading.patients import patient_keys, read_ids
from varsure.tables.reading.roles import Feature, SetAside, as_category, read_column
from varsure.tables.reading.table import read_table
from varsure.tables.reading.target import labelled_rows, read_target
from varsure.tables.reading.value_labels import code_of
from varsure.tables.summary import layout_summary, with_reading
from varsure.tables.table_settings import TableSettings

__all__ = ["load_dataset"]


def load_dataset(path: Path, settings: TableSettings, test: Path | None = None) -> Dataset:
    """The rows of an external `test` table follow the table's own and are numbered on."""
    whole = read_table(Path(path), settings, [settings.target])
    limits.STUDY_ROWS.check(len(whole), whole.source, "Analyse a sample of them.")
    settings = _with_exact_names(settings, whole)
    _check_rows(len(whole), whole.source, "")
    _warn_of_unused_codes(whole, settings)
    sides = side_readings(whole, settings)
    target = read_target(whole, settings, read_side(whole, "time", settings, sides))
    labelled = labelled_rows(whole, target.y)
    table, rows = whole.take(np.flatnonzero(labelled)), np.flatnonzero(labelled)
    _check_rows(len(table), table.source, " with a target")

    features, ignored = _read_columns(table, settings)
    ignored |= _filled_elsewhere(whole, ~labelled, ignored)
    found_ids = [name for name, aside in ignored.items() if aside.id_rank]
    id_name = max(found_ids, key=lambda name: ignored[name].id_rank, default=None)
    weights, score = (read_side(table, key, settings, sides) for key in ("weight", "compare"))
    dataset = Dataset(
        features=pd.DataFrame({name: f.values for name, f in features.items()}, index=rows),
        y=target.y[labelled].astype(target.outcome.dtype),
        outcome=target.outcome,
        target=target.name,
        patients=_patients(table, settings, has_test=test is not None),
        ids=None if id_name is None else read_ids(table, id_name).set_axis(rows),
        subgroup=_subgroup(table, settings, rows),
        weights=None if weights is None else weights / weights.mean(),
        compare=None if score is None else pd.Series(score, rows, name=settings.compare),
    )
    if score is not None and not target.outcome.takes_score:
        raise InputError(
            "--compare takes one score, which cannot rank several classes. Leave it out."
        )
    _check_classes(dataset, "row" if settings.group is None else "patient")

    readings = {name: feature.reading for name, feature in features.items()}
    layout = _layout(whole, target.name, ignored, readings | sides | {target.name: target.reading})
    unheeded = None if settings.time else follow_up_warning(table, target.name)
    warnings = [unheeded] if unheeded else []
    warnings += table.warnings + warnings_for(dataset, settings.group)
    found: dict[str, Any] = {
        "ignored": {name: aside.reason for name, aside in ignored.items()},
        "rows_without_target": np.flatnonzero(~labelled).tolist(),
        "id": id_name,
        **settings.model_dump(include={"group", *SIDES}),
        "follow_up_warning": unheeded,
        "layout": layout_summary(layout),
        "notes": table.notes,
        "warnings": warnings,
    }
    if test is not None:
        dataset, other = add_test_table(dataset, table, Path(test), settings, layout, len(whole))
        warnings += [f"{other.source}: {warning}" for warning in other.warnings]
        found["test"] = {
            "source": other.source,
            "sha256": checksum(Path(test)),
            "rows": len(other),
            "first_row": len(whole),
        }
    return with_reading(dataset, table.source, checksum(Path(path)), **found)


def _with_exact_names(settings: TableSettings, table: Table) -> TableSettings:
    """`settings` with each column named as the table names it."""
    names = list(table.columns)

    def exact(name: str, key: str) -> str:
        if table.header is None and name not in names:
            raise InputError(
                f"--{key}: there is no column {shown(name)}. {table.source} seems to have no "
                f"header, so its columns are named 1 to {len(names)}. If it has one, add --header."
            )
        return find_name(name, names, f"--{key}")

    given = settings.model_dump()
    update: dict[str, Any] = {}
    for key in ("target", "id", "group", "subgroup", *SIDES):
        update[key] = None if given[key] is None else exact(given[key], key)
    for key in ("drop", "number", "category"):
        update[key] = tuple(exact(name, key) for name in given[key])
    update["missing"] = {}
    for name, codes in settings.missing.items():
        own = exact(name, "missing")
        codes = tuple(code_of(table.labels.get(own, {}), code) for code in codes)
        update["missing"][own] = update["missing"].get(own, ()) + codes

    if update["target"] in (update["id"], update["group"], *update["drop"]):
        raise InputError(
            f"{shown(update['target'])} is the target, so --id, --group and --drop cannot name it."
        )
    named = [update[key] for key in ("target", *SIDES) if update[key] is not None]
    if len(set(named)) < len(named):
        raise InputError("--target, --time, --weight and --compare must name different columns.")
    if both := sorted(set(update["number"]) & set(update["category"])):
        raise InputError(f"--number and --category both name {listed(both)}. Choose one.")
    if settings.group_pattern is not None and settings.group is None:
        raise InputError("--group-pattern needs --group, to name the column that it searches.")
    return settings.model_copy(update=update)


def _warn_of_unused_codes(table: Table, settings: TableSettings) -> None:
    for name, codes in settings.missing.items():
        if name in (settings.id, settings.group, *settings.drop):
            continue
        if name in settings.category:
            marks = set(map(tidy, parse_labels(table.columns[name], codes, exact=True).marks))
            unused = [code for code in codes if tidy(code) not in marks]
        else:
            unused = parse_numbers(table, name, codes).unused_codes
        if unused:
            table.warnings.append(
                f"--missing: no cell of {shown(name)} in {table.source} holds {listed(unused)}. "
                "Write each code as the table does."
            )


def _read_columns(
    table: Table, settings: TableSettings
) -> tuple[dict[str, Feature], dict[str, SetAside]]:
    told = dict.fromkeys(settings.drop, SetAside("named by --drop"))
    told |= {
        name: SetAside(f"named by --{key}") for key in SIDES if (name := getattr(settings, key))
    }
    if settings.group is not None:
        told[settings.group] = SetAside("names the patient (--group)", id_rank=2)
    if settings.id is not None:
        told[settings.id] = SetAside("the id (--id)", id_rank=9)
    read = {
        name: told.get(name) or read_column(table, name, settings)
        for name in table.columns
        if name != settings.target
    }
    ignored = {name: column for name, column in read.items() if isinstance(column, SetAside)}
    features = {name: column for name, column in read.items() if isinstance(column, Feature)}
    if not features:
        reasons = "; ".join(f"{shown(n)}: {a.reason}" for n, a in list(ignored.items())[:5])
        why = reasons or "It has only one column, so check --separator"
        raise InputError(f"{table.source} has no feature to predict from. {why}.")
    width = sum(len(feature.reading.levels or [None]) for feature in features.values())
    limits.PREPARED_CELLS.check(len(table) * width, table.source, "Use fewer rows, or --drop.")
    return features, ignored


def _filled_elsewhere(
    whole: Table, unlabelled: np.ndarray, ignored: dict[str, SetAside]
) -> dict[str, SetAside]:
    """The columns that are empty beside a target but not in other rows, as repeating forms are."""
    others = {
        name: as_text(whole.columns[name]).filter(unlabelled).unique().to_pylist()
        for name, aside in ignored.items()
        if aside == SetAside("empty")
    }
    names = [name for name, cells in others.items() if set(map(value_key, cells)) - MISSING_MARKS]
    if names:
        whole.warnings.append(
            f"Left out {counted(len(names), 'column')} filled only in rows without a target: "
            f"{listed(names, 10)}. If those rows are repeating forms or visits, bring each "
            "patient's values into the row that has the target."
        )
    return dict.fromkeys(names, SetAside("filled only in rows without a target"))


def _patients(table: Table, settings: TableSettings, has_test: bool) -> np.ndarray:
    if settings.group is None:
        return np.arange(len(table))
    patients, distinct = pd.factorize(patient_keys(table, settings.group, settings.group_pattern))
    flag = flag_text("--group", settings.group)
    if len(distinct) == len(table) and not has_test:
        raise InputError(
            f"{flag}: no value repeats, so it would keep nothing together. If the patient is a "
            "part of each value, pick it out with --group-pattern, such as '(.+)_[0-9]+$'. "
            "Otherwise leave --group out."
        )
    if len(distinct) < limits.MIN_PATIENTS:
        raise InputError(
            f"{flag} finds {counted(len(distinct), 'patient')}, and splits need at least "
            f"{limits.MIN_PATIENTS}. To report by a column's values, use --subgroup."
        )
    return patients


def _subgroup(table: Table, settings: TableSettings, rows: np.ndarray) -> pd.Series | None:
    if (name := settings.subgroup) is None:
        return None
    codes = settings.missing.get(name, ())
    # Its warnings are given once, where it is read as a feature.
    quiet = replace(table, notes=[], warnings=[])
    labels = pd.Categorical(as_category(quiet, name, codes, name in settings.category).values)
    fix = "Make a column of bands."
    limits.SUBGROUPS.check(len(labels.categories), f"--subgroup: {shown(name)}", fix)
    if not len(labels.categories):
        raise InputError(f"--subgroup: the column {shown(name)} is empty.")
    return pd.Series(labels, index=rows, name=name)


def _check_rows(rows: int, source: str, which: str) -> None:
    if rows < limits.MIN_ROWS:
        raise InputError(
            f"{source} has too few rows{which}: {rows}. A study needs at least {limits.MIN_ROWS}."
        )


def _check_classes(dataset: Dataset, unit: str) -> None:
    """Two classes must be large enough for a test set, an inner split and a fit.

    Events were counted when the horizon was set.
    """
    classes = dataset.outcome.classes
    if dataset.y.ndim > 1:
        return
    sizes = [len(np.unique(dataset.patients[dataset.y == i])) for i in range(len(classes))]
    if sizes and sizes[second := np.argsort(sizes)[-2]] < limits.MIN_CLASS_PATIENTS:
        raise InputError(
            f"The class {shown(classes[second])} of {shown(dataset.target)} has too few "
            f"{unit}s: {sizes[second]}. A study needs two classes with at least "
            f"{limits.MIN_CLASS_PATIENTS} each. Check --target."
        )


def _layout(
    table: Table, target: str, ignored: dict[str, SetAside], readings: dict[str, ColumnReading]
) -> Layout:
    names = list(table.columns)
    while table.header is None and ignored.get(names[-1]) == SetAside("empty"):
        names.pop()
    return Layout(
        columns=tuple(names),
        target=target,
        header=table.header is not None,
        separator=table.separator,
        decimal=table.decimal,
        readings=readings,
    )
