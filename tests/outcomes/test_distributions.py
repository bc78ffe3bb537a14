import numpy as np
import pytest
from scipy import stats

from varsure.outcomes import outcome_of
from varsure.outcomes.cases import Prediction
from varsure.outcomes.distributions import SHAPES

FROZEN = {
    "gaussian": lambda mean, sd: stats.norm(mean, sd),
    "laplace": lambda mean, sd: stats.laplace(mean, sd / np.sqrt(2)),
    "student_t": lambda mean, sd: stats.t(4, mean, sd / np.sqrt(2)),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_number_is_scored_by_the_methods_own_distribution(shape):
    rng = np.random.default_rng(0)
    mean, sd = rng.normal(size=500), rng.uniform(0.5, 3, 500)
    truth = FROZEN[shape](mean, sd)
    np.testing.assert_allclose(truth.var(), sd**2)
    y, outcome = truth.rvs(random_state=rng), outcome_of("regression")
    cases = outcome.cases(y, Prediction(mean, sd**2, None, SHAPES[shape](mean, sd**2)))
    np.testing.assert_allclose(outcome.log_density(cases), truth.logpdf(y))
    for level in (0.1, 0.5, 0.95):
        low, high = truth.interval(level)
        np.testing.assert_array_equal(outcome.covered(cases, level), (low <= y) & (y <= high))
