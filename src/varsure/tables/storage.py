"""Datasets and folds on disk between jobs: one safetensors file each, the same bytes each time."""

import json
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from safetensors.numpy import load_file, save

from varsure.outcomes import outcome_of
from varsure.tables.dataset import Dataset
from varsure.tables.folds import Fold
from varsure.tables.preparation import Preparation

__all__ = ["load_dataset_file", "load_folds", "save_dataset", "save_folds"]

Arrays = dict[str, np.ndarray]


def save_dataset(dataset: Dataset, path: Path) -> None:
    arrays = {"rows": dataset.features.index.to_numpy(), "y": dataset.y}
    arrays["patients"] = dataset.patients
    if dataset.external is not None:
        arrays["external"] = dataset.external
    series = {f"feature/{i}": column for i, (_, column) in enumerate(dataset.features.items())}
    series |= {"ids": dataset.ids, "subgroup": dataset.subgroup}
    description = {
        "series": {key: _pack(s, key, arrays) for key, s in series.items() if s is not None},
        "outcome": dataset.outcome.to_json(),
        "target": dataset.target,
        "reading": dataset.reading,
    }
    _save(path, description, arrays)


def load_dataset_file(path: Path) -> Dataset:
    description, arrays = _load(path)
    series = {
        key: _unpack(entry, arrays[key], arrays["rows"])
        for key, entry in description["series"].items()
    }
    ids, subgroup = series.pop("ids", None), series.pop("subgroup", None)
    return Dataset(
        features=pd.concat(series.values(), axis=1),
        y=arrays["y"],
        outcome=outcome_of(**description["outcome"]),
        target=description["target"],
        patients=arrays["patients"],
        ids=ids,
        subgroup=subgroup,
        external=arrays.get("external"),
        reading=description["reading"],
    )


def save_folds(folds: Sequence[tuple[Fold, Preparation]], path: Path) -> None:
    entries = []
    arrays: Arrays = {}
    for i, (fold, preparation) in enumerate(folds):
        values = {field.name: getattr(fold, field.name) for field in fields(fold)}
        plain = {name: value for name, value in values.items() if not isinstance(value, np.ndarray)}
        arrays |= {f"{i}/{name}": value for name, value in values.items() if name not in plain}
        entries.append(
            {
                "fold": plain | {"outcome": fold.outcome.to_json()},
                "preparation": preparation.to_json(),
            }
        )
    _save(path, entries, arrays)


def load_folds(path: Path) -> list[tuple[Fold, Preparation]]:
    entries, arrays = _load(path)
    folds = []
    for i, entry in enumerate(entries):
        plain = {name: _as_tuples(value) for name, value in entry["fold"].items()}
        own = {f.name: arrays[f"{i}/{f.name}"] for f in fields(Fold) if f.name not in plain}
        values: dict[str, Any] = plain | own | {"outcome": outcome_of(**plain["outcome"])}
        folds.append((Fold(**values), Preparation.from_json(entry["preparation"])))
    return folds


def _pack(series: pd.Series, key: str, arrays: Arrays) -> dict[str, Any]:
    """Add the numbers or the codes of `series` to `arrays`, and return the rest."""
    if pd.api.types.is_numeric_dtype(series):
        arrays[key] = series.to_numpy()
        return {"name": series.name}
    coded = pd.Categorical(series)
    arrays[key] = coded.codes
    return {"name": series.name, "dtype": str(series.dtype), "levels": coded.categories.tolist()}


def _unpack(entry: dict[str, Any], values: np.ndarray, rows: np.ndarray) -> pd.Series:
    if "levels" not in entry:
        return pd.Series(values, index=rows, name=entry["name"])
    coded = pd.Categorical.from_codes(values, entry["levels"])
    return pd.Series(coded, index=rows, name=entry["name"]).astype(entry["dtype"])


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value


def _save(path: Path, description: Any, arrays: Arrays) -> None:
    text = np.frombuffer(json.dumps(description).encode(), dtype=np.uint8)
    tensors = {key: np.ascontiguousarray(array) for key, array in arrays.items()}
    # Written here, a full disk is an OSError like any other.
    path.write_bytes(save(tensors | {"description": text}))


def _load(path: Path) -> tuple[Any, Arrays]:
    arrays = load_file(path)
    return json.loads(arrays.pop("description").tobytes()), arrays
