import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from varsure.methods.networks.masks import selected_features, selection_rows

seeded = settings(derandomize=True, max_examples=25, deadline=None)


@seeded
@given(width=st.integers(2, 40))
def test_masks_survive_the_selections_table(toy_fold, width):
    masks = np.random.default_rng(width).random((8, width)) < 0.2
    rows = selection_rows("m", toy_fold(rows=5, test_rows=3), masks[:5], masks[5:])
    assert np.array_equal(selected_features(rows, width), masks)
    assert np.array_equal(selected_features(rows[rows["role"] == "test"], width), masks[5:])
