"""The local search that revises both rule lists and scorecards. A subclass says how its kind of model is scored."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from inductdb.arrays import Floats, Ints
from inductdb.ees.dataset import Dataset
from inductdb.learners.common.cuts import allowed_cuts
from inductdb.learners.revision import tuning
from inductdb.learners.revision.best_test import BestTests
from inductdb.learners.revision.constraints import Constraints
from inductdb.learners.revision.covers import Covers
from inductdb.learners.revision.edit_costs import (
    Body,
    Part,
    Parts,
    body_terms,
    cost_of_adding,
    cost_of_editing,
    longest_increasing_subsequence,
)
from inductdb.learners.revision.neighbours import edits_of, grow_conditions, with_bare_ranges
from inductdb.models import Condition, Slope
from inductdb.models.ranks import with_listed_ranks
from inductdb.search.min_rows import min_rows_needed
from inductdb.work import Work

# The cost of each violation of a constraint. No gain outweighs it, but it is finite, so that a search which starts from
# a model with violations can still remove them one by one.
VIOLATION = 1e9
_NEW_PART = None  # in place of a part that is to be changed, this asks for an addition
_MIN_IMPROVEMENT = 1e-3  # a smaller one may be a rounding error


class Candidate(NamedTuple):
    parts: Parts
    answers: Floats  # (n_parts + 1,): each rule's answer or each line's coefficient, and last that of the ELSE or START
    score: float  # lower is better


class LocalSearch(ABC):
    """Minimises the loss on the rows plus the cost of all that differs from the stored model.

    A subclass sets these two attributes when it is made:

    fresh_losses : shape (n_rows,)
        The loss of each row under the fresh model.
    refuted
        The numbers of the stored parts whose answers the new rows clearly contradict. Dropping one is rewarded.
    """

    fresh_losses: Floats
    refuted: set[int]

    def __init__(
        self, stored: Sequence[Body], fresh: Sequence[Body], dataset: Dataset, constraints: Constraints, work: Work
    ) -> None:
        self.dataset, self.constraints, self.work = dataset, constraints, work
        self.attributes = dataset.attributes_by_name
        self.trends = {attribute.name: attribute.trend for attribute in dataset.attributes if attribute.trend}
        self.min_rows = min_rows_needed(dataset, constraints.settings.get("min_rows"))
        # anneal and points have the same option `cuts`, so either learner can say what it allows.
        cuts = allowed_cuts(constraints.learner("anneal").options, dataset, work)
        self.finder = BestTests(dataset, cuts, constraints.settings.get("max_values"))
        self.covers = Covers(dataset)
        self._ranked_attributes = {
            name: attribute for name, attribute in self.attributes.items() if attribute.is_ranked
        }
        self._effort_spent, self._was_cut_short = 0, False

        self._stored_bodies = dict(enumerate(stored, 1))
        self._parts: dict[tuple[Body, int | None], Part] = {}
        fresh_bodies = [body if isinstance(body, Slope) else self._as_stored_form(body) for body in fresh]
        self._discounted = _unlike_any_stored(fresh_bodies, stored)
        self.fresh = tuple(self.part(body, None) for body in fresh_bodies)
        self.stored = tuple(self.part(body, number) for number, body in self._stored_bodies.items())
        self.kept = self._kept_among(self.stored)

    # What depends on the kind of model

    @abstractmethod
    def evaluate(self, parts: Parts) -> Candidate:
        """Return the model of some parts with its best answers, and its score."""

    @abstractmethod
    def estimate_score(self, parts: Parts, current: Candidate) -> float:
        """Return quickly about the score of some parts that differ little from the current model."""

    @abstractmethod
    def row_gains(self, current: Candidate, index: int) -> tuple[Ints, Floats]:
        """Return the rows that a part could cover, and what each of them gains if it does."""

    @abstractmethod
    def row_losses(self, current: Candidate) -> Floats:
        """Return the loss of each row."""

    @abstractmethod
    def residuals(self, current: Candidate) -> Iterable[Floats]:
        """Return, for each direction in which a new part could change the answers, how much each row would gain."""

    @abstractmethod
    def insertions(self, parts: Parts, new: Part) -> Iterable[Parts]:
        """Return the parts with a new one at each position that is worth trying."""

    @abstractmethod
    def special_moves(self, current: Candidate, index: int) -> Iterable[Parts]:
        """Return the changes of a part that only this kind of model has."""

    # Scoring

    def part(self, body: Body, origin: int | None) -> Part:
        """Return the part for a body that is an edit of the stored part `origin`, or is new."""
        if (body, origin) not in self._parts:
            if origin is not None:
                cost = cost_of_editing(self._stored_bodies[origin], body, len(self.attributes))
            else:
                cost = cost_of_adding(body, len(self.attributes))
                if body in self._discounted:
                    cost *= tuning.FRESH_DISCOUNT
            if not isinstance(body, Slope) and origin not in self.constraints.kept_conditions:
                cost += VIOLATION * self.constraints.condition_excess(body)
            self._parts[body, origin] = Part(body, origin, cost)
        return self._parts[body, origin]

    def score(self, parts: Parts, loss: float) -> float:
        """Return the score of some parts that have a given loss."""
        if self.kept and self._kept_among(parts) != self.kept:
            return math.inf
        origins = [part.origin for part in parts if part.origin]
        dropped = self._stored_bodies.keys() - origins
        cost = math.fsum(part.cost for part in parts)
        cost += tuning.MOVED_RULE_COST * (len(origins) - len(longest_increasing_subsequence(origins)))
        cost += tuning.DROPPED_RULE_COST * len(dropped - self.refuted)
        cost -= tuning.REFUTED_RULE_REWARD * len(dropped & self.refuted)
        # Doing better than the fresh model is mostly fitting noise, so only a part of that gain counts.
        excess_loss = loss - self._fresh_loss
        return cost + (excess_loss if excess_loss > 0 else tuning.GAIN_PAST_FRESH * excess_loss)

    @cached_property
    def _fresh_loss(self) -> float:
        return float(self.fresh_losses.sum())

    def _kept_among(self, parts: Iterable[Part]) -> Parts:
        return tuple(part for part in parts if part.origin in self.constraints.kept_conditions)

    # The search

    def run(self) -> Candidate:
        """Search from the stored model, and from the fresh one too if that already scores better."""
        stored, fresh = self.evaluate(self.stored), self.evaluate(self._fresh_as_edits())
        starts = [stored, fresh] if fresh.score < stored.score else [stored]
        best = min(map(self._descend, starts), key=lambda candidate: candidate.score)
        if self._was_cut_short:
            self.work.notice("the model is too long to try every change; those where it errs most were tried")
        return best

    def _fresh_as_edits(self) -> Parts:
        """Return the fresh model, with each part as an edit of a stored one where that costs less.

        If that does not keep what must be kept, the kept parts are put before the others.
        """
        parts, used_origins = list(self.fresh), set()
        edits = [(index, edit) for index, part in enumerate(parts) for edit in self._as_edits_of(part, self.stored)]
        for index, edit in sorted(edits, key=lambda pair: pair[1].cost):
            both_are_unmatched = parts[index].origin is None and edit.origin not in used_origins
            if both_are_unmatched and edit.cost < parts[index].cost + tuning.DROPPED_RULE_COST:
                parts[index] = edit
                used_origins.add(edit.origin)
        if self._kept_among(parts) == self.kept:
            return tuple(parts)
        return *self.kept, *(part for part in parts if part.origin not in self.constraints.kept_conditions)

    def _descend(self, current: Candidate) -> Candidate:
        """Improve a model until no move gains.

        Each round finds the best move for each part, and the best addition. It then makes these
        moves, the best first, each if it still gains. A long model uses up the effort before the end, so the parts
        whose rows lose most against the fresh model are tried first.
        """
        self._effort_spent = 0
        while True:
            to_try = _NEW_PART, *self.covers.by_total(current.parts, self._excess_losses(current))
            results = {part: self._best_move(current, part) for part in to_try if self._effort_spent < tuning.EFFORT}
            self._was_cut_short |= len(results) < len(to_try)
            gaining = [part for part in (*current.parts, _NEW_PART) if results.get(part, current) is not current]
            if not gaining:
                return current
            best, *others = sorted(gaining, key=lambda part: results[part].score)
            current = results[best]
            for part in others:
                if part is _NEW_PART or part in current.parts:
                    current = self._best_move(current, part)

    def _best_move(self, current: Candidate, part: Part | None) -> Candidate:
        """Return the model after the best change to a part, or the best addition, or `current` if none gains."""
        estimates = {}
        for parts in self._changes(current, current.parts.index(part)) if part else self._additions(current):
            self.work.check()
            has_duplicates = len(set(parts)) < len(parts)
            if parts not in estimates and parts != current.parts and not has_duplicates:
                estimates[parts] = self.estimate_score(parts, current)
        self._effort_spent += len(estimates) * len(current.parts)
        best = current
        for parts in sorted(estimates, key=estimates.__getitem__)[: tuning.FINALISTS]:
            if estimates[parts] < best.score - _MIN_IMPROVEMENT:
                candidate = self.evaluate(parts)
                if candidate.score < best.score - _MIN_IMPROVEMENT:
                    best = candidate
        return best

    # The moves

    def _changes(self, current: Candidate, index: int) -> Iterator[Parts]:
        """Yield the model with one part moved, dropped, restored, edited, or replaced by a similar fresh one."""
        before, part, after = current.parts[:index], current.parts[index], current.parts[index + 1 :]
        yield from self.special_moves(current, index)
        if part in self.kept:
            return
        yield before + after
        # An edited part may go back to what it was, and a new one may cost less as an edit of a dropped one.
        replacements = (
            [self.stored[part.origin - 1]] if part.origin else self._as_edits_of(part, self._dropped(current))
        )
        if not isinstance(part.body, Slope):
            bare = with_bare_ranges(part.body, self.finder)
            for position, tests in edits_of(bare, *self.row_gains(current, index), self.finder):
                if tests != bare[position : position + 1]:
                    tests = self._as_stored_form(tests)
                if condition := bare[:position] + tests + bare[position + 1 :]:
                    replacements.append(self.part(self.finder.without_codes(condition), part.origin))
        replacements += [self.part(fresh.body, part.origin) for fresh in self._similar(part, self.fresh)]
        for replacement in replacements:
            yield *before, replacement, *after

    def _additions(self, current: Candidate) -> Iterator[Parts]:
        """Yield the model with one more part: a fresh one, one grown from the residuals, or one that was dropped."""
        grown = [
            self.part(self._as_stored_form(condition), None)
            for residuals in self.residuals(current)
            for condition in grow_conditions(residuals, self.finder)
        ]
        excess_losses = self._excess_losses(current)
        fresh = self._most_needed(self.fresh, excess_losses)
        dropped = self._most_needed(self._dropped(current), excess_losses)
        for new in [*fresh, *grown, *dropped]:
            yield from self.insertions(current.parts, new)

    def _excess_losses(self, current: Candidate) -> Floats:
        """Return how much more each row loses than under the fresh model."""
        return self.row_losses(current) - self.fresh_losses

    def _most_needed(self, parts: Parts, excess_losses: Floats) -> list[Part]:
        """Return the few parts whose rows have the highest excess loss, in their given order."""
        needed = self.covers.by_total(parts, excess_losses)[: tuning.PARTS_TRIED]
        return [part for part in parts if part in needed]

    def _dropped(self, current: Candidate) -> Parts:
        origins = {part.origin for part in current.parts}
        return tuple(part for part in self.stored if part.origin not in origins)

    def _similar(self, part: Part, others: Parts) -> list[Part]:
        """Return the few parts that cover about the same rows as a part, and share a term with it."""
        self.work.check()
        terms, nearest = set(body_terms(part.body)), self.covers.most_similar(part, others, tuning.PARTS_TRIED)
        return [other for other in nearest if terms.intersection(body_terms(other.body))]

    def _as_edits_of(self, part: Part, stored_parts: Parts) -> list[Part]:
        """Return a part's body as an edit of each similar stored part."""
        return [self.part(part.body, stored.origin) for stored in self._similar(part, stored_parts)]

    def _as_stored_form(self, tests: Condition) -> Condition:
        """A stored model writes a range of an ORDERED column as a list, and tests are compared in that form."""
        return with_listed_ranks(tests, self._ranked_attributes)


def _unlike_any_stored(fresh: Sequence[Body], stored: Sequence[Body]) -> set[Body]:
    """Return the fresh bodies that may be added at a discount, since the learner has already found evidence for them.

    One whose terms differ from a stored body's by at most one gets no discount, so that the search edits that stored
    part instead of adding a near copy.
    """
    stored_terms = {frozenset(body_terms(body)) for body in stored}

    def resembles_stored(body: Body) -> bool:
        terms = set(body_terms(body))
        return any(terms & others and len(terms ^ others) <= 1 for others in stored_terms)

    return {body for body in fresh if not resembles_stored(body)}
