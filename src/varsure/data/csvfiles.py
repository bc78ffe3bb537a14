"""Our own CSV files, in which a user's text stays text."""

import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

__all__ = ["join_features", "read_csv", "split_features", "write_csv"]


def join_features(names: Iterable[str]) -> str:
    return "|".join(re.sub(r"([|\\])", r"\\\1", name) for name in names)


def split_features(text: str) -> list[str]:
    return [re.sub(r"\\(.)", r"\1", name) for name in re.findall(r"(?:\\.|[^|\\])+", text)]


def write_csv(table: pd.DataFrame, path: Path) -> None:
    table.to_csv(path, index=False, lineterminator="\n")


def read_csv(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, keep_default_na=False, na_values=[""])
