"""How often a table is questioned: honest cohorts, faulty ones, and real sites.

python benchmarks/questions.py [--cohorts 200] [--seed 1] [--sites FOLDER]
"""

import argparse
import tempfile
import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from numpy.random import Generator
from scipy.optimize import brentq
from scipy.special import expit

import varsure
from varsure.questions.asking import with_questions
from varsure.saved.model import Model, load_model
from varsure.tables.loading import load_dataset
from varsure.tables.schema import Use
from varsure.tables.table_settings import CohortSettings

SCORE = "0.04 * (age - 62) + 0.8 * ln(urea / 7) + 0.3 * (marker - 5) + 0.8 * (male - 0.5)"
HORIZON = 24
SITES = {"heart4": None, "gusto": None, "rotterdam_gbsg": 1826}
FAULTS = {
    "urea as BUN": lambda t: t.assign(urea=2.8 * t["urea"]),
    "marker times 10": lambda t: t.assign(marker=10 * t["marker"]),
    "age in months": lambda t: t.assign(age=12 * t["age"]),
    "999 for age": lambda t: t.assign(age=t["age"].mask(t.index % 30 == 0, 999)),
    "flag as 1 and 2": lambda t: t.assign(male=2 - t["male"]),
    "flag reversed": lambda t: t.assign(male=1 - t["male"]),
    "outcome reversed": lambda t: t.assign(event=1 - t["event"]),
    "weeks for months": lambda t: t.assign(time=4.348 * t["time"]) if "time" in t else None,
}


def cohort(
    rng: Generator,
    rows: int,
    level: float,
    is_timed: bool,
    shift: Sequence[float] = (0, 0, 0, 0),
    ratio: float = 1.0,
) -> pd.DataFrame:
    """Each feature is shifted by so many SDs, and observed over expected is `ratio`."""
    z = rng.normal(size=(3, rows)) + np.array(shift[:3])[:, None]
    table = pd.DataFrame(
        {"age": 62 + 11 * z[0], "urea": 7 * np.exp(0.5 * z[1]), "marker": 5 + 1.5 * z[2]}
    )
    table = table.round(1).assign(male=1 * (rng.random(rows) < 0.5 + 0.4 * shift[3]))
    score = level + table.eval(SCORE.replace("ln", "log")).to_numpy(float)
    risk = (lambda f: -np.expm1(-np.exp(f))) if is_timed else expit
    wanted = min(ratio * risk(score).mean(), 0.9)
    score += brentq(lambda a: risk(score + a).mean() - wanted, -10, 10)
    if not is_timed:
        return table.assign(event=1 * (rng.random(rows) < risk(score)))
    time = HORIZON * rng.exponential(np.exp(-score))
    end = HORIZON * rng.uniform(0.3, rng.uniform(1.5, 5), rows)
    return table.assign(time=np.minimum(time, end), event=1 * (time < end))


def models(rng: Generator, folder: Path, level: float, is_timed: bool) -> dict[str, Model]:
    """The true model typed, and one that a study fitted."""
    typed = {"task": "binary", "score": f"{level} + {SCORE}"}
    if is_timed:
        baseline = {HORIZON: float(np.exp(-np.exp(level)))}
        typed = {"task": "survival", "score": SCORE, "baseline_survival": baseline}
    (folder / "typed.yaml").write_text(yaml.safe_dump(typed))
    timed = {"time": "time", "horizon": HORIZON} if is_timed else {}
    table = cohort(rng, 1000, level, is_timed)
    study = varsure.analyze(table, "event", methods="shortlist", splits=1, **timed)
    return {"typed": load_model(folder / "typed.yaml"), "fitted": study.model.saved}


def asked(model: Model, table: pd.DataFrame, target: str = "event") -> list[str]:
    """What stops `update`, which is all that `validate` stops at or asks about."""
    method, told = (
        model.default_method,
        CohortSettings(target=target, time="time" if "time" in table else None),
    )
    try:
        read = load_dataset(table, told, schema=model.schema(method), use=Use.UPDATE)
    except varsure.InputError as error:
        return [str(error)]
    return list(map(str, with_questions(read, model, method).reading.questions))


def simulate(cohorts: int, seed: int) -> None:
    rng, tried, questioned = np.random.default_rng(seed), Counter(), Counter()
    kinds = [(level, is_timed) for level in (-2.5, -1.0) for is_timed in (False, True)]
    for level, is_timed in kinds:
        with tempfile.TemporaryDirectory() as folder:
            both = models(rng, Path(folder), level, is_timed)
        for place in range(cohorts // len(kinds)):
            rows, shift = int(np.exp(rng.uniform(np.log(100), np.log(5000)))), rng.uniform(-1, 1, 4)
            table = cohort(rng, rows, level, is_timed, shift, 2 ** rng.uniform(-1, 1))
            tables = {"honest": table} | (
                {} if place % 5 else {k: f(table) for k, f in FAULTS.items()}
            )
            for fault, faulty in tables.items():
                for kind, model in both.items() if faulty is not None else ():
                    said = asked(model, faulty)
                    tried[fault, kind] += 1
                    questioned[fault, kind] += bool(said)
                    if said and fault == "honest":
                        print(f"False alarm, {kind}, {rows} rows: {said[0]}", flush=True)
    for key, count in tried.items():
        print(f"{key[0]:18} {key[1]:7} questioned in {questioned[key]} of {count}")


def real_sites(folder: Path) -> None:
    for name, horizon in SITES.items():
        table = pd.read_csv(folder / f"{name}.csv")
        target, timed = ("event", {"time": "time", "horizon": horizon}) if horizon else ("y", {})
        for site, rows in table.drop(columns="site").groupby(table["site"]):
            others = table[table["site"] != site].drop(columns="site")
            others = others.sample(min(len(others), 3000), random_state=0)
            study = varsure.analyze(others, target, methods="shortlist", splits=1, **timed)
            print(name, site, *asked(study.model.saved, rows, target) or ["passes"], flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--sites", type=Path, help=f"a folder that holds {', '.join(SITES)} as CSV")
    given = parser.parse_args()
    warnings.simplefilter("ignore", varsure.DataWarning)
    real_sites(given.sites) if given.sites else simulate(given.cohorts, given.seed)
