"""Using a model needs neither Unix nor any package beyond envs/predict.txt."""

import re
import subprocess
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
KEPT = ROOT / "tests" / "saved" / "format_1"
UNIX_ONLY = ["fcntl", "grp", "pwd", "pty", "resource", "syslog", "termios", "tty"]
# sysconfig asks for `pwd` on Unix only, so it is primed before the modules are hidden.
SCRIPT = """
import os, signal, sys, sysconfig
sysconfig.get_config_vars()
sys.modules.update(dict.fromkeys(sys.argv[1].split()))
del os.sched_getaffinity, os.getuid, signal.SIGKILL, signal.SIGPIPE, signal.SIGHUP
from varsure.cli import main
sys.exit(main(sys.argv[2:]))
"""


def outside_the_light_install():
    def plain(name):
        return re.sub(r"[-_.]+", "-", name).lower()

    pins = re.findall(r"^([\w.-]+)==", (ROOT / "envs" / "predict.txt").read_text(), re.MULTILINE)
    light = {"varsure", *map(plain, pins)}
    return [
        module
        for module, packages in packages_distributions().items()
        if light.isdisjoint(map(plain, packages)) and module not in sys.stdlib_module_names
    ]


@pytest.fixture(scope="module")
def run():
    hidden = [*UNIX_ONLY, *outside_the_light_install()]
    # validate, update and typed models bring scikit-learn, Jinja2 and YAML into the light install.
    assert {"torch", "tensorflow", "snakemake"} <= set(hidden)
    start = [sys.executable, "-c", SCRIPT, " ".join(hidden)]
    return lambda *words, **given: subprocess.run(
        [*start, *words], capture_output=True, text=True, **given
    )


@pytest.fixture
def table(tmp_path):
    rows = "".join(f"{i * 7 % 11},east wing,{i % 2}\n" for i in range(30))
    (tmp_path / "t.csv").write_text("age,site,outcome\n" + rows)
    return tmp_path / "t.csv"


def test_inspect_works(run, table):
    done = run("inspect", table, "--target", "outcome")
    assert "30 rows" in done.stdout, done.stderr


@pytest.mark.parametrize("method", ["varsure", "gp_projected"])
def test_predict_works(method, run):
    done = run("predict", KEPT / "binary", KEPT / "cases.csv", "--method", method)
    assert done.stdout.count("\n") == (KEPT / "cases.csv").read_text().count("\n"), done.stderr


def test_predict_writes_a_workbook(run, tmp_path):
    done = run("predict", KEPT / "binary", KEPT / "cases.csv", "--out", tmp_path / "out.xlsx")
    assert (done.returncode, (tmp_path / "out.xlsx").read_bytes()[:2]) == (0, b"PK"), done.stderr


def test_ask_works(run, short_model):
    done = run("ask", short_model(threshold=0.2), input="70\nskip\n")
    assert "Risk: " in done.stdout, done.stderr


def test_a_study_is_refused_in_one_line(run, table, tmp_path):
    done = run("analyze", table, "--target", "outcome", "--out", tmp_path / "study")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "Linux" in done.stderr
