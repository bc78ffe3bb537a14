"""Time a `varsure` command with all the jobs that it starts."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd

CORES = 2


def time_command(work: str, words: list[str], study: Path) -> None:
    """Print wall and processor seconds, the largest job's memory and the AUC of `varsure`."""
    command = [sys.executable, "-m", "varsure", *words, "--", "--cores", str(CORES)]
    started = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=sys.stderr).pid, 0)
    seconds = time.perf_counter() - started
    if status:
        sys.exit(f"{work} failed.")
    summary = pd.read_csv(study / "tables" / "summary.csv", index_col=["method", "metric"])
    line = {
        "work": work,
        "contender": "varsure",
        "seconds": round(seconds, 1),
        "processor_seconds": round(usage.ru_utime + usage.ru_stime, 1),
        "quality": summary.loc[("varsure", "auc_roc"), "value"],
        "peak_mb": usage.ru_maxrss // 1024,
    }
    print(json.dumps(line), flush=True)
