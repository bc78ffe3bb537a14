"""Time each command and its Python twin, beside R's rms and glmnet or an earlier varsure.

The tables are simulated, with 22 features. Times are wall seconds, so the machine must be idle. A
command's includes its start and its files. A twin's is that of the call, on a DataFrame. `skill`
is that of the fitted or updated model, on 50,000 fresh rows.
"""

import argparse
import compileall
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from clinical_scores import censoring_weights

HERE = Path(__file__).resolve().parent
HORIZON = 1000
FORMULA = "x0 + x1 + ln(x2) + rcs(x3, 4) + x4 + sex"
STUDIES = {
    "binary": ["--target", "y", "--threshold", "0.2"],
    "survival": ["--target", "event", "--time", "time", "--horizon", str(HORIZON)],
}


class Door(NamedTuple):
    command: Sequence[str]
    """Its words. `model` and `table.csv` are there, and `out` is not."""
    twin: str = ""
    """An expression of `varsure`, `model`, `table`, and its parts `x` and `y`."""
    task: str = "binary"
    has_peer: bool = False
    reads_rows: bool = True


_STUDY = ["analyze", "table.csv", *STUDIES["binary"], "--out", "out"]
_COHORT = ["model", "table.csv", "--out", "out"]
DOORS = {
    "inspect": Door(["inspect", "table.csv", "--target", "y"], "varsure.inspect(table, 'y')"),
    "fit": Door([], "varsure.ShortlistClassifier().fit(x, y)", has_peer=True),
    "fit survival": Door(
        [], f"varsure.ShortlistSurvival(horizon={HORIZON}).fit(x, y)", "survival", True
    ),
    "analyze": Door(
        [*_STUDY, "--methods", "shortlist"],
        "varsure.analyze(table, 'y', threshold=0.2, methods='shortlist')",
    ),
    "analyze formula": Door(
        [*_STUDY, "--formula", FORMULA],
        f"varsure.analyze(table, 'y', threshold=0.2, formula='{FORMULA}')",
        has_peer=True,
    ),
    "predict": Door(["predict", *_COHORT[:-1], "out.csv"], "model.predict_risk(x)", has_peer=True),
    "validate": Door(["validate", *_COHORT], "varsure.validate(model, x, y)", has_peer=True),
    "validate survival": Door(["validate", *_COHORT], "varsure.validate(model, x, y)", "survival"),
    "update": Door(["update", *_COHORT], "varsure.update(model, x, y)"),
    "update survival": Door(["update", *_COHORT], "varsure.update(model, x, y)", "survival"),
    "pool": Door(["pool", "site1", "site2", "--out", "out"], reads_rows=False),
    "ask": Door(["ask", "model"], reads_rows=False),
    "export": Door(
        ["export", "model", "--to", "sql", "--out", "out.sql"],
        "model.export('sql', 'out.sql')",
        reads_rows=False,
    ),
}


def simulated(task: str, rows: int, seed: int, shift: float = 0.0) -> pd.DataFrame:
    """Seven features matter, one through a square and two through their product."""
    rng = np.random.default_rng([seed, rows])
    z = rng.normal(size=(rows, 20))
    z[:, 1:] += 0.3 * z[:, :1]
    table = pd.DataFrame(z).add_prefix("x").assign(x2=np.exp(z[:, 2])).round(3)
    table = table.assign(sex=rng.choice(["f", "m"], rows), ward=rng.choice(list("abcd"), rows))
    score = z[:, :5] @ [0.8, 0.5, 0.5, 0, 0.3] + 0.3 * (z[:, 3] ** 2 + z[:, 0] * z[:, 5])
    score += 0.4 * (table["sex"] == "m") + shift
    for name, share in (("x1", 0.1), ("x7", 0.05)):
        table[name] = table[name].mask(rng.random(rows) < share)
    if task == "binary":
        return table.assign(y=(rng.logistic(size=rows) < score - 1.5).astype(int))
    end, censoring = rng.exponential(3000 * np.exp(-score)), rng.uniform(300, 4000, rows)
    return table.assign(time=np.ceil(np.minimum(end, censoring)), event=1 * (end < censoring))


def parts(table: pd.DataFrame) -> tuple[pd.DataFrame, Any]:
    outcome = "y" if "y" in table else ["time", "event"]
    return table.drop(columns=outcome), table[outcome]


