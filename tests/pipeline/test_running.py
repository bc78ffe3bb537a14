"""Caching, failures and interruptions, on studies that take seconds."""

import http.server
import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest
import yaml

from varsure.cli import main
from varsure.pipeline.config import overlay

PREDICTIONS = "results/a/predictions.csv"


def wait_for(folder, pattern):
    deadline = time.monotonic() + 120
    while not any(folder.glob(pattern)):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_no_two_splits_or_studies_share_a_cache_entry(checkout, small_config):
    (cache := checkout.root / "cache").mkdir()
    checkout.environment["SNAKEMAKE_OUTPUT_CACHE"] = str(cache)
    small_config["studies"]["b"] = small_config["studies"]["a"]
    checkout.run(small_config, PREDICTIONS, "results/b/predictions.csv", "--cache")
    fits = list(checkout.root.glob("results/*/work/fits/linear/*.zip"))
    assert len({path.resolve() for path in fits if path.resolve().parent == cache}) == 4
    both = pd.concat(map(pd.read_csv, checkout.root.glob("results/*/predictions.csv")))
    assert both["prediction"].nunique() == 4 * 20


def test_a_table_is_known_by_its_bytes_and_its_role(checkout):
    (cache := checkout.root / "cache").mkdir()
    checkout.environment["SNAKEMAKE_OUTPUT_CACHE"] = str(cache)
    paths = {"table": checkout.root / "own.csv", "test_table": checkout.root / "other.csv"}
    study = {key: str(path) for key, path in paths.items()}
    study["reading"] = {"target": "y", "task": "regression"}
    config = {"splits": 1, "methods": ["linear"], "studies": {"a": study}}
    x = pd.Series([(37 * i % 61) / 7 + 1 for i in range(60)])
    for sign in (1, -1):
        # The two files swap their contents, and look older than the results.
        for path, side in zip(paths.values(), (sign, -sign), strict=True):
            pd.DataFrame({"x": x, "y": side * (x + x.index % 3)}).to_csv(path, index=False)
            os.utime(path, (0, 0))
        checkout.run(config, PREDICTIONS, "--cache")
        assert (sign * pd.read_csv(checkout.root / PREDICTIONS)["prediction"] > 0).all()


def test_a_second_run_is_refused_and_a_killed_one_resumes(checkout, small_config):
    checkout.run(small_config | {"splits_per_job": 2}, PREDICTIONS, "--cores", "1", out="whole")
    first = checkout.start(small_config, PREDICTIONS)
    wait_for(checkout.root, "results/a/work/folds/*")
    os.killpg(first.pid, signal.SIGSTOP)
    assert f"process {first.pid} on" in checkout.run(small_config, PREDICTIONS, status=2)
    os.killpg(first.pid, signal.SIGKILL)
    first.communicate()
    checkout.run(small_config, PREDICTIONS)
    resumed, whole = (checkout.root / out / PREDICTIONS for out in (".", "whole"))
    assert resumed.read_bytes() == whole.read_bytes()


def without_forks(checkout):
    """Take the path of macOS and Windows."""
    module = checkout.root / "src/varsure/pipeline/starting.py"
    module.write_text(module.read_text().replace('sys.platform == "linux"', "False"))
    warm = checkout.root / "src/varsure/pipeline/warm.py"
    warm.write_text(f"{warm.read_text()}\nWarmProcess = None\n")


def test_workers_give_the_bytes_of_forked_jobs_and_each_job_its_own_log(checkout, tmp_path):
    x = pd.Series([(37 * i % 61) / 7 for i in range(80)])
    pd.DataFrame({"x": x, "y": x + x.index % 5 > 6}).to_csv(tmp_path / "t.csv", index=False)
    study = {"table": str(tmp_path / "t.csv"), "reading": {"target": "y", "task": "binary"}}
    config = {"splits": 2, "splits_per_job": 1, "methods": ["shortlist", "linear"]}
    config["studies"] = {"a": study | {"outputs": "tables"}}
    checkout.run(config, out="forked")
    without_forks(checkout)
    checkout.run(config, "--cores", "1", out="workers")
    forked, workers = (tmp_path / out / "results/a" for out in ("forked", "workers"))
    for name in ("predictions.csv", "tables/summary.csv"):
        assert (forked / name).read_bytes() == (workers / name).read_bytes()
    assert (workers / "logs/shortlist/1-1.log").read_text().count("split 1") == 1
    assert (tmp_path / "workers/.snakemake/run.log").read_text().count("Shortlist, split 1") == 1


