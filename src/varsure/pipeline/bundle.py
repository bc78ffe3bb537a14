"""A job's result as one file: tables as Parquet and models as safetensors, in a zip."""

import io
import json
import sys
import zipfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors.numpy import load, save

from varsure.likelihoods import Forecast
from varsure.methods.base.predictors import EquationPredictor, Predictor, predictor_of
from varsure.methods.base.results import MethodResult

__all__ = ["Bundle", "write_bundle"]

_FORECAST = ("parameters", "mean", "covariance")
_DISTRIBUTIONS = {
    "varsure": "varsure",
    "numpy": "numpy",
    "pandas": "pandas",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
    "torch": "torch",
    "pytorch_lightning": "pytorch-lightning",
    "tensorflow": "tensorflow",
    "tensorflow_probability": "tensorflow-probability",
    "gpflow": "gpflow",
}


def write_bundle(result: MethodResult, path: str, versions: Mapping[str, str] = {}) -> None:
    """Also record the packages that this job loaded: each job may have its own environment."""
    loaded = {name: version(name) for key, name in _DISTRIBUTIONS.items() if key in sys.modules}
    models = {method: [model.kind, model.description] for method, model in result.models.items()}
    index = {"tables": list(result.tables), "models": models, "versions": {**loaded, **versions}}
    left_out = {
        method: model.left_out
        for method, model in result.models.items()
        if isinstance(model, EquationPredictor) and model.left_out
    }
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("index.json", json.dumps(index | {"left_out": list(left_out)}))
        for name, table in result.tables.items():
            archive.writestr(f"{name}.parquet", table.to_parquet(index=False))
        for method, model in result.models.items():
            archive.writestr(f"{method}.arrays", _packed(model.arrays))
        for method, forecast in left_out.items():
            parts = {name: getattr(forecast, name) for name in _FORECAST}
            archive.writestr(f"{method}.left_out", _packed(parts))


def _packed(arrays: Mapping[str, np.ndarray]) -> bytes:
    return save({name: np.asarray(array, order="C") for name, array in arrays.items()})


@dataclass(frozen=True)
class Bundle:
    """Reads only the parts that are asked for."""

    path: str | Path

    def tables(self, leave: Collection[str] = ()) -> dict[str, pd.DataFrame]:
        return {name: self.table(name) for name in self._index()["tables"] if name not in leave}

    def table(self, name: str) -> pd.DataFrame:
        return pd.read_parquet(io.BytesIO(self._read(f"{name}.parquet")))

    def models(self) -> dict[str, Predictor]:
        models, index = {}, self._index()
        for method, (kind, description) in index["models"].items():
            model = predictor_of(kind, description, load(self._read(f"{method}.arrays")))
            if isinstance(model, EquationPredictor) and method in index["left_out"]:
                parts = load(self._read(f"{method}.left_out"))
                model = replace(model, left_out=Forecast(model.equation.likelihood, **parts))
            models[method] = model
        return models

    def versions(self) -> dict[str, str]:
        return self._index()["versions"]

    def _index(self) -> dict:
        return json.loads(self._read("index.json"))

    def _read(self, name: str) -> bytes:
        with zipfile.ZipFile(self.path) as archive:
            return archive.read(name)
