import runpy
from pathlib import Path

import jsonschema
import pytest
import yaml

from varsure.core.errors import InputError
from varsure.pipeline.config import load_config
from varsure.pipeline.plan import Plan

ROOT = Path(__file__).parents[2]
DEFAULT = yaml.safe_load((ROOT / "config/config.yaml").read_bytes())
TOOL = runpy.run_path(str(ROOT / "tools/refresh_config.py"))


def own_table(task="binary", **keys):
    return {"studies": {"a": {"table": "a.csv", "reading": {"target": "y", "task": task}, **keys}}}


@pytest.mark.parametrize("path", sorted(ROOT.glob("config/*.yaml")), ids=lambda path: path.name)
def test_shipped_configs_pass_both_forms_of_the_schema(path):
    given = yaml.safe_load(path.read_bytes())
    jsonschema.validate(given, TOOL["schema"]())
    assert load_config(given, DEFAULT).studies


def test_the_schema_file_and_the_reference_page_are_up_to_date():
    for path, text in TOOL["contents"]().items():
        assert path.read_text(encoding="utf-8") == text, "run tools/refresh_config.py"


def test_the_conda_environments_have_the_pinned_versions():
    pins = set((ROOT / "constraints.txt").read_text().split())
    for name in ("base", "torch", "gpflow"):
        environment = yaml.safe_load((ROOT / "envs" / f"{name}.yaml").read_bytes())
        assert environment["channels"] == ["conda-forge"]
        assert set(environment["dependencies"][-1]["pip"]) <= pins


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"invase": {"shaping_wieght": 1}}, "invase.shaping_wieght. Did you mean shaping_weight"),
        ({"splits": 0}, r"at splits \(it is 0\)"),
        ({"test_fraction": float("nan")}, "at test_fraction"),
        ({"methods": ["forest"]}, "it is 'forest'"),
        ({"studies": {"a": {}}}, "exactly one of table, wdbc and generated"),
        ({"studies": {"a": {"table": "a.csv"}}}, "needs reading.target and reading.task"),
        ({"studies": {"../a": DEFAULT["studies"]["wdbc"]}}, "should match pattern"),
        ({"studies": {"reference": DEFAULT["studies"]["wdbc"]}}, "reference is taken"),
        (own_table(protocol="published"), "outputs: tables"),
        (own_table("multiclass", methods=["gp_full"]), "none of the methods"),
        (own_table("regression", referral={"risk": "missed_positive"}), "binary"),
    ],
)
def test_a_wrong_entry_is_named(given, message):
    with pytest.raises(InputError, match=message):
        load_config(given, DEFAULT)


def test_a_config_with_studies_stands_alone():
    config = load_config(own_table(), DEFAULT)
    assert list(config.studies) == ["a"]
    assert not config.paper


def test_a_study_inherits_the_top_level_and_overrides_it():
    gp = load_config({"gp": {"search": "forward", "slides": False}}, DEFAULT).studies["wdbc"].gp
    assert (gp.search, gp.slides) == ("forward", True)


def plan_of(given):
    return Plan("a", load_config(given, DEFAULT).studies["a"])


def test_seeds_do_not_depend_on_the_batches():
    whole, parts = (plan_of(own_table(splits=7, splits_per_job=size)) for size in (7, 3))
    assert parts.batches == ["0-2", "3-5", "6-6"]
    assert [pair for batch in parts.batches for pair in parts.seeds(batch)] == whole.seeds("0-6")
    assert len({seed for _, seed in whole.seeds()}) == 7


def test_the_gp_is_left_out_of_a_multiclass_study_with_a_reason():
    plan = plan_of(own_table("multiclass"))
    assert tuple(plan.left_out) == ("gp_full", "gp_projected", "gp_refit", "points", "pathway")
    assert "gp" not in plan.jobs
