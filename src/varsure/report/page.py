"""The former entry to `documents.write_study`."""

from pathlib import Path
from typing import Any

from varsure.evaluation.design import Design
from varsure.report.documents import write_study


def write_page(path: Path, dataset: Any, *rest: Any) -> None:
    write_study(path.parent, dataset, *rest, Design.of(dataset), 20)  # type: ignore[call-arg]
