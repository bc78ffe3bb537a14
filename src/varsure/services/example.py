"""Invented tables, for the tutorial and a first try. They describe no real patient or disease."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit

from varsure.core.errors import InputError
from varsure.core.files import written_whole
from varsure.core.findings import option
from varsure.services.listener import Listener
from varsure.services.requests import Example

__all__ = ["run"]

Made = tuple[dict[str, pd.DataFrame], str]
"""The tables by name, and what to give `analyze`."""

_CODEBOOK = {
    "column": [
        "age",
        "sex",
        "smoker",
        "sbp",
        "bmi",
        "chol",
        "troponin",
        "ecg",
        "calcium",
        "stenosis",
    ],
    "label": [
        *("Age", "Sex", "Smoker", "Systolic pressure", "Body mass index", "Cholesterol"),
        *("Troponin", "Resting ECG", "Calcium score", "Coronary stenosis"),
    ],
    "unit": ["years", "", "", "mmHg", "kg/m²", "mmol/L", "ng/L", "", "", ""],
    "levels": ["", "1=male|2=female", *[""] * 8],
}
_PRICES = {"chol": 4, "troponin": 8, "ecg": 6, "calcium": 40}


def run(request: Example, listener: Listener) -> None:
    makers: dict[str, Callable[[np.random.Generator], Made]] = {
        "binary": _binary,
        "follow-up": _follow_up,
        "hospitals": _hospitals,
        "visits": _visits,
    }
    tables, flags = makers[request.name](np.random.default_rng(0))
    files = {
        request.out / f"{name}.csv": t.to_csv(index=False).encode() for name, t in tables.items()
    }
    for path, content in files.items():
        if path.exists() and path.read_bytes() != content:
            raise InputError(
                f"{path} exists, and would be lost. Give {option('out')} another folder."
            )
    request.out.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        with written_whole(path) as draft:
            draft.write_bytes(content)
    listener.answer(
        f"Wrote {', '.join(map(str, files))}. The patients are invented. In that folder, try:\n"
        f"varsure analyze {flags}"
    )


def _binary(rng: np.random.Generator, rows: int = 810) -> Made:
    age, is_male, smokes = (
        rng.normal(60, 11, rows).clip(30, 90),
        *(rng.random((2, rows)) < [[0.55], [0.3]]),
    )
    is_ill = rng.random(rows) < expit(-1.8 + 0.06 * (age - 60) + 0.9 * is_male + 0.7 * smokes)
    table = pd.DataFrame(
        {
            "id": [f"P{row:04}" for row in range(1, rows + 1)],
            "age": age.round().astype(int),
            "sex": 2 - is_male,
            "smoker": np.where(smokes, "yes", "no"),
            "sbp": rng.normal(105 + age / 2, 16).round().astype(int),
            "bmi": rng.normal(27, 4, rows).round(1),
            "chol": np.where(rng.random(rows) < 0.08, np.nan, rng.normal(5.4, 1, rows).round(1)),
            "troponin": rng.lognormal(1.8 + 0.7 * is_ill, 0.6).round(1),
            "ecg": np.where(rng.random(rows) < 0.15 + 0.35 * is_ill, "abnormal", "normal"),
            "calcium": rng.lognormal(3.5 + 1.2 * is_ill, 1).round().astype(int),
            "stenosis": np.where(is_ill, "yes", "no"),
        }
    )
    tables = {
        "patients": table[:-10],
        "new_patients": table[-10:].drop(columns="stenosis"),
        "codebook": pd.DataFrame(_CODEBOOK),
        "prices": pd.DataFrame(_PRICES.items(), columns=["column", "cost"]),
    }
    costs = option("cost", _PRICES)
    return tables, f"patients.csv --target stenosis --codebook codebook.csv {costs} --out study"


def _follow_up(rng: np.random.Generator, rows: int = 800) -> Made:
    age, bilirubin = rng.normal(60, 10, rows), rng.lognormal(size=rows)
    ends = {
        "death": rng.exponential(3000 / (np.exp(0.05 * (age - 60)) * bilirubin)),
        "transplant": rng.exponential(9000, rows),
        "censored": rng.uniform(500, 4000, rows),
    }
    times = pd.DataFrame(ends)
    table = pd.DataFrame({"age": age, "bilirubin": bilirubin, "weight": rng.normal(75, 12, rows)})
    table = table.round(2).assign(
        days=np.ceil(times.min(axis=1)).astype(int), status=times.idxmin(axis=1)
    )
    flags = "--target status --time days --positive death --horizon 1825"
    return {"trial": table}, f"trial.csv {flags} --out survival"


def _visits(rng: np.random.Generator, patients: int = 300, most: int = 8) -> Made:
    """Creatinine drifts from one half-yearly visit to the next, and sets the hazard until then."""
    age, drift = rng.normal(62, 10, patients).round(), rng.normal(0.05, 0.2, (patients, most))
    creatinine = np.exp(rng.normal(0.2, 0.35, (patients, 1)) + drift.cumsum(axis=1))
    wait = rng.exponential(6000 / creatinine**2 / np.exp(0.04 * (age[:, None] - 62)))
    days = 180 * np.arange(most)
    death = np.where(wait < 180, days + wait, np.inf).min(axis=1)
    end = np.ceil(np.minimum(death, rng.uniform(400, 180 * most, patients)))
    who, visit = np.nonzero(days < end[:, None])
    visits = {
        "id": who + 1,
        "day": days[visit],
        "creatinine": np.where(rng.random(len(who)) < 0.1, np.nan, creatinine[who, visit].round(2)),
        "pulse": rng.normal(75, 10, len(who)).round().astype(int),
    }
    ends = {"days": end.astype(int), "died": (death <= end).astype(int)}
    about = {"id": np.arange(patients) + 1, "age": age.astype(int), **ends}
    flags = "--join people.csv --target died --time days --group id --visit day --horizon 365"
    tables = {"visits": pd.DataFrame(visits), "people": pd.DataFrame(about)}
    return tables, f"visits.csv {flags} --out by_visit"


def _hospitals(rng: np.random.Generator, rows: int = 2400) -> Made:
    """The sixth has more deaths, and its lactate has another name and is in mg/dL."""
    site = np.arange(rows) * 6 // rows
    age, lactate = rng.normal(60 + 2 * site, 12), rng.lognormal(0.6, 0.5, rows)
    level = np.array([-0.7, -1.1, -0.4, -0.9, -0.5, 0.3])[site]
    table = pd.DataFrame({"age": age, "lactate": lactate, "pulse": rng.normal(90, 15, rows)}).round(
        1
    )
    table["died"] = rng.binomial(1, expit(level + 0.05 * (age - 85) + 1.2 * np.log(lactate)))
    network = table.assign(hospital=np.array(list("ABCDEF"))[site])[site < 5]
    sixth = table.assign(lactate=(9 * lactate).round(1)).rename(columns={"lactate": "lac"})[
        site == 5
    ]
    flags = "--target died --site hospital --threshold 0.2"
    return {"network": network, "sixth": sixth}, f"network.csv {flags} --out network"
