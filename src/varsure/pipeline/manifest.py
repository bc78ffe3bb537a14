"""What a study's results were made from: versions, config, seeds and checksums."""

import json
import platform
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from varsure.core.checksums import checksum
from varsure.core.files import written_whole

__all__ = ["provenance", "write_manifest"]


def write_manifest(
    path: Path,
    about: Mapping[str, Any],
    versions: Mapping[str, str],
    files: Mapping[str, Any],
    results: Sequence[Path],
) -> None:
    manifest = {
        **about,
        "versions": dict(sorted({**versions, "python": platform.python_version()}.items())),
        "data": files,
        "sha256": {str(file.relative_to(path.parent)): checksum(file) for file in results},
    }
    with written_whole(path) as draft:
        draft.write_text(json.dumps(manifest, indent=2) + "\n")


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
