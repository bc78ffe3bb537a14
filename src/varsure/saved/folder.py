"""A model's folder of JSON and safetensors, whose keys `docs/reference.md` lists.

The manifest's `sha256` is of its other keys, as `_checksum` writes them. `description.features`
holds the positions of the features that a method reads, and the array `columns` those of their
columns, which `tables.preparation` makes. By a method's `kind`, the other arrays are:

shortlist
    Those of `equation.json`. It reads the table's own values. A Gaussian process has terms of the
    kind `bump`. In format 2, `description.ranges` takes the place of `preparation` in row checks.
pathway
    None. Its `description` is `Pathway.to_json`, in which each step holds an equation.
linear
    The score is the prepared row × `weights` + `intercept`. A mean's variance is
    `description.noise` + x · `covariance` · xᵀ.
gp
    With k the squared-exponential kernel between the row × `inverse_scales` and `centres`, and
    u = k · `whitener`, the latent mean is u · `weights`, and its variance the sum of `variances`
    less u · `explained` · uᵀ. `kernel`, if present, is the smoothness of a Matérn kernel instead.
    `description.link` takes both to the target's scale (`methods.gp.inference`).
varsure, ask_in_turn
    Layers are `<name>.<i>.weight` (inputs, outputs) and `<name>.<i>.bias`: `first` and `head` of
    the predictor, with a leading axis for the ensemble, and `selector` or `asker` unless every gate
    is kept. A gate is a set of features that enter together: `gate_of_column`, `gate_of_feature`,
    `kept`, `costs`. `v_shapes`, `partner`, `own_weight` and `partner_weight` are optional further
    inputs (`methods.recipe.inference`).
invase_paper
    The layers of `selector`, `mean` and, with a variance branch, `spread`, which read the prepared
    row × `scale` + `centre`. The gates are as above (`methods.invase.inference`).
"""

import hashlib
import json
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from varsure.core.errors import InputError
from varsure.core.names import shown
from varsure.decisions.rules import rule_of
from varsure.methods.base.predictors import predictor_of
from varsure.outcomes import outcome_of
from varsure.saved.about import About
from varsure.saved.contents import Model
from varsure.saved.migration import check_version, upgraded, version_for
from varsure.tables.layout import Layout
from varsure.tables.preparation import Preparation

__all__ = ["MANIFEST", "read_folder", "save_model"]

MANIFEST = "model.json"


def save_model(model: Model, folder: Path) -> None:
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
    # JSON has no NaN for what a typed model does not know of its features.
    preparation = json.loads(json.dumps(model.preparation.to_json()), parse_constant=lambda _: None)
    outcome = model.outcome.to_json()
    content = {
        "format_version": version_for(model.methods, model.layout.shape),
        "written_by": f"varsure {version('varsure')}",
        "task": outcome.pop("task"),
        "classes": outcome.pop("classes"),
        "outcome": outcome,
        "id": model.id,
        "about": model.about.model_dump(mode="json", exclude_defaults=True),
        "layout": model.layout.to_json(),
        "preparation": preparation,
        "methods": methods,
    }
    # As it will be read, where every key is text.
    content = json.loads(json.dumps(content))
    text = json.dumps(content | {"sha256": _checksum(content)}, indent=1, allow_nan=False)
    (folder / MANIFEST).write_text(text + "\n", encoding="utf-8")


def read_folder(folder: Path) -> Model:
    content = _read_manifest(folder)
    found = content["format_version"]
    try:
        content = upgraded(content)
        further = content.get("outcome", {})
        return Model(
            outcome=outcome_of(content["task"], classes=content["classes"], **further),
            id=content["id"],
            layout=Layout.from_json(content["layout"]),
            preparation=Preparation.from_json(content["preparation"]),
            methods={
                method: predictor_of(e["kind"], e["description"], _read_arrays(folder, method, e))
                for method, e in content["methods"].items()
            },
            rules={method: rule_of(e["referral"]) for method, e in content["methods"].items()},
            about=About(**content["about"]),
        )
    except InputError:
        raise
    except (KeyError, TypeError, AttributeError, ValueError, safetensors.SafetensorError):
        raise _damaged(folder, f"its files are not in format {found}") from None


def _read_manifest(folder: Path) -> dict[str, Any]:
    try:
        content = json.loads((folder / MANIFEST).read_bytes())
    except (ValueError, RecursionError):
        raise _damaged(folder, f"{MANIFEST} is not JSON") from None
    found = content.get("format_version") if isinstance(content, dict) else None
    if not isinstance(found, int):
        raise _damaged(folder, f"{MANIFEST} has no format version")
    check_version(found, folder)
    if content.pop("sha256", None) != _checksum(content):
        raise _damaged(folder, f"{MANIFEST} does not match its checksum")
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
