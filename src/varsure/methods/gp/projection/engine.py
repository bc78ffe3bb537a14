"""Which engine fits the models that are reported, once the closed forms have done the search."""

from functools import cached_property

import numpy as np

from varsure.methods.gp.model.full import FullModel
from varsure.methods.gp.projection.path import GPStep, Projector, Selection
from varsure.outcomes.divergences import Moments

__all__ = ["Engine", "engine_for"]


class Engine:
    """The closed forms, whose models are reported as the search left them."""

    def __init__(self, search: Projector) -> None:
        self.search = search

    @cached_property
    def full(self) -> FullModel:
        return self.fit(self.search.full)

    def fit(self, start: FullModel) -> FullModel:
        """This engine's fit of the model that the closed forms fitted as `start`."""
        return start

    def predict(self, model: FullModel, columns: np.ndarray) -> Moments:
        """The moments of y for the search's new rows, whose `columns` are the inputs of `model`."""
        return model.link(*model.predictor(columns)(self.search.x_new))

    def finish(self, selection: Selection) -> Selection:
        """`selection` with this engine's full model, suggested submodel and `refit_sizes`."""
        return selection

    def finish_excursion(self, steps: list[GPStep]) -> list[GPStep]:
        """The slides' excursion with this engine's full model and `refit_sizes`."""
        return steps


def engine_for(search: Projector) -> Engine:
    """The engine that the search's settings name. Only `gpflow` loads TensorFlow."""
    if search.settings.engine == "closed_form":
        return Engine(search)
    from varsure.methods.gp.projection.gpflow_engine import GPflowEngine

    return GPflowEngine(search)
