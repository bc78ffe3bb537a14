"""The words that `analyze` and `rebuild` give Snakemake, and the run itself."""

import argparse
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from varsure.core.errors import InputError
from varsure.core.extras import require
from varsure.core.findings import option
from varsure.pipeline.launch import Engine, workflow_root

__all__ = [
    "ASKED_CONFIG",
    "CONFIG",
    "QUICK_CONFIG",
    "config_changes",
    "config_files",
    "is_dry",
    "run_workflow",
    "words_for",
]

CONFIG, ASKED_CONFIG = Path("config.yaml"), Path(".snakemake/config.yaml")
"""In the folder of `analyze`: that of the results beside it, and that of the latest request."""
QUICK_CONFIG = workflow_root() / "config" / "quick.yaml"
_DRY_RUN = {"-n", "--dry-run", "--dryrun"}
# These ask for Snakemake's own lines, or need them to tell of a queue or an installation.
_WANTS_SNAKEMAKE = {
    *_DRY_RUN,
    *("-q", "--quiet", "-p", "--printshellcmds", "--verbose", "--debug", "--debug-dag"),
    *("--show-failed-logs", "--logger", "--report", "--profile", "--executor", "-e"),
    *("--sdm", "--software-deployment-method", "--use-conda"),
}


def words_for(given: Sequence[str], slurm: bool, configfile: Path | None) -> list[str]:
    """The user's words come first, so that a target is not read as a value of one of ours."""
    words = list(given)
    if configfile:
        if any(word.startswith("--configfile") for word in words):
            raise InputError(
                f"this command already gives Snakemake {configfile}, and it would ignore your "
                "--configfile. Change single keys with: -- --config KEY=VALUE"
            )
        words += ["--configfile", str(configfile)]
    if slurm:
        require("Snakemake's Slurm plugin", option("slurm"))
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
    announcements: Mapping[str, Callable[[], None]] = {},
) -> bool:
    """Whether Snakemake built its targets. Without a `log` its lines show.

    Each of the `announcements` is made as soon as the file of that name is up to date.
    """
    from varsure.pipeline.terminal import Terminal

    log = None if {word.partition("=")[0] for word in words} & _WANTS_SNAKEMAKE else log
    terminal = Terminal(folder, log, announcements)
    terminal.end(engine.run(folder, words, log, terminal.watch))
    return terminal.ran and not is_dry(words)
