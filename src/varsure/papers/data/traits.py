"""Generated problems of two classes that differ only in the traits that are asked for."""

import numpy as np
from scipy.special import expit

__all__ = ["draw_with_traits"]

_GROUPS, _GROUP_SIZE, _CORRELATION = 5, 4, 0.7
_WEIGHTS = np.array([1.0, -0.8, 0.65, -0.5, 0.4, 0.3, -0.25, 0.2])
_NOISE_INPUT = 9
_SIGNAL_SD = 3.0
_SCALING_ROWS = 20_000


def draw_with_traits(
    rows: int, seed: int, correlated: bool, noise_varies: bool, curved: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Standard normal inputs (rows, 20), and labels (rows,) with log odds signal / noise.

    The signal rests on the first 8 inputs, and has an sd of 3 whatever the traits. The noise is 1,
    or exp(x10) if it varies. Inputs whose numbers differ by a multiple of 5 may be `correlated`.
    """
    rng = np.random.default_rng(seed)
    x = _inputs(rows, rng, correlated)
    spread = _signal(_inputs(_SCALING_ROWS, np.random.default_rng(0), correlated), curved).std()
    noise = np.exp(x[:, _NOISE_INPUT]) if noise_varies else 1
    log_odds = _SIGNAL_SD * _signal(x, curved) / spread / noise
    return x, (rng.uniform(size=rows) < expit(log_odds)).astype(int)


def _inputs(rows: int, rng: np.random.Generator, correlated: bool) -> np.ndarray:
    shared = np.tile(rng.normal(size=(rows, _GROUPS)), _GROUP_SIZE)
    correlation = _CORRELATION if correlated else 0
    return np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * rng.normal(size=shared.shape)


def _signal(x: np.ndarray, curved: bool) -> np.ndarray:
    linear = x[:, : len(_WEIGHTS)] @ _WEIGHTS
    return linear + x[:, 0] * x[:, 1] + 0.5 * (x[:, 2] ** 2 - 1) if curved else linear
