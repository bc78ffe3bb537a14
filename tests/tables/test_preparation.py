import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from varsure.tables.preparation import Preparation


def test_numbers_are_prepared_as_scikit_learn_prepares_them():
    rng = np.random.default_rng(0)
    x = np.where(rng.random((50, 3)) < 0.2, np.nan, rng.lognormal(size=(50, 3)))
    table = pd.DataFrame(x, columns=list("abc"))
    reference = make_pipeline(SimpleImputer(strategy="median"), StandardScaler()).fit(x[:30])
    prepared = Preparation.fit(table[:30]).transform(table[30:])
    np.testing.assert_allclose(prepared, reference.transform(x[30:]), rtol=1e-12)


def test_two_levels_are_prepared_like_zero_and_one():
    labels = pd.Categorical(["no", "yes", None, "no"])
    table = pd.DataFrame({"a": labels, "b": [0, 1, np.nan, 0]})
    x = Preparation.fit(table).transform(table)
    assert x[:, 0].tolist() == x[:, 1].tolist()


def test_many_levels_share_unit_variance_and_an_unseen_one_sits_at_their_centre():
    table = pd.DataFrame({"a": pd.Categorical([*"aaaaabbbc", "unseen"])})
    x = Preparation.fit(table[:9]).transform(table)
    assert x.shape == (10, 3)
    assert np.isclose(x[:9].var(axis=0).sum(), 1)
    np.testing.assert_allclose(x[9], 0, atol=1e-15)


def test_a_feature_that_never_varied_in_training_stays_at_zero():
    table = pd.DataFrame(
        {
            "constant": [0.1, 0.1, 0.1, 5000],
            "absent": [np.nan, np.nan, np.nan, 5000],
            "no level": pd.Categorical([None, None, None, "a"]),
        }
    )
    np.testing.assert_allclose(Preparation.fit(table[:3]).transform(table), 0, atol=1e-15)
