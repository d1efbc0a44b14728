"""Revising a rule list, of classes or of estimates."""

import math
from dataclasses import replace
from functools import cached_property
from typing import cast

import numpy as np

from inductdb.arrays import Floats, Words
from inductdb.ees.dataset import Dataset
from inductdb.ees.resampling import without_row_weights
from inductdb.learners.revision import tuning
from inductdb.learners.revision.constraints import Constraints, Revision
from inductdb.learners.revision.edit_costs import Parts
from inductdb.learners.revision.lists import Answers, ListSearch
from inductdb.learners.revision.local_search import VIOLATION
from inductdb.learners.revision.losses import ClassLoss, EstimateLoss
from inductdb.models import RuleFamily
from inductdb.models.card_forms import LogHazard
from inductdb.models.monotone import pool_violators, worst_violation
from inductdb.models.tasks.estimate import MeanCounts
from inductdb.search.response import list_loss, response_of, robustly_scaled, winsorized
from inductdb.sql_text import Value
from inductdb.work import Work

_MARGIN = 1e-12  # an estimate at an end of its range is taken to be this far from it, so that it has a logarithm


def revise(family: RuleFamily, dataset: Dataset, constraints: Constraints, work: Work) -> Revision[RuleFamily]:
    """Return the revised rules. The data set may be a sample, so the caller estimates them again on all the rows."""
    if constraints.keeps_all:
        return Revision(family, {rule.number: rule.number for rule in family.rules})
    gives_classes = not dataset.target.predicts_number
    # If the stored list leaves some rows without a class, the fresh one may too.
    otherwise = "unknown" if gives_classes and family.rules[-1].condition else "majority"
    fresh = constraints.learner("anneal").with_setting("otherwise", otherwise).fit(dataset, work)
    if gives_classes:
        search: ListSearch = _ClassSearch(family, fresh, without_row_weights(dataset), constraints, work)
    else:
        search_type = _EstimateSearch if dataset.durations is None else _DurationSearch
        search = search_type(family, fresh, dataset, constraints, work)
    parts, answers, _ = search.run()
    rules = search.rules(parts, answers)
    origins = {rule.number: origin for rule, origin in zip(rules, search.origins(parts), strict=False) if origin}
    return Revision(family.with_rules(rules), origins)


class _ClassSearch(ListSearch):
    loss: ClassLoss

    def make_loss(self, stored: Floats, fresh: Floats) -> ClassLoss:
        return ClassLoss(self.dataset, stored, fresh)

    def encode(self, answer: Value) -> float:
        return float(self.dataset.target.values.index(answer))

    def decode(self, answer: float) -> Value:
        return self.dataset.target.values[int(answer)]

    def best_answers(self, parts: Parts, taken: Words, *, exactly: bool) -> Answers:
        # A move leaves most rules with the rows that they had, so the choice for each set of rows is remembered.
        origins, n_rules = self.origins(parts), len(parts) + self.has_else
        keys = [(hash(rows.tobytes()), origins[index], index < n_rules) for index, rows in enumerate(taken)]
        if unseen := [index for index, key in enumerate(keys) if key not in self._choices]:
            for index, losses in zip(unseen, self.loss.of_rules(taken[unseen]), strict=True):
                self._choices[keys[index]] = self._best_class(losses, origins[index], must_answer=index < n_rules)
        answers, losses, costs = np.array([self._choices[key] for key in keys]).T
        return Answers(answers.copy(), float(losses.sum()), float(costs.sum()))

    @cached_property
    def _choices(self) -> dict[tuple[int, int | None, bool], tuple[float, float, float]]:
        return {}

    def _best_class(self, losses: Floats, origin: int | None, *, must_answer: bool) -> tuple[float, float, float]:
        """Return a rule's best class, its loss and its cost, given the loss for each class and last for no answer."""
        costs, no_answer = np.zeros_like(losses), len(losses) - 1
        if origin:
            stored = self.stored_answers[origin - 1]
            must_stay = origin in self.constraints.kept_conditions or np.isnan(stored)
            costs[:] = VIOLATION if must_stay else tuning.CHANGED_CLASS_COST
            costs[no_answer if np.isnan(stored) else int(stored)] = 0
        if must_answer:
            costs[no_answer] = np.inf
        best = int((losses + costs).argmin())
        return np.nan if best == no_answer else float(best), float(losses[best]), float(costs[best])

    def find_refuted(self, taken: Words) -> set[int]:
        losses = self.loss.of_rules(taken)[:-1, :-1]
        stored_losses = losses[np.arange(len(losses)), self.stored_answers[:-1].astype(np.intp)]
        return set((1 + np.flatnonzero(stored_losses - losses.min(axis=1) > tuning.REFUTING_EVIDENCE)).tolist())


