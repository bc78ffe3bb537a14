"""A specified model: `noise` counts false verdicts, and `speed` races a shortlist and R's rms.

`speed` needs an idle machine, and R with rms. It takes the first 500 complete rows of TABLE, whose
binary outcome is `y`, and a formula that R reads alike.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from small_study import wait
from threadpoolctl import threadpool_limits

from varsure.equation.formula import Specification
from varsure.fitting.specified import Specified
from varsure.methods.formula.fitting import Rows
from varsure.methods.formula.markers import Markers
from varsure.outcomes import OUTCOMES
from varsure.report.sections.added_value import LEVEL

FORMULA = "rcs(a, 3) + b + c"
CASES = [
    *((task, 200, "") for task in ("binary", "survival", "ordinal", "multiclass", "count")),
    *(("positive", 200, ""), ("regression", 40, ""), ("binary", 80, "")),
    *(("binary", 200, "missing"), ("binary", 400, "weights"), ("binary", 400, "visits")),
    *(("survival", 200, twist) for twist in ("missing", "weights", "visits")),
    ("regression", 100, "visits"),
]
RMS = """
suppressMessages(library(rms)); words <- commandArgs(TRUE)
fit <- lrm(as.formula(paste("y ~", words[2])), read.csv(words[1]), x = TRUE, y = TRUE)
invisible(list(validate(fit, B = 200), if (words[3] == "both") calibrate(fit, B = 200)))
"""


def simulated(task: str, count: int, twist: str, rng: np.random.Generator) -> Rows:
    """With `visits`, a patient has four rows, which share the marker and a hidden risk."""
    patients = np.arange(count) // (4 if twist == "visits" else 1)
    table = pd.DataFrame(rng.normal(size=(count, 3)), columns=list("abc"))
    table["marker"], hidden = rng.normal(size=(2, count))[:, patients]
    f = (0.8 * table.a + 0.5 * table.b + (1.5 * hidden if twist == "visits" else 0)).to_numpy()
    ends = rng.uniform(0, 3, count), rng.exponential(np.exp(-f))
    y = {
        "binary": rng.binomial(1, expit(f - 0.7)),
        "survival": np.column_stack([np.min(ends, axis=0), np.argmin(ends, axis=0)]),
        "ordinal": np.digitize(f + rng.logistic(size=count), [-1, 1]),
        "multiclass": (np.outer(f, [0, 1, -1]) + rng.gumbel(size=(count, 3))).argmax(axis=1),
        "count": rng.negative_binomial(2, 2 / (2 + np.exp(f / 2))),
        "positive": rng.gamma(2, np.exp(f / 2)) * (rng.random(count) < 0.8),
        "regression": f + rng.normal(size=count),
    }[task]
    classes = {"binary": "01", "survival": "01", "ordinal": "012", "multiclass": "012"}
    outcome = OUTCOMES[task](tuple(classes.get(task, ())))
    if twist == "missing":
        table["a"] = table.a.mask(rng.random(count) < 0.3)
    weights = rng.lognormal(0, 0.7, count) if twist == "weights" else None
    return Rows(table, y, outcome, patients, weights)


def noise(tables: int) -> None:
    for case in CASES:
        rng, passed = np.random.default_rng(0), 0
        for seed in range(tables):
            rows = simulated(*case, rng)
            specified = Specified.of(Specification(FORMULA, ["marker"]), rows.table, rows.patients)
            passed += Markers.of(specified, rows, 20, seed).tests()["p_value"][0] < LEVEL
        line = dict(zip(("task", "rows", "with"), case, strict=True))
        print(json.dumps(line | {"adds": passed / tables}), flush=True)


def speed(source: Path, formula: str, repeats: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        pd.read_csv(source).dropna()[:500].to_csv(table := Path(scratch, "t.csv"), index=False)

        def study(*words: str) -> float:
            out = Path(tempfile.mkdtemp(dir=scratch))
            return wait([str(table), "--target", "y", *words], out, ["answer.txt"])[0]

        def rms(what: str) -> float:
            started = time.perf_counter()
            subprocess.run(["Rscript", "-e", RMS, table, formula, what], check=True)
            return time.perf_counter() - started

        runs = [
            (study("--formula", formula), study(), rms("validate"), rms("both"))
            for _ in range(repeats)
        ]
    names = "formula", "shortlist", "rms validate", "rms validate and calibrate"
    medians = (round(statistics.median(each), 2) for each in zip(*runs, strict=True))
    print(json.dumps(dict(zip(names, medians, strict=True))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = parser.add_subparsers(dest="part", required=True)
    parts.add_parser("noise").add_argument("--tables", type=int, default=1000)
    racing = parts.add_parser("speed")
    racing.add_argument("table", type=Path)
    racing.add_argument("formula")
    racing.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    if given.part == "speed":
        speed(given.table, given.formula, given.repeats)
    else:
        with threadpool_limits(1):
            noise(given.tables)


if __name__ == "__main__":
    main()
