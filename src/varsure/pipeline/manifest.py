"""What a study's results were made from: versions, config, seeds and checksums."""

import json
import platform
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from varsure.core.checksums import checksum
from varsure.core.files import written_whole

__all__ = ["manifest_of", "provenance", "write_manifest"]


def manifest_of(
    about: Mapping[str, Any], versions: Mapping[str, str], files: Mapping[str, Any]
) -> dict[str, Any]:
    versions = {**versions, "python": platform.python_version()}
    return {**about, "versions": dict(sorted(versions.items())), "data": files}


def write_manifest(path: Path, manifest: Mapping[str, Any], results: Sequence[Path]) -> None:
    checksums = {file.relative_to(path.parent).as_posix(): checksum(file) for file in results}
    with written_whole(path) as draft:
        text = json.dumps({**manifest, "sha256": checksums}, indent=2)
        draft.write_text(f"{text}\n", encoding="utf-8")


def provenance(manifest: Mapping[str, Any]) -> dict[str, str]:
    """The manifest's lines for the foot of a report."""
    return {
        "Data": manifest["data"]["source"],
        "SHA-256 of the data": manifest["data"]["sha256"],
        "Seed": str(manifest["config"]["seed"]),
        "Seeds of the splits": ", ".join(map(str, manifest["split_seeds"])),
        "Versions": ", ".join(f"{name} {number}" for name, number in manifest["versions"].items()),
    }
