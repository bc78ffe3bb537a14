"""Write the config's JSON schema, and the tables of keys in config/README.md, from the settings."""

import json
from pathlib import Path
from typing import Any

from varsure.pipeline.config import Config, Shared

ROOT = Path(__file__).parents[1]
SCHEMA = ROOT / "workflow" / "schemas" / "config.schema.json"
README = ROOT / "config" / "README.md"
MARK = "<!-- tools/refresh_config.py writes the rest. -->\n"


def schema() -> dict[str, Any]:
    whole = Config.model_json_schema()
    # A file without studies is laid over config.yaml, which has them.
    del whole["required"]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **whole}


def tables() -> str:
    whole = schema()
    shared, study = set(Shared.model_fields), whole["$defs"]["Study"]
    sections = [
        ("Top level", whole, set(whole["properties"]) - shared),
        ("Top level, or within a study", whole, shared),
        ("Within a study", study, set(study["properties"]) - shared),
    ]
    for key, entry in study["properties"].items():
        if link := entry.get("anyOf", [entry])[0].get("$ref"):
            part = whole["$defs"][link.rpartition("/")[2]]
            sections.append((f"`{key}`", part, set(part["properties"])))
    return "".join(
        f"\n## {title}\n\n| Key | Default | Meaning |\n|---|---|---|\n"
        + "".join(row(key, part) for key in part["properties"] if key in keys)
        for title, part, keys in sections
    )


def row(key: str, part: dict[str, Any]) -> str:
    entry = part["properties"][key]
    default = entry.get("default")
    shown = "" if default in (None, []) or isinstance(default, dict) else f"`{json.dumps(default)}`"
    meaning = " ".join(entry["description"].split())
    if choices := entry.get("anyOf", [entry])[0].get("enum"):
        meaning += " One of " + ", ".join(f"`{choice}`" for choice in choices) + "."
    return f"| `{key}` | {'required' if key in part.get('required', ()) else shown} | {meaning} |\n"


def contents() -> dict[Path, str]:
    head = README.read_text(encoding="utf-8").partition(MARK)[0]
    text = json.dumps(schema(), indent=2, ensure_ascii=False)
    return {SCHEMA: f"{text}\n", README: head + MARK + tables()}


if __name__ == "__main__":
    for path, text in contents().items():
        path.write_text(text, encoding="utf-8")
