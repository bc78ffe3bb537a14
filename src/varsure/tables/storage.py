"""Datasets and folds on disk between jobs: one safetensors file each, the same bytes each time."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from safetensors.numpy import load_file, save

from varsure.core.codebook import Codebook
from varsure.outcomes import outcome_of
from varsure.tables.dataset import Dataset, Reading
from varsure.tables.folds import Fold
from varsure.tables.preparation import Preparation
from varsure.tables.prices import Prices

__all__ = ["load_dataset_file", "load_folds", "save_dataset", "save_folds"]

Arrays = dict[str, np.ndarray]


def save_dataset(dataset: Dataset, path: Path) -> None:
    arrays: Arrays = {}
    _save(path, _pack(dataset, "", arrays), arrays)


def load_dataset_file(path: Path) -> Dataset:
    entry, arrays = _load(path)
    return Dataset(**_unpack(entry, "", arrays))


def save_folds(folds: Sequence[tuple[Fold, Preparation]], path: Path) -> None:
    arrays: Arrays = {}
    entries = [
        {"fold": _pack(fold, f"{i}/", arrays), "preparation": preparation.to_json()}
        for i, (fold, preparation) in enumerate(folds)
    ]
    _save(path, entries, arrays)


def load_folds(path: Path) -> list[tuple[Fold, Preparation]]:
    entries, arrays = _load(path)
    folds = [Fold(**_unpack(entry["fold"], f"{i}/", arrays)) for i, entry in enumerate(entries)]
    preparations = [Preparation.from_json(entry["preparation"]) for entry in entries]
    return list(zip(folds, preparations, strict=True))


def _pack(record: Dataset | Fold, prefix: str, arrays: Arrays) -> dict[str, list[Any]]:
    """Add the numbers of each field to `arrays`, and return its kind and the rest."""
    entry: dict[str, list[Any]] = {}
    for name, value in vars(record).items():
        if isinstance(value, np.ndarray):
            entry[name], arrays[prefix + name] = ["array", None], value
        elif isinstance(value, pd.DataFrame | pd.Series):
            rest = _pack_table(pd.DataFrame(value), prefix + name, arrays)
            entry[name] = [type(value).__name__, rest]
        elif isinstance(value, Reading):
            entry[name] = [name, value.model_dump(mode="json", exclude_defaults=True)]
        elif isinstance(value, Prices):
            entry[name], arrays[prefix + name] = [name, value.panels], value.costs
        elif name in ("outcome", "codebook"):
            entry[name] = [name, value.to_json()]
        else:
            entry[name] = ["plain", value]
    return entry


def _unpack(entry: dict[str, list[Any]], prefix: str, arrays: Arrays) -> dict[str, Any]:
    readers: dict[str, Callable[[Any, str], Any]] = {
        "array": lambda _, key: arrays[key],
        "DataFrame": lambda rest, key: _unpack_table(rest, key, arrays),
        "Series": lambda rest, key: _unpack_table(rest, key, arrays).iloc[:, 0],
        "outcome": lambda rest, _: outcome_of(**rest),
        "codebook": lambda rest, _: Codebook.from_json(rest),
        "reading": lambda rest, _: Reading(**rest),
        "prices": lambda rest, key: Prices(arrays[key], _as_tuples(rest)),
        "plain": lambda rest, _: _as_tuples(rest),
    }
    return {name: readers[kind](rest, prefix + name) for name, (kind, rest) in entry.items()}


def _pack_table(table: pd.DataFrame, key: str, arrays: Arrays) -> dict[str, Any]:
    """One matrix, in which a column of text is the positions of its levels."""
    text = {name: pd.Categorical(c) for name, c in table.select_dtypes(exclude="number").items()}
    coded = table.copy(deep=False)
    for name, column in text.items():
        coded[name] = column.codes
    arrays[key], arrays[f"{key}/rows"] = coded.to_numpy(float), table.index.to_numpy()
    levels = [[name, str(table[name].dtype), c.categories.tolist()] for name, c in text.items()]
    return {"columns": table.columns.tolist(), "levels": levels}


def _unpack_table(entry: dict[str, Any], key: str, arrays: Arrays) -> pd.DataFrame:
    table = pd.DataFrame(arrays[key], arrays[f"{key}/rows"], entry["columns"])
    for name, dtype, levels in entry["levels"]:
        table[name] = pd.Categorical.from_codes(table[name].to_numpy(int), levels).astype(dtype)
    return table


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
