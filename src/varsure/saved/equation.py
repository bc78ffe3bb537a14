"""The saved equation as files that others can use without varsure."""

import json
from pathlib import Path
from typing import Any

from varsure.core.names import shown
from varsure.equation.model import ShortModel
from varsure.equation.publishing import equation_text
from varsure.saved.model import SavedModel

__all__ = ["EQUATION", "equation_json", "write_equation"]

EQUATION = "equation"


def equation_json(saved: SavedModel) -> dict[str, Any]:
    """All of the model, in the user's units. It holds no patient's row."""
    stored = saved.methods[EQUATION]
    model = ShortModel.from_json(stored.description | stored.arrays)
    return {
        "target": saved.layout.target,
        "predicts": saved.outcome.meaning(shown(saved.layout.target)),
        "outcome": saved.outcome.to_json(),
        "text": equation_text(model, saved.outcome.names or None),
        **model.to_json(),
    }


def write_equation(saved: SavedModel, as_json: Path, as_text: Path) -> None:
    content = equation_json(saved)
    as_json.write_text(json.dumps(content, indent=1, allow_nan=False) + "\n", encoding="utf-8")
    as_text.write_text(f"It predicts {content['predicts']}.\n\n{content['text']}", encoding="utf-8")
