"""The `gpflow` engine: GPflow fits the full model, and projects it onto the reported subsets.

The closed forms supply the subsets, each projection's start, EP's posterior and the calibration.
The objectives, their gradients and the predictions are GPflow's.
"""

from dataclasses import replace

import numpy as np
import tensorflow as tf

from varsure.methods.gp.model.gpflow_models import numerics, regression
from varsure.methods.gp.projection.calibration import PredictiveScale
from varsure.methods.gp.projection.divergences import PosteriorDivergence, PriorDivergence
from varsure.methods.gp.projection.engine import Engine
from varsure.methods.gp.projection.gpflow_divergence import GPflowDivergence
from varsure.methods.gp.projection.path import GPStep, Projector, Selection, small_predictor
from varsure.outcomes.divergences import Moments

__all__ = ["GPflowEngine"]


class GPflowEngine(Engine):
    def __init__(self, search: Projector) -> None:
        super().__init__(search)
        # Another kernel's full model is GPflow's already.
        self.full = full = search.full.by_gpflow()[0] if search.full.by_gpflow else search.full
        self._posterior = GPflowDivergence(kl := PosteriorDivergence(full))
        target = full.link(*kl.left_out(kl.whole))
        self._scale = PredictiveScale(full.link, target, search.scale.weights)

    def predict_full(self) -> Moments:
        full, sites = self.full, self.full.sites
        with numerics(full.theta):
            model = regression(full.inputs, tf.constant(full.theta), sites.means, sites.variances)
            mean, variance = (moment.numpy()[:, 0] for moment in model.predict_f(self.search.x_new))
        return full.link(mean, np.maximum(variance, 0.0) + full.noise)

    def finish(self, selection: Selection) -> Selection:
        kl, suggested = self._posterior, selection.choice.step
        chosen = self._project(kl, suggested, calibrated=True)
        predictor = small_predictor(self.full, kl.plain, chosen)
        chosen = replace(chosen, predicted=chosen.link(*predictor(self.search.x_new)))

        def finished(step: GPStep) -> GPStep:
            return self._project(kl, step, calibrated=True) if self._is_reported(step) else step

        path = [chosen if step is suggested else finished(step) for step in selection.path]
        return Selection(path, replace(selection.choice, step=chosen), predictor)

    def finish_excursion(self, steps: list[GPStep]) -> list[GPStep]:
        full = self.full
        kl = self._posterior if full.link.probit else GPflowDivergence(PriorDivergence(full))
        return [
            self._project(kl, s, calibrated=False) if self._is_reported(s) else s for s in steps
        ]

    def _is_whole(self, step: GPStep) -> bool:
        return step.subset == self.search.units.everything

    def _is_reported(self, step: GPStep) -> bool:
        return self._is_whole(step) or step.size in self.search.settings.refit_sizes

    def _project(self, kl: GPflowDivergence, step: GPStep, calibrated: bool) -> GPStep:
        """GPflow's submodel on the features of `step`, whose hyperparameters are its start."""
        columns, link, plain = step.columns, self.full.link, kl.plain
        if self._is_whole(step):
            return replace(step, theta=plain.theta, predicted=self.predict_full())
        theta, value = kl.minimise(columns, step.theta)
        if calibrated:
            link = self._scale.calibrate(plain.left_out(plain.submodel(columns, theta)))
        predicted = link(*kl.predict(columns, theta, self.search.x_new))
        return replace(step, theta=theta, kl=max(value, 0.0), link=link, predicted=predicted)
