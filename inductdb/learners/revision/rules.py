"""The revision of a rulefamily: of classes, or of estimates."""

from dataclasses import replace
from functools import cached_property
from typing import cast

import numpy as np

from inductdb.arrays import Floats, Words
from inductdb.ees.dataset import Dataset
from inductdb.learners.revision import tuning
from inductdb.learners.revision.lists import ListSearch
from inductdb.learners.revision.losses import DecisionLoss, EstimateLoss
from inductdb.learners.revision.prices import Parts
from inductdb.learners.revision.remit import Remit, Revision
from inductdb.learners.revision.search import BREACH
from inductdb.models import RuleFamily, Value
from inductdb.models.monotone import first_violation, held_monotone
from inductdb.models.records import typed
from inductdb.work import Work


def revised(family: RuleFamily, dataset: Dataset, remit: Remit, work: Work) -> Revision[RuleFamily]:
    """Its estimates are those of the examples, and are still to be made on all the rows."""
    if remit.keeps_all:
        return Revision(family, {rule.number: rule.number for rule in family.rules})
    predicts_number = dataset.target.predicts_number
    otherwise = "unknown" if family.rules[-1].condition and not predicts_number else "majority"
    learner = replace(remit, settings={**remit.settings, "otherwise": otherwise}).learner("anneal")
    search = (_Estimates if predicts_number else _Classes)(family, learner.fit(dataset, work), dataset, remit, work)
    parts, answers, _ = search.best()
    rules = search.rules(parts, answers)
    origins = {rule.number: origin for rule, origin in zip(rules, search.origins(parts), strict=False) if origin}
    return Revision(family.with_rules(rules), origins)


class _Classes(ListSearch):
    loss: DecisionLoss

    def loss_between(self, stored: Floats, fresh: Floats) -> DecisionLoss:
        return DecisionLoss(self.dataset, stored, fresh)

    def number(self, answer: Value) -> float:
        return float(self.dataset.target.values.index(answer))

    def value(self, answer: float) -> Value:
        return self.dataset.target.values[int(answer)]

    def answered(self, parts: Parts, taken: Words, *, exactly: bool) -> tuple[Floats, float, float]:
        # A draft leaves most rules the rows that they had, so each choice of a class is remembered.
        origins, answering = self.origins(parts), len(parts) + self.has_else
        keys = [(hash(rows.tobytes()), origins[place], place < answering) for place, rows in enumerate(taken)]
        if new := [place for place, key in enumerate(keys) if key not in self._choices]:
            for place, losses in zip(new, self.loss.of_rules(taken[new]), strict=True):
                self._choices[keys[place]] = self._chosen(losses, origins[place], must_answer=place < answering)
        answers, losses, prices = np.array([self._choices[key] for key in keys]).T
        return answers.copy(), float(losses.sum()), float(prices.sum())

    @cached_property
    def _choices(self) -> dict[tuple[int, int | None, bool], tuple[float, float, float]]:
        return {}

    def _chosen(self, losses: Floats, origin: int | None, *, must_answer: bool) -> tuple[float, float, float]:
        """A rule's best class, with its loss and its price."""
        prices, unknown = np.zeros_like(losses), len(losses) - 1
        if origin:
            stored = self.stored_answers[origin - 1]
            prices[:] = BREACH if origin in self.remit.kept or np.isnan(stored) else tuning.CLASS_NATS
            prices[unknown if np.isnan(stored) else int(stored)] = 0
        if must_answer:
            prices[unknown] = np.inf
        best = int((losses + prices).argmin())
        return np.nan if best == unknown else float(best), float(losses[best]), float(prices[best])

    def refuted_by(self, taken: Words) -> set[int]:
        losses = self.loss.of_rules(taken)[:-1, :-1]
        stale = losses[np.arange(len(losses)), self.stored_answers[:-1].astype(np.intp)]
        return set((np.flatnonzero(stale - losses.min(axis=1) > tuning.REFUTING_NATS) + 1).tolist())


class _Estimates(ListSearch):
    loss: EstimateLoss

    def loss_between(self, stored: Floats, fresh: Floats) -> EstimateLoss:
        return EstimateLoss(self.dataset, stored, fresh)

    def number(self, answer: Value) -> float:
        return typed(answer, float)

    def value(self, answer: float) -> Value:
        return answer

    def answered(self, parts: Parts, taken: Words, *, exactly: bool) -> tuple[Floats, float, float]:
        weights, means = self.loss.means(taken)
        answers = self.loss.estimates(weights, means)
        fixed, price = [], 0.0
        for place, origin in enumerate(self.origins(parts)):
            if origin in self.remit.fixed:
                fixed.append(place + 1)
            if origin and (
                origin in self.remit.fixed or not weights[place] or np.isnan(self.stored_answers[origin - 1])
            ):
                answers[place] = self.stored_answers[origin - 1]
        if not self.has_else and (taken[-1] & ~self.stored_unanswered).any():
            price = BREACH  # the loss would not notice, since it gives a row without an answer the mean
        if exactly and self.trends:
            counts = zip(np.rint(self.loss.source_rows(taken)).astype(int).tolist(), means.tolist(), strict=True)
            rules = [replace(rule, counts=own) for rule, own in zip(self.rules(parts, answers), counts, strict=False)]
            held = held_monotone(rules, self.attributes, self.dataset.target, fixed)
            answers[: len(held)] = [cast(float, rule.label) for rule in held]
            if fixed and first_violation(held, self.attributes):
                price = BREACH
        return answers, float(self.loss.of_rules(weights, means, answers).sum()), price

    def refuted_by(self, taken: Words) -> set[int]:
        weights, means = self.loss.means(taken)
        stale, new = (self.loss.of_rules(weights, means, each) for each in (self.stored_answers, means))
        return set((np.flatnonzero(stale - new > tuning.REFUTING_NATS) + 1).tolist())
