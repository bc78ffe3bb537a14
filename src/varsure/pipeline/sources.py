"""A study's dataset, from whichever source its config names."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from varsure.data.dataset import Dataset
from varsure.data.generated import generated_dataset
from varsure.data.table_settings import TableSettings
from varsure.data.understand import load_dataset
from varsure.data.wdbc import load_wdbc

__all__ = ["load_source"]


def load_source(source: Mapping[str, Any], files: Sequence[Path]) -> Dataset:
    """`source` is the study's `Plan.source`, and `files` its download or its tables."""
    if source["generated"]:
        return generated_dataset(seeds=dict(source["seeds"]), **source["generated"])
    if source["reading"]:
        return load_dataset(files[0], TableSettings(**source["reading"]), *files[1:])
    return load_wdbc(files[0])
