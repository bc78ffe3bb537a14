import pandas as pd

from varsure.evaluation.stability import stability

PATH = pd.DataFrame(
    [(0, 0, ""), (0, 1, "a"), (0, 2, "a|c"), (1, 0, ""), (1, 1, "b"), (2, 0, ""), (2, 1, "a")],
    columns=["split", "size", "features"],
)


def shares(pairs):
    stand_ins = pd.DataFrame(pairs, columns=["split", "feature", "stand_in"])
    return stability(PATH, ["c", "b", "a"], stand_ins).set_index(["size", "feature"])


def test_stand_ins_form_a_block_that_is_kept_more_often_than_either():
    table = shares([(0, "a", "b"), (1, "b", "a")])
    assert table.loc[1, "share"].to_dict() == {"a": 2 / 3, "b": 1 / 3, "c": 0}
    assert table.loc[1, "block"].to_dict() == {"a": "a", "b": "a", "c": "c"}
    assert table.loc[1, "block_share"].to_dict() == {"a": 1, "b": 1, "c": 0}


def test_a_pair_seen_in_few_splits_forms_no_block_even_if_listed_both_ways():
    assert shares([(0, "a", "b"), (0, "b", "a")]).loc[(1, "b"), "block"] == "b"


def test_a_split_that_skips_a_size_counts_with_its_next_smaller_subset():
    assert shares([]).loc[2, "share"].to_dict() == {"a": 2 / 3, "b": 1 / 3, "c": 1 / 3}
