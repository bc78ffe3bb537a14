from types import SimpleNamespace

import pandas as pd
import pytest

from varsure.report.naming import Names
from varsure.report.sections.equation import _hazards_words


@pytest.mark.parametrize(
    ("p_values", "words"),
    [
        ((0.04, 0.5, 0.2), ("No effect clearly changes", "p-value of 0.200")),
        ((0.01, 0.5, 0.0001), ("but that of 'age' fades.", "p-value below 0.001")),
        ((0.04, 0.06, 0.02), ("but taken together they do not.", "p-value of 0.020")),
    ],
)
def test_the_global_test_is_reported_and_is_no_feature(p_values, words):
    columns = {"feature": ["age", "sex", "GLOBAL"], "trend": ["fades", "grows", ""]}
    tables = {"proportional_hazards": pd.DataFrame(columns | {"p_value": p_values})}
    said = _hazards_words(SimpleNamespace(tables=tables, names=Names()))
    assert all(each in said for each in words) and "GLOBAL" not in said
