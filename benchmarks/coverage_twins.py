"""`linear` and `lasso` in NumPy, fitted on all of a study's splits at once.

A split is a row of 0/1 weights, so its inner folds are more rows of the same batch. They differ
from the real methods in their solver, in scaling features once per study, and in the
lasso's details: it has its own grid of penalties and counts each visit in full.
`coverage.py --twins` measures the gap.
"""

import numpy as np
from scipy.special import expit, logit

FOLDS = 5

Models = tuple[np.ndarray, np.ndarray]
"""Coefficients for each split, and for a number the variance of its noise."""

_PENALTIES, _SWEEPS, _PATIENCE = 20, 2, 3


class Design:
    """Features after a column of ones, with their products, which give all Hessians at once."""

    def __init__(self, x: np.ndarray, y: np.ndarray, binary: bool) -> None:
        self.x = np.column_stack([np.ones(len(x)), x]).astype(np.float32)
        self.y, self.binary = y.astype(np.float32), binary
        self.products = (self.x[:, :, None] * self.x[:, None, :]).reshape(len(x), -1)

    def start(self, rows: np.ndarray) -> np.ndarray:
        """The model with no features, for each row of weights."""
        beta = np.zeros((len(rows), self.x.shape[1]), np.float32)
        mean = rows @ self.y / rows.sum(axis=1)
        beta[:, 0] = logit(mean.clip(1e-3, 1 - 1e-3)) if self.binary else mean
        return beta

    def quadratic(self, beta: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log likelihood's gradient and curvature."""
        mean = beta @ self.x.T
        if self.binary:
            mean = 0.5 + 0.5 * np.tanh(mean / 2)
        curvature = rows * mean * (1 - mean) if self.binary else rows
        hessian = (curvature @ self.products).reshape(*beta.shape, -1)
        return (rows * (self.y - mean)) @ self.x, hessian

    def loss(self, beta: np.ndarray, rows: np.ndarray) -> np.ndarray:
        eta = beta @ self.x.T
        if self.binary:
            each = np.log1p(np.exp(-abs(eta))) + np.maximum(eta, 0) - self.y * eta
        else:
            each = (eta - self.y) ** 2
        return (each * rows).sum(axis=1) / rows.sum(axis=1)

    def lasso_step(self, beta: np.ndarray, rows: np.ndarray, penalty: np.ndarray) -> np.ndarray:
        """One proximal Newton step, by coordinate descent."""
        gradient, hessian = self.quadratic(beta, rows)
        gradient, hessian, beta = gradient.T.copy(), hessian.T.copy(), beta.T.copy()
        for j in [*range(len(beta))] * _SWEEPS + [0]:
            pull = gradient[j] + hessian[j, j] * beta[j]
            if j:
                pull -= np.minimum(np.maximum(pull, -penalty), penalty)
            new = pull / (hessian[j, j] + 1e-9)
            gradient -= hessian[j] * (new - beta[j])
            beta[j] = new
        return beta.T


def linear(design: Design, train: np.ndarray) -> Models:
    if not design.binary:
        return _evidence_ridge(design, train)
    beta = design.start(train)
    prior = np.diag(np.arange(beta.shape[1]) > 0)
    for _ in range(20):
        gradient, hessian = design.quadratic(beta, train)
        step = np.linalg.solve(hessian + prior, (gradient - beta @ prior)[..., None])[..., 0]
        beta += step / np.maximum(1, abs(step).max(axis=1, keepdims=True))
        if abs(step).max() < 1e-2:
            break
    return beta, np.zeros(len(beta))


def _evidence_ridge(design: Design, train: np.ndarray) -> Models:
    """MacKay's updates of the noise and the prior, on the eigenvectors of the centred features."""
    n, empty = train.sum(axis=1), design.start(train)
    gradient, hessian = design.quadratic(empty, train)
    centre = hessian[:, 0, 1:] / n[:, None]
    values, vectors = np.linalg.eigh(hessian[:, 1:, 1:] - centre[..., None] * hessian[:, :1, 1:])
    along, total = np.einsum("sij,si->sj", vectors, gradient[:, 1:]), n * design.loss(empty, train)
    noise, prior = total / n, total / n
    for _ in range(60):
        shrunk = values + (noise / prior)[:, None]
        weights, used = along / shrunk, (values / shrunk).sum(axis=1)
        noise = (total - (weights * (2 * along - values * weights)).sum(axis=1)) / (n - used)
        prior = ((weights**2).sum(axis=1) + 2e-6) / (used + 2e-6)
    weights = np.einsum("sij,sj->si", vectors, weights)
    return np.column_stack([empty[:, 0] - (centre * weights).sum(axis=1), weights]), noise


def lasso(design: Design, train: np.ndarray, part: np.ndarray) -> Models:
    """`part` (splits, rows) is the inner fold that holds each training row out."""
    splits = len(train)
    held = (train * (part == np.arange(FOLDS)[:, None, None])).reshape(FOLDS * splits, -1)
    rows = np.vstack([train, np.tile(train, (FOLDS, 1)) - held])
    beta = design.start(rows)
    emptying = np.tile(abs(design.quadratic(beta[:splits], train)[0][:, 1:]).max(axis=1), FOLDS + 1)
    if design.binary:
        penalties = emptying / np.geomspace(1, 300, _PENALTIES)[:, None]
    else:
        share = rows.sum(axis=1) / np.tile(train.sum(axis=1), FOLDS + 1)
        penalties = share * emptying / np.geomspace(1, 1000, 100)[::4, None]
    penalties = penalties.astype(np.float32) * np.float32(1 + 1e-4)
    path, losses = [], []
    for penalty in penalties:
        beta = design.lasso_step(beta, rows, penalty)
        path.append(beta[:splits])
        losses.append(design.loss(beta[splits:], held).reshape(FOLDS, -1).mean(axis=0))
        best = np.nan_to_num(losses, nan=np.inf).argmin(axis=0)
        if best.max() < len(losses) - _PATIENCE:
            break
    chosen = best, np.arange(splits)
    beta = design.lasso_step(np.array(path)[chosen], train, penalties[chosen])
    return beta, np.array(losses)[chosen]


def predict(beta: np.ndarray, x: np.ndarray, binary: bool) -> np.ndarray:
    """(splits, rows)."""
    eta = beta[:, :1].astype(float) + beta[:, 1:].astype(float) @ x.T
    return expit(eta) if binary else eta
