"""From a full model to its path: one projected submodel of each size, and the one to suggest."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from varsure.methods.gp.gp_settings import ProjectionSettings
from varsure.methods.gp.inference import LatentPredictor, Link
from varsure.methods.gp.model.full import FullModel, log_densities
from varsure.methods.gp.projection.calibration import PredictiveScale
from varsure.methods.gp.projection.divergences import PosteriorDivergence, PriorDivergence
from varsure.methods.gp.projection.objectives import LatentObjective, PredictiveObjective
from varsure.outcomes.divergences import Moments
from varsure.selection.linear import LinearProjection
from varsure.selection.projectable import Candidate
from varsure.selection.searches import SEARCHES, downward, swaps
from varsure.selection.sizes import (
    Choice,
    PowerRule,
    PriceRule,
    SizeRule,
    Step,
    choose,
    explanatory_power,
    finds_nothing,
)
from varsure.selection.units import Subset, Units
from varsure.selection.worth import price_of_a_feature

__all__ = ["GPStep", "Projector", "Selection", "small_predictor"]

STORED_UNEXPLAINED = 1e-4
"""The share of its noise that the suggested submodel's inducing points may leave unexplained."""
CHEAP_CANDIDATES = 8
SEARCHED_POWER = 0.99
"""Swaps improve the sizes that keep less than this, unless `explanatory_power` is set."""
_NO_ROWS = np.empty(0), np.empty(0)


@dataclass(frozen=True)
class GPStep(Step):
    columns: np.ndarray
    theta: np.ndarray
    link: Link
    kl: float
    predicted: Moments
    """The moments of y for the new rows that the `Projector` was given."""


@dataclass(frozen=True)
class Selection:
    path: list[GPStep]
    """The submodels, from the full model down."""
    choice: Choice[GPStep]
    predictor: LatentPredictor
    """The suggested submodel's, in the small form that is saved."""


