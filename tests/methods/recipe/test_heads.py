import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from varsure.likelihoods import Survival
from varsure.methods.networks.outputs import Hazards
from varsure.methods.recipe.inference import predict
from varsure.methods.recipe.recipe_job import run
from varsure.methods.recipe.recipe_settings import METHODS, RecipeSettings
from varsure.outcomes import outcome_of
from varsure.tables.folds import FINAL

quick = settings(derandomize=True, max_examples=15, deadline=None)


def followed(rates, rng):
    """Exponential times to each cause, with censoring at a rate of 0.5."""
    times = rng.exponential(1 / np.column_stack([np.full(len(rates), 0.5), rates]))
    return np.column_stack([times.min(axis=1), times.argmin(axis=1)])


def drawn(seed, causes):
    rng = np.random.default_rng(seed)
    y = followed(np.ones((200, causes)), rng)
    return y, Survival.of(y, 0.5, 1, causes), rng.normal(size=(3, 200, 2 * causes))


@quick
@given(st.integers(0, 10_000), st.integers(1, 3))
def test_the_networks_loss_ranks_answers_as_the_likelihood_does(seed, causes):
    y, likelihood, raw = drawn(seed, causes)
    output, statistics = Hazards(likelihood), likelihood.targets(y)
    ours = output.loss(torch.from_numpy(raw), torch.from_numpy(output.targets(statistics))).numpy()
    theirs = np.array([likelihood.flexible().loss(statistics, f) for f in raw])
    np.testing.assert_allclose(ours - ours[0], theirs - theirs[0], atol=1e-9)


@quick
@given(st.integers(0, 10_000), st.integers(1, 3))
def test_the_members_mean_chances_give_the_mean_of_their_risks(seed, causes):
    _, likelihood, raw = drawn(seed, causes)
    output, edges = Hazards(likelihood), likelihood.edges[1:]
    chances = output.moments(raw)[0]
    np.testing.assert_allclose(chances.sum(axis=-1), 1)
    risks = [likelihood.risk(likelihood.flexible().parameters(f), edges) for f in raw]
    mixed = likelihood.risk(output.hazards(chances.mean(axis=0)), edges)
    np.testing.assert_allclose(mixed, np.mean(risks, axis=0), atol=1e-9)


@pytest.mark.filterwarnings("error")
def test_extreme_answers_give_possible_risks():
    _, likelihood, raw = drawn(0, 2)
    output = Hazards(likelihood)
    risk = likelihood.value(output.hazards(output.moments(1e4 * raw[0])[0]))
    assert ((risk >= 0) & (risk <= 1 + 1e-9)).all()


def test_both_methods_find_the_incidence_of_one_cause_among_two(toy_fold):
    def rates(x):
        return np.exp(x[:, :2]) / 2

    def fold_of(split):
        fold, rng = toy_fold(split=split, rows=800, features=6), np.random.default_rng(split + 1)
        outcome = outcome_of("survival", classes=["alive", "died", "moved"], horizons=[1.0, 0.5])
        y_train, y_test = (followed(rates(x), rng) for x in (fold.x_train, fold.x_test))
        return replace(fold, outcome=outcome, y_train=y_train, y_test=y_test)

    final, tested = fold_of(FINAL), fold_of(0)
    result = run([final, tested], RecipeSettings(steps=150), METHODS)
    total = rates(tested.x_test).sum(axis=1)
    truth = rates(tested.x_test)[:, 0] / total * -np.expm1(-total)
    for method, model in result.models.items():
        rows = result.tables["predictions"].set_index("method").loc[method]
        assert (rows["risk_0.5"] < rows["risk_1"]).all()
        saved = replace(model, description=json.loads(json.dumps(model.description)))
        prediction = predict(saved, tested.x_test)
        assert abs(rows["prediction"] - truth).mean() < 0.05
        assert abs(prediction.value - truth).mean() < 0.05
        assert (prediction.selected.mean(axis=0) > 0.5).tolist() == [True] * 2 + [False] * 4
        assert predict(saved, tested.x_test[:0]).value.shape == (0,)
