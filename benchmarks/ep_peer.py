"""The EP classifier on WDBC, hyperparameters included, against GPy's, at its defaults and tuned.

All share the kernel, priors and starting point. Prints a JSON line for each contender; `seconds`
is CPU time without imports and `quality` is the test density. `--check` compares the two libraries
at fixed hyperparameters instead.
"""

import argparse
import json
from functools import partial
from typing import Any

import numpy as np
from peers import run_peer
from timing import print_line, timed
from wdbc import wdbc_folds

from varsure.methods.gp.algebra.inputs import Inputs
from varsure.methods.gp.gp_settings import ProjectionSettings
from varsure.methods.gp.model.evidence import ProbitEvidence
from varsure.tables.folds import Fold


def gpy(fold: Fold, mode: str, theta: np.ndarray | None = None) -> dict[str, Any]:
    evidence = ProbitEvidence(Inputs(fold.x_train), fold.y_train)
    return run_peer(
        "gpy_ep.py",
        x=fold.x_train,
        y=fold.y_train,
        x_test=fold.x_test,
        theta=evidence.prior.mode if theta is None else theta,
        spreads=evidence.prior.below,
        offset=evidence.link.offset,
        mode=mode,
    )


def log_posterior(fold: Fold, theta: np.ndarray) -> float:
    """How high a contender climbed, by one measure for all."""
    evidence = ProbitEvidence(Inputs(fold.x_train), fold.y_train, tolerance=1e-4)
    return evidence.log_posterior(theta)[0]


def report(contender: str, folds: list[Fold], runs: list[dict[str, Any]]) -> None:
    pairs = list(zip(folds, runs, strict=True))
    densities = np.concatenate(
        [np.log(np.where(f.y_test, run["probability"], 1 - run["probability"])) for f, run in pairs]
    )
    height = float(np.mean([log_posterior(f, run["theta"]) for f, run in pairs]))
    work = f"EP classifier on WDBC, {len(folds)} splits"
    print_line(work, contender, runs, float(np.exp(densities.mean())), log_posterior=height)


def race(folds: list[Fold]) -> None:
    for mode in ("defaults", "tuned"):
        report(f"GPy, {mode}", folds, [gpy(fold, mode) for fold in folds])

    # Imported late, so that TensorFlow is in neither the peer's memory nor our time.
    from varsure.methods.gp.gp_job import fit_full

    def fit(fold: Fold) -> dict[str, Any]:
        full = fit_full(fold, ProjectionSettings())
        return {"probability": full.link(*full.predictor()(fold.x_test))[0], "theta": full.theta}

    report("varsure", folds, [timed(partial(fit, fold)) for fold in folds])


def check(fold: Fold) -> None:
    """The largest differences from GPy at the fitted hyperparameters, for two tolerances of EP."""
    from varsure.methods.gp.gp_job import fit_full

    theta = fit_full(fold, ProjectionSettings()).theta
    theirs, inputs = gpy(fold, "fixed", theta), Inputs(fold.x_train)
    for evidence in (
        ProbitEvidence(inputs, fold.y_train),
        ProbitEvidence(inputs, fold.y_train, tolerance=1e-6),
    ):
        log_evidence, model = evidence.log_likelihood(theta)[0], evidence.model_at(theta)
        mean, variance = model.predictor()(fold.x_test)
        ours = {
            "log_evidence": log_evidence,
            "mean": mean + model.link.offset,
            "variance": variance - model.noise,
            "probability": model.link(mean, variance)[0],
        }
        gaps = {name: float(np.abs(value - theirs[name]).max()) for name, value in ours.items()}
        print(json.dumps({"tolerance": evidence.tolerance} | gaps), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=2)
    parser.add_argument("--check", action="store_true")
    arguments = parser.parse_args()
    if arguments.check:
        check(wdbc_folds(1)[0])
    else:
        race(wdbc_folds(arguments.splits))
