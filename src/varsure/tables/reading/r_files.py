"""R's data frames, from .rds and .rda files or through reticulate, as pandas' own."""

import bz2
import gzip
import lzma
import sys
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from varsure.core.findings import Finding, warn
from varsure.core.names import listed
from varsure.tables.reading.packed import blocks_of

__all__ = ["RFrame", "r_frames", "with_na_restored"]

_OPENERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}
"""By a file's first bytes. The library would unpack it whole, whatever its size."""

_INTEGER_NA = -(2**31)
_SECONDS = {"secs": 1, "mins": 60, "hours": 3_600, "days": 86_400, "weeks": 604_800}


@dataclass(frozen=True)
class RFrame:
    frame: pd.DataFrame
    labels: dict[str, dict[Any, str]]
    """By column, the label of each code, as haven keeps them."""


@dataclass(frozen=True)
class _Labelled:
    codes: Any
    labels: dict[Any, str]


def r_frames(path: Path) -> dict[str, RFrame]:
    """The data frames by name. An .rds file's one object has the file's."""
    import rdata  # Slow to import.

    with path.open("rb") as file:
        opener = _OPENERS.get(file.read(2), open)
    with opener(path, "rb") as stream:
        content = b"".join(blocks_of(stream, path.name))
    classes: dict[Any, Any] = {**rdata.conversion.DEFAULT_CLASS_MAP, **_CLASSES}
    with warnings.catch_warnings(action="ignore"):  # It warns of each class that it passes over.
        parsed = rdata.parser.parse_data(content)
        found = rdata.conversion.convert(parsed, classes, default_encoding="utf-8")
    objects = found if isinstance(found, Mapping) else {path.stem: found}
    return {str(name): each for name, each in objects.items() if isinstance(each, RFrame)}


def with_na_restored(frame: pd.DataFrame) -> pd.DataFrame:
    """reticulate hands over an integer NA as its bit pattern, and a logical one as a value."""
    if "rpycall" in sys.modules and len(flags := frame.columns[frame.dtypes == np.dtype(bool)]):
        message = (
            f"If {listed(list(map(str, flags)))} held NA in R, reticulate has made it TRUE or "
            "FALSE. Save the data frame with saveRDS, and give that file's path."
        )
        warn([Finding("lost_in_r", None, message)])
    for place in np.flatnonzero(frame.dtypes == np.int32):
        if (is_na := (column := frame.iloc[:, place]) == _INTEGER_NA).any():
            frame = frame.copy(deep=False)
            frame.isetitem(place, column.mask(is_na))
    return frame


def _frame(columns: Mapping[str, Any], _: Mapping[str, Any]) -> RFrame:
    labels = {str(n): each.labels for n, each in columns.items() if isinstance(each, _Labelled)}
    plain = {str(n): each.codes if n in labels else each for n, each in columns.items()}
    return RFrame(pd.DataFrame(dict(p for n in plain for p in _columns(n, plain[n]))), labels)


def _columns(name: str, values: Any) -> Iterator[tuple[str, Any]]:
    """A matrix, as `scale()` and `Surv()` make, gives a column for each of its own."""
    if getattr(values, "ndim", 1) == 1:
        yield name, _vector(values)
        return
    count = values.shape[1]
    for j, part in enumerate(getattr(values, "coords", {}).get("dim_1", range(1, count + 1))):
        yield name if count == 1 else f"{name}.{np.asarray(part)}", _vector(values[:, j])


def _vector(values: Any) -> pd.Series:
    if isinstance(values, np.ma.MaskedArray):
        return pd.Series(pd.array(values.data)).mask(np.ma.getmaskarray(values))
    return pd.Series(values.to_numpy() if hasattr(values, "coords") else values)


def _dates(days: Any, _: Mapping[str, Any]) -> pd.Series:
    counts = _vector(days).astype(float)
    return pd.Series(counts.to_numpy().astype("M8[D]").astype(str)).where(counts.notna())


def _moments(seconds: Any, attributes: Mapping[str, Any]) -> pd.Series:
    """By the clock of the zone that the column names."""
    zone = str(next(iter(attributes.get("tzone", ())), "")) or "UTC"
    moments = pd.to_datetime(_vector(seconds).astype(float), unit="s", utc=True)
    return moments.dt.tz_convert(zone).dt.strftime("%Y-%m-%d %H:%M:%S")


def _days(spans: Any, attributes: Mapping[str, Any]) -> pd.Series:
    return _vector(spans).astype(float) * _SECONDS[attributes["units"][0]] / _SECONDS["days"]


def _labelled(codes: Any, attributes: Mapping[str, Any]) -> _Labelled:
    named: Any = attributes.get("labels")
    pairs = named.to_series().items() if hasattr(named, "to_series") else ()
    return _Labelled(codes, {code: str(label) for label, code in pairs})


_CLASSES = {
    "data.frame": _frame,
    "Date": _dates,
    "POSIXct": _moments,
    "difftime": _days,
    "haven_labelled": _labelled,
}
