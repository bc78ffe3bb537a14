"""One random table in five formats: the same reading, and the same predictions across them."""

import numpy as np
import pandas as pd
import pyreadstat
from hypothesis import given, settings
from hypothesis import strategies as st

from varsure.decisions.referral_settings import ReferralSettings
from varsure.methods.gp.inference import LatentPredictor, Link, store
from varsure.saved.model import load_model, save_model
from varsure.saved.predicting import predict_table
from varsure.saved.writing import calibrated
from varsure.tables.folds import FINAL
from varsure.tables.loading import load_dataset
from varsure.tables.splitting import make_fold
from varsure.tables.summary import Inspection
from varsure.tables.table_settings import TableSettings

FORMATS = ("csv", "xlsx", "parquet", "sav", "dta")
WORDS = ["east", "North wing", "Süd, alt", "a;b", "stage II", "O'Neil", "none", "3 or more"]
ROWS = 44


@st.composite
def tables(draw):
    """A table of codes and numbers, with the labels of its codes."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    words = draw(st.lists(st.sampled_from(WORDS), min_size=2, max_size=5, unique=True))
    codes = rng.choice(20, len(words), replace=False).tolist()
    table = pd.DataFrame(
        {
            "id": [f"P{i:03}" for i in range(ROWS)],
            "marker": rng.lognormal(0, 2, ROWS).round(draw(st.integers(1, 6))),
            "pain": rng.permutation(np.arange(ROWS) % 11.0),
            "site": rng.permutation(np.resize(codes, ROWS)).astype(float),
            "sex": rng.permutation(np.resize(["f", "m"], ROWS)),
            "seen": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 999, ROWS), "D"),
            "outcome": rng.permutation(np.arange(ROWS) < draw(st.integers(10, 34))).astype(int),
        }
    )
    features = table.columns[1:-1]
    gaps = rng.random((ROWS, len(features))) < draw(st.sampled_from([0.05, 0.2]))
    table[features] = table[features].mask(gaps)
    labels = {
        "site": dict(zip(codes, words, strict=True)),
        "pain": {0: "no pain", 10: "worst pain"},
        "outcome": {0: "alive", 1: "died"},
    }
    return table[draw(st.permutations(list(table)))], labels


def written(table, labels, path):
    if path.suffix in (".sav", ".dta"):
        write = getattr(pyreadstat, f"write_{path.suffix[1:]}")
        write(table.fillna({"sex": ""}), str(path), variable_value_labels=labels)
    else:
        table = table.assign(**{n: table[n].map(labels[n]) for n in ("site", "outcome")})
        getattr(table, f"to_{path.suffix[1:]}".replace("xlsx", "excel"))(path, index=False)
    return path


def model_of(dataset, folder):
    """A GP of one bump, whose prediction moves with every column."""
    fold, preparation = make_fold(dataset, FINAL, 0, 0.25)
    width, one = fold.x_train.shape[1], np.ones((1, 1))
    scales, centre = np.full(width, 0.3), np.linspace(0.1, 0.5, width)[None]
    bump = LatentPredictor(np.arange(width), scales, centre, one, one[0], one / 2, np.ones(2))
    models = {"gp_projected": store(bump, Link(True, 1.0, 0.0, 1.0), fold.feature_of_column)}
    chance = pd.DataFrame({"method": list(models), "beats_chance": True})
    save_model(calibrated(dataset, fold, preparation, models, ReferralSettings(), chance), folder)
    return load_model(folder)


@settings(derandomize=True, max_examples=4, deadline=None, database=None)
@given(tables(), st.integers(0, ROWS - 1))
def test_every_format_reads_and_predicts_alike(tmp_path_factory, drawn, row):
    (table, labels), folder = drawn, tmp_path_factory.mktemp("formats")
    whole = [written(table, labels, folder / f"all.{suffix}") for suffix in FORMATS]
    alone = [written(table[row : row + 1], labels, folder / f"one.{suffix}") for suffix in FORMATS]
    datasets = [load_dataset(path, TableSettings(target="outcome")) for path in whole]

    first = datasets[0]
    np.testing.assert_array_equal(first.features[["marker", "pain"]], table[["marker", "pain"]])
    assert first.features["site"].tolist() == table["site"].map(labels["site"]).tolist()
    assert (first.y.tolist(), first.outcome.positive) == (table["outcome"].tolist(), "died")
    assert set(first.reading.ignored) == {"id", "seen"}

    expected = predict_table(model_of(first, folder / "first"), whole[0], "gp_projected").rows
    assert expected["prediction"].nunique() > ROWS / 2
    for suffix, dataset in zip(FORMATS, datasets, strict=True):
        pd.testing.assert_frame_equal(dataset.features, first.features, check_exact=True)
        reading, expected_reading = (Inspection(each).to_json() for each in (dataset, first))
        for key in ("classes", "positive", "ignored", "columns", "id", "warnings"):
            assert reading[key] == expected_reading[key]
        model = model_of(dataset, folder / suffix)
        for every, one in zip(whole, alone, strict=True):
            assert predict_table(model, every, "gp_projected").rows.equals(expected)
            rows = predict_table(model, one, "gp_projected").rows
            assert rows["flags"].tolist() == [expected["flags"][row]]
            np.testing.assert_allclose(rows["prediction"], expected["prediction"][row], rtol=1e-12)