def skill(model: Any, task: str) -> float:
    x, y = parts(simulated(task, 50_000, seed=9, shift=0.3))
    risk = model.predict_proba(x)[:, 1] if task == "binary" else model.predict(x)
    had, weights = y == 1, np.ones(len(y))
    if task == "survival":
        had = (y["time"] <= HORIZON) & (y["event"] > 0)
        weights = censoring_weights(*y.to_numpy().T, HORIZON)
    losses = [
        weights @ (-np.log(abs(~had - each)) if task == "binary" else (had - each) ** 2)
        for each in (risk, np.average(had, weights=weights))
    ]
    return round(100 * (1 - losses[0] / losses[1]), 2)


def call_twin(name: str) -> None:
    """In a process of its own, which has the varsure under test on its path."""
    import varsure

    warnings.simplefilter("ignore")
    door, table = DOORS[name], pd.read_csv("table.csv")
    x, y = parts(table)
    names = {"varsure": varsure, "model": varsure.load("model"), "table": table, "x": x, "y": y}
    getattr(varsure, door.twin.partition("(")[0].removeprefix("varsure."), None)  # Its import.
    started = time.perf_counter()
    result = eval(door.twin, names)
    figures = {"seconds": time.perf_counter() - started}
    if name.startswith(("fit", "update")):
        figures["skill"] = skill(result, door.task)
    print(json.dumps(figures))


def run(words: Sequence[Any], folder: Path, source: Path) -> tuple[float, int, str]:
    """The wall seconds, the peak MB of the largest process, and what it printed."""
    for former in folder.glob("out*"):
        shutil.rmtree(former) if former.is_dir() else former.unlink()
    with tempfile.TemporaryFile("w+") as said, tempfile.TemporaryFile("w+") as log:
        started, environment = time.perf_counter(), os.environ | {"PYTHONPATH": str(source)}
        streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": said, "stderr": log}
        child = subprocess.Popen(words, cwd=folder, env=environment, **streams)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started
        said.seek(0), log.seek(0)
        if child.returncode:
            sys.exit(log.read())
        return seconds, usage.ru_maxrss // 1024, said.read()


def prepare(folder: Path, task: str, source: Path) -> None:
    """A model from another hospital, and two validations of it."""
    varsure = [sys.executable, "-m", "varsure"]
    folder.mkdir()
    simulated(task, 2000, seed=0).to_csv(folder / "table.csv", index=False)
    study = ["analyze", "table.csv", *STUDIES[task], "--quick", "--methods", "shortlist"]
    run([*varsure, *study, "--out", "model"], folder, source)
    for site in (1, 2):
        simulated(task, 500, seed=site).to_csv(folder / "table.csv", index=False)
        named = ["--name", f"site{site}", "--out", f"site{site}"]
        run([*varsure, "validate", "model", "table.csv", *named], folder, source)


def measure(name: str, folder: Path, source: Path) -> dict[str, float]:
    door, figures = DOORS[name], {}
    if door.command:
        command = [sys.executable, "-m", "varsure", *door.command]
        figures["command"], figures["command_mb"], _ = run(command, folder, source)
    if door.twin:
        twin = [sys.executable, __file__, "--twin", name]
        _, figures["python_mb"], said = run(twin, folder, source)
        figures |= json.loads(said)
        figures["python"] = figures.pop("seconds")
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[500, 10_000, 100_000])
    parser.add_argument("--doors", nargs="+", choices=DOORS, default=list(DOORS))
    parser.add_argument("--beside", type=Path, help="an earlier checkout, in place of R")
    parser.add_argument("--twin", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.twin:
        return call_twin(given.twin)
    sources = {"varsure": HERE.parent / "src"}
    sources |= {"earlier": given.beside.resolve() / "src"} if given.beside else {}
    for source in sources.values():
        compileall.compile_dir(source, quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        for task in {DOORS[name].task for name in given.doors}:
            prepare(Path(scratch, task), task, sources.get("earlier", sources["varsure"]))
        for name in given.doors:
            door, folder = DOORS[name], Path(scratch, DOORS[name].task)
            for rows in given.rows[: None if door.reads_rows else 1]:
                simulated(door.task, rows, 3, shift=0.3).to_csv(folder / "table.csv", index=False)
                lines = {who: measure(name, folder, source) for who, source in sources.items()}
                if door.has_peer and not given.beside:
                    script = ["Rscript", HERE / "doors.R", name, "table.csv"]
                    seconds, megabytes, said = run(script, folder, HERE)
                    lines["R"] = {"command": seconds, "command_mb": megabytes, "call": float(said)}
                for who, figures in lines.items():
                    line = {"door": name, "rows": rows, "contender": who}
                    print(
                        json.dumps(line | {k: round(v, 2) for k, v in figures.items()}), flush=True
                    )


if __name__ == "__main__":
    main()
