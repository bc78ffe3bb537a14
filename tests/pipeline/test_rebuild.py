"""The whole workflow, small, and what each kind of change makes it do again."""

import hashlib
import json
import re
import subprocess
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest

from varsure.pipeline.config import overlay

pytestmark = pytest.mark.xdist_group("rebuild")


@pytest.fixture(scope="module")
def built(module_checkout, quick_config):
    (cache := module_checkout.root / "cache").mkdir()
    module_checkout.environment["SNAKEMAKE_OUTPUT_CACHE"] = str(cache)
    module_checkout.add_stored_results()
    module_checkout.run(quick_config, "--cache")
    return module_checkout


@pytest.fixture(scope="module")
def results(built):
    return built.root / "results" / "quick"


@contextmanager
def edited(path):
    before = path.read_bytes()
    path.write_bytes(before + b"\n# edited\n")
    yield
    path.write_bytes(before)


def fits(outputs):
    return {match[1] for path in outputs if (match := re.search(r"/fits/(\w+)", path))}


@pytest.mark.parametrize(("study", "test_rows"), [("wdbc", 114), ("friedman", 1000)])
def test_every_method_predicts_exactly_the_test_rows(results, quick_config, study, test_rows):
    splits = pd.read_csv(results / study / "splits.csv")
    tests = splits.loc[splits["role"] == "test", ["split", "row"]].to_numpy().tolist()
    predictions = pd.read_csv(results / study / "predictions.csv")
    assert len(tests) == 2 * test_rows
    assert not splits.duplicated(["split", "row"]).any()
    assert list(predictions["method"].unique()) == quick_config["methods"]
    for _, rows in predictions.groupby("method"):
        assert rows[["split", "row"]].to_numpy().tolist() == tests


@pytest.mark.parametrize(
    ("file", "columns"),
    [
        ("splits", "split,row,role"),
        ("predictions", "method,split,row,y,prediction,uncertainty,n_features,features"),
        ("tables/summary", "method,metric,value,low,high"),
        ("tables/deferral", "method,ranking,query_rate,metric,value,gain"),
        (
            "tables/projection_path",
            "split,size,features,kl,explanatory_power,lpd_projected,lpd_refit",
        ),
        ("../claims", "claim,source,published,ours,low,high,verdict"),
    ],
)
def test_result_files_have_their_promised_columns(results, file, columns):
    assert (results / "wdbc" / f"{file}.csv").read_text().startswith(columns)


def test_every_method_learns_even_in_a_quick_run(results, quick_config):
    summary = pd.read_csv(results / "wdbc/tables/summary.csv")
    auc = summary.loc[summary["metric"] == "auc_roc", "value"]
    assert len(auc) == len(quick_config["methods"])
    assert auc.min() > 0.95


def test_the_manifest_has_the_checksums_of_the_results(results):
    manifest = json.loads((results / "wdbc/manifest.json").read_bytes())
    assert {"torch", "scipy", "snakemake", "varsure"} <= set(manifest["versions"])
    assert "predictions.csv" in manifest["sha256"]
    for name, checksum in manifest["sha256"].items():
        assert hashlib.sha256((results / "wdbc" / name).read_bytes()).hexdigest() == checksum


@pytest.mark.parametrize(("study", "sizes"), [("wdbc", {30, 23, 13, 3}), ("friedman", {10, 5})])
@pytest.mark.parametrize("table", ["excursion", "projection_path"])
def test_gpflow_makes_the_figures_that_the_slides_report(results, study, sizes, table):
    # The manifest lists what the jobs loaded.
    assert "gpflow" in json.loads((results / study / "manifest.json").read_bytes())["versions"]
    rows = pd.read_csv(results / study / f"tables/{table}.csv").query("size in @sizes")
    assert len(rows) == 2 * len(sizes) and set(rows["engine"]) == {"gpflow"}
    difference = abs(np.exp(rows["lpd_projected"]) - np.exp(rows["lpd_closed_form"]))
    assert 0 < difference.max() < 0.002


def test_the_documents_are_built(results):
    assert (results / "paper.pdf").read_bytes().startswith(b"%PDF")
    assert "SHA-256 of the data" in (results / "friedman/report.html").read_text()


def test_the_paper_shows_the_stored_replication(results, program):
    text = subprocess.check_output([program("pdftotext"), results / "paper.pdf", "-"], text=True)
    assert "These are stored results." in text


def test_a_second_run_has_nothing_to_do(built, quick_config):
    assert "Nothing to be done" in built.run(quick_config)


def test_changing_the_shaping_weight_retrains_only_the_shaped_model(built, quick_config):
    changed = overlay(quick_config, {"invase": {"shaping_weight": 0.3}})
    assert fits(built.pending(changed)) == {"invase_shaped", "audit"}


@pytest.mark.parametrize(
    ("file", "retrained"),
    [
        ("report/style.py", set()),
        ("methods/references/linear.py", {"linear"}),
        ("methods/references/__init__.py", set()),
        ("methods/gp/algebra/ep.py", {"gp"}),
        ("methods/recipe/recipe_job.py", {"recipe", "audit"}),
    ],
)
def test_an_edit_reruns_only_what_uses_the_code(built, quick_config, file, retrained):
    with edited(built.root / "src/varsure" / file):
        pending = built.pending(quick_config)
    assert fits(pending) == retrained
    assert "results/quick/wdbc/figures/summary.png" in pending


def test_more_splits_keep_the_finished_batches(built, quick_config):
    pending = built.pending(quick_config | {"splits": 4})
    assert {path.rpartition("/")[2] for path in pending if "/fits/" in path} == {"2-3.zip"}


def test_a_warm_cache_trains_nothing_in_a_new_folder(built, results, quick_config):
    target = "results/quick/wdbc/predictions.csv"
    built.run(quick_config, target, "--cache", out="elsewhere")
    logs = built.root / "elsewhere/results/quick/wdbc/logs"
    # Every job that trains says so in its log.
    assert [path.name for path in logs.rglob("*.log") if path.read_text()] == ["download.log"]
    assert (built.root / "elsewhere" / target).read_bytes() == (built.root / target).read_bytes()


def test_the_snakemake_report_has_the_captions(built, quick_config):
    built.run(quick_config, "--report", "snakemake.html")
    assert "A calibrated model lies on the diagonal" in (built.root / "snakemake.html").read_text()
