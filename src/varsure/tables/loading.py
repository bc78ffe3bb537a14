"""From a user's file to a `Dataset`, with an account of every choice made on the way."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from varsure.core.checksums import checksum
from varsure.core.codebook import Codebook, Entry
from varsure.core.errors import InputError
from varsure.core.names import counted, flag_text, listed, shown
from varsure.tables import limits
from varsure.tables.assembly import NO_FEATURES, assembled, flag_of, with_exact_names
from varsure.tables.checks import warnings_for
from varsure.tables.dataset import Dataset
from varsure.tables.endpoints import other_endpoints
from varsure.tables.external import add_test_table
from varsure.tables.follow_up_guard import follow_up_warning
from varsure.tables.intervals import check_not_intervals
from varsure.tables.reading.amounts import side_readings
from varsure.tables.reading.codebook_file import with_codebook
from varsure.tables.reading.column import ColumnReading
from varsure.tables.reading.conform import Layout
from varsure.tables.reading.grid import Table, as_text
from varsure.tables.reading.labels import MISSING_MARKS, parse_labels, tidy, value_key
from varsure.tables.reading.numerals import parse_numbers
from varsure.tables.reading.roles import Feature, SetAside, read_column
from varsure.tables.reading.table import read_table
from varsure.tables.reading.target import labelled_rows, read_target
from varsure.tables.reading.times import read_times
from varsure.tables.sites import check_study_sites, suggest_site
from varsure.tables.summary import layout_summary, with_reading
from varsure.tables.table_settings import TableSettings

__all__ = ["described", "load_dataset", "read_columns"]


def load_dataset(path: Path, settings: TableSettings, test: Path | None = None) -> Dataset:
    """The rows of an external `test` table follow the table's own and are numbered on."""
    whole = read_table(Path(path), settings, [settings.target])
    limits.STUDY_ROWS.check(len(whole), whole.source, "Analyse a sample of them.")
    whole = with_codebook(whole, settings)
    settings = with_exact_names(settings, whole)
    _check_rows(len(whole), whole.source, "")
    _warn_of_unused_codes(whole, settings)
    sides, times = side_readings(whole, settings), read_times(whole, settings)
    target = read_target(whole, settings, times)
    rows = np.flatnonzero(labelled := labelled_rows(whole, target.y))
    table, y = whole.take(rows), target.y[rows]
    _check_rows(len(table), table.source, " with a target")

    features, ignored = read_columns(
        table, settings, (n for n in table.columns if n != settings.target)
    )
    ignored |= _filled_elsewhere(whole, ~labelled, ignored)
    found_ids = [name for name, aside in ignored.items() if aside.id_rank]
    if times is not None:
        times, sides = times.take(rows), sides | times.readings
        numbers = {n: np.asarray(f.values) for n, f in features.items() if not f.reading.levels}
        check_not_intervals(table, settings, times, numbers, found_ids)
        ignored |= other_endpoints(table, features, y, times, settings)
    features = {name: feature for name, feature in features.items() if name not in ignored}
    _check_features(table, features, ignored)
    if settings.site is None:
        suggest_site(
            table, (name for name in table.columns if name not in (settings.target, *settings.drop))
        )
    id_name = max(found_ids, key=lambda name: ignored[name].id_rank, default=None)
    settings = settings.model_copy(update={"id": id_name})

    readings = {name: f.reading for name, f in features.items()} | sides
    readings[settings.target] = target.reading
    frame = pd.DataFrame({name: feature.values for name, feature in features.items()}, index=rows)
    dataset = assembled(table, settings, readings, frame, y, target.outcome)
    codebook = described(table, readings, [*readings, settings.subgroup, settings.site])
    if times is not None and times.unit and times.name == settings.time:
        codebook = Codebook(codebook.entries | {times.name: Entry(unit=times.unit)})
    dataset = replace(dataset, codebook=codebook)
    _check_design(dataset, settings, has_test=test is not None)

    layout = _layout(whole, settings, ignored, readings)
    layout = layout.model_copy(update={"codebook": codebook, "timing": target.timing})
    unheeded = None if settings.time else follow_up_warning(table, settings.target, ignored)
    warnings = [unheeded] if unheeded else []
    warnings += table.warnings + warnings_for(dataset, settings.group)
    found: dict[str, Any] = {
        "ignored": {name: aside.reason for name, aside in ignored.items()},
        "rows_without_target": np.flatnonzero(~labelled).tolist(),
        **settings.model_dump(include={"id", "group", *NO_FEATURES}),
        "roles": target.roles,
        "follow_up_warning": unheeded,
        "layout": layout_summary(layout),
        "notes": table.notes,
        "warnings": warnings,
    }
    if settings.codebook is not None:
        book = Path(settings.codebook)
        found["codebook"] = {"source": book.name, "sha256": checksum(book)}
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


