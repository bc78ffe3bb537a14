import pytest

from varsure.fitting.assembling import project
from varsure.fitting.training import Training


@pytest.fixture(scope="session")
def plain():
    """(model, training): every basis of the given parts, fitted to the outcomes themselves."""

    def fitted(table, y, likelihood, patients=None, weights=None, parts=(), **more):
        training = Training.of(table, y, likelihood, patients, weights, 2, 0, **more)
        own, features = training.basis_table, range(table.shape[1])
        singles, pairs = [(f,) for f in features], [(a, b) for b in features for a in range(b)]
        bases = [*own.linear_terms]
        for part in parts:
            bases += own.bases(part, pairs if part == "product" else singles)
        listed = [line.features[0] for line in own.linear_terms]
        return project(own, listed, bases, likelihood, training.sample), training

    return fitted