class Projector:
    """Searches on a sketch of the full model, then measures what it found on the model itself.

    Each step of a path also predicts `x_new`, which has no bearing on anything else.
    """

    def __init__(
        self,
        full: FullModel,
        units: Units,
        settings: ProjectionSettings,
        seed: int,
        x_new: np.ndarray | None = None,
    ) -> None:
        self.full, self.units, self.settings = full, units, settings
        self.x_new = full.inputs.x[:0] if x_new is None else x_new
        self.rng = np.random.default_rng(seed)
        self.sketch = full.sketch(settings.inducing_points) if settings.sketch else full
        self.rows, self.weights = full.sketch_rows(settings.exact_rows, self.rng)
        self._rough = PosteriorDivergence(self.sketch, self.rows)
        self.latent = LatentObjective(units, self._rough)
        self.divergence, even = PosteriorDivergence(full), np.full(len(full.y), 1 / len(full.y))
        self.scale, self._whole_loss = self._scale(self.divergence, even)
        self._measured: dict[bytes, tuple[float, Moments, Moments]] = {}

    def select(self) -> Selection:
        """The configured search, and the size that it suggests."""
        rule = self.size_rule(self.settings)
        steps = list({c.subset: self.step(c) for c in self._search(rule)}.values())
        nothing = finds_nothing(self.full.inputs.x, self.full.y, self.full.gain())
        choice = choose(steps, rule, nothing)
        if (inducing := self.full.inputs.inducing) is not None:
            note = f"The table is long, so the GP is FIC with {len(inducing)} inducing points."
            choice = replace(choice, reason=f"{choice.reason} {note}")
        predictor = small_predictor(self.full, self.divergence, choice.step)
        chosen = replace(choice.step, predicted=choice.step.link(*predictor(self.x_new)))
        by_size = {s.size: s for s in [*sorted(steps, key=lambda s: s.explanatory_power), chosen]}
        path = [by_size[size] for size in sorted(by_size, reverse=True)]
        return Selection(path, replace(choice, step=chosen), predictor)

    def excursion(self) -> list[GPStep]:
        """The slides' method as written: downward, uncalibrated, matching priors in regression."""
        if self.full.link.probit:
            return [self.step(c, calibrated=False) for c in downward(self.latent)]
        divergence = PriorDivergence(self.full)
        rough = PriorDivergence(self.sketch, self.rows)
        whole_kl = divergence.value(divergence.submodel(np.arange(0), rough.nothing[0]))
        steps = []
        for candidate in downward(LatentObjective(self.units, rough)):
            submodel = divergence.submodel(*self.latent.starting_theta(candidate, candidate.subset))
            kl = divergence.value(submodel)
            latent = divergence.predictor(submodel)(self.x_new)
            power = explanatory_power(kl, whole_kl)
            steps.append(self._step(candidate, kl, power, self.full.link, latent))
        return steps

    def step(self, candidate: Candidate, calibrated: bool = True) -> GPStep:
        """Measure any candidate of `self.latent` against the full model."""
        columns, theta = self.latent.starting_theta(candidate, candidate.subset)
        key = columns.tobytes() + theta.tobytes()
        if key not in self._measured:
            divergence, submodel = self.divergence, self.divergence.submodel(columns, theta)
            new = divergence.predictor(submodel)(self.x_new) if len(self.x_new) else _NO_ROWS
            self._measured[key] = divergence.value(submodel), divergence.left_out(submodel), new
        kl, left_out, new = self._measured[key]
        if candidate.subset == self.units.everything:
            return self._step(candidate, 0.0, 1.0, self.full.link, new)
        link = self.scale.calibrate(left_out) if calibrated else self.full.link
        power = explanatory_power(self.scale.loss(left_out, link), self._whole_loss)
        return self._step(candidate, kl, power, link, new)

    def along(self, subsets: list[Subset]) -> Iterator[GPStep]:
        """Project onto each subset in turn, starting from the one before."""
        candidate = None
        for subset in subsets:
            candidate = self.latent.project(subset, candidate)
            yield self.step(candidate)

    def _step(
        self, candidate: Candidate, kl: float, power: float, link: Link, new: Moments
    ) -> GPStep:
        subset, units = candidate.subset, self.units
        columns, theta = self.latent.starting_theta(candidate, subset)
        features, cost = tuple(units.features(subset)), units.cost(subset)
        return GPStep(subset, features, power, cost, columns, theta, link, max(kl, 0.0), link(*new))

    def size_rule(self, settings: ProjectionSettings) -> SizeRule:
        """The rule that `settings` ask for: the shortlist's price, unless they set a power."""
        if (wanted := settings.explanatory_power) is not None:
            return PowerRule(wanted, self.units.prices)
        y, link, (mean, variance) = self.full.y, self.full.link, self.scale.target
        # The full model's loss beyond that of a perfect mean, which no unit of y changes.
        losses = log_densities(y, (y, variance), link) - log_densities(y, (mean, variance), link)
        gain = max(self._whole_loss, 1e-12)
        price = price_of_a_feature(settings.worth, gain, float(losses.mean()))
        return PriceRule(price / gain, self.units.prices)

    def _search(self, rule: SizeRule) -> list[Candidate]:
        """The best candidate of each size, and with unequal costs those that `rule` favours."""
        scale, whole_loss = self._scale(self._rough, self.weights)
        judged = PredictiveObjective(self.latent, scale)
        allowed = (1 - (self.settings.explanatory_power or SEARCHED_POWER)) * whole_loss
        if self.settings.search == "swaps":
            link, mean, x = self.full.link, scale.target[0], self._rough.inputs.x
            target = mean if link.probit else (mean - link.offset) / link.slope
            linear = LinearProjection(self.units, x, target, self.weights, link.probit)
            swaps(judged, self.latent, linear, allowed)
            found = list(judged.best().values())
        else:
            SEARCHES[self.settings.search](self.latent, self.rng)
            found = list(self.latent.best().values())
        if not self.units.prices.are_unequal:
            return found
        for candidate in found:
            judged.project(candidate.subset)
        return found + rule.search_by_cost(judged, whole_loss)[:CHEAP_CANDIDATES]

    def _scale(self, kl: PosteriorDivergence, weights: np.ndarray) -> tuple[PredictiveScale, float]:
        """The scale of the full model's predictions, and the loss on it with no features."""
        scale = PredictiveScale(self.full.link, self.full.link(*kl.left_out(kl.whole)), weights)
        empty = kl.submodel(np.arange(0), self._rough.nothing[0])
        return scale, scale.least_loss(kl.left_out(empty))


def small_predictor(full: FullModel, kl: PosteriorDivergence, step: GPStep) -> LatentPredictor:
    """The predictor of `step` on few inducing points, which is the form that is saved."""
    inputs = full.inputs.select(step.columns)
    if inputs.inducing is None:
        inputs = inputs.sparse(step.theta, len(inputs.x), STORED_UNEXPLAINED * full.noise)
    return kl.predictor(kl.submodel(step.columns, step.theta, inputs))
