"""A table's times in the model's unit, and the feature that holds the time of each prediction."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from varsure.core.codebook import Codebook, Entry
from varsure.core.findings import option, refusal
from varsure.core.names import shown, unused_name
from varsure.tables.layout import Layout, Shape
from varsure.tables.reading.grid import Table
from varsure.tables.reading.times import Times, read_times
from varsure.tables.table_settings import CohortSettings

__all__ = ["scaled_times", "shape_of", "with_clock"]


def scaled_times(
    table: Table, settings: CohortSettings, layout: Layout, patients: np.ndarray
) -> Times | None:
    """A factor for the follow-up or the visits serves both, and entries, unless each has one."""

    def factor_of(*names: str | None) -> float | None:
        return next((settings.scale[name] for name in names if name in settings.scale), None)

    of_time = factor_of(settings.time, layout.timing.time if layout.timing else None)
    of_visit = factor_of(settings.visit, layout.shape.clock) if settings.visit else None
    known = {} if of_time or of_visit else dict(layout.readings)
    known.pop(str(layout.shape.clock), None)
    usual = (layout.timing or layout.shape).date_order
    if (times := read_times(replace(table, scales={}), settings, known, usual, patients)) is None:
        return None
    factor = of_time or of_visit or 1
    if settings.time and (of_time or of_visit):
        table.notes.append(f"The follow-up time is multiplied by {factor:.6g}.")
    visit, entry = times.visit, times.entry
    if visit is not None:
        visit = visit * (of_visit or factor)
        if of_time or of_visit:
            table.notes.append(f"The time of each visit is multiplied by {of_visit or factor:.6g}.")
        elif not settings.time and not times.unit:
            _check_reaches_landmark(table, settings, visit)
    entry = None if entry is None else entry * (factor_of(settings.entry) or factor)
    return replace(times, values=times.values * factor, visit=visit, entry=entry)


def _check_reaches_landmark(table: Table, settings: CohortSettings, visit: np.ndarray) -> None:
    """Without follow-up nothing else shows a longer unit, in which every visit would seem early."""
    if settings.landmark and 0 < (latest := np.fmax.reduce(visit)) < settings.landmark / 4:
        scaled, same = (option("scale", {settings.visit: each}) for each in ("FACTOR", 1))
        raise refusal(
            "other_unit",
            settings.visit,
            f"In {table.source} the latest {shown(settings.visit)} is {latest:.6g}, long before "
            f"the landmark at {settings.landmark:,.10g}. If it is in another unit, add {scaled}, "
            f"and if not, {same}.",
        )


def shape_of(table: Table, settings: CohortSettings, layout: Layout, times: Times | None) -> Shape:
    given = settings.model_dump(include={"one_row", "visit", "entry", "landmark"})
    if settings.one_row or settings.visit:
        given |= settings.model_dump(include={"group", "group_pattern"})
    if (visit := settings.visit) and times:
        is_ready = times.begin is None and visit in times.readings and visit != settings.time
        own = visit if is_ready else f"{times.unit or 'time'}_since_start"
        clock = layout.shape.clock or (own if is_ready else unused_name(own, table.columns))
        given |= {"start": settings.start, "date_order": times.date_order, "clock": clock}
    return Shape.model_validate(given | {"one_row": settings.one_row or None})


def with_clock(table: Table, shape: Shape, times: Times, moments: np.ndarray) -> Table:
    """With the time of the prediction as a column of numbers, in the model's unit."""
    if (clock := shape.clock) is None:
        return table
    entry = Entry("Time since the start", times.unit)
    if clock == shape.visit:
        entry = replace(table.codebook.entries.get(clock, Entry()), levels={})
    return replace(
        table,
        columns=table.columns | {clock: pa.array(moments, from_pandas=True)},
        labels=table.labels | {clock: {}},
        scales={name: factor for name, factor in table.scales.items() if name != clock},
        codebook=Codebook(table.codebook.entries | ({clock: entry} if entry != Entry() else {})),
    )