class _EstimateSearch(ListSearch):
    loss: EstimateLoss

    def make_loss(self, stored: Floats, fresh: Floats) -> EstimateLoss:
        response = response_of(self.dataset, list_loss(self.dataset))
        if response.loss.has_outliers:
            # One row can be so extreme, by its amount, its weight or its exposure, that it would earn a rule of its
            # own.
            response = robustly_scaled(response)
            means = np.maximum(response.scaling.apply(fresh), response.loss.safe_range(_MARGIN)[0])
            raw = np.array(list(map(response.loss.link, means.tolist())))
            response = response._replace(y=winsorized(response, raw))
        return EstimateLoss(self.dataset, response, stored, fresh)

    def encode(self, answer: Value) -> float:
        return cast(float, answer)

    def decode(self, answer: float) -> Value:
        return answer

    def best_answers(self, parts: Parts, taken: Words, *, exactly: bool) -> Answers:
        weights, means = self.loss.weights_and_means(taken)
        source_rows = self.loss.source_rows(taken)
        answers = self._shrunk(source_rows, means)
        fixed_numbers, cost = [], 0.0
        for index, origin in enumerate(self.origins(parts)):
            if origin is None:
                continue
            is_fixed, stored = origin in self.constraints.fixed_answers, self.stored_answers[origin - 1]
            if is_fixed:
                fixed_numbers.append(index + 1)
            if is_fixed or not weights[index] or np.isnan(stored):
                answers[index] = stored
        if not self.has_else and (taken[-1] & ~self.stored_remainder).any():
            cost = VIOLATION  # a row would lose its answer, which the loss would hardly notice
        if exactly and self.trends:
            counts = (
                MeanCounts(round(n_rows), cast(float, self.decode(mean)), weight, cases=0)
                for n_rows, mean, weight in zip(source_rows.tolist(), means.tolist(), weights.tolist(), strict=True)
            )
            rules = [replace(rule, counts=own) for rule, own in zip(self.rules(parts, answers), counts, strict=False)]
            monotone = pool_violators(rules, self.attributes, self.dataset.target, fixed_numbers)
            answers[: len(monotone)] = [self.encode(cast(float, rule.label)) for rule in monotone]
            if fixed_numbers and worst_violation(monotone, self.attributes):
                cost = VIOLATION
        return Answers(answers, self.loss.of_list(weights, means, answers), cost)

    def _shrunk(self, source_rows: Floats, means: Floats) -> Floats:
        """Return the estimates that the task gives rules with these means, before they are rounded."""
        prior_rows = self.dataset.estimate.prior_rows
        totals = source_rows + prior_rows
        return (source_rows * means + prior_rows * self.loss.mean) / np.where(totals, totals, 1)

    def find_refuted(self, taken: Words) -> set[int]:
        weights, means = self.loss.weights_and_means(taken)
        evidence = self.loss.of_rules(weights, means, self.stored_answers) - self.loss.of_rules(weights, means, means)
        return set((1 + np.flatnonzero(evidence > tuning.REFUTING_EVIDENCE)).tolist())


class _DurationSearch(_EstimateSearch):
    """The rules' hazards are taken to be proportional, with the baseline that the fresh list implies."""

    def make_loss(self, stored: Floats, fresh: Floats) -> EstimateLoss:
        response = response_of(self.dataset, list_loss(self.dataset), np.log(fresh))
        return EstimateLoss(self.dataset, response, stored, fresh)

    def encode(self, answer: Value) -> float:
        return math.exp(LogHazard().raw_for(min(max(cast(float, answer), _MARGIN), 1 - _MARGIN)))

    def decode(self, answer: float) -> Value:
        form = LogHazard()
        return float(form.estimate_of(form.start_for(math.log(max(answer, _MARGIN)))))
