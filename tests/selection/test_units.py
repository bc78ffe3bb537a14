import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from varsure.selection.units import Units
from varsure.tables.prices import Prices

features = st.lists(st.integers(0, 5), max_size=3)
OF_COLUMN = np.array([0, 1, 1, 2, 3, 4, 5, 5])


@settings(derandomize=True, max_examples=50, deadline=None)
@given(keep=features, together=st.lists(features, max_size=3), subset=features)
def test_units_are_the_connected_sets_of_features_and_kept_ones_stay(keep, together, subset):
    units, joined = Units.of(OF_COLUMN, Prices(np.arange(6.0)), keep, together), np.zeros((6, 6))
    for group in together:
        joined[np.ix_(group, group)] = 1
    count, component = connected_components(joined, directed=False)
    assert len(units) == count
    assert np.array_equal(units.of_feature, component)
    assert units.everything == set(component) - set(component[keep])
    chosen = units.everything & set(subset)
    held = [f for f in range(6) if component[f] in {*chosen, *component[keep]}]
    assert units.features(chosen) == held
    assert units.cost(chosen) == sum(held)
    assert units.columns(chosen).tolist() == [c for c, f in enumerate(OF_COLUMN) if f in held]