@pytest.mark.parametrize("to_whom", [os.killpg, os.kill], ids=["terminal", "notebook"])
def test_ctrl_c_stops_the_jobs_and_the_run_resumes_without_forks(checkout, small_config, to_whom):
    without_forks(checkout)
    job = checkout.root / "scripts/fit.py"
    script = job.read_text()
    job.write_text("import os, time\nopen(f'{os.getpid()}.pid', 'w').close()\ntime.sleep(120)\n")
    small_config["splits"] = 1
    run = checkout.start(small_config, PREDICTIONS)
    wait_for(checkout.root, "*.pid")
    to_whom(run.pid, signal.SIGINT)
    assert run.communicate(timeout=60)[0].endswith("Stopped. The same command resumes the run.\n")
    assert not any(psutil.pid_exists(int(path.stem)) for path in checkout.root.glob("*.pid"))
    job.write_text(script)
    checkout.run(small_config, PREDICTIONS)
    assert len(pd.read_csv(checkout.root / PREDICTIONS)) == 20


@pytest.mark.parametrize(
    ("victim", "forks"), [("command", True), ("snakemake", True), ("snakemake", False)]
)
def test_no_worker_outlives_a_killed_run(checkout, small_config, victim, forks):
    if not forks:
        without_forks(checkout)
    job = checkout.root / "scripts/fit.py"
    job.write_text("import time\nopen('working', 'w').close()\ntime.sleep(120)\n")
    command = psutil.Process(checkout.start(small_config, PREDICTIONS).pid)
    wait_for(checkout.root, "working")
    workers = command.children(recursive=True)
    (command if victim == "command" else command.children()[0]).kill()

    def is_alive(worker):
        with suppress(psutil.NoSuchProcess):
            return worker.status() != psutil.STATUS_ZOMBIE

    deadline = time.monotonic() + 30
    while any(map(is_alive, workers)):
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_a_wrong_key_stops_the_run_before_any_job(checkout, small_config):
    said = checkout.run(small_config | {"splitz": 3}, status=1)
    assert "unknown key, splitz. Did you mean splits?" in said
    assert not (checkout.root / "results").exists()


