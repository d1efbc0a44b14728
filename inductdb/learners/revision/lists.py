"""The search over lists of rules, whatever they answer."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from typing import cast

import numpy as np

from inductdb.arrays import Floats, Ints, Words
from inductdb.ees.dataset import Dataset
from inductdb.learners.revision import tuning
from inductdb.learners.revision.losses import Loss, packed
from inductdb.learners.revision.prices import Part, Parts
from inductdb.learners.revision.remit import Remit
from inductdb.learners.revision.search import BREACH, Draft, Search
from inductdb.models import Condition, Node, RuleFamily, Value
from inductdb.models.cells import cells_of
from inductdb.work import Work


def before_else(family: RuleFamily) -> tuple[Node, ...]:
    return family.rules if family.rules[-1].condition else family.rules[:-1]


class ListSearch(Search):
    loss: Loss

    def __init__(self, family: RuleFamily, fresh: RuleFamily, dataset: Dataset, remit: Remit, work: Work) -> None:
        stored, offered = ([rule.condition for rule in before_else(each)] for each in (family, fresh))
        super().__init__(stored, offered, dataset, remit, work)
        self.family, self.has_else = family, len(stored) < family.size
        self._everything = packed(np.ones(len(dataset), dtype=np.bool_))
        self.stored_answers, fresh_answers = self._answers(family), self._answers(fresh)
        afresh = fresh_answers[self._takers(tuple(self.part(each, None) for each in offered))]
        self.loss = self.loss_between(self.stored_answers[self._takers(self.stored)], afresh)
        self.fresh_losses = self.loss.of_rows(afresh)
        taken = self.taken(self.stored)
        # A rule for cases that these rows lack may stay, but no change may leave a rule without rows.
        self._idle = {part for part, rows in zip(self.stored, taken, strict=False) if not rows.any()}
        self.stored_unanswered = taken[-1]  # as a bitmap, if the list has no ELSE
        self.refuted = self.refuted_by(taken)
        self._overlaps: dict[tuple[Part, int], bool] = {}
        self._stored_rivals = self._rivals_of_kept(self.stored)

    @abstractmethod
    def loss_between(self, stored: Floats, fresh: Floats) -> Loss:
        """The loss, on a scale that suits two models' answers for the rows."""

    @abstractmethod
    def number(self, answer: Value) -> float: ...

    @abstractmethod
    def value(self, answer: float) -> Value: ...

    @abstractmethod
    def answered(self, parts: Parts, taken: Words, *, exactly: bool) -> tuple[Floats, float, float]:
        """The best answers, their loss, and their price."""

    @abstractmethod
    def refuted_by(self, taken: Words) -> set[int]: ...

    def judged(self, parts: Parts, *, exactly: bool = True) -> Draft:
        taken = self.taken(parts)
        answers, loss, price = self.answered(parts, taken, exactly=exactly)
        if self._rivals_of_kept(parts) != self._stored_rivals:
            price = math.inf
        return Draft(parts, answers, self.score(parts, loss) + price + BREACH * self._breaches(parts, taken))

    def promise(self, parts: Parts, draft: Draft) -> float:
        return self.judged(parts, exactly=False).score

    def gains(self, draft: Draft, place: int) -> tuple[Ints, Floats]:
        parts, answers, _ = draft
        otherwise = self._takers(parts[:place] + parts[place + 1 :])
        gains = self.loss.of_rows(np.delete(answers, place)[otherwise])
        gains -= self.loss.of_rows(np.full(len(gains), answers[place]))
        rows = np.flatnonzero(otherwise >= place)
        return rows, gains[rows]

    def row_losses(self, draft: Draft) -> Floats:
        return self.loss.of_rows(draft.answers[self._takers(draft.parts)])

    def leanings(self, draft: Draft) -> Iterable[Floats]:
        return self.loss.leanings(draft.answers[self._takers(draft.parts)])

    def insertions(self, parts: Parts, new: Part) -> Iterator[Parts]:
        for place in dict.fromkeys(len(parts) * step // (tuning.PLACES - 1) for step in range(tuning.PLACES)):
            yield *parts[:place], new, *parts[place:]

    def own_moves(self, draft: Draft, place: int) -> Iterator[Parts]:
        return self.insertions(draft.parts[:place] + draft.parts[place + 1 :], draft.parts[place])

    def taken(self, parts: Parts) -> Words:
        """The rows that each rule decides, and last those that are left."""
        taken = np.array([*map(self.covers.of, parts), self._everything])
        taken[1:] &= ~np.bitwise_or.accumulate(taken[:-1])
        return taken

    def rules(self, parts: Parts, answers: Floats) -> list[Node]:
        conditions = [*(cast(Condition, part.subject) for part in parts), *[()] * self.has_else]
        numbered = enumerate(zip(conditions, answers.tolist(), strict=False), 1)
        return [Node(condition, self.value(answer), number=number) for number, (condition, answer) in numbered]

    def origins(self, parts: Parts) -> list[int | None]:
        """With the ELSE's, which has a number here even if it is unknown."""
        return [*(part.origin for part in parts), len(self.stored) + 1]

    def _rivals_of_kept(self, parts: Parts) -> dict[int, set[Part]]:
        """For each kept rule, the earlier rules that could take a row from it. While those stay, so do its rows."""
        return {
            origin: {part for part in parts[:index] if self._can_overlap(part, origin)}
            for index, origin in enumerate(self.origins(parts))
            if origin is not None and origin in self.remit.kept
        }

    def _can_overlap(self, part: Part, stored_number: int) -> bool:
        if (part, stored_number) not in self._overlaps:
            both = cast(Condition, part.subject) + self.family.rules[stored_number - 1].condition
            cells = cells_of([both], self.family.attributes).values()
            self._overlaps[part, stored_number] = all(each.mask(both) for each in cells)
        return self._overlaps[part, stored_number]

    def _answers(self, family: RuleFamily) -> Floats:
        given = [self.number(rule.label) for rule in family.rules if rule.label is not None]
        return np.array([*given, np.nan] if family.rules[-1].condition else given)

    def _takers(self, parts: Parts) -> Ints:
        """The place of the rule that decides each row."""
        taken, takers = self.taken(parts), np.zeros(len(self.dataset), dtype=np.intp)
        places, words = np.nonzero(taken)
        found, bits = np.divmod(np.flatnonzero(np.unpackbits(taken[places, words].view(np.uint8))), 64)
        takers[64 * words[found] + bits] = places[found]
        return takers

    def _breaches(self, parts: Parts, taken: Words) -> float:
        size = len(parts) + self.has_else
        breaches = float(self.remit.excess("max_rules", size) + (not size))
        breaches += sum(parts[place] not in self._idle for place in np.flatnonzero(~taken[:-1].any(axis=1)))
        if self.min_rows_needed:
            for origin, rows in zip(self.origins(parts)[:size], self.loss.source_rows(taken), strict=False):
                if rows < self.min_rows_needed and origin not in self.remit.kept:
                    breaches += 2 - rows / self.min_rows_needed  # so that coming nearer is progress
        return breaches
