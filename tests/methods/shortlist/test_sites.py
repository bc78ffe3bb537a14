import numpy as np
import pandas as pd
import pytest

from varsure.likelihoods import Binary
from varsure.methods.shortlist.constraints import ListRequest


@pytest.fixture(scope="module")
def hospitals():
    """x0 and x1 have effects. x2 only follows a site's prevalence."""
    rng, sites = np.random.default_rng(0), np.repeat(np.arange(8), 100)
    table = pd.DataFrame(rng.normal(size=(800, 3))).add_prefix("x")
    level = np.linspace(-1.5, 1.5, 8)[sites]
    table["x2"] += 1.5 * level
    y = 1.2 * table.x0 + 0.6 * table.x1 + level + rng.logistic(size=800) > 0
    return table, y.to_numpy(int), sites


def test_a_feature_that_only_tells_sites_apart_has_no_effect(tools, hospitals):
    table, y, sites = hospitals
    within, pooled = (tools.quick_fit(table, y, Binary(), sites=s) for s in (sites, None))
    assert set(within.shortlist.features) == {"x0", "x1"}
    assert "x2" in pooled.shortlist.features
    low, high = (within.full.predict(table.assign(x2=x2)).value.mean() for x2 in (-2.0, 2.0))
    assert [low, high] == pytest.approx([y.mean()] * 2, abs=0.05)


@pytest.mark.parametrize(("keep", "listed"), [([], {"x0"}), (["x1"], {"x0", "x1"})])
def test_a_feature_that_most_sites_lack_is_listed_only_if_kept(tools, hospitals, keep, listed):
    table, y, sites = hospitals
    table = table.assign(x1=table.x1.where(sites % 4 == 1))
    fit = tools.quick_fit(table, y, Binary(), sites=sites, request=ListRequest(keep=keep))
    assert set(fit.shortlist.features) == listed
