"""From a pilot's draws.csv, how often the draws in config/benchmarks.yaml would give each verdict.

Each problem's pilot draws are resampled to its planned number. That takes the pilot's means as
true, so their noise passes for differences between problems.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from varsure.data.csvfiles import read_csv
from varsure.papers.replication.judging import replication_table
from varsure.papers.replication.problems import problems_of
from varsure.papers.replication.questions import PROJECTION
from varsure.papers.replication.replication_settings import POOLED, ReplicationSettings

RUNS = 40


def main(pilot: Path) -> None:
    config = yaml.safe_load((Path(__file__).parents[1] / "config/benchmarks.yaml").read_bytes())
    problems = problems_of(ReplicationSettings(**config["replication"]))
    draws, rng = read_csv(pilot), np.random.default_rng(0)
    groups = [
        (rows, getattr(problems[name].draws, "gp" if PROJECTION.key in claim else "invase"))
        for (claim, name), rows in draws.groupby(["claim", "problem"]).indices.items()
    ]
    runs = (np.concatenate([rng.choice(*group) for group in groups]) for _ in range(RUNS))
    pooled = pd.concat(replication_table(draws.iloc[rows]) for rows in runs)
    pooled = pooled[pooled["problem"] == POOLED].eval("half_width = (high - low) / 2")
    print(pooled.groupby("claim")["half_width"].median().round(4).to_string())
    print(pooled.groupby("claim")["verdict"].value_counts(normalize=True).to_string())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
