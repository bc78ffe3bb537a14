import logging
from dataclasses import replace

import numpy as np
import pytest

from varsure.data.csvfiles import split_features
from varsure.methods.gp.gp_settings import HmcSettings, ProjectionSettings
from varsure.methods.gp.hmc.hmc_job import run
from varsure.outcomes import outcome_with
from varsure.papers.data.generated import generated_fold
from varsure.tables.folds import FINAL
from varsure.tables.prices import Prices

GP, SHORT = ProjectionSettings(), HmcSettings(chains=2, draws=20, projected_draws=2)


@pytest.fixture(scope="module")
def fold():
    """Friedman's x1 to x7, of which the last two columns are one feature."""
    fold, _ = generated_fold("friedman", 0, 0, 60, 50)
    return replace(
        fold,
        x_train=fold.x_train[:, :7],
        x_test=fold.x_test[:, :7],
        feature_names=fold.feature_names[:6],
        feature_of_column=np.array([0, 1, 2, 3, 4, 5, 5]),
        prices=Prices(np.ones(6)),
        keep=(2,),
        together=((0, 1),),
    )


def test_a_short_run_respects_the_units_warns_and_learns_nothing_from_test_rows(fold, caplog):
    scrambled = replace(fold, split=1, y_test=fold.y_test[::-1])
    with caplog.at_level(logging.WARNING):
        tables = run([replace(fold, split=FINAL), fold, scrambled], GP, SHORT).tables
    assert "split 0" in caplog.text and "raise draws (now 20)" in caplog.text
    path, other = (rows for _, rows in tables["hmc_path"].groupby("split"))
    subsets = [set(split_features(names)) for names in path["features"]]
    assert len(subsets[0]) == 6 and subsets[1] == {"x1", "x2", "x3", "x4", "x5"}
    assert subsets[-1] == {"x3"} and all(("x1" in s) == ("x2" in s) for s in subsets)
    assert path["kl"].iloc[0] == 0 and path["kl"].is_monotonic_increasing
    assert path["lpd_projected"].iloc[0] > path["lpd_projected"].iloc[-1] + 0.5
    assert path[["features", "kl"]].to_numpy().tolist() == (
        other[["features", "kl"]].to_numpy().tolist()
    )
    names = tables["hmc_diagnostics"].query("split == 0")["parameter"].tolist()
    assert names[-3:] == [f"length-scale of {name}" for name in ("x5", "x6 (1)", "x6 (2)")]


def test_a_classifier_samples_no_noise_and_beats_its_empty_submodel(fold):
    y, y_test = ((part > 14).astype(int) for part in (fold.y_train, fold.y_test))
    binary = replace(fold, outcome=outcome_with(("no", "yes")), y_train=y, y_test=y_test, keep=())
    tables = run([binary], GP, SHORT).tables
    assert "noise variance" not in tables["hmc_diagnostics"]["parameter"].tolist()
    density = tables["hmc_path"].set_index("size")["lpd_projected"]
    assert density[0] == pytest.approx(np.log(0.5), abs=0.05) and density[6] > density[0] + 0.1


def test_the_final_fold_alone_gives_empty_tables_with_their_columns(fold):
    tables = run([replace(fold, split=FINAL)], GP, SHORT).tables
    assert {name: table.shape for name, table in tables.items()} == {
        "hmc_diagnostics": (0, 5),
        "hmc_path": (0, 5),
    }
