"""Make a batch's folds, and the record of which rows each split trains and tests on."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from varsure.papers.data.generated import generated_fold
from varsure.pipeline.site_splits import site_groups, site_sides
from varsure.tables.folds import FINAL, Fold
from varsure.tables.preparation import Preparation
from varsure.tables.splitting import make_fold, prepare_fold
from varsure.tables.storage import load_dataset_file

__all__ = ["make_batch", "published_protocol", "roles"]


def make_batch(
    dataset_paths: Sequence[str],
    splits: Sequence[tuple[int, int, float]],
    generated: Mapping[str, Any] | None,
    protocol: str,
    by_site: int | None = None,
    **constraints: Any,
) -> tuple[list[tuple[Fold, Preparation]], pd.DataFrame]:
    """The folds for each (split, seed, test fraction), of a stored dataset or drawn afresh.

    `by_site` is the number of splits in a study that leaves out sites.
    """
    if generated:
        pairs = [
            generated_fold(split=split, seed=seed, **generated, **constraints)
            for split, seed, _ in splits
        ]
    else:
        dataset = load_dataset_file(Path(dataset_paths[0]))
        groups = site_groups(dataset.sites, by_site) if by_site else []
        pairs = [
            prepare_fold(dataset, site_sides(dataset, groups[split]), split, seed, **constraints)
            if groups and split != FINAL
            else make_fold(dataset, split, seed, fraction, **constraints)
            for split, seed, fraction in splits
        ]
    folds = [fold for fold, _ in pairs]
    if protocol == "published":
        everyone, shared_roles = published_protocol(folds)
        return [(everyone, pairs[0][1])], shared_roles
    return pairs, roles(folds)


def roles(folds: Sequence[Fold]) -> pd.DataFrame:
    """The folds' rows of `splits.csv`."""
    sides = [
        pd.DataFrame({"split": fold.split, "row": rows, "role": role}).assign(
            **({} if sites is None else {"site": sites.astype(object).to_numpy()})
        )
        for fold in folds
        if fold.split != FINAL
        for role, rows, sites in (
            ("train", fold.train_rows, fold.train_sites),
            ("test", fold.test_rows, fold.test_sites),
        )
    ]
    return pd.concat(sides).sort_values(["split", "row"], kind="stable", ignore_index=True)


def published_protocol(folds: Sequence[Fold]) -> tuple[Fold, pd.DataFrame]:
    """One fold that predicts every row, and roles in which all splits share its training rows.

    Zhong and Zhang's code trains once and draws its test sets from the whole table. The test sets
    here are those of the honest splits, so the protocol is the only difference between the two.
    """
    first = folds[0]
    everyone = first.on_all_rows(trained=False, tested=True)
    return everyone, roles([replace(fold, train_rows=first.train_rows) for fold in folds])
