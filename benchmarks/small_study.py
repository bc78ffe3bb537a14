"""The wait for a default study's answer, model, equation and calculator, in single shortlist fits.

The words are those of `varsure analyze`, without `--out`. Run it on an idle machine.
"""

import compileall
import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from threadpoolctl import threadpool_limits
from whole_command import CORES

import varsure
from varsure.methods.shortlist.fitting import fit_shortlist
from varsure.tables.storage import load_folds

AWAITED = ("answer.txt", "model/model.json", "equation.txt", "equation.json", "calculator.html")


def wait(words: list[str], out: Path, awaited: Sequence[str] = AWAITED) -> float:
    command = [sys.executable, "-m", "varsure", "analyze", *words, "--out", str(out)]
    started = time.perf_counter()
    with subprocess.Popen(
        [*command, "--", "--cores", str(CORES)], stdout=sys.stderr, start_new_session=True
    ) as study:
        while not all((out / name).exists() for name in awaited):
            if study.poll() is not None:
                sys.exit("The study ended without them.")
            time.sleep(0.02)
        seconds = time.perf_counter() - started
        os.killpg(study.pid, signal.SIGKILL)
    return seconds


def single_fit(out: Path) -> float:
    """The median of five fits on all of the table's rows, on one thread."""
    fold = load_folds(min(out.glob("work/folds/0-*.safetensors")))[0][0].on_all_rows()
    seconds = []
    for seed in range(5):
        started = time.perf_counter()
        with threadpool_limits(1):
            likelihood = fold.outcome.likelihood(fold.y_train)
            fit_shortlist(fold.table_train, fold.y_train, likelihood, seed=seed)
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds)


def main() -> None:
    compileall.compile_dir(Path(varsure.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        waited = wait(sys.argv[1:], out := Path(scratch, "study"))
        fit = single_fit(out)
    figures = {"wait_seconds": waited, "fit_seconds": fit, "fits": waited / fit}
    print(json.dumps({name: round(value, 2) for name, value in figures.items()}))


if __name__ == "__main__":
    main()