def described(
    table: Table, readings: Mapping[str, ColumnReading], names: Iterable[str | None]
) -> Codebook:
    """What is known of the columns `names`, with any unit that their cells carry."""
    entries = table.codebook.only(filter(None, names)).entries
    for name, reading in readings.items():
        if reading.unit and not table.codebook.unit(name):
            entries[name] = replace(entries.get(name, Entry()), unit=reading.unit)
    return Codebook(entries)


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


def read_columns(
    table: Table, settings: TableSettings, names: Iterable[str]
) -> tuple[dict[str, Feature], dict[str, SetAside]]:
    told = dict.fromkeys(settings.drop, SetAside("named by --drop"))
    told |= {
        name: SetAside(f"named by {flag_of(key)}")
        for key in NO_FEATURES
        if (name := getattr(settings, key))
    }
    if settings.group is not None:
        told[settings.group] = SetAside("names the patient (--group)", id_rank=2)
    if settings.id is not None:
        told[settings.id] = SetAside("the id (--id)", id_rank=9)
    read = {name: told.get(name) or read_column(table, name, settings) for name in names}
    ignored = {name: column for name, column in read.items() if isinstance(column, SetAside)}
    features = {name: column for name, column in read.items() if isinstance(column, Feature)}
    return features, ignored


def _check_features(
    table: Table, features: dict[str, Feature], ignored: dict[str, SetAside]
) -> None:
    if not features:
        reasons = "; ".join(f"{shown(n)}: {a.reason}" for n, a in list(ignored.items())[:5])
        why = reasons or "It has only one column, so check --separator"
        raise InputError(f"{table.source} has no feature to predict from. {why}.")
    width = sum(len(feature.reading.levels or [None]) for feature in features.values())
    limits.PREPARED_CELLS.check(len(table) * width, table.source, "Use fewer rows, or --drop.")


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


def _check_design(dataset: Dataset, settings: TableSettings, has_test: bool) -> None:
    if dataset.sites is not None:
        check_study_sites(dataset.sites)
    if settings.group is not None:
        flag, patients = flag_text("--group", settings.group), dataset.patients.max() + 1
        if patients == len(dataset.y) and not has_test:
            raise InputError(
                f"{flag}: no value repeats, so it would keep nothing together. If the patient is a "
                "part of each value, pick it out with --group-pattern, such as '(.+)_[0-9]+$'. "
                "Otherwise leave --group out."
            )
        if patients < limits.MIN_PATIENTS:
            raise InputError(
                f"{flag} finds {counted(patients, 'patient')}, and splits need at least "
                f"{limits.MIN_PATIENTS}. For hospitals, use --site. To report by a column's "
                "values, use --subgroup."
            )
    _check_classes(dataset, "row" if settings.group is None else "patient")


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
    table: Table,
    settings: TableSettings,
    ignored: dict[str, SetAside],
    readings: dict[str, ColumnReading],
) -> Layout:
    names = list(table.columns)
    while table.header is None and ignored.get(names[-1]) == SetAside("empty"):
        names.pop()
    return Layout(
        columns=tuple(names),
        target=settings.target,
        sampling=settings.model_dump(
            include={"weight", "group", "group_pattern"}, exclude_none=True
        ),
        header=table.header is not None,
        separator=table.separator,
        decimal=table.decimal,
        readings=readings,
    )
