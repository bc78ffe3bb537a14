import gpflow
import numpy as np
import pytest
import tensorflow as tf

from varsure.projection.models import EPClassifier, GPRegression


def model_of(evidence, theta):
    return (EPClassifier if evidence.link.probit else GPRegression)(evidence, theta)


def loss_and_gradient(loss, variables):
    with tf.GradientTape() as tape:
        value = loss()
    return np.hstack([value, *tape.gradient(value, variables)])


@pytest.mark.parametrize("sparse", [False, True])
def test_regression_agrees_with_gpflows_gpr_and_gprfitc(small_evidence, sparse):
    evidence, theta = small_evidence(False, sparse)
    ours, x = GPRegression(evidence, theta), evidence.inputs.x
    parts = {"data": (x, evidence.targets[:, None]), "kernel": ours.kernel}
    with gpflow.config.as_context(gpflow.config.Config(jitter=2e-8)):
        if sparse:
            parts["inducing_variable"] = evidence.inputs.inducing
        kind = gpflow.models.GPRFITC if sparse else gpflow.models.GPR
        plain = kind(**parts, likelihood=ours.likelihood)
        both = [
            loss_and_gradient(model.maximum_log_likelihood_objective, ours.trainable_variables)
            for model in (ours, plain)
        ]
        np.testing.assert_allclose(*both, atol=1e-6)
        expected = np.array(plain.predict_y(x + 0.3))
        covariance = plain.predict_f(x + 0.3, full_cov=True)[1]
    np.testing.assert_allclose(ours.predict_y(x + 0.3), expected, atol=1e-6)
    np.testing.assert_allclose(ours.predict_f(x + 0.3, full_cov=True)[1], covariance, atol=1e-6)
    np.testing.assert_allclose(ours.fitted().predictor()(x + 0.3), expected[..., 0], atol=1e-6)


@pytest.mark.parametrize(("binary", "shared"), [(False, []), (True, []), (True, [0, 2])])
def test_the_quick_optimiser_finds_the_mode_of_gpflows_own_loss(small_evidence, binary, shared):
    evidence, theta = small_evidence(binary, False)
    evidence.share(np.array(shared, dtype=int))
    quick, plain = model_of(evidence, theta), model_of(evidence, theta)
    height = quick.optimise()
    result = gpflow.optimizers.Scipy().minimize(
        plain.training_loss, plain.trainable_variables, compile=False, tol=1e-5
    )
    assert height == pytest.approx(float(quick.log_posterior_density()), abs=1e-5)
    assert height == pytest.approx(-result.fun, abs=0.1)
    assert len(set(quick.kernel.lengthscales.numpy())) == (2 if shared else 3)


def test_the_classifier_predicts_alike_in_gpflow_and_numpy(small_evidence):
    evidence, theta = small_evidence(True, False)
    model, x = EPClassifier(evidence, theta), evidence.inputs.x + 0.3
    fitted = model.fitted()
    expected = fitted.link(*fitted.predictor()(x))
    np.testing.assert_allclose(np.array(model.predict_y(x))[..., 0], expected, atol=1e-7)
