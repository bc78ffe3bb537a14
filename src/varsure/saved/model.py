"""A saved model and its folder of JSON and safetensors, as `docs/saved-model.md` describes it."""

import hashlib
import json
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd
import safetensors.numpy
from pydantic import ValidationError

from varsure.core.errors import InputError
from varsure.core.names import shown
from varsure.decisions.rules import Rule, rule_of
from varsure.methods.base.results import StoredModel
from varsure.methods.registry import METHODS, in_order
from varsure.outcomes import Outcome, outcome_of
from varsure.outcomes.cases import Prediction
from varsure.saved.migration import upgraded
from varsure.tables.preparation import Preparation, PreparedFeature
from varsure.tables.reading.conform import Layout

__all__ = [
    "FORMAT_VERSION",
    "SavedModel",
    "load_model",
    "predict_stored",
    "save_model",
    "values_read",
]

FORMAT_VERSION = 2
_MANIFEST = "model.json"


@dataclass(frozen=True)
class SavedModel:
    outcome: Outcome
    id: str | None
    layout: Layout
    preparation: Preparation
    methods: dict[str, StoredModel]
    rules: dict[str, Rule]

    @property
    def referral(self) -> dict[str, dict[str, Any]]:
        return {method: rule.to_json() for method, rule in self.rules.items()}

    def needed(self, method: str) -> tuple[PreparedFeature, ...]:
        """The features that the method reads, with their range among the rows that fitted it."""
        description = self.methods[method].description
        if "ranges" in description:
            return Preparation.from_json(description["ranges"]).features
        return tuple(self.preparation.features[i] for i in description["features"])

    def acting(self, method: str) -> Outcome:
        """The outcome, with calls at the threshold that the method's rule was set for."""
        return self.outcome.acting_at(self.rules[method].acts_at)

    @property
    def default_method(self) -> str:
        return in_order(self.methods)[0]

    @property
    def task(self) -> str:
        return self.outcome.task

    @property
    def classes(self) -> tuple[str, ...]:
        return self.outcome.classes


def predict_stored(
    method: str, model: StoredModel, table: pd.DataFrame, x: np.ndarray | None
) -> Prediction:
    """`x` is `table`, prepared. Only the code of this one method is imported."""
    return resolve_name(str(METHODS[method].predict))(model, table if model.reads_table else x)


def values_read(method: str, model: StoredModel, prediction: Prediction) -> np.ndarray:
    """(rows, needed features). Asking in turn never reads what it did not request."""
    return prediction.selected[:, model.description["features"]] | (
        METHODS[method].picks != "in_turn"
    )


def save_model(model: SavedModel, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    methods = {}
    for method, stored in sorted(model.methods.items()):
        arrays = {name: np.array(array, order="C") for name, array in stored.arrays.items()}
        weights = safetensors.numpy.save(arrays)
        (folder / f"{method}.safetensors").write_bytes(weights)
        methods[method] = {
            "kind": stored.kind,
            "description": stored.description,
            "referral": model.rules[method].to_json(),
            "sha256": hashlib.sha256(weights).hexdigest(),
        }
    outcome = model.outcome.to_json()
    content = {
        "format_version": FORMAT_VERSION,
        "written_by": f"varsure {version('varsure')}",
        "task": outcome.pop("task"),
        "classes": outcome.pop("classes"),
        "outcome": outcome,
        "id": model.id,
        "layout": model.layout.to_json(),
        "preparation": model.preparation.to_json(),
        "methods": methods,
    }
    # As it will be read, where every key is text.
    content = json.loads(json.dumps(content))
    text = json.dumps(content | {"sha256": _checksum(content)}, indent=1, allow_nan=False)
    (folder / _MANIFEST).write_text(text + "\n", encoding="utf-8")


def load_model(folder: Path) -> SavedModel:
    """`folder` is `model/`, or the results folder that holds it."""
    if not (folder / _MANIFEST).exists() and (folder / "model" / _MANIFEST).exists():
        folder = folder / "model"
    content = _read_manifest(folder)
    found = content["format_version"]
    try:
        content = upgraded(content)
        return SavedModel(
            outcome=outcome_of(
                content["task"], classes=content["classes"], **content.get("outcome", {})
            ),
            id=content["id"],
            layout=Layout.from_json(content["layout"]),
            preparation=Preparation.from_json(content["preparation"]),
            methods={
                method: StoredModel(e["kind"], e["description"], _read_arrays(folder, method, e))
                for method, e in content["methods"].items()
            },
            rules={method: rule_of(e["referral"]) for method, e in content["methods"].items()},
        )
    except (KeyError, TypeError, AttributeError, ValidationError, safetensors.SafetensorError):
        raise _damaged(folder, f"its files are not in format {found}") from None


def _read_manifest(folder: Path) -> dict[str, Any]:
    if not (folder / _MANIFEST).is_file():
        raise InputError(
            f"{shown(str(folder), 300)} is not a saved model, for it has no {_MANIFEST}. Give the "
            "folder model/ that varsure analyze wrote."
        )
    try:
        content = json.loads((folder / _MANIFEST).read_bytes())
    except (ValueError, RecursionError):
        raise _damaged(folder, f"{_MANIFEST} is not JSON") from None
    found = content.get("format_version") if isinstance(content, dict) else None
    if not isinstance(found, int):
        raise _damaged(folder, f"{_MANIFEST} has no format version")
    if found > FORMAT_VERSION:
        raise InputError(
            f"The model in {shown(str(folder), 300)} has the newer format version {found}, and "
            f"this varsure reads up to {FORMAT_VERSION}. Upgrade varsure."
        )
    if content.pop("sha256", None) != _checksum(content):
        raise _damaged(folder, f"{_MANIFEST} does not match its checksum")
    return content


def _read_arrays(folder: Path, method: str, entry: dict[str, Any]) -> dict[str, np.ndarray]:
    path = folder / f"{method}.safetensors"
    if not method.isidentifier() or not path.is_file():
        raise _damaged(folder, f"{shown(path.name)} is missing")
    weights = path.read_bytes()
    if hashlib.sha256(weights).hexdigest() != entry["sha256"]:
        raise _damaged(folder, f"{path.name} does not match its checksum")
    return safetensors.numpy.load(weights)


def _checksum(content: dict[str, Any]) -> str:
    """Of the content and not its bytes, so that a change of line ends does no harm."""
    text = json.dumps(content, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def _damaged(folder: Path, why: str) -> InputError:
    return InputError(
        f"The model in {shown(str(folder), 300)} is damaged: {why}. Copy the whole folder again, "
        "or run varsure analyze anew."
    )
