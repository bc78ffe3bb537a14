"""What `analyze` and `rebuild` share: their flags, and how they reach Snakemake."""

import argparse

from varsure.core.errors import InputError
from varsure.pipeline.launch import workflow_root

__all__ = ["DRY_RUN", "QUICK_CONFIG", "add_run_flags", "snakemake_arguments"]

QUICK_CONFIG = workflow_root() / "config" / "quick.yaml"
DRY_RUN = {"-n", "--dry-run", "--dryrun"}
# On a cluster, that listing also tells of jobs that were cancelled or ran out of memory.
_WANTS_DETAIL = {*DRY_RUN, "-q", "--quiet", "-p", "--verbose", "--profile", "--executor", "-e"}


def add_run_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--quick", action="store_true", help="2 splits and short training")
    parser.add_argument("--slurm", action="store_true", help="submit the jobs to Slurm")
    parser.epilog = "Words after -- go to Snakemake, as in: -- --cores 4"
    parser.set_defaults(snakemake=[])


def snakemake_arguments(arguments: argparse.Namespace, configfile: str | None) -> list[str]:
    """The user's words come first, so that a target is not read as a value of one of ours."""
    words = list(arguments.snakemake)
    if configfile:
        if any(word.startswith("--configfile") for word in words):
            raise InputError(
                f"this command already gives Snakemake {configfile}, and it would ignore your "
                "--configfile. Change single keys with: -- --config KEY=VALUE"
            )
        words += ["--configfile", configfile]
    if arguments.slurm:
        words += ["--profile", str(workflow_root() / "workflow" / "profiles" / "slurm")]
    # Snakemake lists every file of every job, which would bury the progress lines.
    if not _WANTS_DETAIL.intersection(word.partition("=")[0] for word in words):
        words += ["--quiet", "rules", "host"]
    return words
