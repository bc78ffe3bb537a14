"""The `varsure` command."""

import argparse
import logging
import sys
from collections.abc import Sequence
from importlib.metadata import version

from varsure.commands import analyze, ask, export, inspect, pool, predict, rebuild, update, validate
from varsure.core.arguments import Parser
from varsure.core.errors import VarsureError

__all__ = ["main"]

_COMMANDS = {
    "inspect": (inspect, "say how a table is read"),
    "analyze": (analyze, "run a study on your own table"),
    "predict": (predict, "predict for new patients with a saved model"),
    "ask": (ask, "interview for one patient with a saved model"),
    "validate": (validate, "score a model, as it is, on another table"),
    "update": (update, "adapt a model to another hospital's patients"),
    "pool": (pool, "combine several hospitals' validations"),
    "export": (export, "write a model in R, Python, SQL or Excel"),
    "rebuild": (rebuild, "rebuild the results of both papers"),
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    cut = words.index("--") if "--" in words else len(words)
    parser = _parser()
    arguments = parser.parse_args(words[:cut])
    if words[cut + 1 :] and not hasattr(arguments, "snakemake"):
        parser.error("only analyze and rebuild pass the words after -- to Snakemake")
    arguments.snakemake = words[cut + 1 :]
    logging.basicConfig(format="%(message)s")
    # As on stderr, a character that the terminal lacks must not end the command.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        return int(arguments.run(arguments))
    except (VarsureError, OSError) as error:
        print(f"varsure: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="varsure",
        description="Which measurements do we need, and which cases should go to an expert?",
    )
    parser.add_argument("--version", action="version", version=version("varsure"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, (module, summary) in _COMMANDS.items():
        sentence = f"{summary[0].upper()}{summary[1:]}."
        command = commands.add_parser(name, help=summary, description=sentence)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser
