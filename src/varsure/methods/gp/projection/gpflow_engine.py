"""The `gpflow` engine: GPflow fits the full model, and projects it onto the reported subsets.

The closed forms supply the subsets, each optimiser's start, EP's posterior and the calibration.
The objectives, their gradients and the predictions are GPflow's.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np
import tensorflow as tf

from varsure.methods.gp.model.full import FullModel
from varsure.methods.gp.model.gpflow_models import numerics, regression
from varsure.methods.gp.model.optimiser import gpflow_mode
from varsure.methods.gp.projection.calibration import PredictiveScale
from varsure.methods.gp.projection.divergences import PosteriorDivergence, PriorDivergence
from varsure.methods.gp.projection.engine import Engine
from varsure.methods.gp.projection.gpflow_divergence import GPflowDivergence
from varsure.methods.gp.projection.path import GPStep, Selection, small_predictor
from varsure.outcomes.divergences import Moments

__all__ = ["GPflowEngine"]


class GPflowEngine(Engine):
    def fit(self, start: FullModel) -> FullModel:
        return gpflow_mode(start)

    def predict(self, model: FullModel, columns: np.ndarray) -> Moments:
        theta, sites = model.theta, model.sites
        with numerics(theta):
            fitted = regression(model.inputs, tf.constant(theta), sites.means, sites.variances)
            mean, variance = fitted.predict_f(self.search.x_new[:, columns])
        return model.link(mean.numpy()[:, 0], np.maximum(variance.numpy()[:, 0], 0) + model.noise)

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
        return [self._project(kl, s, calibrated=False) if self._is_reported(s) else s for s in steps]

    @cached_property
    def _posterior(self) -> GPflowDivergence[PosteriorDivergence]:
        return GPflowDivergence(PosteriorDivergence(self.full))

    @cached_property
    def _scale(self) -> PredictiveScale:
        kl, link, rows = self._posterior.plain, self.full.link, len(self.full.y)
        return PredictiveScale(link, link(*kl.left_out(kl.whole)), np.full(rows, 1 / rows))

    def _is_whole(self, step: GPStep) -> bool:
        return step.subset == self.search.units.everything

    def _is_reported(self, step: GPStep) -> bool:
        return self._is_whole(step) or step.size in self.search.settings.refit_sizes

    def _project(self, kl: GPflowDivergence, step: GPStep, calibrated: bool) -> GPStep:
        """GPflow's submodel on the features of `step`, whose hyperparameters are its start."""
        columns, link, plain = step.columns, self.full.link, kl.plain
        if self._is_whole(step):
            return replace(step, theta=plain.theta, predicted=self.predict(self.full, columns))
        theta, value = kl.minimise(columns, step.theta)
        if calibrated:
            link = self._scale.calibrate(plain.left_out(plain.submodel(columns, theta)))
        predicted = link(*kl.predict(columns, theta, self.search.x_new))
        return replace(step, theta=theta, kl=max(value, 0.0), link=link, predicted=predicted)
