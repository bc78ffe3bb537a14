import numpy as np
import pytest

from varsure.evaluation.chance import EVIDENCE_NEEDED, evidence


def study_evidence(rng, splits, signal, rows=150):
    """The better of two cheap methods on overlapping splits: all features, and the best one."""
    x = rng.normal(size=(rows, 10))
    y = (signal * x[:, 0] + rng.logistic(size=rows) > 0).astype(int)
    tested, scores = [], []
    for _ in range(splits):
        test, train = np.split(rng.permutation(rows), [rows // 5])
        weights = x[train].T @ (y[train] - y[train].mean())
        best = abs(weights).argmax()
        tested.append(test)
        scores.append([x[test] @ weights, x[test, best] * weights[best]])
    patients, split = np.concatenate(tested), np.repeat(np.arange(splits), rows // 5)
    return max(evidence(y[patients], s, split, patients) for s in np.hstack(scores))


@pytest.mark.parametrize("splits", [2, 20])
def test_noise_almost_never_beats_chance_and_a_clear_signal_nearly_always_does(splits):
    rng = np.random.default_rng(splits)
    assert sum(study_evidence(rng, splits, 0) >= EVIDENCE_NEEDED for _ in range(100)) <= 2
    assert sum(study_evidence(rng, splits, 3) >= EVIDENCE_NEEDED for _ in range(20)) >= 19


def test_a_few_patients_called_rightly_again_and_again_are_no_evidence():
    patients, splits = np.tile(np.arange(8), 20), np.repeat(np.arange(20), 8)
    y = patients % 2
    assert evidence(y, y * 1.0, splits, patients) == pytest.approx(np.sqrt(8))


def test_a_constant_per_split_is_no_evidence_even_if_it_follows_the_outcome():
    splits = np.repeat(np.arange(10), 30)
    y = splits + np.random.default_rng(0).normal(size=300)
    assert evidence(y, splits * 1.0, splits, np.arange(300)) == 0
