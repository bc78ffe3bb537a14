"""`varsure analyze`: one study on the user's table, run by the same rules as the papers'."""

import argparse
import sys
from functools import partial
from pathlib import Path
from typing import Any

from varsure.commands.referral_flags import add_referral_flags
from varsure.commands.running import add_run_flags, is_dry, run_workflow, snakemake_arguments
from varsure.commands.table_flags import add_table_flags, table_settings, warn
from varsure.core.errors import InputError
from varsure.core.files import written_whole
from varsure.pipeline.launch import Engine

__all__ = ["add_arguments", "run"]

CONFIG = "config.yaml"
HEADER = "# Written by `varsure analyze`, which keeps any earlier one as config.previous.yaml.\n"
ANSWER = "answer.txt"
LOG = "logs/run.log"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_table_flags(parser)
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="a new folder, or one to resume")
    add("--title", metavar="TEXT", help="the model's name, on its calculator and documents")
    add("--population", metavar="TEXT", help="the patients that the model is for")
    add("--splits", type=int, metavar="N", help="default: 20, fewer for large tables, or the sites")
    add("--seed", type=int, metavar="N", help="default: 0")
    add("--methods", nargs="+", metavar="METHOD", help="default: all that serve the task")
    many: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    add("--keep", metavar="COL", help="features that every selection must hold", **many)
    add("--cost", metavar="COL=COST", help="the cost of a feature; the others cost 1", **many)
    add(
        "--together",
        nargs="+",
        action="append",
        default=[],
        metavar="COL",
        help="features that enter and leave as one; repeat the flag for each set",
    )
    add(
        "--panel",
        nargs="+",
        action="append",
        default=[],
        metavar=("COST", "COL"),
        help="features that come from one test, paid for once; repeat the flag for each",
    )
    add("--max-features", type=int, metavar="N", help="the most features on the shortlist")
    add("--budget", type=float, metavar="COST", help="the most that the shortlist may cost")
    add("--features", metavar="COL", help="exactly these features as the shortlist", **many)
    add_referral_flags(parser)
    add("--imputations", type=int, metavar="N", help="for tables/conventional.csv; default: 20")
    add("--no-patient-rows", action="store_true", help="leave single patients out of report.html")
    add_run_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    folder = arguments.out
    _check_is_ours(folder)
    # A dry run must leave a finished study as it is.
    is_trial = is_dry(arguments.snakemake) and (folder / CONFIG).exists()
    config = f".snakemake/{CONFIG}" if is_trial else CONFIG
    words = snakemake_arguments(arguments, config)
    log = None if arguments.verbose else folder / LOG
    with Engine() as engine:
        write = partial(_write_config, folder / config, _config_text(arguments))
        status, built = run_workflow(engine, folder, words, log, folder / ANSWER, write)
    if built and (report := folder / "report.html").exists():
        print(f"The full report is {report}")
    return status


def _config_text(arguments: argparse.Namespace) -> str:
    """Read the table, say how it was read, and check the flags against it."""
    import yaml

    from varsure.commands.study_config import study_config
    from varsure.tables.loading import load_dataset
    from varsure.tables.summary import describe

    reading = table_settings(arguments)
    dataset = load_dataset(arguments.table, reading, arguments.test)
    config, notes = study_config(arguments, reading, dataset)
    print(describe(dataset), *notes, sep="\n", file=sys.stderr)
    warn(dataset.reading["warnings"])
    tables = (dataset.reading, *map(dataset.reading.get, ("test", "codebook")))
    text = HEADER + "".join(f"# SHA-256 of a table: {t['sha256']}\n" for t in tables if t)
    return text + yaml.safe_dump(config, sort_keys=False, allow_unicode=True)


def _check_is_ours(folder: Path) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --out a new folder.")
    config = folder / CONFIG
    ours = config.is_file() and config.read_bytes().startswith(HEADER.encode())
    if not ours and any(path.name != ".snakemake" for path in folder.iterdir()):
        raise InputError(
            f"{folder} holds files that `varsure analyze` did not write. "
            "Give --out a new or empty folder."
        )


def _write_config(config: Path, text: str) -> None:
    from varsure.pipeline.results import remove_results

    if config.exists():
        if config.read_bytes() == text.encode():
            return
        # So that the results on disk are always those of the config beside them.
        remove_results(config.parent)
        config.with_name("config.previous.yaml").write_bytes(config.read_bytes())
    with written_whole(config) as draft:
        draft.write_bytes(text.encode())
