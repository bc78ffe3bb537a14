"""Find a mode of the hyperparameters' posterior: exactly, or by FIC on a long table."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import minimize

from varsure.core.extras import require
from varsure.methods.gp.algebra.ep import Sites
from varsure.methods.gp.algebra.inputs import Inputs
from varsure.methods.gp.algebra.kernel import NOISE, Kernel, theta_bounds
from varsure.methods.gp.model.evidence import Evidence, evidence_for
from varsure.methods.gp.model.full import FullModel

__all__ = ["Optimiser", "kernel_of", "posterior_mode"]

POLISH_ITERATIONS = 8
UNEXPLAINED = 0.002
"""FIC adds inducing points until they leave this share of the noise variance unexplained."""


def kernel_of(given: Any) -> Kernel:
    """Wrap a GPflow kernel or its name. The default, by name, has closed forms and no GPflow."""
    if given == "SquaredExponential":
        return Kernel()
    from varsure.methods.gp.model.gpflow_models import GPflowKernel

    return GPflowKernel(given)


def posterior_mode(evidence: Evidence, theta: np.ndarray, steps: int) -> tuple[FullModel, float]:
    """The model at the mode uphill from `theta`, and the log posterior there."""
    extra = evidence.prior.mode[len(theta) :]
    bounds = np.vstack([theta_bounds(len(theta) - 2), np.add.outer(extra, [-10, 10])])
    # Each entry of `theta` takes its value from its owner: itself, or the first that is shared.
    owners = np.where(evidence.shared, evidence.shared.argmax(), np.arange(len(bounds)))
    entries, place = np.unique(owners[evidence.free], return_inverse=True)

    def unfolded(free: np.ndarray) -> np.ndarray:
        theta = evidence.prior.mode.copy()
        theta[evidence.free] = free[place]
        return theta

    def loss(free: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = evidence.log_posterior(unfolded(free))
        return -value, -np.bincount(place, gradient[evidence.free])

    # SciPy's tolerance is relative to the loss, which grows with rows and columns.
    ftol = max(0.05 / (len(evidence.y) + 3 * len(entries)), 1e-5)
    options = {"ftol": ftol, "maxiter": steps, "maxcor": 30}
    start, limits = np.append(theta, extra)[entries], bounds[entries]
    result = minimize(loss, start, method="L-BFGS-B", jac=True, bounds=limits, options=options)
    return evidence.model_at(unfolded(result.x)), -float(result.fun)


@dataclass(frozen=True)
class Optimiser:
    binary: bool
    kernel: Kernel
    exact: bool
    most: int
    """The most inducing points."""
    shared: tuple[int, ...] = ()
    """The columns that have one length-scale between them."""
    off: tuple[int, ...] = ()
    """A classifier's columns that do nothing by default. In regression all are such."""
    by_gpflow: bool = False
    """Whether GPflow serves even the default kernel."""

    def fit(
        self, x: np.ndarray, y: np.ndarray, theta: np.ndarray, sites: Sites | None
    ) -> tuple[FullModel, float]:
        """The mode uphill from `theta`, and the log posterior there."""
        inputs = Inputs(x, kernel=self.kernel)
        if self.exact:
            return self._optimise(inputs, y, theta, sites, 100)
        # Good inducing points depend on the length-scales, so a rough fit comes first.
        rough, _ = self._optimise(inputs.sparse(theta, self.most // 2, 0), y, theta, sites, 25)
        return self._optimise(self._sparse(x, rough.theta), y, rough.theta, rough.sites, 50)

    def polish(self, x: np.ndarray, y: np.ndarray, theta: np.ndarray) -> FullModel:
        return self._optimise(self._sparse(x, theta), y, theta, None, POLISH_ITERATIONS)[0]

    def _sparse(self, x: np.ndarray, theta: np.ndarray) -> Inputs:
        tolerance = UNEXPLAINED * np.exp(theta[NOISE])
        return Inputs(x, kernel=self.kernel).sparse(theta, self.most, tolerance)

    def _optimise(
        self, inputs: Inputs, y: np.ndarray, theta: np.ndarray, sites: Sites | None, steps: int
    ) -> tuple[FullModel, float]:
        evidence = evidence_for(inputs, y, self.binary, sites)
        off = np.array(self.off if self.binary else range(inputs.x.shape[1]), dtype=int)
        evidence.prior = evidence.prior.switched_off(off)
        evidence.share(np.array(self.shared, dtype=int))
        if self.by_gpflow or type(self.kernel) is not Kernel:
            require("GPflow", "This kernel or engine")
            from varsure.methods.gp.model.gpflow_models import GPflowEvidence

            return posterior_mode(GPflowEvidence(evidence, self.kernel), theta, steps)
        model, height = posterior_mode(evidence, theta, steps)
        again = partial(replace(self, by_gpflow=True)._optimise, inputs, y, theta, sites, steps)
        return replace(model, by_gpflow=again), height
