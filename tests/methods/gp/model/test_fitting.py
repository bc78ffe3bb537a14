import numpy as np
import pytest

from varsure.methods.gp.algebra.kernel import SCALES
from varsure.methods.gp.gp_settings import ProjectionSettings
from varsure.methods.gp.hmc.posterior import starting_theta
from varsure.methods.gp.model import fitting
from varsure.methods.gp.model.full import log_densities
from varsure.methods.gp.projection.path import Projector
from varsure.selection.units import Units
from varsure.tables.prices import Prices

DEFAULT = ProjectionSettings()


def labelled(rows, columns, logit, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, columns))
    return x, (logit(x) > rng.logistic(size=rows)).astype(int)


def curved(x):
    return 2 * x[:, 0] * x[:, 1] + 1.5 * (x[:, 2] ** 2 - 1)


def switched_off(model):
    return np.flatnonzero(np.exp(model.theta[SCALES]) > 500).tolist()


@pytest.mark.parametrize("seed", range(3))
def test_a_classifier_suggests_no_feature_for_its_chance_effect(seed):
    full = fitting.fit_gp(*labelled(300, 10, curved, seed), True, DEFAULT)
    units = Units.of(np.arange(10), Prices(np.ones(10)))
    assert Projector(full, units, DEFAULT, 0).select().choice.step.features == (0, 1, 2)


def test_switching_off_useless_columns_predicts_new_rows_better(monkeypatch):
    x, y = labelled(3300, 10, curved)

    def score():
        model = fitting.fit_gp(x[:300], y[:300], True, DEFAULT)
        return log_densities(y[300:], model.link(*model.predictor()(x[300:])), model.link).mean()

    sparse = score()
    monkeypatch.setattr(fitting, "SILENT_SHARE", 1)
    assert sparse > score()


def test_many_effects_too_weak_to_see_alone_stay_switched_on():
    x, y = labelled(400, 20, lambda x: 1.5 * x[:, 0] + 0.3 * x[:, 1:].sum(axis=1))
    assert len(fitting.silent_columns(x, y, fitting.FALSE_ALARMS)) > 10
    assert switched_off(fitting.fit_gp(x, y, True, DEFAULT)) == []


def test_a_few_silent_columns_get_the_benefit_of_the_doubt():
    x, y = labelled(300, 5, lambda x: 1.5 * x[:, :4].sum(axis=1))
    assert fitting.silent_columns(x, y, fitting.FALSE_ALARMS).tolist() == [4]
    assert switched_off(fitting.fit_gp(x, y, True, DEFAULT)) == []


def test_samplers_start_a_switched_off_feature_within_reach_of_their_prior():
    full = fitting.fit_gp(*labelled(300, 10, curved), True, DEFAULT)
    start = starting_theta(full)
    assert switched_off(full)
    assert start[SCALES][switched_off(full)] == pytest.approx(np.log(4 * np.sqrt(10)) + 1)
    assert start[:5].tolist() == full.theta[:5].tolist()
