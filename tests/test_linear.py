from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from varsure.data.generated import generated_fold
from varsure.linear import predict


def test_the_binary_reference_is_default_logistic_regression():
    fold, _ = generated_fold("syn3", 0, 0, 200, 50)
    expected = LogisticRegression().fit(fold.x_train, fold.y_train).predict_proba(fold.x_test)
    np.testing.assert_allclose(predict(fold).value, expected[:, 1])


def test_the_regression_variance_is_calibrated_in_any_unit():
    fold, _ = generated_fold("friedman", 0, 0, 500, 2000)
    for unit in (1e-6, 1e6):
        prediction = predict(replace(fold, y_train=fold.y_train * unit))
        scores = (fold.y_test * unit - prediction.value) / np.sqrt(prediction.uncertainty)
        assert 0.9 < scores.std() < 1.1
