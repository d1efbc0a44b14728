"""The local search over rule lists. `rules` adds how the answers are chosen, for classes and for estimates."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from typing import NamedTuple, cast

import numpy as np

from inductdb.arrays import Floats, Ints, Words
from inductdb.ees.bitmaps import pack, unpack
from inductdb.ees.dataset import Dataset
from inductdb.learners.revision import tuning
from inductdb.learners.revision.constraints import Constraints
from inductdb.learners.revision.edit_costs import Part, Parts
from inductdb.learners.revision.local_search import VIOLATION, Candidate, LocalSearch
from inductdb.learners.revision.losses import AnswerLoss
from inductdb.models import Condition, Node, RuleFamily
from inductdb.models.cells import cells_of
from inductdb.sql_text import Value
from inductdb.work import Work


class Answers(NamedTuple):
    values: Floats  # (n_parts + 1,)
    loss: float
    cost: float  # of the answers that differ from the stored ones


class ListSearch(LocalSearch):
    """Revises a rulefamily, which is the language's word for a rule list.

    Arrays by rule have one more entry than there are parts: for the ELSE, or for the rows left without an answer.
    """

    loss: AnswerLoss

    def __init__(
        self, family: RuleFamily, fresh: RuleFamily, dataset: Dataset, constraints: Constraints, work: Work
    ) -> None:
        super().__init__(_conditions(family), _conditions(fresh), dataset, constraints, work)
        self.family, self.has_else = family, len(self.stored) < family.size
        self._all_rows = pack(np.ones(len(dataset), dtype=np.bool_))
        self.stored_answers = self._answers_of(family)
        fresh_parts = tuple(self.part(condition, None) for condition in _conditions(fresh))
        fresh_by_row = self._answers_of(fresh)[self._deciding_rules(fresh_parts)]
        self.loss = self.make_loss(self.stored_answers[self._deciding_rules(self.stored)], fresh_by_row)
        self.fresh_losses = self.loss.of_rows(fresh_by_row)

        taken = self.taken(self.stored)
        self.refuted = self.find_refuted(taken)
        self.stored_remainder = taken[-1]  # the rows that no stored rule before the ELSE covers
        # A stored rule for cases that these rows lack may stay, but no change may leave any other rule without rows.
        self._may_be_empty = {part for part, rows in zip(self.stored, taken, strict=False) if not rows.any()}
        self._overlaps: dict[tuple[Part, int], bool] = {}
        self._stored_rules_before_kept = self._rules_before_kept(self.stored)

    @abstractmethod
    def make_loss(self, stored: Floats, fresh: Floats) -> AnswerLoss:
        """Return the loss, given the stored and the fresh model's answer for each row."""

    @abstractmethod
    def encode(self, answer: Value) -> float:
        """Return a rule's answer as the float that the loss takes."""

    @abstractmethod
    def decode(self, answer: float) -> Value: ...

    @abstractmethod
    def best_answers(self, parts: Parts, taken: Words, *, exactly: bool) -> Answers:
        """Return the best answer of each rule. Unless asked `exactly`, it may skip checks that are slow."""

    @abstractmethod
    def find_refuted(self, taken: Words) -> set[int]:
        """Return the numbers of the stored rules whose rows clearly call for another answer."""

    def evaluate(self, parts: Parts, *, exactly: bool = True) -> Candidate:
        taken = self.taken(parts)
        answers = self.best_answers(parts, taken, exactly=exactly)
        if self._rules_before_kept(parts) != self._stored_rules_before_kept:
            return Candidate(parts, answers.values, math.inf)
        score = self.score(parts, answers.loss) + answers.cost + VIOLATION * self._count_violations(parts, taken)
        return Candidate(parts, answers.values, score)

    def estimate_score(self, parts: Parts, current: Candidate) -> float:
        return self.evaluate(parts, exactly=False).score

    def row_gains(self, current: Candidate, index: int) -> tuple[Ints, Floats]:
        parts, answers, _ = current
        rule_without_it = self._deciding_rules(parts[:index] + parts[index + 1 :])
        gains = self.loss.of_rows(np.delete(answers, index)[rule_without_it])
        gains -= self.loss.of_rows(np.full(len(gains), answers[index]))
        reaching = np.flatnonzero(rule_without_it >= index)
        return reaching, gains[reaching]

    def row_losses(self, current: Candidate) -> Floats:
        return self.loss.of_rows(current.answers[self._deciding_rules(current.parts)])

    def residuals(self, current: Candidate) -> Iterable[Floats]:
        return self.loss.residuals(current.answers[self._deciding_rules(current.parts)])

    def insertions(self, parts: Parts, new: Part) -> Iterator[Parts]:
        """Try a few evenly spaced positions, from the first to the last."""
        for index in dict.fromkeys(len(parts) * step // (tuning.POSITIONS - 1) for step in range(tuning.POSITIONS)):
            yield *parts[:index], new, *parts[index:]

    def special_moves(self, current: Candidate, index: int) -> Iterator[Parts]:
        """Move the rule to other positions."""
        return self.insertions(current.parts[:index] + current.parts[index + 1 :], current.parts[index])

    def taken(self, parts: Parts) -> Words:
        """Return the bitmap of the rows that each rule decides."""
        taken = np.array([*map(self.covers.of, parts), self._all_rows])
        taken[1:] &= ~np.bitwise_or.accumulate(taken[:-1])
        return taken

    def rules(self, parts: Parts, answers: Floats) -> list[Node]:
        conditions = [cast(Condition, part.body) for part in parts]
        if self.has_else:
            conditions.append(())
        rules: list[Node] = []
        for condition, answer, origin in zip(conditions, answers.tolist(), self.origins(parts), strict=False):
            # Decoding may change the last digits, so an answer that has stayed is taken from the stored rule.
            has_stayed = origin and answer == self.stored_answers[origin - 1]
            label = self.family.rules[origin - 1].label if origin and has_stayed else self.decode(answer)
            rules.append(Node(condition, label, number=len(rules) + 1))
        return rules

    def origins(self, parts: Parts) -> list[int | None]:
        """Return each rule's origin. The last entry has the number after the stored parts, even without an ELSE."""
        return [*(part.origin for part in parts), len(self.stored) + 1]

    def _rules_before_kept(self, parts: Parts) -> dict[int, set[Part]]:
        """Return, for each kept rule, the earlier rules that could take a row from it.

        A kept rule must go on deciding the same rows, which it does as long as those rules stay as they are.
        """
        return {
            origin: {part for part in parts[:index] if self._can_overlap(part, origin)}
            for index, origin in enumerate(self.origins(parts))
            if origin is not None and origin in self.constraints.kept_conditions
        }

    def _can_overlap(self, part: Part, stored_number: int) -> bool:
        """Whether any row at all, seen or not, could meet both a part's condition and a stored rule's."""
        if (part, stored_number) not in self._overlaps:
            both = cast(Condition, part.body) + self.family.rules[stored_number - 1].condition
            # The tests cut each term's values into cells that they treat alike. Some cell must pass them all.
            cells_by_term = cells_of([both], self.family.attributes)
            self._overlaps[part, stored_number] = all(cells.mask(both) for cells in cells_by_term.values())
        return self._overlaps[part, stored_number]

    def _answers_of(self, family: RuleFamily) -> Floats:
        answers = [self.encode(rule.label) for rule in family.rules if rule.label is not None]
        return np.array([*answers, np.nan] if family.rules[-1].condition else answers)

    def _deciding_rules(self, parts: Parts) -> Ints:
        """Return the index of the rule that decides each row."""
        taken, rule_of_row = self.taken(parts), np.zeros(len(self.dataset), dtype=np.intp)
        # Most words of a long list are empty, so only the others are unpacked.
        rules, words = np.nonzero(taken)
        nonzero_words, bits = np.divmod(np.flatnonzero(unpack(taken[rules, words])), 64)
        rule_of_row[64 * words[nonzero_words] + bits] = rules[nonzero_words]
        return rule_of_row

    def _count_violations(self, parts: Parts, taken: Words) -> float:
        """Count the rules past `max_rules`, those without rows, and those below `min_rows`. No rule at all is one."""
        n_rules = len(parts) + self.has_else
        violations = float(self.constraints.excess("max_rules", n_rules)) if n_rules else 1.0
        violations += sum(parts[index] not in self._may_be_empty for index in np.flatnonzero(~taken[:-1].any(axis=1)))
        if self.min_rows:
            for origin, rows in zip(self.origins(parts)[:n_rules], self.loss.source_rows(taken), strict=False):
                if rows < self.min_rows and origin not in self.constraints.kept_conditions:
                    violations += 2 - rows / self.min_rows  # so that coming nearer to the limit is progress
        return violations


def _conditions(family: RuleFamily) -> list[Condition]:
    """Return the conditions of the rules before the ELSE."""
    rules = family.rules if family.rules[-1].condition else family.rules[:-1]
    return [rule.condition for rule in rules]
