"""Simulated studies: the test predictions of `linear` and `lasso`, and their true scores."""

import pickle
import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import coverage_twins as twins
import numpy as np
from scipy.optimize import brentq
from scipy.spatial.distance import cdist
from scipy.special import expit

from varsure.evaluation.scoring import metrics, scorer
from varsure.outcomes import Outcome, outcome_with
from varsure.outcomes.cases import Cases, Prediction

Study = dict[str, Any]

FEATURES, SPLITS, TEST_FRACTION = 20, 20, 0.2
METHODS = ("linear", "lasso")
_EFFECTS = np.r_[5:0:-1, np.zeros(FEATURES - 5)] / np.sqrt(55)
_NEW_PATIENTS, _FEWEST_EVENTS, _MOST_VISITS = 3000, 5, 5


@dataclass(frozen=True)
class Cell:
    patients: int
    events: int | None
    """Patients with the event, on average. None for a numeric outcome."""
    best: float
    """The AUC or R² of the true model. At an AUC of 1, one feature separates the classes."""
    grouped: bool = False
    """A patient has 1 to 5 visits, which share the outcome and most of the features' variance."""
    exact: bool = False
    """Every study has just that many events."""

    @property
    def name(self) -> str:
        return "_".join(map(str, vars(self).values()))

    @property
    def outcome(self) -> Outcome:
        return outcome_with(("no", "yes") if self.events else ())

    def draw(
        self, rng: np.random.Generator, patients: int, exact: bool = False
    ) -> tuple[np.ndarray, ...]:
        """Features, outcome and patient of each row."""
        x = rng.standard_normal((patients, FEATURES))
        if not self.events:
            noise = rng.standard_normal(patients)
            y = np.sqrt(self.best) * x @ _EFFECTS + np.sqrt(1 - self.best) * noise
        elif self.best == 1:
            y = (rng.permutation(patients) < patients * self.events / self.patients).astype(int)
            x[:, 0] += 10 * y
        else:
            slope, intercept = _logistic_model(self.events / self.patients, self.best)
            latent = intercept + slope * x @ _EFFECTS + rng.logistic(size=patients)
            y = (latent >= np.sort(latent)[-self.events] if exact else latent > 0).astype(int)
            if y.sum() < _FEWEST_EVENTS:
                return self.draw(rng, patients)
        if not self.grouped:
            return x, y, np.arange(patients)
        patient = np.repeat(np.arange(patients), rng.integers(_MOST_VISITS, size=patients) + 1)
        visits = x[patient] + 0.4 * rng.standard_normal((len(patient), FEATURES))
        return visits, y[patient], patient


@cache
def _logistic_model(prevalence: float, auc: float) -> tuple[float, float]:
    z = np.linspace(-6, 6, 4001)
    mass = np.exp(-(z**2) / 2) / np.exp(-(z**2) / 2).sum()
    scored = metrics.auc_roc(np.repeat([1, 0], len(z)), np.tile(z, 2))

    def intercept(slope: float) -> float:
        return brentq(lambda a: mass @ expit(a + slope * z) - prevalence, -200, 200)

    def gap(slope: float) -> float:
        risk = expit(intercept(slope) + slope * z)
        return scored(np.r_[mass * risk, mass * (1 - risk)][None])[0] - auc

    slope = brentq(gap, 0, 30) if auc > 0.5 else 0.0
    return slope, intercept(slope)


def deal(
    cell: Cell, y: np.ndarray, patient: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each split's test rows and inner folds, by patient and in proportion to the classes."""
    stratum = (
        y[np.unique(patient, return_index=True)[1]] if cell.events else np.zeros(cell.patients)
    )
    place = (stratum + rng.random((SPLITS, cell.patients))).argsort(axis=1).argsort(axis=1)
    size = np.where(stratum == 1, stratum.sum(), len(stratum) - stratum.sum())
    test = place - (stratum == 1) * (len(stratum) - size) < np.rint(TEST_FRACTION * size)
    return test[:, patient], (place % twins.FOLDS)[:, patient]


def fit(
    cell: Cell, x: np.ndarray, y: np.ndarray, test: np.ndarray, part: np.ndarray
) -> dict[str, twins.Models]:
    design, train = twins.Design(x, y, bool(cell.events)), (~test).astype(np.float32)
    return {"linear": twins.linear(design, train), "lasso": twins.lasso(design, train, part)}


def cases(cell: Cell, y: np.ndarray, value: np.ndarray, noise: np.ndarray) -> Cases:
    return cell.outcome.cases(y, Prediction(value, cell.outcome.uncertainty(value, noise), None))


def generator(cell: Cell, seed: int) -> np.random.Generator:
    return np.random.default_rng([zlib.crc32(cell.name.encode()), seed])


def simulate(cell: Cell, seed: int) -> Study:
    """One study. `new` holds the scores on new patients of its first two splits' models."""
    rng = generator(cell, seed)
    x, y, patient = cell.draw(rng, cell.patients, cell.exact)
    new_x, new_y, _ = cell.draw(rng, _NEW_PATIENTS)
    centre, scale = x.mean(axis=0), x.std(axis=0)
    x, new_x = (x - centre) / scale, (new_x - centre) / scale
    test, part = deal(cell, y, patient, rng)
    split, row = np.nonzero(test)
    study = {
        "split": split.astype(np.int8),
        "row": row.astype(np.int16),
        "y": y,
        "patient": patient,
    }
    for method, (beta, noise) in fit(cell, x, y, test, part).items():
        new = []
        for k, value in enumerate(twins.predict(beta[:2], new_x, cell.events)):
            scores = scorer(
                cell.outcome, cases(cell, new_y, value, np.full(len(value), noise[k]))
            ).scores()
            with np.errstate(divide="ignore", invalid="ignore"):
                new.append({name: f(np.ones((1, len(value))))[0] for name, f in scores.items()})
        value = twins.predict(beta, x, cell.events)[test]
        study[method] = {"value": value, "noise": noise, "new": new}
    return study


def rivals(cell: Cell, seed: int, study: Study) -> list[np.ndarray]:
    """Six more methods' test predictions, as unlike each other as cheap methods can be."""
    x, y, _ = cell.draw(generator(cell, seed), cell.patients, cell.exact)
    tested = study["split"], study["row"]
    train = np.ones((SPLITS, len(y)))
    train[tested] = 0
    residual = train * (y - (train @ y / train.sum(axis=1))[:, None])

    def best_of(columns: np.ndarray) -> np.ndarray:
        gain = residual @ columns
        best = abs(gain).argmax(axis=1)
        return (columns[:, best] * np.sign(gain[np.arange(SPLITS), best])).T

    def smoother(columns: np.ndarray) -> np.ndarray:
        return residual @ np.exp(-cdist(columns, columns, "sqeuclidean") / columns.shape[1] * 2)

    every = [best_of(x), best_of(x > 2), best_of(x[:, 1:] * x[:, :-1]), residual @ x @ x.T]
    return [each[tested] for each in (*every, smoother(x), smoother(x[:, :3]))]


def studies(cell: Cell, seeds: range, folder: Path) -> list[Study]:
    """Simulated once, and then read from `folder`."""
    path = folder / f"{cell.name}_{seeds.start}_{seeds.stop}.pickle"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps([simulate(cell, seed) for seed in seeds]))
    return pickle.loads(path.read_bytes())
