"""The wait for a default study's answer and for its report, in single shortlist fits.

The words are those of `varsure analyze`, without `--out`. Run it on an idle machine. A first word
`--beside CHECKOUT` takes the single fit from that earlier varsure.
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

_SINGLE_FIT = "import sys, small_study; print(small_study.single_fit(sys.argv[1:]))"


def wait(words: list[str], out: Path, awaited: Sequence[str]) -> list[float]:
    """The seconds until each of the `awaited` files is there. The study is then killed."""
    command = [sys.executable, "-m", "varsure", "analyze", *words, "--out", str(out)]
    started, seconds = time.perf_counter(), []
    with subprocess.Popen(
        [*command, "--", "--cores", str(CORES)], stdout=sys.stderr, start_new_session=True
    ) as study:
        for name in awaited:
            while not (out / name).exists():
                if study.poll() is not None:
                    sys.exit(f"The study ended without {name}.")
                time.sleep(0.02)
            seconds.append(time.perf_counter() - started)
        os.killpg(study.pid, signal.SIGKILL)
    return seconds


def single_fit(words: list[str]) -> float:
    """The median of five fits on all of the table's rows, on one thread."""
    with tempfile.TemporaryDirectory() as scratch:
        wait(words, out := Path(scratch, "study"), ["answer.txt"])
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
    words, environment = sys.argv[1:], dict(os.environ)
    paths = [Path(__file__).resolve().parent]
    if words[0] == "--beside":
        paths.append(Path(words[1], "src").resolve())
        words = words[2:]
    with tempfile.TemporaryDirectory() as scratch:
        answer, report = wait(words, Path(scratch, "study"), ["answer.txt", "report.html"])
    environment["PYTHONPATH"] = os.pathsep.join(map(str, paths))
    fit = float(
        subprocess.check_output([sys.executable, "-c", _SINGLE_FIT, *words], env=environment)
    )
    figures = {"answer_seconds": answer, "report_seconds": report, "fit_seconds": fit}
    figures |= {"answer_fits": answer / fit, "report_fits": report / fit}
    print(json.dumps({name: round(value, 2) for name, value in figures.items()}))


if __name__ == "__main__":
    main()
