import numpy as np

from varsure.papers.data.generated import generated_dataset, generated_fold
from varsure.tables.folds import FINAL


def test_each_splits_fold_is_its_own_rows_of_the_dataset():
    seeds = {FINAL: 5, 0: 6, 1: 7}
    dataset = generated_dataset("friedman", seeds, 30, 10)
    fold, _ = generated_fold("friedman", 1, seeds[1], 30, 10)
    assert (len(dataset.y), fold.test_rows.tolist()) == (80, list(range(70, 80)))
    assert fold.y_test.tolist() == dataset.y[70:].tolist()
    np.testing.assert_allclose(fold.x_test * fold.scale + fold.centre, dataset.features[70:])
    final, _ = generated_fold("friedman", FINAL, seeds[FINAL], 30, 10)
    assert not np.isin([*final.train_rows, *final.test_rows], dataset.features.index).any()
