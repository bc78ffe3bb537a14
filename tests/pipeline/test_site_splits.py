import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from varsure.core.errors import InputError
from varsure.pipeline.batches import make_batch
from varsure.pipeline.config import load_config
from varsure.pipeline.plan import Plan
from varsure.pipeline.site_splits import describe_groups, site_groups, site_sides, usual_groups
from varsure.tables.loading import load_dataset
from varsure.tables.storage import load_folds, save_dataset, save_folds
from varsure.tables.table_settings import TableSettings


def sites_of(sizes):
    return pd.Series(np.repeat([f"s{at:02}" for at in range(len(sizes))], sizes), dtype="category")


def table(path, sizes, y=None):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": rng.normal(size=sum(sizes)), "site": sites_of(sizes)})
    rows.assign(y=rng.integers(2, size=len(rows)) if y is None else y).to_csv(path, index=False)
    return load_dataset(path, TableSettings(target="y", site="site"))


def plan_of(path, reading={}, **keys):  # noqa: B006
    study = {"table": str(path), "reading": {"target": "y", "task": "binary", **reading}, **keys}
    return Plan("a", load_config({"studies": {"a": study}}, {}).studies["a"])


@given(st.lists(st.integers(1, 300), min_size=2, max_size=60))
def test_every_site_is_left_out_once_and_alone_if_none_is_tiny_and_they_are_few(sizes):
    sites = sites_of(sizes)
    groups = site_groups(sites, usual_groups(sites))
    assert sorted(site for group in groups for site in group) == list(sites.cat.categories)
    assert 2 <= len(groups) <= 20
    assert all(groups)
    if len(sizes) <= 20 and min(sizes) >= 20:
        assert describe_groups(groups) == f"Each of the {len(sizes)} sites is left out in turn."


def test_tiny_sites_share_a_split_and_the_note_says_so():
    sites = sites_of([200, 150, 9, 8, 7])
    groups = site_groups(sites, usual_groups(sites))
    assert groups == [["s00"], ["s01"], ["s02", "s03", "s04"]]
    assert "5 sites are left out in 3 groups" in describe_groups(groups)


def test_more_splits_than_sites_are_refused():
    with pytest.raises(InputError, match="Set splits to 3"):
        site_groups(sites_of([30, 30, 30]), 20)


def test_a_site_that_holds_every_event_cannot_be_left_out(tmp_path):
    dataset = table(tmp_path / "t.csv", [40, 40], y=(np.arange(80) < 15) * 1)
    with pytest.raises(InputError, match=r"without 's00' .* the same outcome"):
        site_sides(dataset, ["s00"])


def test_each_fold_tests_a_site_that_it_never_trained_on_however_they_are_batched(tmp_path):
    save_dataset(table(tmp_path / "t.csv", [30, 50, 40]), tmp_path / "dataset")
    plan, tested = plan_of(tmp_path / "t.csv", {"site": "site"}, splits=3, splits_per_job=2), []
    for batch in plan.batches:
        pairs, roles = make_batch([tmp_path / "dataset"], **plan.batch(batch))
        save_folds(pairs, tmp_path / "folds")
        for fold, _ in load_folds(tmp_path / "folds"):
            assert fold.on_all_rows().train_sites.value_counts(sort=False).tolist() == [30, 50, 40]
        assert roles.groupby(["split", "site"])["role"].nunique().max() == 1
        tested += roles.query("role == 'test'")["site"].unique().tolist()
    assert tested == ["s00", "s01", "s02"]


def test_a_changed_codebook_is_a_changed_dataset(tmp_path):
    table(tmp_path / "t.csv", [30, 30])
    sources = []
    for unit in ("mg", "g"):
        (book := tmp_path / "book.csv").write_text(f"column,unit\nx,{unit}\n")
        sources.append(plan_of(tmp_path / "t.csv", {"codebook": str(book)}).source)
    assert sources[0] != sources[1]
