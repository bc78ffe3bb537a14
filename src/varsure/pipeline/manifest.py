"""What a study's results were made from: versions, config, seeds and checksums."""

import json
import logging
import platform
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from varsure.core.checksums import checksum
from varsure.report.catalogue import FIGURES, TABLES

__all__ = ["provenance", "remove_outdated", "write_manifest"]

_OF_THE_MODEL = ("model_facts.json", "equation.json", "equation.txt", "calculator.html")

logger = logging.getLogger(__name__)


def write_manifest(
    path: Path,
    about: Mapping[str, Any],
    versions: Mapping[str, str],
    reading: Mapping[str, Any],
    results: Sequence[Path],
) -> None:
    manifest = {
        **about,
        "versions": dict(sorted({**versions, "python": platform.python_version()}.items())),
        "data": {key: reading[key] for key in ("source", "sha256", "test") if key in reading},
        "sha256": {str(file.relative_to(path.parent)): checksum(file) for file in results},
    }
    path.write_text(json.dumps(manifest, indent=2) + "\n")


def remove_outdated(folder: Path, results: Sequence[Path]) -> None:
    """Remove results of earlier settings that no rule now makes, lest they pass for current."""
    names = {item.name for item in (*TABLES, *FIGURES)}
    found = [*folder.glob("tables/*"), *folder.glob("figures/*")]
    ours = {path for path in found if path.stem in names} | {
        folder / name for name in _OF_THE_MODEL
    }
    for path in sorted(filter(Path.exists, ours - set(results))):
        logger.info("Removing %s, which these settings do not make.", path)
        path.unlink()
        if path.name == "model_facts.json":
            shutil.rmtree(folder / "model", ignore_errors=True)


def provenance(path: Path) -> dict[str, str]:
    """The manifest's lines for the foot of a report."""
    manifest = json.loads(path.read_bytes())
    return {
        "Data": manifest["data"]["source"],
        "SHA-256 of the data": manifest["data"]["sha256"],
        "Seed": str(manifest["config"]["seed"]),
        "Seeds of the splits": ", ".join(map(str, manifest["split_seeds"])),
        "Versions": ", ".join(f"{name} {number}" for name, number in manifest["versions"].items()),
    }
