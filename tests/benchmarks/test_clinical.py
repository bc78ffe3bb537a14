import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))

from clinical import run
from clinical_aims import aims
from clinical_cache import Cache
from clinical_peers import causes, design_of, result_of
from clinical_scores import (
    Result,
    censoring_weights,
    fold_rows,
    losses,
    no_feature_prediction,
    stability,
    table_rows,
)
from clinical_summary import summary
from clinical_tables import folds_of, read_table


def table_of(folder, frame, **settings):
    frame.to_csv(folder / "table.csv", index=False)
    return read_table(folder / "table.csv", **settings)


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    dose, noise = rng.normal(size=(2, 100))
    site = rng.choice(["a", "b", "c"], 100)
    return pd.DataFrame({"dose": dose, "site": site, "noise": noise, "y": 2 * dose})


def test_censored_rows_pass_their_weight_to_later_ones():
    # The event at 2 comes before the censoring at 2, whose weight four later rows share.
    time, event = np.array([0, 2, 2, 3, 5, 5, 9.0]), np.array([1, 1, 0, 2, 0, 1, 0])
    assert censoring_weights(time, event, 5) == pytest.approx([1, 1, 0, 1.25, 1.25, 1.25, 1.25])


def test_stability_is_one_for_equal_lists_and_zero_by_chance():
    assert stability(np.array([[1, 0, 0]] * 4, bool)) == 1
    assert stability(np.random.default_rng(0).random((200, 50)) < 0.3) == pytest.approx(0, abs=0.01)
    assert np.isnan(stability(np.ones((4, 3), bool)))


def test_competing_hazards_give_the_true_incidence(tmp_path):
    rng = np.random.default_rng(0)
    exposed = np.arange(3000) % 2
    times = rng.exponential(1 / np.c_[np.full(3000, 0.3), np.full(3000, 0.5), 0.4 * 3**exposed])
    frame = pd.DataFrame({"exposed": exposed, "time": times.min(1), "event": times.argmin(1)})
    fold = folds_of(table_of(tmp_path, frame, horizon=1, cause=2), 1, 0)[0]
    slopes = {1: 0, 2: np.log(3) * exposed[fold.train].std()}
    fits = [{"weights": np.array([slopes[cause]]), "seconds": 0} for cause in causes(fold)]
    rate = 0.4 * 3 ** exposed[fold.test]
    truth = rate / (rate + 0.5) * (1 - np.exp(-rate - 0.5))
    risk = result_of(fold, design_of(fold, gaps=False), fits).prediction
    assert risk == pytest.approx(truth, abs=0.025)
    assert no_feature_prediction(fold)[0] == pytest.approx(truth.mean(), abs=0.025)
    assert losses(fold, truth).mean() == pytest.approx(np.mean(truth * (1 - truth)), abs=0.025)


def test_test_rows_do_not_change_the_peers_training_columns(tmp_path, frame):
    frame.loc[::7, "dose"] = np.nan
    fold = folds_of(table_of(tmp_path, frame), 1, 0)[0]
    before = design_of(fold, gaps=True).columns[fold.train]
    fold.table.x.loc[fold.test, ["dose", "site", "noise"]] = 1e3, "new", np.nan
    assert np.array_equal(design_of(fold, gaps=True).columns[fold.train], before)


def test_a_category_counts_as_one_feature(tmp_path, frame):
    fold = folds_of(table_of(tmp_path, frame), 1, 0)[0]
    fit = {"intercept": 0, "weights": np.array([0, 1, 0, -1, 0]), "seconds": 0}
    assert list(result_of(fold, design_of(fold, False), [fit]).used) == [False, True, False]


def test_only_uncached_folds_are_fitted(tmp_path, frame):
    fitted = []

    class Mean:
        methods = ("mean",)

        def fit(self, folds):
            fitted.append(len(folds))
            for fold in folds:
                yield {"mean": Result(no_feature_prediction(fold), np.zeros(3, bool), 0)}

    table, changed = table_of(tmp_path, frame), table_of(tmp_path, frame.assign(noise=0))
    runs = [(table, 1, False), (table, 3, False), (table, 3, False), (table, 3, True)]
    for which, repeats, refit in [*runs, (changed, 1, False)]:
        run(Mean(), folds_of(which, repeats, 0), Cache(tmp_path), refit)
    assert fitted == [5, 10, 15, 5]


@pytest.mark.parametrize(
    ("ours", "peer", "word"), [("shortlist", "lasso", "Holds"), ("lasso", "shortlist", "FAILS")]
)
def test_the_aims_hold_only_for_the_better_list(tmp_path, frame, ours, peer, word):
    results = []
    for index, fold in enumerate(folds_of(table_of(tmp_path, frame), 1, 0)):
        exact = Result(fold.table.y[fold.test], np.arange(3) == 0, 1)
        useless = Result(no_feature_prediction(fold), np.arange(3) != index % 3, 1)
        results += [(fold, ours, exact), (fold, peer, useless)]
    by_fold = fold_rows(results)
    assert table_rows(by_fold).set_index("method")["skill"].to_dict() == {ours: 100, peer: 0}
    assert [line.split()[0] for line in aims(by_fold)] == [word] * 4
    assert "| 100.0 | 1.0 | 1.00 | 1.00 |" in summary(by_fold)
