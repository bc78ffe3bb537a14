"""How a local job's script starts: in a worker, or on Linux in a fork, which is quicker."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from importlib import import_module
from typing import Any

from varsure.pipeline.events import LOGGED, VARIABLE
from varsure.pipeline.warm import WarmProcess, preload
from varsure.pipeline.worker import Workers

__all__ = ["local_scripts"]

Start = Callable[[str, str, dict[str, str]], int]
"""From a rule's name, its script and further variables of the environment, to the exit status."""

_SCIENTIFIC = ("pyarrow.parquet", "sklearn.linear_model", "sklearn.tree", "sklearn.model_selection")
# Torch has a process of its own, so that no other job waits while it loads.
_TORCH = ("varsure.methods.networks.training", "torch._dynamo")


@contextmanager
def local_scripts() -> Iterator[None]:
    """Snakemake has no hook for how a script starts, so this replaces the method that starts it.

    Its own goes through a shell, and fails if Python's path has a space.
    """
    # Windows cannot fork, and on macOS the system's libraries do not survive it.
    with _forked() if sys.platform == "linux" else _in_workers() as start:
        preload(["snakemake.script"])
        scripts = import_module("snakemake.script").PythonScript
        by_snakemake = scripts.execute_script

        def execute_script(script: Any, fname: str, edit: bool = False) -> None:
            own_setting = (script.conda_env, script.container_img, script.env_modules)
            if any(own_setting) or script.threads != 1:
                by_snakemake(script, fname, edit)
                return
            environment = {name: os.environ[name] for name in (VARIABLE, LOGGED)}
            environment["TMPDIR"] = script.resources.tmpdir
            if status := start(script.rulename, fname, environment):
                raise subprocess.CalledProcessError(status, fname)

        scripts.execute_script = execute_script
        yield


@contextmanager
def _in_workers() -> Iterator[Start]:
    with closing(Workers()) as workers:
        yield lambda _, *job: workers.run(*job)


@contextmanager
def _forked() -> Iterator[Start]:
    from varsure.methods.registry import JOBS

    torch_rules = {job.rule for job in JOBS.values() if job.environment == "torch"}
    torch_rules |= {"audit", "train_profiles", "replicate_invase"}
    plain, torch = WarmProcess(now=_SCIENTIFIC), WarmProcess(later=_SCIENTIFIC + _TORCH)
    with closing(plain), closing(torch):
        yield lambda rule, *job: (torch if rule in torch_rules else plain).run(*job)
