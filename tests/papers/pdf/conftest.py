"""A small made-up run, in the files that the claims and the paper read."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import typst
from scipy.special import expit

from varsure.data.csvfiles import join_features, read_csv, write_csv
from varsure.evaluation.evaluate import evaluate
from varsure.evaluation.evaluation_settings import EvaluationSettings
from varsure.outcomes import outcome_with
from varsure.papers.pdf.build import FIGURES
from varsure.report.catalogue import tables_for
from varsure.tables.dataset import Dataset

SPLITS, ROWS, TEST_ROWS = 5, 200, 40
MARKUP = '#panic("x") *b* $y$ @z <w> \\ ]'
NAMES = [MARKUP, *(f"x{i}" for i in range(1, 30))]
USED = {
    "varsure": NAMES[:3],
    "ask_in_turn": NAMES[2:6],
    "gp_projected": NAMES[:3],
    "invase_shaped": NAMES[10:24],
    "invase_uncertainty": NAMES[10:24],
    "linear": NAMES,
    "shortlist": NAMES[:4],
}


def made_up_predictions(y, splits, rng):
    test = splits[splits["role"] == "test"].drop(columns="role")
    truth = y[test["row"]]
    for method, names in USED.items():
        p = expit(3 * (2 * truth - 1) + 2.5 * rng.normal(size=len(test)))
        noise = rng.uniform(0, 0.1, size=len(test))
        yield test.assign(
            method=method,
            y=truth,
            prediction=p,
            uncertainty=p * (1 - p) + noise,
            n_features=len(names),
            features=join_features(names),
        )


def made_up_tables():
    """Those that come from the methods and not from their predictions."""
    radius = np.linspace(6, 36, 301)
    excursion = pd.DataFrame(
        (split, size, join_features(NAMES[1 : size + 1]), 0.93 + split / 1000 - loss)
        for split in range(SPLITS)
        for size, loss in {30: 0, 23: 0, 13: 0.002, 5: 0.02, 3: 0.04}.items()
    ).set_axis(["split", "size", "features", "density"], axis=1)
    path = excursion.assign(
        lpd_projected=np.log(excursion["density"]),
        engine=np.where(excursion["size"] == 5, "closed_form", "gpflow"),
        lpd_closed_form=np.log(excursion["density"] + 0.0003 * excursion["split"]),
        lpd_refit=np.log(excursion["density"] - 0.01 * (excursion["size"] == 3)),
    )
    return {
        "excursion": path,
        "projection_path": path,
        "feature_profiles": pd.DataFrame(
            {"feature": "worst radius", "kind": "curve", "value": radius}
        ).assign(sd=0.1 + np.maximum(0, 0.4 - abs(radius - 16) / 10)),
        "stand_ins": pd.DataFrame({"split": range(SPLITS), "feature": "x3", "stand_in": "x2"}),
        "leakage": pd.DataFrame(
            {"measure": ["mask_alone", "evaluator", "mask_adds"], "method": "varsure"}
        ).assign(value=0.5, low=0.4, high=0.6, verdict="leaks"),
    }


@pytest.fixture(scope="session")
def finished_run(tmp_path_factory):
    """Shared between tests: do not change it."""
    results, rng = tmp_path_factory.mktemp("results"), np.random.default_rng(0)
    y, study = rng.integers(2, size=ROWS), results / "wdbc"
    splits = pd.DataFrame(
        [
            (split, row, "test" if place < TEST_ROWS else "train")
            for split in range(SPLITS)
            for place, row in enumerate(rng.permutation(ROWS))
        ],
        columns=["split", "row", "role"],
    )
    predictions = pd.concat(made_up_predictions(y, splits, rng), ignore_index=True)
    features = pd.DataFrame(rng.normal(size=(ROWS, len(NAMES))), columns=NAMES)
    dataset = Dataset(features, y, outcome_with(("benign", "malignant")), "y", np.arange(ROWS))
    wanted = [item.name for item in tables_for(frozenset({"binary", *USED})) if not item.make]
    tables = evaluate({"predictions": predictions}, dataset, EvaluationSettings(draws=100), wanted)

    (study / "tables").mkdir(parents=True)
    (study / "figures").mkdir()
    write_csv(splits, study / "splits.csv")
    write_csv(predictions, study / "predictions.csv")
    for name, table in (tables | made_up_tables()).items():
        write_csv(table, study / "tables" / f"{name}.csv")
    blank = typst.compile(b"#set page(width: 17cm, height: 5cm)", ignore_system_fonts=True)
    for _, name in FIGURES:
        (study / "figures" / f"{name}.pdf").write_bytes(blank)
    methods = {"varsure": {"referral": {"statement": "Refer _nobody_."}}}
    facts = {"fit_rows": 150, "calibration_rows": 50, "methods": methods}
    (study / "model_facts.json").write_text(json.dumps(facts))
    shutil.copytree(study, results / "friedman")
    return results


@pytest.fixture
def results(finished_run, tmp_path):
    return shutil.copytree(finished_run, tmp_path / "results")


@pytest.fixture
def edit(results):
    """Replace a file of `results` by a function of its table."""
    return lambda name, change: write_csv(change(read_csv(results / name)), results / name)
