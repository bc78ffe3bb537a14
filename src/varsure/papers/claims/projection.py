"""The claims of Riihimäki and Vehtari's slides on projecting Gaussian processes.

They are judged on the plain downward excursion that the slides describe, not on our own search.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from varsure.data.csvfiles import split_features
from varsure.evaluation.intervals import Interval, wilson_interval
from varsure.papers.claims.published import PublishedStudy
from varsure.papers.claims.verdict import Claim

__all__ = [
    "DENSITIES",
    "FULL_DENSITY",
    "ROUNDING",
    "SOURCE",
    "densities",
    "density_claims",
    "engine_differences",
    "friedman_claim",
]

SOURCE = "Riihimäki and Vehtari"
# Their table of predictive densities on WDBC, by the number of features.
FULL_DENSITY = 0.930
ROUNDING = 0.001
"""How far the difference of two of those densities may be from that of the unrounded ones."""
DENSITIES = {
    "projected": {23: 0.929, 13: 0.926, 3: 0.918},
    "refit": {23: 0.929, 13: 0.930, 3: 0.903},
}
_RELEVANT = {"x1", "x2", "x3", "x4", "x5"}
_NAMES = {"projected": "Projected", "refit": "Refitted"}

# How far ours may fall short of a published figure and still match it.
_DENSITY_MARGIN = 0.01
_LOSS_MARGIN = 0.005
_GUESSED = (
    "The slides define neither their predictive density nor their test rows, and only outline the "
    "projection of a classifier. We take the geometric mean of the probability given to the true "
    'class, and read their "submodel" as a refit.'
)


def densities(
    study: PublishedStudy, kind: str, size: int | None = None, path: str = "excursion"
) -> pd.Series:
    """Each split's test density on `path`, `projected` or `refit`. No size: all features."""
    size = size or study.rows(f"tables/{path}")["size"].max()
    return np.exp(study.rows(f"tables/{path}", size=size).set_index("split")[f"lpd_{kind}"])


def engine_differences(study: PublishedStudy) -> pd.DataFrame:
    """Both engines' test densities, by split, for the excursion's sizes that GPflow computed."""
    rows = study.rows("tables/excursion").reindex(
        columns=["size", "engine", "lpd_projected", "lpd_closed_form"]
    )
    rows = rows[rows["engine"] == "gpflow"]
    gpflow, closed = np.exp(rows["lpd_projected"]), np.exp(rows["lpd_closed_form"])
    both = {"gpflow": gpflow, "closed_form": closed, "difference": (gpflow - closed).abs()}
    return rows[["size"]].assign(**both)


def density_claims(study: PublishedStudy) -> list[Claim]:
    """Another split moves every density at once, so submodels are compared by what they lose."""
    full, smallest = densities(study, "projected"), min(DENSITIES["projected"])
    density_claim = partial(Claim, guessed=_GUESSED, decimals=3)
    base = density_claim(
        "density_full",
        f"The full model's predictive density is {FULL_DENSITY:.3f}",
        "predictive density",
        FULL_DENSITY,
        study.over_splits(full, (0, 1)),
        above=FULL_DENSITY - _DENSITY_MARGIN,
    )
    losses = [
        density_claim(
            f"loss_{kind}_{size}",
            f"{_NAMES[kind]}, {size} features lose at most {FULL_DENSITY - published:.3f}",
            "the full model's predictive density less the submodel's",
            FULL_DENSITY - published,
            study.over_splits(full - densities(study, kind, size), (-1, 1)),
            below=FULL_DENSITY - published + _LOSS_MARGIN,
        )
        for kind, by_size in DENSITIES.items()
        for size, published in by_size.items()
    ]
    projected, refit = (densities(study, kind, smallest) for kind in ("projected", "refit"))
    lead = DENSITIES["projected"][smallest] - DENSITIES["refit"][smallest]
    advantage = density_claim(
        "projecting_wins",
        f"At {smallest} features, projecting beats refitting",
        "predictive density, projected less refitted",
        lead,
        study.over_splits(projected - refit, (-1, 1)),
        above=0,
    )
    its_size = replace(
        advantage,
        key="projecting_lead",
        claim=f"{advantage.claim} by {lead:.3f}",
        above=lead - _LOSS_MARGIN,
    )
    return [base, *losses, advantage, its_size]


def friedman_claim(study: PublishedStudy) -> Claim:
    kept = study.rows("tables/excursion", size=len(_RELEVANT))["features"]
    found = float(np.mean([set(split_features(names)) == _RELEVANT for names in kept]))
    value, low, high = wilson_interval(found, len(kept))
    return Claim(
        "friedman",
        "Friedman's five relevant inputs are kept longest",
        "share of draws whose five inputs are x1 to x5 (%)",
        "x1 to x5",
        Interval(100 * value, 100 * low, 100 * high),
        above=50,
        guessed="The slides show one excursion. We ask that more than half of fresh draws keep x1 "
        "to x5.",
        decimals=0,
    )
