"""The `gpflow` engine: its figures are GPflow's, and they agree with the closed forms'."""

import pickle
import subprocess
import sys
from dataclasses import replace

import gpflow
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.preprocessing import scale

from varsure.estimators.gp import GPProjection
from varsure.methods.gp.algebra.kernel import Kernel, restrict
from varsure.methods.gp.gp_job import fit_full, run
from varsure.methods.gp.gp_settings import ProjectionSettings
from varsure.methods.gp.inference import predict
from varsure.methods.gp.model.evidence import evidence_for
from varsure.methods.gp.model.full import log_densities
from varsure.methods.gp.model.optimiser import Optimiser
from varsure.methods.gp.projection.divergences import PosteriorDivergence, PriorDivergence
from varsure.methods.gp.projection.gpflow_divergence import GPflowDivergence
from varsure.methods.gp.projection.gpflow_engine import GPflowEngine
from varsure.methods.gp.projection.path import Projector
from varsure.papers.data.synthetic import draw
from varsure.selection.units import units_of
from varsure.tables.folds import FINAL

RNG = np.random.default_rng(0)
X = RNG.normal(size=(120, 4))
Y = abs(X[:, 0]) + X[:, 2] + 0.2 * RNG.normal(size=120)
SETTINGS = ProjectionSettings(engine="gpflow", slides=True, refit_sizes=(3, 1, 0))


@pytest.mark.parametrize("columns", [[0, 2], []])
@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize(
    ("kind", "binary"),
    [(PosteriorDivergence, True), (PosteriorDivergence, False), (PriorDivergence, False)],
)
def test_gpflows_divergence_gradient_and_predictions_equal_the_closed_forms(
    small_evidence, kind, binary, sparse, columns
):
    evidence, theta = small_evidence(binary, sparse)
    closed, columns = kind(evidence.model_at(theta)), np.array(columns, dtype=int)
    theirs, theta = GPflowDivergence(closed), restrict(theta, columns) + 0.3
    submodel = closed.submodel(columns, theta)
    both = theirs.value_and_gradient(columns, theta), closed.value_and_gradient(submodel)
    # FIC's jitter grows with the variance, and GPflow's gradient takes it for a constant.
    np.testing.assert_allclose(*map(np.hstack, both), atol=1e-4 if sparse else 1e-6)
    expected = closed.predictor(submodel)(X[:, :3])
    np.testing.assert_allclose(theirs.predict(columns, theta, X[:, :3]), expected, atol=1e-6)


@pytest.mark.parametrize("binary", [False, True])
def test_a_fault_in_gpflow_reaches_its_rows_and_no_others(table_fold, monkeypatch, binary):
    fold = table_fold(X, Y > 1 if binary else Y, 80)
    sound = run([fold], SETTINGS).tables
    closed = run([fold], SETTINGS.model_copy(update={"engine": "closed_form"})).tables
    monkeypatch.setattr(gpflow.kernels.SquaredExponential, "K_r2", lambda _, r2: 1 / (1 + 9 * r2))
    faulty = run([fold], SETTINGS).tables
    for name in "excursion", "projection_path":
        table = sound[name].set_index("size")
        assert set(table.engine[[4, 3, 1, 0]]) == {"gpflow"}
        assert table.lpd_closed_form.tolist() == closed[name].lpd_projected.tolist()
        moved = abs(faulty[name].set_index("size").lpd_projected - table.lpd_projected) > 1e-4
        # With no features the kernel's shape plays no part.
        assert moved.drop(0).equals((table.engine == "gpflow").drop(0))
    assert sound["excursion"].set_index("size").engine[2] == "closed_form"


def wdbc():
    x, y = load_breast_cancer(return_X_y=True)
    order = np.random.default_rng(7).permutation(len(y))
    return scale(x)[order], y[order], 455, (23, 13, 3)


def friedman():
    x, y = draw("friedman", 1300, seed=7)
    return scale(x), y, 300, (5,)


@pytest.mark.parametrize("problem", [wdbc, friedman])
def test_from_a_cold_start_gpflow_reaches_the_closed_forms_densities(table_fold, problem):
    *table, sizes = problem()
    fold, settings = table_fold(*table), ProjectionSettings(refit_sizes=sizes)
    full = fit_full(fold, settings)

    def projector(model):
        return Projector(model, units_of(fold), settings, 0, fold.x_test)

    def density(step):
        return np.exp(log_densities(fold.y_test, step.predicted, step.link).mean())

    closed = [s for s in projector(full).excursion() if s.size in (fold.x_test.shape[1], *sizes)]
    # GPflow is told the subsets, and none of the closed forms' hyperparameters or sites.
    x, y, binary = full.inputs.x, full.y, full.link.probit
    start = evidence_for(full.inputs, y, binary).prior.mode
    optimiser = Optimiser(binary, Kernel(), exact=True, most=0, by_gpflow=True)
    engine = GPflowEngine(projector(optimiser.fit(x, y, start, None)[0]))
    cold = [replace(s, theta=restrict(start, s.columns)) for s in closed]
    found = engine.finish_excursion(cold)
    differences = {a.size: density(a) - density(b) for a, b in zip(found, closed, strict=True)}
    assert max(map(abs, differences.values())) < 0.002


@pytest.mark.parametrize("exact_rows", [1000, 50])
def test_the_saved_model_is_the_one_that_was_scored(table_fold, exact_rows):
    fold = table_fold(X, Y, 80)
    settings = ProjectionSettings(engine="gpflow", exact_rows=exact_rows, inducing_points=30)
    result = run([replace(fold, split=FINAL), fold], settings)
    model = result.models["gp_projected"]
    rows = result.tables["predictions"].query("method == 'gp_projected'")
    assert model.description["features"] == [0, 2] and "kernel" not in model.arrays
    np.testing.assert_array_equal(predict(model, fold.x_test).value, rows.prediction)


@pytest.mark.parametrize(("kernel", "y"), [("SquaredExponential", Y > 1), ("Matern52", Y)])
def test_the_estimator_takes_the_engine(kernel, y):
    closed, theirs = (
        GPProjection(kernel=kernel, engine=engine).fit(pd.DataFrame(X[:80]), y[:80])
        for engine in ("closed_form", "gpflow")
    )
    theirs = pickle.loads(pickle.dumps(theirs))
    assert theirs.get_support().tolist() == closed.get_support().tolist()
    difference = abs(theirs.predict_uncertainty(X[80:]) - closed.predict_uncertainty(X[80:]))
    assert difference.max() < 0.01
    # GPflow fits any other kernel under either engine, and may then have nothing left to do.
    assert difference.max() > 0 or kernel != "SquaredExponential"


def test_the_default_engine_loads_no_tensorflow():
    code = (
        "import sys, numpy, varsure; x = numpy.random.default_rng(0).normal(size=(30, 2));"
        "varsure.GPProjection().fit(x, x[:, 0]); sys.exit('tensorflow' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
