import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from varsure.invase.masks import gates_of, selected_features, selection_rows

seeded = settings(derandomize=True, max_examples=25, deadline=None)
features = st.integers(0, 5)


@seeded
@given(together=st.lists(st.tuples(features, features), max_size=4), keep=st.sets(features))
def test_gates_are_the_connected_sets_of_features(toy_fold, together, keep):
    gates = gates_of(toy_fold(features=6, together=tuple(together), keep=tuple(keep)))
    joined = np.zeros((6, 6))
    for pair in together:
        joined[pair] = 1
    count, component = connected_components(joined, directed=False)
    assert len(gates) == count
    assert np.array_equal(gates.of_feature, component)
    assert set(np.flatnonzero(gates.kept)) == set(component[list(keep)])


@seeded
@given(width=st.integers(2, 40))
def test_masks_survive_the_selections_table(toy_fold, width):
    masks = np.random.default_rng(width).random((8, width)) < 0.2
    rows = selection_rows("m", toy_fold(rows=5, test_rows=3), masks[:5], masks[5:])
    assert np.array_equal(selected_features(rows, width), masks)
    assert np.array_equal(selected_features(rows[rows["role"] == "test"], width), masks[5:])
