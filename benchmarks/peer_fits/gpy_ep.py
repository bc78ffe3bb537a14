"""GPy's EP classifier with varsure's kernel, constant mean, priors and starting point."""

from typing import Any

import GPy
import numpy as np
from exchange import serve
from paramz.transformations import Exponent

ROUNDS = 20
SETTLED = 0.05
"""The gain in log posterior, in nats, at which varsure's optimiser stops too."""
LOOSE_FACTOR = SETTLED / 500 / np.finfo(float).eps
"""L-BFGS-B's `factr` for the relative tolerance that varsure uses on about 500 rows."""
EP_OPTIONS = {
    "defaults": {},
    "tuned": {"ep_mode": "nested", "parallel_updates": True, "delta": 0.8},
    "fixed": {"epsilon": 1e-16},
}


def fit(
    x: np.ndarray,
    y: np.ndarray,
    x_test: np.ndarray,
    theta: np.ndarray,
    spreads: np.ndarray,
    offset: float,
    mode: str,
) -> dict[str, Any]:
    """`mode` is a key of `EP_OPTIONS`. With `fixed`, `theta` is left alone."""
    np.random.seed(0)  # noqa: NPY002
    kernel = GPy.kern.RBF(x.shape[1], np.exp(theta[0]), np.exp(theta[2:]), ARD=True)
    mean = GPy.mappings.Constant(x.shape[1], 1, offset)
    mean.fix()
    ep = GPy.inference.latent_function_inference.EP(**EP_OPTIONS[mode])
    model = GPy.models.GPClassification(
        x, y[:, None], kernel, mean_function=mean, inference_method=ep
    )
    if mode != "fixed":
        for entry, parameter in ((0, kernel.variance), (2, kernel.lengthscale)):
            parameter.set_prior(GPy.priors.LogGaussian(theta[entry], spreads[entry]), warning=False)
            parameter.constrain(Exponent(), warning=False)
    if mode == "defaults":
        alternate(model)
    elif mode == "tuned":
        model.optimize(GPy.inference.optimization.opt_lbfgsb(bfgs_factor=LOOSE_FACTOR))
    latent_mean, latent_variance = model.predict_noiseless(x_test)
    return {
        "probability": model.predict(x_test)[0][:, 0],
        "mean": latent_mean[:, 0],
        "variance": latent_variance[:, 0],
        "log_evidence": float(np.squeeze(model.log_likelihood())),
        "theta": np.log([*kernel.variance.values, 1.0, *kernel.lengthscale.values]),
    }


def alternate(model: Any) -> None:
    """By default GPy optimises with EP's sites held, so rounds repeat until they gain no more."""
    for _ in range(ROUNDS):
        before = float(np.squeeze(model.objective_function()))
        model.optimize()
        model.inference_method.on_optimization_start()
        model.parameters_changed()
        if before - float(np.squeeze(model.objective_function())) < SETTLED:
            break


if __name__ == "__main__":
    serve(fit)
