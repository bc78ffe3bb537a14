"""The `varsure` command."""

import argparse
import logging
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version

from varsure.commands.console import Console, spell_out_missing_characters
from varsure.commands.flags import add_flags
from varsure.core.base_settings import checked
from varsure.core.errors import RunError, VarsureError
from varsure.services import requests

__all__ = ["COMMANDS", "main"]

COMMANDS: dict[str, tuple[type[requests.Request], str]] = {
    "example": (requests.Example, "services.example"),
    "inspect": (requests.Inspect, "services.inspect"),
    "analyze": (requests.Analyze, "services.analyze"),
    "predict": (requests.Predict, "services.predict"),
    "ask": (requests.Ask, "commands.ask"),
    "validate": (requests.Validate, "services.validate"),
    "update": (requests.Update, "services.update"),
    "pool": (requests.Pool, "services.pool"),
    "export": (requests.Export, "services.export"),
    "rebuild": (requests.Rebuild, "services.rebuild"),
}
"""Each command's request, and the module that runs it, which is loaded only then."""


def main(argv: Sequence[str] | None = None) -> int:
    spell_out_missing_characters()
    words = list(sys.argv[1:] if argv is None else argv)
    cut = words.index("--") if "--" in words else len(words)
    parser = _parser()
    given = vars(parser.parse_args(words[:cut]))
    request, module = COMMANDS[given.pop("command")]
    if words[cut + 1 :]:
        if "snakemake" not in request.model_fields:
            parser.error("only analyze and rebuild pass the words after -- to Snakemake")
        given["snakemake"] = words[cut + 1 :]
    logging.basicConfig(format="%(message)s")
    try:
        asked = checked(request, given)
        import_module(f"varsure.{module}").run(asked, Console())
    except RunError as error:
        print(error, file=sys.stderr)
        return error.status
    except (VarsureError, OSError) as error:
        # A writer that has failed, as a workbook's may, would complain again at the exit.
        sys.unraisablehook = lambda _: None
        print(f"varsure: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="varsure",
        description="Which measurements do we need, and which cases should go to an expert?",
    )
    parser.add_argument("--version", action="version", version=version("varsure"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND", dest="command")
    for name, (request, _) in COMMANDS.items():
        add_flags(
            commands.add_parser(name, help=request.__doc__, description=request.__doc__), request
        )
    return parser
