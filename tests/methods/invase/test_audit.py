from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr
from sklearn.metrics import roc_auc_score

from varsure.evaluation.intervals import Bootstrap
from varsure.evaluation.leakage import leakage_table
from varsure.methods.invase import audit
from varsure.methods.networks.masks import selection_rows
from varsure.tables.folds import FINAL


def selections(fold):
    x = np.vstack([fold.x_train, fold.x_test])
    high = x[:, 0] + x[:, 1] > 0
    always, never = np.ones(len(x), bool), np.zeros(len(x), bool)
    coin = np.random.default_rng(0).random(len(x)) < 0.5
    masks = {
        # These two open noise features, in a pattern that spells out the answer.
        "signals": [never, never, high, ~high],
        "signals_by_parity": [never, never, coin, coin ^ high],
        # This one reads x0, and asks for x1 only if x0 is high.
        "in_turn": [always, x[:, 0] > 0, never, never],
        "fixed": [always, never, always, never],
    }
    parts = {name: np.split(np.column_stack(m), [len(fold.y_train)]) for name, m in masks.items()}
    return pd.concat(selection_rows(name, fold, *sides) for name, sides in parts.items())


@pytest.fixture(scope="module", params=["binary", "multiclass", "regression"])
def audited(request, toy_fold):
    fold = toy_fold(request.param, rows=600, test_rows=2000)
    shuffled = selections(fold).sample(frac=1, random_state=0)
    scores = audit.run([replace(fold, split=FINAL), fold], shuffled).tables["leakage_scores"]
    table = leakage_table(
        scores, fold.outcome, partial(Bootstrap.of, outcome=fold.outcome, draws=100)
    )
    return fold, scores, table.set_index(["method", "measure"])


@pytest.mark.parametrize("method", ["signals", "signals_by_parity"])
def test_a_selector_built_to_leak_is_caught(audited, method):
    fold, _, table = audited
    assert table.loc[(method, "mask_adds"), "verdict"] == "leaks"
    chance = 0 if fold.outcome.task == "regression" else 0.5
    assert table.loc[(method, "evaluator"), "value"] < chance + 0.1


def test_asking_in_turn_is_cleared_though_its_mask_predicts_the_outcome(audited):
    verdicts = audited[2].loc["in_turn", "verdict"]
    assert verdicts["mask_alone"] == "predicts the outcome"
    assert verdicts["mask_adds"] == "no leak found"


def test_a_mask_that_never_changes_adds_nothing(audited):
    _, scores, table = audited
    np.testing.assert_allclose(scores.query("method == 'fixed'")["gain"], 0, atol=1e-4)
    assert table.loc[("fixed", "mask_alone"), "verdict"] == "not above chance"


def test_the_evaluator_is_near_the_best_possible_on_the_selected_values(audited):
    fold, _, table = audited
    x0, x1 = fold.x_test[:, :2].T
    mean = x0 + x1 * (x0 > 0)
    if fold.outcome.task == "regression":
        best = 1 - np.mean((fold.y_test - 50 - 10 * mean) ** 2) / fold.y_test.var()
    else:
        cuts = [-np.inf, *([0] if fold.outcome.task == "binary" else [-0.7, 0.7]), np.inf]
        sd = np.sqrt(0.3**2 + (x0 <= 0))
        p = np.diff([ndtr((cut - mean) / sd) for cut in cuts], axis=0)
        best = np.mean([roc_auc_score(fold.y_test == k, p[k]) for k in range(len(p))])
    assert table.loc[("in_turn", "evaluator"), "value"] == pytest.approx(best, abs=0.015)


def test_a_large_table_is_thinned_and_probed_in_parts(toy_fold, monkeypatch):
    monkeypatch.setattr(audit, "_PROBED_ROWS", 100)
    monkeypatch.setattr(audit, "_FEATURES_AT_ONCE", 4)
    folds = [toy_fold(split=split, rows=200) for split in range(2)]
    scores = audit.run(folds, pd.concat(map(selections, folds))).tables["leakage_scores"]
    for fold in folds:
        scored = scores.query(f"method == 'signals' and split == {fold.split}")
        assert np.array_equal(scored["row"], fold.test_rows[::2])
        assert roc_auc_score(fold.y_test[::2], scored["mask_0"]) > 0.8


def test_nothing_to_audit_gives_an_empty_table(toy_fold):
    final = toy_fold(split=FINAL)
    scores = audit.run([final], selections(final)).tables["leakage_scores"]
    assert leakage_table(scores, "binary", Bootstrap.of).empty
