"""The pathway of a fitted shortlist, which reuses its full model and its search."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from varsure.equation.model import ShortModel
from varsure.equation.pathway import Expert, Pathway, Step
from varsure.fitting.assembling import project
from varsure.fitting.newton import Sample
from varsure.fitting.recalibrating import CalibrationLine
from varsure.fitting.sites import site_effects
from varsure.methods.pathway.choice import Aim
from varsure.methods.pathway.induction import Induction, Policies, Stage
from varsure.methods.pathway.plans import Plan, PlanSearch
from varsure.methods.pathway.population import Population
from varsure.methods.pathway.projections import Projections
from varsure.methods.pathway.request import PathwayRequest

__all__ = ["Chosen", "PathwayFit"]

TUNING_ROWS = 5000
"""The size of the population on which cut-offs are set."""
FEWEST_REACHING = 10
LEAST_SHARE, LEAST_SHARE_OF_RISK = 0.02, 0.2
"""A step is for at least this share of the patients, or of the overall risk if that is less."""
LEVEL_SD, SLOPE_SD = 3.0, 0.5
"""The priors of a step's calibration line, which matter only where few reach the step."""


class Chosen(NamedTuple):
    pathway: Pathway
    plan: Plan
    kept: float
    """The share of the gain of measuring everything, as the full model expects it."""


