"""`varsure rebuild`: the results of both papers."""

import argparse
from collections.abc import Sequence
from functools import reduce
from pathlib import Path

from varsure.commands.running import (
    QUICK_CONFIG,
    add_run_flags,
    config_changes,
    config_files,
    run_workflow,
    snakemake_arguments,
)
from varsure.core.errors import InputError
from varsure.pipeline.launch import Engine, workflow_root

__all__ = ["add_arguments", "run"]

LOG = ".snakemake/run.log"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        type=Path,
        default=Path(),
        metavar="DIR",
        help="the folder to work in, which gets results/ (default: this one)",
    )
    add_run_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    words = snakemake_arguments(arguments, str(QUICK_CONFIG) if arguments.quick else None)
    _check_config(arguments.out, words)
    log = None if arguments.verbose else arguments.out / LOG
    with Engine() as engine:
        return run_workflow(engine, arguments.out, words, log)[0]


def _check_config(folder: Path, words: Sequence[str]) -> None:
    """Find a typo in `--config` before the folder is made."""
    if not (changes := config_changes(words)):
        return
    import yaml

    from varsure.pipeline.config import load_config, overlay

    # Snakemake works in the folder, and finds relative paths from there.
    paths = [workflow_root() / "config/config.yaml", *map(folder.joinpath, config_files(words))]
    try:
        default, *given = (yaml.safe_load(path.read_bytes()) or {} for path in paths)
    except yaml.YAMLError as error:
        raise InputError(f"a --configfile is not valid YAML: {error}") from None
    load_config(reduce(overlay, [*given, changes]), default)
