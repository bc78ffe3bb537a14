"""equation.json, equation.txt and the calculator hold no patient."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from varsure.decisions.referral_settings import ReferralSettings
from varsure.methods.shortlist.constraints import ListRequest
from varsure.methods.shortlist.shortlist_job import run
from varsure.methods.shortlist.shortlist_settings import ShortlistSettings
from varsure.report.calculator.calculator_page import publish
from varsure.saved.about import Summary
from varsure.saved.equation import privacy_findings
from varsure.saved.writing import calibrated
from varsure.tables.folds import FINAL
from varsure.tables.loading import load_dataset
from varsure.tables.splitting import make_fold
from varsure.tables.table_settings import TableSettings

ROWS = 201
MEASURED = ["age", "lab", "weight"]


@pytest.fixture(scope="module")
def table():
    """Every measurement is unique. One patient alone has a transplant, and a rare diagnosis."""
    rng = np.random.default_rng(0)
    age, lab, weight, noise = rng.normal(size=(4, ROWS))
    kind = rng.choice(["medical", "surgical"], ROWS).astype(object)
    kind[0], only = "kuru", np.arange(ROWS) == 0
    stay = 20 + 2 * age + lab**2 + weight + 2 * (kind == "surgical") + 30 * only + noise
    columns = [60 + 10 * age, np.exp(lab), 80 + 9 * weight]
    table = pd.DataFrame(dict(zip(MEASURED, columns, strict=True))).round(6)
    return table.assign(kind=kind, transplant=only.astype(int), stay=stay.round(6))


def shared(table, folder, keep):
    table.to_csv(folder / "t.csv", index=False)
    dataset = load_dataset(folder / "t.csv", TableSettings(target="stay"))
    fold, preparation = make_fold(dataset, FINAL, 0, 0.25)
    settings = ShortlistSettings(inner_folds=2, trees=10, equation_only=True)
    models = run([fold], settings, ListRequest(keep=keep)).models
    chance = pd.DataFrame({"method": ["shortlist"], "beats_chance": True})
    saved = calibrated(dataset, fold, preparation, models, ReferralSettings(), chance)
    publish(saved, folder)
    return list(map(str, privacy_findings(saved)))


def test_no_patient_can_be_found_or_worked_out(table, tmp_path):
    assert shared(table, tmp_path, [*MEASURED, "kind"]) == []
    unique = table[[*MEASURED, "stay"]].to_numpy().ravel()
    unique = np.append(unique, np.log(table["lab"]))
    for name in ("equation.json", "equation.txt", "calculator.html"):
        text = (tmp_path / name).read_text(encoding="utf-8")
        numbers = np.array(re.findall(r"-?\d+\.\d+(?:e-?\d+)?", text), dtype=float)
        assert len(numbers) > 5
        assert abs(numbers[:, None] - unique).min() > 1e-7, name
        assert "kuru" not in text

    # A term that one patient alone has gives their other terms as mean + covariance / its mean.
    content = json.loads((tmp_path / "equation.json").read_bytes())
    mean, covariance = (np.array(content[f"term_{key}"]) for key in ("mean", "covariance"))
    assert abs((mean + covariance / mean[:, None]).reshape(-1, 1) - unique).min() > 1e-6

    for name in MEASURED:
        own = content["about"]["development"]["features"][name]
        assert min((table[name] <= own["low"]).sum(), (table[name] >= own["high"]).sum()) >= 5


def test_keeping_a_feature_of_one_patient_works_with_a_warning(table, tmp_path):
    (warning,) = shared(table, tmp_path, ["transplant"])
    assert re.search("'transplant' rests on fewer than 5 .* not safe to share", warning)
    assert "transplant" in (tmp_path / "equation.txt").read_text(encoding="utf-8")


def test_a_summary_counts_patients_and_not_their_visits():
    patients = np.repeat(np.arange(20), 6)
    assert Summary.of(pd.Series(7.25 * (patients == 3)), patients) == Summary(missing=0)
    levels = pd.Series(np.repeat(["rare", "next", "usual"], [24, 36, 60]), dtype="category")
    assert Summary.of(levels, patients).shares == {"usual": 0.5}
    own = Summary.of(pd.Series(patients + 0.5).mask(patients == 9), patients)
    assert (own.missing, own.low >= 4.5, own.high <= 15.5) == (None, True, True)