class PathwayFit:
    """The pathways that act from one risk, from which an aim picks one."""

    def __init__(
        self, projections: Projections, request: PathwayRequest, decides_from: float
    ) -> None:
        self._projections, self._request, self._decides_from = projections, request, decides_from
        self._menu, self._training = projections.menu, projections.fit.training
        self._expert = request.expert and Expert(*request.expert)
        self._search = PlanSearch(projections, self._induction(projections.searched))
        self._finalists = cache(self._search.finalists)
        self.best = cache(self._best)

    def _best(self, budget: float | None, is_fixed: bool = False) -> Chosen:
        """The best within a mean cost, or else the cheapest that is nearly as good as any.

        `is_fixed` allows one list for everyone and nothing more.
        """
        finalists = dict(self._finalists(None if is_fixed else self._request.max_steps))
        rough = self._aim(self._finalists(None)[self._search.everything], budget)
        exact = self._aim(self._whole, budget)
        while True:
            plan = rough.choose(finalists)[0]
            chosen, is_sound = self._tuned(plan, exact, is_fixed)
            # The real equations may differ enough from the quick ones to leave a step unused.
            if is_sound or not rough.allows(finalists, but=plan):
                return chosen
            del finalists[plan]

    def left_out(self, pathway: Pathway, plan: Plan) -> list[tuple[np.ndarray, Pathway]]:
        """For each inner fold, the rows that it left out, and the pathway with its equations."""
        fit, found = self._projections.fit, []
        sample, basis_table = self._training.sample, self._training.basis_table
        for teacher, (fitted, held) in zip(fit.teachers[1:], self._training.folds, strict=True):
            targets, steps = teacher.reference_targets(sample.take(fitted)), []
            for step, items, features in zip(
                pathway.steps, plan.subsets, accumulate(plan.added(self._menu)), strict=True
            ):
                whole = self._projections.equation(items, features)
                bases = self._projections.bases(items)
                part = project(basis_table, features, bases, whole.likelihood, targets)
                moved = {
                    name: getattr(step.equation, name) + getattr(part, name) - getattr(whole, name)
                    for name in ("intercept", "coefficients")
                }
                steps.append(replace(step, equation=replace(step.equation, **moved)))
            found.append((held, replace(pathway, steps=tuple(steps))))
        return found

    def _tuned(self, plan: Plan, aim: Aim, is_fixed: bool) -> tuple[Chosen, bool]:
        """Fit the plan's equations, set the cut-offs, calibrate each step, and set them again."""
        steps, expert = self._steps(plan), None if is_fixed else self._expert
        if plan.order:
            steps = self._calibrated(self._cut(plan, steps, expert, aim)[0].pathway)
        return self._cut(plan, steps, expert, aim)

    def _cut(
        self, plan: Plan, steps: Sequence[Step], expert: Expert | None, aim: Aim
    ) -> tuple[Chosen, bool]:
        """The steps with the cut-offs that the aim picks, and whether those are sound."""
        policies = self._policies(steps, expert)
        at = aim.choose({plan: policies})[1]
        cut_offs = policies.cut_offs[:, :, at]
        if not policies.reached[-1, at]:
            cut_offs[-1], expert = self._decides_from, None
        cut = tuple(
            replace(step, no_action_below=float(low), act_from=float(high))
            for step, (low, high) in zip(steps, cut_offs, strict=True)
        )
        rate, kept = float(policies.rates[at]), aim.kept(policies.benefit[at])
        pathway = Pathway(cut, self._request.threshold, self._decides_from, rate, expert)
        return Chosen(pathway, plan, kept), bool(aim.is_sound(plan, policies)[at])

    def _steps(self, plan: Plan) -> list[Step]:
        """With no cut-offs yet. Later steps take the first one's baseline."""
        projections, added, steps = self._projections, plan.added(self._menu), list[Step]()
        costs = np.diff([0, *map(projections.cost, plan.subsets)]).round(10).tolist()
        for items, features, new, cost in zip(
            plan.subsets, accumulate(added), added, costs, strict=True
        ):
            equation = projections.equation(items, features)
            if steps and equation.likelihood != steps[0].equation.likelihood:
                equation = replace(equation, likelihood=steps[0].equation.likelihood)
                equation = self._calibrated_among(equation, self._training.sample.rows)
            tests = (tuple(projections.names[test]) for test in self._menu.awaited(new, not steps))
            steps.append(Step(equation, tuple(projections.names[list(new)]), (*tests,), cost, 0, 1))
        return steps

    def _calibrated(self, pathway: Pathway) -> list[Step]:
        done = pathway.follow(self._projections.table)[1].step
        steps = list(pathway.steps[:1])
        for before, step in enumerate(pathway.steps[1:], start=1):
            equation = self._calibrated_among(step.equation, np.flatnonzero(done > before))
            steps.append(replace(step, equation=equation))
        return steps

    def _calibrated_among(self, equation: ShortModel, rows: np.ndarray) -> ShortModel:
        targets: Sample = self._projections.fit.reference_targets
        f = equation.linear_predictors(equation.term_values(self._projections.table))[0]
        if targets.sites is not None:
            shifts = site_effects(equation.likelihood, f, targets).shifts
            targets = replace(targets, offsets=shifts[targets.sites])
        line = CalibrationLine.fitted(
            equation.likelihood, f[rows], targets.take(rows), LEVEL_SD, SLOPE_SD
        )
        return line(equation)

    def _policies(self, steps: Sequence[Step], expert: Expert | None) -> Policies:
        """The best cut-offs for the population, with what they cost in the table itself."""
        projections, people = self._projections, self._tuning
        smooth = replace(self._induction(people), expert=expert)
        shares = projections.weights / projections.weights.sum()
        actual = replace(smooth, risks=projections.happened.astype(float), weights=shares)
        smooth_stages, stages = [], []
        for step in steps:
            risks = step.equation.predict(projections.table).value
            lacking = step.lacking(projections.table)
            stages.append(Stage(actual.bands(risks), step.cost, lacking))
            bands = smooth.bands(people.risks(risks[people.rows]))
            smooth_stages.append(Stage(bands, step.cost, lacking[people.rows[people.main]]))
        best = smooth.policies(smooth_stages, self._search.rates)
        return replace(actual.following(stages, best.cut_offs, best.rates), benefit=best.benefit)

    @cached_property
    def _whole(self) -> Policies:
        return self._policies(self._steps(self._search.everything), None)

    @cached_property
    def _tuning(self) -> Population:
        return Population.of(self._projections.risks, self._projections.weights, TUNING_ROWS)

    def _induction(self, people: Population) -> Induction:
        risks = people.risks(self._projections.risks[people.rows])
        return Induction(risks, people.weights, self._decides_from, self._expert)

    def _aim(self, whole: Policies, budget: float | None) -> Aim:
        projections = self._projections
        risk = float(np.average(projections.risks, weights=projections.weights))
        fewest = FEWEST_REACHING / len(np.unique(self._training.patients))
        least = max(min(LEAST_SHARE, LEAST_SHARE_OF_RISK * risk), fewest)
        unaided = max((risk - self._decides_from) / (1 - self._decides_from), 0)
        benefit, cost = float(whole.benefit[0]), float(whole.cost[0])
        has_kept = bool(self._menu.units.kept.any())
        return Aim(benefit, max(benefit - unaided, 1e-9), cost, least, budget, has_kept)
