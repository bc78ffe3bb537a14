import numpy as np
import pytest

from varsure.core.errors import InputError
from varsure.tables.summary import Inspection


def test_a_site_is_no_feature_and_is_suggested_by_its_name(clinic, load):
    dataset = load(clinic, site="Site", subgroup="site")
    assert dataset.sites.tolist() == clinic["site"].tolist()
    assert "site" not in dataset.features
    assert Inspection(dataset).to_json()["sites"] == {"east": 10, "north": 10, "west": 20}
    for name in ("site", "Centre", "hospital_id", "STUDYID", "tumour_site", "hospital days"):
        notes = load(clinic.rename(columns={"site": name}).drop(columns="id")).reading.notes
        assert ("--site" in " ".join(notes)) == (name not in ("tumour_site", "hospital days"))


def test_a_test_table_without_the_column_is_a_site_of_its_own(clinic, load):
    dataset = load(clinic, test=clinic.drop(columns="site"), site="site")
    assert dataset.sites.tolist() == [*clinic["site"], *["test.csv"] * 40]


@pytest.mark.parametrize(
    ("columns", "settings", "message"),
    [
        ({"site": ["a", "b", "", "b"]}, {}, "no site in 10 rows of table.csv: line 4, 8"),
        ({"site": ["EU", "NA"]}, {}, "--category site"),
        ({"site": ["a"]}, {}, "one site"),
        ({"id": range(20), "site": list("abc")}, {"group": "id"}, "patient '0'.*'a', 'c'"),
        ({}, {"group": "site"}, "different columns"),
    ],
)
def test_a_row_needs_a_site_and_a_patient_just_one(clinic, load, columns, settings, message):
    table = clinic.assign(**{name: np.resize(cells, 40) for name, cells in columns.items()})
    with pytest.raises(InputError, match=message):
        load(table, site="site", **settings)


def test_an_id_at_two_sites_draws_a_warning(clinic, load, warned):
    table = clinic.assign(id=np.resize(range(20), 40), site=np.repeat(["a", "b"], 20))
    said = warned(load(table, site="site"))
    assert "'0' in 'id' is at more than one site: 'a', 'b'" in said
    assert "--group" not in said
