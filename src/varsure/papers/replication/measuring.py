"""One job of the replication: a family's paired differences on a batch of a problem's draws."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, get_type_hints

import pandas as pd

from varsure.papers.replication.problems import folds_of, traits_of
from varsure.papers.replication.replication_settings import GeneratedProblem
from varsure.tables.storage import load_dataset_file

__all__ = ["measure"]


def measure(
    problem: str,
    source: Mapping[str, Any] | Path,
    seeds: Sequence[tuple[int, int]],
    run: str,
    settings: Mapping[str, Any],
    **options: str,
) -> pd.DataFrame:
    """`claim, draw, difference, problem`, and the draw's traits.

    `source` is a generated problem's settings or a stored table, and `run` one of `FAMILIES`.
    """
    drawn = load_dataset_file(source) if isinstance(source, Path) else GeneratedProblem(**source)
    folds, differences = folds_of(drawn, seeds), resolve_name(run)
    found = differences(folds, get_type_hints(differences)["settings"](**settings), **options)
    traits = [{"draw": fold.split, "problem": problem, **traits_of(drawn, fold)} for fold in folds]
    return pd.DataFrame(found, columns=["claim", "draw", "difference"]).merge(pd.DataFrame(traits))
