"""A study's dataset, from whichever source its config names."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from varsure.papers.data.generated import generated_dataset
from varsure.papers.data.wdbc import load_wdbc
from varsure.tables.dataset import Dataset
from varsure.tables.loading import load_dataset
from varsure.tables.table_settings import CohortSettings

__all__ = ["load_source"]


def load_source(
    source: Mapping[str, Any], files: Sequence[Path], join: Sequence[Path] = ()
) -> Dataset:
    """`source` is the study's `Plan.source`, and `files` its download or its tables."""
    if source["generated"]:
        return generated_dataset(seeds=dict(source["seeds"]), **source["generated"])
    if source["reading"]:
        settings = CohortSettings(**source["reading"], **source["terms"])
        return load_dataset(files[0], settings, *files[1:], join=join)
    return load_wdbc(files[0])
