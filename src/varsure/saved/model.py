"""Opening a model in any of its forms, and saving it as a folder."""

from pathlib import Path

from varsure.core.errors import InputError
from varsure.core.names import shown
from varsure.saved.bare import typed_model
from varsure.saved.contents import Model
from varsure.saved.equation import read_equation
from varsure.saved.folder import MANIFEST, read_folder, save_model
from varsure.saved.migration import FORMAT_VERSION

__all__ = ["FORMAT_VERSION", "Model", "load_model", "save_model"]

_READERS = {".json": read_equation, ".yaml": typed_model, ".yml": typed_model}


def load_model(folder: Path | str | Model) -> Model:
    """Open `folder`: a study's, its `model/`, an `equation.json`, or a typed `.yaml`."""
    if isinstance(folder, Model):
        return folder
    path = Path(folder)
    path = path.parent if path.name == MANIFEST and path.is_file() else path
    # A study that is still at work has the model that came with its answer.
    early = [path / "work/answer/model"] if (path / "answer.txt").is_file() else []
    for place in (path, path / "model", *early):
        if (place / MANIFEST).is_file():
            return read_folder(place)
    if (reader := _READERS.get(path.suffix.lower())) and path.is_file():
        return reader(path)
    why = f"it has no {MANIFEST}" if path.is_dir() else "it is of no known kind"
    why = why if path.exists() else "it does not exist"
    raise InputError(
        f"{shown(str(path), 300)} is not a saved model, for {why}. "
        "Give a study's folder, its model/ or equation.json, or a typed .yaml."
    )
