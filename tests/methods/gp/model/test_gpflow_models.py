import pickle
import subprocess
import sys
from dataclasses import replace

import gpflow
import numpy as np
import pytest
import safetensors.numpy

from varsure.core.errors import InputError
from varsure.estimators.gp import GPProjection
from varsure.methods.gp.algebra.inputs import Inputs
from varsure.methods.gp.algebra.kernel import Kernel
from varsure.methods.gp.gp_job import run
from varsure.methods.gp.gp_settings import ProjectionSettings
from varsure.methods.gp.inference import predict
from varsure.methods.gp.model.evidence import Evidence
from varsure.methods.gp.model.gpflow_models import GPflowEvidence, GPflowKernel
from varsure.methods.gp.model.optimiser import posterior_mode
from varsure.methods.gp.projection.divergences import PosteriorDivergence
from varsure.tables.folds import FINAL

RNG = np.random.default_rng(0)
X = RNG.normal(size=(120, 3))
Y = abs(X[:, 0]) + X[:, 2] + 0.1 * RNG.normal(size=120)


@pytest.fixture(scope="module")
def default():
    return GPflowKernel("SquaredExponential")


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("binary", [False, True])
def test_the_closed_forms_equal_gpflows_likelihood_and_gradient(
    small_evidence, default, binary, sparse
):
    closed, theta = small_evidence(binary, sparse)
    taped = GPflowEvidence(small_evidence(binary, sparse)[0], default)
    assert isinstance(taped.model(theta), gpflow.models.GPRFITC if sparse else gpflow.models.GPR)
    both = [np.hstack(evidence.log_likelihood(theta)) for evidence in (closed, taped)]
    np.testing.assert_allclose(*both, atol=1e-6)


@pytest.mark.parametrize(("binary", "shared"), [(False, []), (True, [0, 2])])
def test_both_paths_reach_the_same_mode(small_evidence, default, binary, shared):
    (closed, theta), (plain, _) = small_evidence(binary, False), small_evidence(binary, False)
    for evidence in closed, plain:
        evidence.share(np.array(shared, dtype=int))
    ours, height = posterior_mode(closed, theta, 100)
    theirs, _ = posterior_mode(GPflowEvidence(plain, default), theta, 100)
    np.testing.assert_allclose(ours.theta, theirs.theta, atol=1e-4)
    assert height == pytest.approx(closed.log_posterior(ours.theta)[0])
    assert height > closed.log_posterior(theta)[0] + 1
    assert len(set(ours.theta[2:])) == (2 if shared else 3)


def test_the_closed_form_slopes_equal_gpflows(default):
    arguments = RNG.normal(size=(9, 5)), X[:9], X[9:14]
    for method in "slopes", "gradient":
        both = [getattr(kernel, method)(*arguments) for kernel in (Kernel(), default)]
        np.testing.assert_allclose(*both, atol=1e-10)


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("name", ["SquaredExponential", "Matern12", "Matern32", "Matern52"])
def test_likelihood_and_predictions_are_those_of_a_stock_gpflow_model(small_evidence, name, sparse):
    plain, theta = small_evidence(False, sparse)
    x, inducing = plain.inputs.x, plain.inputs.inducing
    kernel = getattr(gpflow.kernels, name)(np.exp(theta[0]), np.exp(theta[2:]))
    parts = (x, plain.sites.means[:, None]), kernel, *([inducing] if sparse else [])
    kind = gpflow.models.GPRFITC if sparse else gpflow.models.GPR
    stock = kind(*parts, noise_variance=np.exp(theta[1]))
    ours = plain if name == "SquaredExponential" else GPflowEvidence(plain, GPflowKernel(name))
    expected = float(stock.maximum_log_likelihood_objective())
    assert ours.log_likelihood(theta)[0] == pytest.approx(expected, abs=1e-3)
    predicted = ours.model_at(theta).predictor()(x + 0.3)
    np.testing.assert_allclose(predicted, np.array(stock.predict_y(x + 0.3))[..., 0], atol=1e-4)


@pytest.mark.parametrize(("binary", "sparse"), [(False, True), (True, False)])
def test_another_kernels_gradients_match_finite_differences(
    small_evidence, finite_differences, binary, sparse
):
    plain, theta = small_evidence(binary, sparse)
    evidence = GPflowEvidence(plain, GPflowKernel("RationalQuadratic"))
    theta = np.append(theta, 0.3)
    expected = finite_differences(lambda at: evidence.log_posterior(at)[0], theta)
    np.testing.assert_allclose(evidence.log_posterior(theta)[1], expected, atol=1e-5)
    divergence, columns = PosteriorDivergence(evidence.model_at(theta)), np.array([0, 2])
    expected = finite_differences(
        lambda at: divergence.value(divergence.submodel(columns, at)), theta[:4]
    )
    ours = divergence.value_and_gradient(divergence.submodel(columns, theta[:4]))[1]
    np.testing.assert_allclose(ours, expected, atol=1e-5)


def test_a_kernels_own_parameters_are_fitted_and_the_users_copy_is_left_alone():
    given = gpflow.kernels.RationalQuadratic(alpha=1.0)
    evidence = GPflowEvidence(Evidence(Inputs(X[:60]), Y[:60]), GPflowKernel(given))
    model, _ = posterior_mode(evidence, np.zeros(5), 100)
    assert abs(np.log(model.inputs.kernel.base.alpha.numpy())) > 0.2
    assert given.alpha.numpy() == pytest.approx(1)


@pytest.mark.parametrize(
    ("kernel", "y", "error"),
    [("Matern52", X[:, 0] + X[:, 2] > 0, 0.1), (gpflow.kernels.RationalQuadratic(), Y, 0.2)],
)
def test_another_kernel_fits_selects_and_predicts(kernel, y, error):
    model = GPProjection(kernel=kernel).fit(X[:80], y[:80])
    assert model.get_support(indices=True).tolist() == [0, 2]
    assert abs(1.0 * model.predict(X[80:]) - y[80:]).mean() <= error
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))


def test_a_saved_matern_model_predicts_the_same_without_tensorflow(table_fold, tmp_path):
    fold = table_fold(X, Y, 80)
    result = run([replace(fold, split=FINAL)], ProjectionSettings(kernel="Matern32"))
    model = result.models["gp_projected"]
    assert model.arrays["kernel"] == 1.5
    expected = predict(model, fold.x_test)
    arrays = safetensors.numpy.load(safetensors.numpy.save(model.arrays))
    (tmp_path / "case").write_bytes(pickle.dumps((replace(model, arrays=arrays), fold.x_test)))
    code = (
        "import pickle, sys; from varsure.methods.gp.inference import predict;"
        "p = predict(*pickle.load(open(sys.argv[1], 'rb')));"
        "assert 'tensorflow' not in sys.modules; print(*p.value, *p.uncertainty)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path / "case"])
    mean, variance = np.array(printed.split(), dtype=float).reshape(2, -1)
    np.testing.assert_array_equal([mean, variance], [expected.value, expected.uncertainty])
    assert np.median(abs(mean - fold.y_test)) < 0.12


@pytest.mark.parametrize(
    "kernel",
    [
        "matern",
        None,
        "Linear",
        gpflow.kernels.Matern52(lengthscales=[1.0, 2.0, 3.0]),
        gpflow.kernels.Matern52(active_dims=[1]),
        gpflow.kernels.Matern52() + gpflow.kernels.White(),
    ],
)
def test_a_kernel_that_cannot_serve_is_refused_with_the_fix(kernel):
    with pytest.raises(InputError, match="stationary GPflow kernel"):
        GPProjection(kernel=kernel).fit(X, Y)
