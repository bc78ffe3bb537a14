"""The processor time of a study that leaves out sites, beside one with as many random splits.

Both train on as many rows. The words are those of `varsure analyze`, and end in `--site COL`.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd


def processor_seconds(words: list[str], out: Path, *for_snakemake: str) -> float:
    """Of the command and every process that it starts."""
    command = [sys.executable, "-m", "varsure", "analyze", *words, "--out", str(out), "--"]
    study = subprocess.Popen([*command, *for_snakemake], stdout=sys.stderr)
    _, status, usage = os.wait4(study.pid, 0)
    if status:
        sys.exit("The study failed.")
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    *words, _, column = sys.argv[1:]
    with tempfile.TemporaryDirectory() as scratch:
        by_site = processor_seconds([*words, "--site", column], Path(scratch, "sites"))
        splits = pd.read_csv(Path(scratch, "sites", "splits.csv"))["split"].nunique()
        words += ["--drop", column, "--splits", str(splits)]
        held = ("--config", f"test_fraction={1 / splits}")
        at_random = processor_seconds(words, Path(scratch, "random"), *held)
    figures = {"splits": splits, "sites": by_site, "random": at_random}
    print(
        json.dumps({k: round(v, 2) for k, v in (figures | {"ratio": by_site / at_random}).items()})
    )


if __name__ == "__main__":
    main()
