"""Write the config's JSON schema, and the tables of flags and settings in docs/reference.md."""

import argparse
import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from varsure.cli import COMMANDS
from varsure.commands.flags import add_flags
from varsure.core.findings import CODES, flag_of
from varsure.pipeline.config import Config, Shared

ROOT = Path(__file__).parents[1]
SCHEMA = ROOT / "workflow" / "schemas" / "config.schema.json"
PAGE = ROOT / "docs" / "reference.md"
EXPLAINED = ("referral", "evaluation", "shortlist")
"""The groups of settings whose meanings are on the page. The others' are in the schema alone."""


def schema() -> dict[str, Any]:
    whole = Config.model_json_schema()
    # A file without studies is laid over config.yaml, which has them.
    del whole["required"]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **whole}


def flags() -> dict[str, dict[str, list[str]]]:
    """The commands that take each flag, by its usage and its help."""
    found: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for command, (request, _) in COMMANDS.items():
        parser = argparse.ArgumentParser(add_help=False)
        add_flags(parser, request)
        for action in parser._actions:
            if action.option_strings and action.help != argparse.SUPPRESS:
                values = action.metavar or ""
                values = values if isinstance(values, str) else " ".join(values)
                usage = f" {values}{'...' * (action.nargs == '+')}" * (action.nargs != 0)
                found[action.option_strings[0] + usage][str(action.help)].append(command)
    return found


def flag_tables() -> str:
    rows = defaultdict(list)
    for usage, by_help in flags().items():
        for text, commands in by_help.items():
            rows[tuple(commands)].append([f"`{usage}`", text.replace("%%", "%")])
    shared = {commands: own for commands, own in rows.items() if len(own) > 3}
    rest = [
        [usage, f"{', '.join(commands)}: {text}"]
        for commands, own in rows.items()
        for usage, text in own
        if commands not in shared
    ]
    tables = [
        table([f"Of {', '.join(commands)}", "Means"], own) for commands, own in shared.items()
    ]
    return "\n".join([*tables, table(["Of others", "Means"], rest)])


def setting_tables() -> str:
    whole, rows, others = schema(), [], []
    study = whole["$defs"]["Study"]["properties"]
    as_flags = {usage.split()[0][2:].replace("-", "_") for usage in flags()}
    for key, entry in (whole["properties"] | study).items():
        link = entry.get("anyOf", [entry])[0].get("$ref", "").rpartition("/")[2]
        members = whole["$defs"][link]["properties"] if link else {}
        if key in EXPLAINED:
            rows += [row(f"{key}.{name}", member) for name, member in members.items()]
        elif members and key != "reading":
            names = ", ".join(f"`{name}`" for name in members)
            others.append([f"`{key}`", names])
        elif key not in as_flags:
            where = "" if key in Shared.model_fields or key in study else "Top level only. "
            rows.append(row(key, entry, where))
    return f"{table(['Key', 'Means'], rows)}\n{table(['For the papers', 'Keys'], others)}"


def finding_table() -> str:
    rows = [
        [f"`{flag_of(setting)}`" if setting else "No one flag", ", ".join(f"`{c}`" for c in codes)]
        for setting, codes in CODES.items()
    ]
    return table(["Settled by", "Codes"], rows)


def row(key: str, entry: dict[str, Any], opening: str = "") -> list[str]:
    default = entry.get("default")
    shown = "" if default in (None, [], {}) else f": {json.dumps(default)}"
    return [f"`{key}{shown}`", opening + " ".join(entry["description"].split())]


def table(header: list[str], rows: list[list[str]]) -> str:
    cells = ([cell.replace("|", r"\|") for cell in line] for line in rows)
    lines = (f"| {' | '.join(line)} |\n" for line in cells)
    return f"| {' | '.join(header)} |\n|---|---|\n{''.join(lines)}"


def contents() -> dict[Path, str]:
    page = PAGE.read_text(encoding="utf-8")
    parts = {"flags": flag_tables(), "settings": setting_tables(), "findings": finding_table()}
    for name, text in parts.items():
        head, mark, _, end, tail = re.split(f"(?s)(<!-- {name}: .*?-->\n)(.*?)(<!-- end -->)", page)
        page = f"{head}{mark}\n{text}\n{end}{tail}"
    return {SCHEMA: json.dumps(schema(), indent=2, ensure_ascii=False) + "\n", PAGE: page}


if __name__ == "__main__":
    for path, text in contents().items():
        path.write_text(text, encoding="utf-8")
