"""`varsure rebuild`: the results of both papers."""

import argparse
from pathlib import Path

from varsure.commands.running import QUICK_CONFIG, add_run_flags, snakemake_arguments
from varsure.pipeline.launch import check_can_run, claim, run_snakemake

__all__ = ["add_arguments", "run"]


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
    check_can_run()
    words = snakemake_arguments(arguments, str(QUICK_CONFIG) if arguments.quick else None)
    with claim(arguments.out) as lock:
        return run_snakemake(arguments.out, words, lock)
