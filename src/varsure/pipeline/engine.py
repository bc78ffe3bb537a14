"""Snakemake as `analyze` and `rebuild` run it: it tells its events, and forks its local jobs."""

import logging
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from varsure.methods.registry import JOBS
from varsure.pipeline.events import tell
from varsure.pipeline.warm import WarmProcess, preload

__all__ = ["main"]

# Snakemake, and what the Snakefile imports anyway.
_SHARED = ("snakemake.cli", "snakemake.script", "varsure.pipeline.plan", "varsure.pipeline.fit")
_SCIENTIFIC = ("pyarrow.parquet", "sklearn.linear_model", "varsure.pipeline.batches")
# Torch has a process of its own, so that no other job waits while it loads.
_TORCH = ("varsure.methods.networks.training", "torch._dynamo")
_TORCH_RULES = {job.rule for job in JOBS.values() if job.environment == "torch"}
_TORCH_RULES |= {"audit", "train_profiles"}


def main() -> None:
    preload(_SHARED)
    from snakemake import cli
    from snakemake.logging import logger

    # A filter sees every record, whatever --quiet holds back.
    logger.addFilter(_tell_record)
    with ExitStack() as stack:
        # On macOS, the system's libraries do not survive a fork.
        if sys.platform == "linux":
            stack.enter_context(_forked_scripts())
        cli.main()


def _tell_record(record: Any) -> bool:
    from snakemake.common import NOTHING_TO_BE_DONE_MSG

    match getattr(record, "event", None):
        case "run_info" if hasattr(record, "stats"):
            tell("planned", jobs={rule: n for rule, n in record.stats.items() if rule != "total"})
        case "job_started":
            tell("running")
        case "job_info":
            tell("started", job=record.jobid, rule=record.rule_name)
        case "job_finished":
            tell("finished", job=record.job_id)
        case "job_error":
            tell("failed", job=record.jobid, rule=record.rule_name, logs=list(record.log))
        case _ if record.msg == NOTHING_TO_BE_DONE_MSG:
            tell("up_to_date")
        case _ if record.levelno >= logging.ERROR:
            tell("error", text=record.getMessage())
    return True


@contextmanager
def _forked_scripts() -> Iterator[None]:
    """Snakemake has no hook for how a script starts, so this replaces the method that starts it."""
    from snakemake.script import PythonScript

    start_afresh = PythonScript.execute_script

    def execute_script(script: Any, fname: str, edit: bool = False) -> None:
        own_setting = (script.conda_env, script.container_img, script.env_modules)
        if any(own_setting) or script.threads != 1:
            start_afresh(script, fname, edit)
            return
        warm = torch if script.rulename in _TORCH_RULES else plain
        if status := warm.run(fname, script.resources.tmpdir):
            raise subprocess.CalledProcessError(status, fname)

    PythonScript.execute_script = execute_script
    with (
        closing(WarmProcess(_SCIENTIFIC)) as plain,
        closing(WarmProcess(_SCIENTIFIC + _TORCH)) as torch,
    ):
        yield


if __name__ == "__main__":
    main()
