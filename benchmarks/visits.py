"""Patients on several rows: `simulate` checks risks and intervals, `pbcseq` races R's coxph, and
`speed` times the reshaping of a million visits beside their reading, pandas and R's tmerge.

`pbcseq` and `speed` need R with survival.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from threadpoolctl import threadpool_limits

from varsure.core.follow_up import FollowUp
from varsure.evaluation.design import Design
from varsure.evaluation.intervals import interval
from varsure.evaluation.scores import replicates_of
from varsure.evaluation.tested import Tested
from varsure.methods.base.results import prediction_rows
from varsure.methods.shortlist.fitting import fit_shortlist
from varsure.outcomes.cases import Prediction
from varsure.tables.dataset import Dataset
from varsure.tables.folds import Fold
from varsure.tables.layout import Layout
from varsure.tables.loading import load_dataset
from varsure.tables.reading.grid import Table
from varsure.tables.reading.table import read_table
from varsure.tables.reshaping.reshaped import reshaped
from varsure.tables.splitting import make_fold, prepare_fold
from varsure.tables.table_settings import CohortSettings

BY_VISIT = {"target": "death", "group": "id", "visit": "day"}
FOLLOWED = {"time": "futime", "horizon": 730}
METRICS = ("auc_roc", "observed_to_expected", "scaled_brier")
COXPH = """
library(survival); words <- commandArgs(TRUE)
train <- read.csv(words[1]); test <- read.csv(words[2])
fit <- coxph(Surv(left, death) ~ age + log(bili) + log(albumin) + log(protime) + edema, train)
cat(1 - summary(survfit(fit, test, se.fit = FALSE), times = 730)$surv)
"""
TMERGE = """
library(survival); d <- read.csv(commandArgs(TRUE)[1]); first <- d[!duplicated(d$id), ]
cat(system.time({
  whole <- tmerge(first[c("id", "age", "sex")], first, id = id, death = event(futime, death))
  tmerge(whole, d, id = id, a = tdc(day, a), b = tdc(day, b), c = tdc(day, c), h = tdc(day, h),
         e = tdc(day, e), f = tdc(day, f), g = tdc(day, g))
})[["elapsed"]])
"""


def clinic(
    patients: int, task: str, sicker_have: str, rng: np.random.Generator, is_censored: bool = True
) -> pd.DataFrame:
    """Part of what makes a patient sick is hidden, and all of it sets how often they are seen.

    Unless it `is_censored`, the visits are the same, and every later death is known.
    """
    seen, hidden, age = rng.normal(size=(3, patients))
    sickness = 1.3 * seen + 0.6 * hidden + 0.3 * age
    ends = rng.uniform(800, 2500, patients), rng.exponential(4000 * np.exp(-sickness))
    end, death = np.ceil(np.min(ends, axis=0)), np.argmin(ends, axis=0)
    if task == "binary":
        end, death = np.full(patients, 1000), rng.binomial(1, expit(sickness - 1.2))
    # Those who die early have less time to be seen in, which "more" must make up for.
    pace = np.exp((1 if sicker_have == "more" else -0.5) * sickness.clip(-2, 2))
    who = np.repeat(np.arange(patients), 1 + rng.poisson(end / 400 * pace))
    day = np.floor(end[who] * rng.random(len(who))) * (np.diff(who, prepend=-1) == 0)
    noise = rng.normal(size=(3, len(who)))
    marker = np.where(rng.random(len(who)) < 0.1, np.nan, seen[who] + 0.4 * noise[0])
    if task == "survival" and not is_censored:
        end, death = np.ceil(ends[1]), np.ones(patients, dtype=int)
    table = {"id": who + 1, "day": day, "death": death[who], "age": 60 + 10 * age[who]}
    table |= {"marker": marker, "pulse": noise[1], "weight": noise[2]}
    return pd.DataFrame(table | ({} if task == "binary" else {"futime": end[who]}))


def scores(dataset: Dataset, rows: list[pd.DataFrame], design: Design, draws: int = 1000) -> dict:
    tested = Tested(pd.concat(rows, ignore_index=True), dataset, design, draws, 0)
    return {k: interval(v) for k, v in replicates_of(tested, "shortlist", METRICS).items()}


def shortlist(dataset: Dataset, split: int, seed: int) -> tuple:
    """A study's fold, and what gives any fold's rows of predictions by its shortlist."""
    fold = make_fold(dataset, split, seed, 0.2)[0]
    likelihood = dataset.outcome.likelihood(fold.y_train)
    fit = fit_shortlist(
        fold.table_train, fold.y_train, likelihood, patients=fold.train_patients, seed=seed
    )

    def predicted(other: Fold) -> pd.DataFrame:
        forecast = fit.shortlist.predict(other.table_test)
        return prediction_rows("shortlist", other, Prediction.of(forecast, other.selecting()))

    return fold, predicted


def simulate(studies: int, splits: int, task: str, sicker_have: str) -> dict:
    """The truth is the mean score of all the studies' fits at new patients' visits, uncensored."""
    settings = CohortSettings(**BY_VISIT, **({} if task == "binary" else FOLLOWED))
    found, true = [], []
    for seed in range(studies):
        rng = np.random.default_rng([seed, 8])
        own = load_dataset(clinic(300, task, sicker_have, rng), settings)
        new = load_dataset(clinic(3000, task, sicker_have, rng, is_censored=False), settings)
        fits = [shortlist(own, split, seed * splits + split) for split in range(splits)]
        found.append(scores(own, [predicted(fold) for fold, predicted in fits], Design.RESAMPLED))
        every = np.arange(len(new.y))
        fresh = fits[0][1](prepare_fold(new, (every, every), 0, 0)[0])
        true.append({k: v[0] for k, v in scores(new, [fresh], Design.FIXED, 2).items()})
    truth = pd.DataFrame(true).mean()
    _, low, high = np.array([each["auc_roc"] for each in found]).T
    ratios = [each["observed_to_expected"][0] for each in found]
    return {
        "observed_to_expected": round(float(np.mean(ratios)), 3),
        "at_new_patients": round(truth["observed_to_expected"], 3),
        "nothing_found": round(float(np.mean([each["auc_roc"] == 0.5 for each in true])), 2),
        "auc": round(truth["auc_roc"], 3),
        "auc_covered": float(np.mean((low <= truth["auc_roc"]) & (truth["auc_roc"] <= high))),
    }


def rscript(program: str, *words: object) -> str:
    return subprocess.check_output(["Rscript", "-e", program, *map(str, words)], text=True)


def pbcseq(path: Path, splits: int) -> None:
    dataset = load_dataset(path, CohortSettings(**BY_VISIT, **FOLLOWED))
    found: dict[str, list[pd.DataFrame]] = {"shortlist": [], "coxph": []}
    with tempfile.TemporaryDirectory() as folder:
        train, test = Path(folder, "train.csv"), Path(folder, "test.csv")
        for split in range(splits):
            fold, predicted = shortlist(dataset, split, split)
            left, death = FollowUp.of(fold.y_train)
            fold.table_train.assign(left=left, death=death).to_csv(train)
            fold.table_test.to_csv(test)
            found["shortlist"].append(rows := predicted(fold))
            risks = np.array(rscript(COXPH, train, test).split(), dtype=float)
            found["coxph"].append(rows.assign(prediction=risks))
    for name, rows in found.items():
        line = {k: round(v[0], 4) for k, v in scores(dataset, rows, Design.RESAMPLED).items()}
        mean_risk = round(pd.concat(rows)["prediction"].mean(), 4)
        print(json.dumps({"contender": name, "mean_risk": mean_risk, **line}))


def seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return round(statistics.median(times), 2)


def speed(patients: int, shuffled: bool) -> None:
    rng = np.random.default_rng(0)
    who, rows = np.repeat(np.arange(patients), 10), 10 * patients
    day = (rng.integers(30, 200, (patients, 10)).cumsum(axis=1) - 30) * (np.arange(10) > 0)
    labs = np.where(rng.random((7, rows)) < 0.2, np.nan, rng.lognormal(size=(7, rows)).round(2))
    about = {
        "futime": day[:, -1] + rng.integers(1, 400, patients),
        "death": rng.integers(0, 2, patients),
        "age": rng.integers(30, 90, patients),
        "sex": rng.choice(["f", "m"], patients),
    }
    table = pd.DataFrame(
        {"id": who + 1, "day": day.ravel()} | {k: v[who] for k, v in about.items()}
    )
    table = table.assign(**dict(zip("abcefgh", labs, strict=True)))
    settings, plain = CohortSettings(**BY_VISIT, **FOLLOWED), CohortSettings(target="death")
    layout = Layout(columns=(), target="", readings={})

    def causes(cells: Table, _: object) -> np.ndarray:
        return cells.columns["death"].cast("double").to_numpy()

    def by_hand() -> None:
        ordered = frame.sort_values(["id", "day"])
        ordered.groupby("id").ffill().assign(left=ordered["futime"] - ordered["day"])

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "visits.csv")
        (table.sample(frac=1, random_state=0) if shuffled else table).to_csv(path, index=False)
        cells, frame = read_table(path, plain), pd.read_csv(path)
        unshaped = plain.model_copy(update={"drop": ("id",)})
        line = {
            "splitting_cells": seconds(lambda: read_table(path, plain)),
            "reading": seconds(lambda: load_dataset(path, unshaped)),
            "reshaping": seconds(lambda: reshaped(cells.quiet(), settings, layout, causes)),
            "reading_and_reshaping": seconds(lambda: load_dataset(path, settings)),
            "pandas_on_numbers": seconds(by_hand),
            "tmerge_on_numbers": float(rscript(TMERGE, path)),
        }
    print(json.dumps({"rows": rows, "shuffled": shuffled} | line))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["simulate", "pbcseq", "speed"])
    parser.add_argument("table", nargs="?", type=Path, help="pbcseq.csv")
    parser.add_argument("--studies", type=int, default=100)
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--patients", type=int, default=100_000)
    parser.add_argument("--tasks", nargs="+", default=["survival", "binary"])
    options = parser.parse_args()
    with threadpool_limits(1):
        if options.part == "pbcseq":
            pbcseq(options.table, options.splits)
        for shuffled in (False, True) if options.part == "speed" else ():
            speed(options.patients, shuffled)
        for task in options.tasks if options.part == "simulate" else ():
            for have in ("fewer", "more"):
                found = simulate(options.studies, options.splits, task, have)
                print(json.dumps({"task": task, "sicker_have": have} | found), flush=True)
