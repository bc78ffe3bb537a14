"""Time varsure beside each peer: `python benchmarks/run.py [NAME ...]`.

Runs the benchmarks one after another on one thread, prints their lines, and keeps each one's in
results/benchmarks/. `predict_speed` needs the model that `./run` saves.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from peers import HERE
from timing import ONE_THREAD

from varsure.report.style import WIDTH, colour, save, styled

OUT = HERE.parent / "results" / "benchmarks"
BENCHMARKS = {
    "rebuild": [],
    "invase_splits": [],
    "syn4_peer": [],
    "ep_peer": [],
    "gp_path": [],
    "predict_speed": [str(HERE.parent / "results" / "wdbc" / "model")],
    "analyze_scaling": [],
    "gp_scaling": [],
    "recipe_scaling": [],
    "kernels": [],
}
SCALING = {"gp_scaling": "gp_projected", "recipe_scaling": "varsure"}


def run(name: str, words: list[str]) -> None:
    command = [sys.executable, HERE / f"{name}.py", *BENCHMARKS[name], *words]
    lines = subprocess.check_output(command, text=True, env=os.environ | ONE_THREAD)
    (OUT / f"{name}.jsonl").write_text(lines)
    print(f"\n{name}\n{read(OUT / f'{name}.jsonl').to_string(index=False)}", flush=True)


def read(path: Path) -> pd.DataFrame:
    return pd.DataFrame(map(json.loads, path.read_text().splitlines()))


def scaling_figure(tables: dict[str, pd.DataFrame]) -> Figure:
    """Time and memory against rows and against features, with the other held at its usual value."""
    figure = Figure(figsize=(WIDTH, 4.6), layout="constrained")
    grid = figure.subplots(2, 2, sharex="col")
    for column, (varied, held) in enumerate([("rows", "features"), ("features", "rows")]):
        for method, table in tables.items():
            usual = table[held].mode()[0]
            line = table[table[held] == usual].sort_values(varied)
            label = f"{method}, {usual:,.0f} {held}"
            for axes, measure in zip(grid[:, column], ("seconds", "peak_mb"), strict=True):
                axes.plot(line[varied], line[measure], "o-", color=colour(method), label=label)
        grid[0, column].set(xscale="log", yscale="log", ylabel="Processor seconds", ylim=(1, None))
        grid[0, column].legend()
        # The shared style turns mathtext off, which a log axis would use for its ticks.
        for axis in (grid[0, column].xaxis, grid[0, column].yaxis):
            axis.set_major_formatter("{x:,.0f}")
            axis.set_minor_formatter("")
        grid[1, column].set(xlabel=varied.capitalize(), ylabel="Peak memory (MB)", ylim=(0, None))
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to the benchmark.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    arguments, words = parser.parse_known_args()
    if unknown := set(arguments.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {min(unknown)}")
    OUT.mkdir(parents=True, exist_ok=True)
    for name in arguments.names or BENCHMARKS:
        run(name, words)
    files = {method: OUT / f"{name}.jsonl" for name, method in SCALING.items()}
    if all(path.exists() for path in files.values()):
        with styled():
            tables = {method: read(path) for method, path in files.items()}
            save(scaling_figure(tables), OUT / "scaling")


if __name__ == "__main__":
    main()
