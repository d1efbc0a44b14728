"""The revision of a rulefamily: of classes, or of estimates."""

from dataclasses import replace
from typing import cast

import numpy as np

from inductdb.ees.examples import Examples, Floats, Words
from inductdb.learners.revision import tuning
from inductdb.learners.revision.lists import ListSearch
from inductdb.learners.revision.losses import DecisionLoss, EstimateLoss
from inductdb.learners.revision.remit import Remit, Revision
from inductdb.learners.revision.search import BREACH, Parts
from inductdb.models import RuleFamily, Value
from inductdb.models.monotone import held_monotone
from inductdb.models.records import typed
from inductdb.work import Work


def revised(family: RuleFamily, examples: Examples, remit: Remit, work: Work) -> Revision[RuleFamily]:
    """Its estimates are those of the examples, and are still to be made on all the rows."""
    if remit.keeps_all:
        return Revision(family, {rule.number: rule.number for rule in family.rules})
    is_estimated = examples.target.is_estimated
    otherwise = "unknown" if family.rules[-1].condition and not is_estimated else "majority"
    learner = replace(remit, settings={**remit.settings, "otherwise": otherwise}).learner("anneal")
    search = (_Estimates if is_estimated else _Classes)(family, learner.fit(examples, work), examples, remit, work)
    parts, answers, _ = search.best()
    rules = search.rules(parts, answers)
    origins = {rule.number: origin for rule, origin in zip(rules, search.origins(parts), strict=False) if origin}
    return Revision(RuleFamily.of(family.attributes, family.target, rules), origins)


class _Classes(ListSearch):
    loss: DecisionLoss

    def loss_between(self, stored: Floats, fresh: Floats) -> DecisionLoss:
        return DecisionLoss(self.examples, stored, fresh)

    def number(self, answer: Value) -> float:
        return float(self.examples.target.values.index(answer))

    def value(self, answer: float) -> Value:
        return self.examples.target.values[int(answer)]

    def answered(self, parts: Parts, taken: Words, *, exactly: bool) -> tuple[Floats, float, float]:
        losses = self.loss.of_rules(taken)
        prices, unknown = np.zeros_like(losses), losses.shape[1] - 1
        for place, origin in enumerate(self.origins(parts)):
            if origin:
                stored = self.stored_answers[origin - 1]
                prices[place] = BREACH if origin in self.remit.kept or np.isnan(stored) else tuning.CLASS_NATS
                prices[place, unknown if np.isnan(stored) else int(stored)] = 0
        prices[: len(parts) + self.has_else, unknown] = np.inf
        best = (losses + prices).argmin(axis=1)
        chosen = np.arange(len(best)), best
        return np.where(best == unknown, np.nan, best), float(losses[chosen].sum()), float(prices[chosen].sum())

    def refuted_by(self, taken: Words) -> set[int]:
        losses = self.loss.of_rules(taken)[:-1, :-1]
        stale = losses[np.arange(len(losses)), self.stored_answers[:-1].astype(np.intp)]
        return set((np.flatnonzero(stale - losses.min(axis=1) > tuning.REFUTING_NATS) + 1).tolist())


class _Estimates(ListSearch):
    loss: EstimateLoss

    def loss_between(self, stored: Floats, fresh: Floats) -> EstimateLoss:
        return EstimateLoss(self.examples, stored, fresh)

    def number(self, answer: Value) -> float:
        return typed(answer, float)

    def value(self, answer: float) -> Value:
        return answer

    def answered(self, parts: Parts, taken: Words, *, exactly: bool) -> tuple[Floats, float, float]:
        weights, means = self.loss.means(taken)
        answers = self.loss.estimates(weights, means)
        for place, origin in enumerate(self.origins(parts)):
            if origin and (not weights[place] or np.isnan(self.stored_answers[origin - 1])):
                answers[place] = self.stored_answers[origin - 1]
        if exactly and self.trends:
            counts = zip(np.rint(self.loss.source_rows(taken)).astype(int).tolist(), means.tolist(), strict=True)
            rules = [replace(rule, counts=own) for rule, own in zip(self.rules(parts, answers), counts, strict=False)]
            held = held_monotone(rules, self.attributes, self.examples.target)
            answers[: len(held)] = [cast(float, rule.label) for rule in held]
        return answers, float(self.loss.of_rules(weights, means, answers).sum()), 0.0

    def refuted_by(self, taken: Words) -> set[int]:
        weights, means = self.loss.means(taken)
        stale, new = (self.loss.of_rules(weights, means, each) for each in (self.stored_answers, means))
        return set((np.flatnonzero(stale - new > tuning.REFUTING_NATS) + 1).tolist())
