"""Run the tutorial in this Python and in another, and compare their predictions.

    python tools/compare_tutorial.py wine path/to/python.exe

The words start the other Python, in which varsure must be installed. Both work in a folder whose
name has a space and accents, and write to pipes.
"""

import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

TUTORIAL = (Path(__file__).parents[1] / "docs/tutorial.md").read_text(encoding="utf-8")
TOLERANCE = 1e-6
COMPARED = (
    *("predictions.csv", "routes.csv", "risks.csv", "check/tables/summary.csv", "updated.csv"),
    *(
        f"{study}/predictions.csv"
        for study in ("study", "study_costs", "study_survival", "network")
    ),
)


def blocks(language: str) -> str:
    return "".join(re.findall(rf"(?s)```{language}\n(.*?)```", TUTORIAL))


def run_tutorial(python: Sequence[str], folder: Path) -> None:
    folder.mkdir()
    (folder / "last_step.py").write_text(blocks("python"), encoding="utf-8")
    lines = blocks("sh").replace("\\\n", "").splitlines()
    lines.append("varsure predict updated network.csv --out updated.csv")
    for words in [*(["-m", *shlex.split(line)] for line in lines), ["last_step.py"]]:
        print(python[-1], *words[:4], flush=True)
        done = subprocess.run([*python, *words], cwd=folder, input=b"", capture_output=True)
        if done.returncode:
            sys.exit(done.stderr.decode(errors="replace"))


def largest_difference(ours: Path, theirs: Path) -> float:
    """Of the numbers. All else must be equal."""
    first, second = pd.read_csv(ours), pd.read_csv(theirs)
    pd.testing.assert_frame_equal(first, second, rtol=0, atol=TOLERANCE, obj=str(theirs))
    return (first.select_dtypes("number") - second.select_dtypes("number")).abs().max(axis=None)


def main() -> None:
    if not (other := sys.argv[1:]):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = (Path(scratch, f"Étude n°{number} à Łódź") for number in (1, 2))
        run_tutorial(other, theirs)
        run_tutorial([sys.executable], ours)
        for name in COMPARED:
            print(f"{name}: within {largest_difference(ours / name, theirs / name):.1g}")


if __name__ == "__main__":
    main()
