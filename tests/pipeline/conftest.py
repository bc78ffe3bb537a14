import os
import re
import shutil
import socket
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]


@dataclass
class Checkout:
    """A copy of the project, whose code and config a test may edit."""

    root: Path
    environment: dict = field(default_factory=dict)

    def add_stored_results(self):
        shutil.copytree(ROOT / "results/reference", self.root / "results/reference")

    def start(self, config, *words, out="."):
        path = self.root / "test.yaml"
        path.write_text(yaml.safe_dump(config))
        command = [sys.executable, "-m", "varsure", "rebuild", "--out", out, "--", *words]
        return subprocess.Popen(
            [*command, "--configfile", str(path)],
            cwd=self.root,
            env=os.environ | self.environment | {"PYTHONPATH": str(self.root / "src")},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, config, *words, status=0, out="."):
        process = self.start(config, *words, out=out)
        said = process.communicate()[0]
        assert process.returncode == status, said
        return said

    def pending(self, config):
        """The outputs that a run would make."""
        lines = re.findall(r"^    output: (.*)$", self.run(config, "-n"), flags=re.MULTILINE)
        return {path for line in lines for path in line.split(", ")}


def copy_project(target):
    for folder in ("src", "workflow", "scripts", "envs", "config"):
        shutil.copytree(ROOT / folder, target / folder)
    return Checkout(target)


@pytest.fixture
def checkout(tmp_path):
    return copy_project(tmp_path)


@pytest.fixture(scope="module")
def module_checkout(tmp_path_factory):
    return copy_project(tmp_path_factory.mktemp("checkout"))


@pytest.fixture(scope="session")
def quick_config():
    """The quick rebuild, with its download aimed at a loopback port that nobody listens on."""
    config, quick = (
        yaml.safe_load((ROOT / "config" / name).read_bytes())
        for name in ("config.yaml", "quick.yaml")
    )
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        config["studies"]["wdbc"]["wdbc"]["url"] = f"http://127.0.0.1:{held.getsockname()[1]}/"
        yield config | quick


@pytest.fixture
def small_config():
    """A study that takes seconds."""
    generated = {"problem": "friedman", "train_rows": 40, "test_rows": 20}
    study = {"generated": generated, "outputs": "benchmark"}
    return {"splits": 2, "splits_per_job": 1, "methods": ["linear"], "studies": {"a": study}}
