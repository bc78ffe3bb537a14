import numpy as np
import pytest

from varsure.evaluation.overlap import Overlap


def random_splits(rng, splits, patients=400):
    return rng.random((splits, patients)).argsort(axis=1) < patients // 5


def overlap_of(test):
    splits, patients = np.nonzero(test)
    return Overlap(patients, splits)


@pytest.mark.parametrize("splits", [1, 2, 20])
def test_reciprocity_is_that_of_counting_every_pair(splits):
    test = random_splits(np.random.default_rng(splits), splits)
    helped = test.T.astype(float) @ ~test
    counted = np.sum(helped * helped.T) / np.sum(helped**2)
    assert overlap_of(test).reciprocity == pytest.approx(counted, abs=0.03)


@pytest.mark.parametrize("test", [np.ones((5, 50)), np.eye(5).repeat(10, axis=1)])
def test_nobody_both_trains_and_tests_with_an_external_table_or_fresh_draws(test):
    assert overlap_of(test).reciprocity == 0


def test_probes_recover_the_variance_that_pairs_of_patients_add():
    rng = np.random.default_rng(0)
    test, pairs = random_splits(rng, 20), np.triu(rng.normal(size=(400, 400)), 1)
    part_in_score = (~test @ (pairs + pairs.T))[test]
    overlap, helped = overlap_of(test), test.T.astype(float) @ ~test
    changes = (np.array(list(overlap.probes(0))) - 1) @ part_in_score
    by_patient, _ = overlap.training_variance(changes, test_variance=np.sum(helped**2))
    assert by_patient / 2 == pytest.approx(np.sum(helped * helped.T), rel=0.35)


def test_probes_keep_the_total_weight():
    overlap = overlap_of(random_splits(np.random.default_rng(1), 3))
    probes = np.array(list(overlap.probes(0)))
    assert probes.mean(axis=1) == pytest.approx(np.ones(overlap.probe_count)) and probes.min() > 0
