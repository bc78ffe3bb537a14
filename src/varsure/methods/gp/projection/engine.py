"""Which engine fits the models that are reported, once the closed forms have done the search."""

from varsure.core.extras import require
from varsure.methods.gp.projection.path import GPStep, Projector, Selection
from varsure.outcomes.divergences import Moments

__all__ = ["Engine", "engine_for"]


class Engine:
    """The closed forms, whose models are reported as the search left them."""

    def __init__(self, search: Projector) -> None:
        self.search = search

    def predict_full(self) -> Moments:
        """The full model's moments of y for the search's new rows."""
        full = self.search.full
        return full.link(*full.predictor()(self.search.x_new))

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
    require("GPflow", "The engine gpflow")
    from varsure.methods.gp.projection.gpflow_engine import GPflowEngine

    return GPflowEngine(search)
