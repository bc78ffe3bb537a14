"""Why three features lose more density on WDBC than the slides' 0.012: split, search or reading.

Prints a JSON line for each variant of the plain excursion, on the splits of the rebuild. `loss` is
the mean over splits of the full model's density less the submodel's, with its 95% interval, and
`change` is its paired difference from the plain excursion's. `as_slides` counts the splits that
lose at most 0.012. `kl` is the mean latent divergence of the three features.
"""

import argparse
import json
from collections.abc import Iterator
from unittest.mock import patch

import numpy as np
import pandas as pd
from wdbc import wdbc_folds

from varsure.evaluation.intervals import split_interval
from varsure.methods.gp.algebra.gaussian import Gaussian
from varsure.methods.gp.algebra.kernel import restrict
from varsure.methods.gp.gp_job import fit_full
from varsure.methods.gp.gp_settings import ProjectionSettings
from varsure.methods.gp.model.fitting import refit_gp
from varsure.methods.gp.model.full import FullModel, Submodel, log_densities
from varsure.methods.gp.projection import divergences
from varsure.methods.gp.projection.path import GPStep, Projector
from varsure.outcomes.divergences import Moments
from varsure.papers.claims.projection import DENSITIES, FULL_DENSITY, ROUNDING
from varsure.selection.searches import removals, step, swap_until_stuck
from varsure.selection.units import units_of
from varsure.tables.folds import Fold

SIZE, PLAIN, SETTINGS = 3, "the plain excursion", ProjectionSettings()
PUBLISHED = FULL_DENSITY - DENSITIES["projected"][SIZE]


def triple(steps: list[GPStep]) -> GPStep:
    return next(step for step in steps if step.size == SIZE)


def searches(fold: Fold, full: FullModel) -> Iterator[tuple[str, GPStep]]:
    """Other triples, each projected and uncalibrated as in the plain excursion."""
    projector = Projector(full, units_of(fold), SETTINGS, fold.seed, fold.x_test)
    latent, everything = projector.latent, projector.units.everything
    plain, ours = triple(projector.excursion()), triple(projector.select().path)
    yield PLAIN, plain
    current = latent.project(everything)
    while len(current.subset) > SIZE:
        current = step(latent, current, removals(current.subset), tries=len(everything))
    yield "search: every removal projected", projector.step(current, calibrated=False)
    starts = current, latent.project(plain.subset), latent.project(ours.subset)
    swapped = [swap_until_stuck(latent, start, everything, tries=10) for start in starts]
    least = min(swapped, key=lambda candidate: candidate.value)
    yield "search: swaps by the latent KL", projector.step(least, calibrated=False)
    yield "search: swaps by predictions", projector.step(starts[2], calibrated=False)
    yield "search and reading: swaps by predictions, calibrated", ours
    yield "reading: calibrated", projector.step(starts[1])
    for share in (0.001, 0.5):
        with patch.object(divergences, "LATENT_NOISE_SHARE", share):
            other = Projector(full, units_of(fold), SETTINGS, fold.seed, fold.x_test)
        yield f"reading: latent noise {share}", triple(other.excursion())


def readings(fold: Fold, full: FullModel, plain: GPStep) -> Iterator[tuple[str, Moments]]:
    """Other submodels on the plain excursion's triple."""
    columns, inputs = plain.columns, full.inputs.select(plain.columns)
    refit = refit_gp(full, columns, SETTINGS)
    yield "reading: refitted", refit.link(*refit.predictor(columns)(fold.x_test))
    held = restrict(full.theta, columns)
    for name, theta, extra in ("projected", plain.theta, np.exp(plain.theta[1])), ("full", held, 0):
        gram, sites = inputs.gram(theta), full.sites
        submodel = Submodel(columns, theta, gram, gram.plus(sites.variances + extra))
        latent = submodel.condition(Gaussian.point(sites.means), full.noise + extra)(fold.x_test)
        yield f"reading: the sites under the {name} hyperparameters", full.link(*latent)


def measure(fold: Fold) -> Iterator[tuple[str, float, float, float]]:
    """Each variant's name, the full model's density, the submodel's and its divergence."""
    full = fit_full(fold, SETTINGS)

    def logs(predicted: Moments) -> np.ndarray:
        return log_densities(fold.y_test, predicted, full.link)

    whole, found = logs(full.link(*full.predictor()(fold.x_test))), dict(searches(fold, full))
    variants = [(name, step.predicted, step.kl) for name, step in found.items()]
    variants += [(*pair, np.nan) for pair in readings(fold, full, found[PLAIN])]
    for name, predicted, kl in variants:
        yield name, np.exp(whole.mean()), np.exp(logs(predicted).mean()), kl
    plain = logs(found[PLAIN].predicted)
    yield "reading: arithmetic mean", np.exp(whole).mean(), np.exp(plain).mean(), np.nan


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=20)
    folds = wdbc_folds(parser.parse_args().splits)
    overlap = len(folds[0].y_test) / len(folds[0].y_train)
    rows = [row for fold in folds for row in measure(fold)]
    table = pd.DataFrame(rows, columns=["variant", "full", "submodel", "kl"])
    table["loss"] = table["full"] - table["submodel"]
    plain = table.loc[table["variant"] == PLAIN, "loss"].to_numpy()
    for variant, found in table.groupby("variant", sort=False):
        figures = {
            "full": found["full"].mean(),
            "loss": split_interval(found["loss"], overlap),
            "change": split_interval(found["loss"] - plain, overlap),
            "range": (found["loss"].min(), found["loss"].max()),
            "as_slides": (found["loss"] <= PUBLISHED + ROUNDING).sum(),
            "kl": found["kl"].mean(),
        }
        rounded = {name: np.round(value, 4).tolist() for name, value in figures.items()}
        print(json.dumps({"variant": variant} | rounded))


if __name__ == "__main__":
    main()
