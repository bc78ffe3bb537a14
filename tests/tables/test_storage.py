import numpy as np
import pandas as pd

from varsure.tables.splitting import make_fold
from varsure.tables.storage import load_dataset_file, load_folds, save_dataset, save_folds


def test_a_dataset_comes_back_whole_and_saves_to_the_same_bytes(clinic, load, tmp_path):
    dataset = load(clinic, test=clinic.head(20), subgroup="site")
    save_dataset(dataset, tmp_path / "a")
    back = load_dataset_file(tmp_path / "a")
    pd.testing.assert_frame_equal(back.features, dataset.features, check_exact=True)
    pd.testing.assert_series_equal(back.ids, dataset.ids)
    pd.testing.assert_series_equal(back.subgroup, dataset.subgroup)
    for name in ("y", "patients", "external", "outcome", "target", "reading"):
        np.testing.assert_equal(getattr(back, name), getattr(dataset, name))
    save_dataset(back, tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_folds_come_back_whole_and_in_order(clinic, load, tmp_path):
    dataset = load(clinic)
    given = ["age"], [["age", "site"]], {"age": 3}, [(9, ["marker", "cells"])]
    folds = [make_fold(dataset, k, k + 1, 0.2, *given) for k in range(-1, 11)]
    save_folds(folds, tmp_path / "a")
    for (fold, preparation), back in zip(folds, load_folds(tmp_path / "a"), strict=True):
        for name, value in vars(fold).items():
            same = pd.testing.assert_frame_equal if "table" in name else np.testing.assert_equal
            kept = getattr(back[0], name)
            same(*(vars(each) if name == "prices" else each for each in (kept, value)))
        assert back[1] == preparation
        assert back[0].together == ((0, 3),)
