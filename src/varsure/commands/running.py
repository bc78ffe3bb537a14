"""What `analyze` and `rebuild` share: their flags, and how they reach Snakemake."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from varsure.core.errors import InputError
from varsure.pipeline.launch import Engine, claim, workflow_root

__all__ = [
    "QUICK_CONFIG",
    "add_run_flags",
    "config_changes",
    "config_files",
    "is_dry",
    "run_workflow",
    "snakemake_arguments",
]

QUICK_CONFIG = workflow_root() / "config" / "quick.yaml"
_DRY_RUN = {"-n", "--dry-run", "--dryrun"}
# These ask for Snakemake's own lines, or need them to tell of a queue or an installation.
_WANTS_SNAKEMAKE = {
    *_DRY_RUN,
    *("-q", "--quiet", "-p", "--printshellcmds", "--verbose", "--debug", "--debug-dag"),
    *("--show-failed-logs", "--logger", "--report", "--profile", "--executor", "-e"),
    *("--sdm", "--software-deployment-method", "--use-conda"),
}


def add_run_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--quick", action="store_true", help="2 splits and short training")
    parser.add_argument("--slurm", action="store_true", help="submit the jobs to Slurm")
    parser.add_argument(
        "--verbose", action="store_true", help="show Snakemake's and the jobs' lines, and no bar"
    )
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
    return words


def config_changes(words: Sequence[str]) -> dict[str, Any]:
    """The entries of `--config`, as Snakemake reads them."""
    if not (entries := _values(words, "--config", "-C")):
        return {}
    from snakemake.cli import parse_config

    for entry in entries:
        try:
            parse_config([entry])
        except ValueError:
            raise InputError(f"--config takes KEY=VALUE, as in seed=1, not {entry!r}.") from None
    return parse_config(entries)


def config_files(words: Sequence[str]) -> list[str]:
    return _values(words, "--configfile", "--configfiles")


def _values(words: Sequence[str], *flags: str) -> list[str]:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument(*flags, dest="values", nargs="*", default=[])
    return parser.parse_known_args(words)[0].values


def is_dry(words: Sequence[str]) -> bool:
    return not _DRY_RUN.isdisjoint(words)


def run_workflow(
    engine: Engine,
    folder: Path,
    words: Sequence[str],
    log: Path | None,
    answer: Path | None = None,
    when_claimed: Callable[[], None] = lambda: None,
) -> tuple[int, bool]:
    """Snakemake's status, and whether it built its targets. Without a `log` its lines show."""
    from varsure.commands.terminal import Terminal

    log = None if {word.partition("=")[0] for word in words} & _WANTS_SNAKEMAKE else log
    terminal = Terminal(folder, log, None if is_dry(words) else answer)
    with claim(folder) as lock:
        when_claimed()
        status = engine.run(folder, words, lock, log, terminal.watch)
    terminal.end(status)
    return status, status == 0 and terminal.ran and not is_dry(words)
