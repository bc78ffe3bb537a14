"""The default update beside the textbook's choices, at sites that the model has not seen.

A shortlist is fitted on 1,500 random rows of the other sites, updated on n random rows of one site,
and scored on that site's remaining rows. Skill is the percentage removed of the loss of the
development rows' overall risk: log loss, or the censoring-weighted Brier score at the horizon.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
from clinical_scores import censoring_weights

from varsure.equation.model import ShortModel
from varsure.methods.shortlist.fitting import fit_shortlist
from varsure.tables.dataset import Dataset
from varsure.tables.loading import load_dataset
from varsure.tables.table_settings import TableSettings
from varsure.updating import Change
from varsure.updating.refitting import refit
from varsure.updating.start import Start

CHANGES = get_args(Change)
HORIZON = 1826
TABLES = {
    "heart4": {"target": "y"},
    "gusto": {"target": "y"},
    "rotterdam_gbsg": {"target": "event", "time": "time", "horizon": [HORIZON]},
}
SIZES, SITES, DRAWS, DEVELOPMENT_ROWS = (50, 200), 6, 10, 1500
DEVELOPMENTS = 2
"""For each site. The draws take turns among them."""


def developed(dataset: Dataset, rows: np.ndarray, cached: Path) -> ShortModel:
    if not cached.exists():
        y = dataset.y[rows]
        fit = fit_shortlist(dataset.features.iloc[rows], y, dataset.outcome.likelihood(y))
        cached.write_text(json.dumps(fit.equation.to_json()))
    return ShortModel.from_json(json.loads(cached.read_text()))


def known(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Who had the event, and each row's weight."""
    if y.ndim == 1:
        return y == 1, np.ones(len(y))
    return (y[:, 0] <= HORIZON) & (y[:, 1] > 0), censoring_weights(*y.T, HORIZON)


def loss(y: np.ndarray, risks: np.ndarray) -> np.ndarray:
    """For each row of `risks`."""
    had, weights = known(y)
    each = (had - risks) ** 2 if y.ndim > 1 else -np.log(abs(~had - risks).clip(1e-6))
    return each @ weights


def skills(name: str, folder: Path, cache: Path, seed: int) -> Iterator[dict[str, object]]:
    path = folder / f"{name}.csv"
    dataset = load_dataset(path, TableSettings(**TABLES[name], drop=["site"]))
    sites = pd.read_csv(path)["site"][dataset.features.index]
    for site, draw in product(sites.value_counts().index[:SITES], range(DRAWS)):
        turn, here = draw % DEVELOPMENTS, np.flatnonzero(sites == site)
        others = np.random.default_rng(turn).permutation(np.flatnonzero(sites != site))
        others = others[:DEVELOPMENT_ROWS]
        old = developed(dataset, others, cache / f"{name}_{site}_{turn}.json")
        for size in (size for size in SIZES if size + 50 <= len(here)):
            rng = np.random.default_rng([seed, draw, size, len(here)])
            local, rest = np.split(rng.permutation(here), [size])
            parts = dataset.features.iloc[local], dataset.y[local], dataset.patients[local]
            start = Start.of(
                old, replace(dataset, features=parts[0], y=parts[1], patients=parts[2])
            )
            models = {"none": old} | {change: refit(start, change).model for change in CHANGES}
            risks = [model.predict(dataset.features.iloc[rest]).value for model in models.values()]
            guess = np.full(len(rest), np.prod(known(dataset.y[others]), axis=0).mean())
            *losses, of_guess = loss(dataset.y[rest], np.array([*risks, guess]))
            found = 100 * (1 - np.array(losses) / of_guess)
            yield {"table": name, "n": size} | dict(zip(models, found, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help=f"holds {', '.join(TABLES)}, each with `site`")
    parser.add_argument("--cache", type=Path, required=True, help="keeps the development fits")
    parser.add_argument("--seed", type=int, default=0, help="of the local rows")
    given = parser.parse_args()
    given.cache.mkdir(parents=True, exist_ok=True)
    rows = [row for name in TABLES for row in skills(name, given.folder, given.cache, given.seed)]
    table = pd.DataFrame(rows).groupby(["table", "n"], sort=False).mean()
    table.loc[("heart4 and gusto", "mean"), :] = table.loc[["heart4", "gusto"]].mean()
    print(table.round(1).to_string())


if __name__ == "__main__":
    main()