def test_a_typo_among_the_words_for_snakemake_gets_one_message_and_no_folder(tmp_path, capsys):
    assert main(["rebuild", "--out", str(tmp_path / "out"), "--", "--config", "splitz=3"]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert "unknown key, splitz. Did you mean splits?" in line
    assert not (tmp_path / "out").exists()


def test_a_damaged_download_stops_the_run_and_leaves_no_result(checkout, quick_config):
    class Damaged(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"842302,M,17.99")

    with http.server.HTTPServer(("127.0.0.1", 0), Damaged) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/wdbc.data"
        config = overlay(quick_config, {"studies": {"wdbc": {"wdbc": {"url": url}}}})
        said = checkout.run(config, "results/quick/wdbc/predictions.csv", status=1)
        server.shutdown()
    assert said.count("is damaged") == 1
    assert "Traceback" not in said
    assert {p.name for p in checkout.root.glob("results/**/*.*")} == {
        "download.log",
        "accepted.json",
    }


def test_a_loss_that_turns_nan_stops_the_run_and_leaves_no_result(checkout, small_config):
    overflowing = {"methods": ["invase"], "splits": 1, "invase": {"sparsity_weight": 1e300}}
    said = checkout.run(small_config | overflowing, PREDICTIONS, status=1)
    assert said.count("[train_invase a invase 0-0] error:") == 1
    assert "NaN" in said
    assert said.endswith("Its log is results/a/logs/invase/0-0.log\n")
    assert "Traceback" not in said
    assert not list(checkout.root.glob("results/**/*.zip"))


def test_the_workflow_serves_as_a_module_and_gives_the_bytes_of_forked_jobs(
    checkout, small_config, tmp_path
):
    (project := tmp_path / "project").mkdir()
    (project / "config.yaml").write_text(yaml.safe_dump(small_config))
    (project / "Snakefile").write_text(
        'configfile: "config.yaml"\n'
        f'module varsure:\n    snakefile: "{checkout.root}/workflow/Snakefile"\n'
        "    config: config\n"
        "use rule * from varsure as varsure_*\n"
    )
    subprocess.run([sys.executable, "-m", "snakemake", "--cores", "1"], cwd=project, check=True)
    scores = pd.read_csv(project / "results/selection_benchmark.csv")
    assert scores[["tpr", "fdr"]].to_numpy().tolist() == [[100, 50], [100, 50]]
    checkout.run(small_config, PREDICTIONS)
    assert (checkout.root / PREDICTIONS).read_bytes() == (project / PREDICTIONS).read_bytes()

    (project / "config.yaml").write_text(yaml.safe_dump(small_config | {"seed": 1}))
    subprocess.run([sys.executable, "-m", "snakemake", "--cores", "1"], cwd=project, check=True)
    [former] = project.glob("results/a/earlier/*/predictions.csv")
    assert former.read_bytes() == (checkout.root / PREDICTIONS).read_bytes()


WATCHED_JOB = """
import json, os
from pathlib import Path

def _files():
    return {str(p): p.stat().st_mtime_ns for p in Path("results").rglob("*") if p.is_file()}

def _exit(status, before=_files(), leave=os._exit):
    after = _files()
    changed = [name for name in before.keys() | after.keys() if before.get(name) != after.get(name)]
    with open("changes.jsonl", "a") as file:
        print(json.dumps([snakemake.rule, changed, [*snakemake.output, *snakemake.log]]), file=file)
    leave(status)

os._exit = _exit
"""


def test_no_job_changes_a_file_that_is_not_its_own_and_each_fit_and_score_is_cached(checkout):
    for script in checkout.root.glob("scripts/*.py"):
        script.write_text(WATCHED_JOB + script.read_text())
    (cache := checkout.root / "cache").mkdir()
    checkout.environment["SNAKEMAKE_OUTPUT_CACHE"] = str(cache)
    x = pd.Series([(37 * i % 61) / 7 for i in range(120)])
    pd.DataFrame({"x": x, "y": x + x.index % 5 > 6}).to_csv(checkout.root / "t.csv", index=False)
    study = {"table": str(checkout.root / "t.csv"), "reading": {"target": "y", "task": "binary"}}
    config = {"splits": 1, "methods": ["shortlist", "points", "linear"], "studies": {"a": study}}
    assert "input: t.csv" in checkout.run(config, "-n")

    def jobs(out):
        checkout.run(config, "--cores", "1", "--cache", out=out)
        return list(
            map(json.loads, (checkout.root / out / "changes.jsonl").read_text().splitlines())
        )

    first = jobs(".")
    for rule, changed, declared in first:
        assert changed, rule
        assert all(any(Path(name).is_relative_to(own) for own in declared) for name in changed), (
            rule
        )
    assert "Nothing to be done" in checkout.run(config)
    assert not (checkout.root / "results/a/earlier").exists()
    cached = {rule for rule, *_ in first} - {rule for rule, *_ in jobs("elsewhere")}
    assert cached >= {
        "prepare",
        "split",
        "fit_shortlist",
        "fit_reference",
        "conventional",
        "answer",
        "evaluate",
    }
    assert not any(path.is_symlink() for path in checkout.root.glob("elsewhere/results/a/*"))

    template = next(checkout.root.glob("src/varsure/report/**/card.html"))
    template.write_text(template.read_text() + "\n")
    assert "results/a/card.html" in checkout.pending(config)
