"""Which splits tested which patients, and the chance in training that their overlap reveals.

A probe is a small change to the rows' weights that keeps their sum. A score's answer to it
measures how much the score depends on which model predicted a patient.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from varsure.core.seeds import derive_seed

__all__ = ["Overlap"]

_SWAPS = 40
_STEP = 0.25
_MOST_ADDED = 15.0
"""Training adds at most this multiple of the test variance, so four times an interval's width.
A method's random numbers pass for chance in training, and far overstate it."""


class Overlap:
    """It takes the patient and the split of each scored row. A test is a patient in a split."""

    def __init__(self, patients: ArrayLike, splits: ArrayLike) -> None:
        self.patient_of_row = np.unique(np.asarray(patients), return_inverse=True)[1]
        self._split_of_row = np.unique(np.asarray(splits), return_inverse=True)[1]
        self.splits = int(self._split_of_row.max()) + 1
        pairs = self.patient_of_row * self.splits + self._split_of_row
        tests, self._test_of_row = np.unique(pairs, return_inverse=True)
        self._patient_of_test = tests // self.splits
        self.times_tested = times = np.bincount(self._patient_of_test)
        self.retested = float(times @ (times - 1) / max(times.sum() * (self.splits - 1), 1))
        """The chance that another split tests a tested patient too: about the test fraction,
        1 for an external table and 0 for independent draws."""

    @property
    def reciprocity(self) -> float:
        """How often i helped predict j, given that j helped predict i.

        With A[i, j] splits that test i and train on j, it is E Σ A[i, j] A[j, i] / E Σ A[i, j]².
        When there is no signal, it is the share of a score's variance to add to a bootstrap's.
        """
        crossed = (self.splits - 1) * self.retested * (1 - self.retested)
        return crossed / (1 + crossed)

    @property
    def probe_count(self) -> int:
        return _SWAPS + self.splits if self.splits > 1 else 0

    def probes(self, seed: int) -> Iterator[np.ndarray]:
        """Weights moved at random among each patient's tests, then toward each split."""
        if self.splits == 1:
            return
        rng, patient = np.random.default_rng(derive_seed(seed, "probes")), self._patient_of_test
        for _ in range(_SWAPS):
            signs = np.where(rng.random(len(patient)) < 0.5, -_STEP, _STEP)
            signs -= (np.bincount(patient, signs) / self.times_tested)[patient]
            yield 1 + signs[self._test_of_row]
        for split in range(self.splits):
            inside = self._split_of_row == split
            yield 1 + _STEP * (inside - inside.mean())

    def training_variance(self, changes: np.ndarray, test_variance: float) -> tuple[float, float]:
        """The variance by patient and that by split, from a score's `changes` under the probes."""
        if not len(changes):
            return 0.0, 0.0
        swaps, by_split = np.split(np.nan_to_num(changes) / _STEP, [_SWAPS])
        return self._by_patient(swaps, test_variance), self._by_split(by_split, test_variance)

    def _by_patient(self, swaps: np.ndarray, test_variance: float) -> float:
        """A patient's part in the score varies between splits with who else was trained on.

        That variance, counted for each pair of a split that tested the patient and one that
        trained on them, is a jackknife's estimate of what training adds. Patients who are easy to
        predict also teach well, so the two parts move together and the smaller counts twice.
        """
        times = self.times_tested
        per_test = np.mean(swaps**2) / max((times - 1).sum(), 1)
        jackknife = float(per_test * (times @ (self.splits - times)))
        return min(jackknife + min(jackknife, test_variance), _MOST_ADDED * test_variance)

    def _by_split(self, changes: np.ndarray, test_variance: float) -> float:
        """The splits' spread beyond what their test rows explain, after Nadeau and Bengio."""
        times, trained = self.times_tested, 1 - self.retested
        explained = test_variance * trained * times.sum() / (times @ times)
        test_to_train = min(self.retested / trained, 1) if trained else 0
        excess = max(self.splits * changes.var(ddof=1) - explained, 0)
        return float(excess * (1 + self.splits * test_to_train))
