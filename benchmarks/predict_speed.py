"""`varsure predict` on one row and on a million, beside the time that importing torch takes.

Each runs as a command of its own on one thread, on rows drawn to resemble the model's training
table. Prints JSON lines; `seconds` is CPU time, the best of several runs for the short commands,
and `quality` is the share of rows that got a prediction with a finite uncertainty.
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from csv import DictReader
from pathlib import Path

from timing import ONE_THREAD, print_line

REPEATS = 3


def write_table(model: Path, rows: int, path: Path) -> None:
    import numpy as np
    import pandas as pd

    from varsure.data.csvfiles import write_csv
    from varsure.saved.model import load_model

    rng = np.random.default_rng(0)
    # Measurements are correlated, and how much a selector must ask depends on that.
    shared = rng.normal(size=rows)
    columns = {}
    for feature in load_model(model).preparation.features:
        if feature.levels is not None:
            columns[feature.name] = rng.choice(feature.levels, rows)
            continue
        z = 0.7 * (shared + rng.normal(size=rows))
        values = np.clip(feature.centre[0] + feature.scale[0] * z, feature.low, feature.high)
        columns[feature.name] = values.round(4 - math.floor(math.log10(feature.scale[0])))
    write_csv(pd.DataFrame(columns), path)


def run(words: list[str], repeats: int) -> dict[str, float]:
    """The least CPU time of `python words`, and its peak memory."""
    usages = []
    for _ in range(repeats):
        with tempfile.TemporaryFile("w+") as log:
            child = subprocess.Popen(
                [sys.executable, *words], stderr=log, env=os.environ | ONE_THREAD
            )
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
            if child.returncode:
                log.seek(0)
                sys.exit(log.read())
        usages.append(usage)
    seconds = min(usage.ru_utime + usage.ru_stime for usage in usages)
    return {"seconds": round(seconds, 2), "peak_mb": usages[0].ru_maxrss // 1024}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="such as results/wdbc/model")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--methods", nargs="+", default=["varsure"])
    arguments = parser.parse_args()
    torch = run(["-c", "import torch"], REPEATS)
    with tempfile.TemporaryDirectory() as scratch:
        table, out = Path(scratch, "table.csv"), Path(scratch, "out.csv")
        for rows, repeats in ((1, REPEATS), (arguments.rows, 1)):
            # In another process, since a child's peak memory starts from its parent's.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(write_table, arguments.model, rows, table).result()
            work = f"predict {rows:,} row{'s' * (rows > 1)}"
            print_line(work, "import torch", [torch], None)
            for method in arguments.methods:
                command = ["-c", "import sys, varsure.cli; sys.exit(varsure.cli.main())", "predict"]
                flags = ["--method", method, "--out", str(out)]
                used = run([*command, str(arguments.model), str(table), *flags], repeats)
                with out.open(encoding="utf-8") as file:
                    done = sum(math.isfinite(float(row["uncertainty"])) for row in DictReader(file))
                print_line(work, method, [used], done / rows)


if __name__ == "__main__":
    main()
