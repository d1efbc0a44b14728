"""One step of AQDT-2: the rules and rows at a node, and how a test shares them out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from inductdb import limits
from inductdb.arrays import Floats, Ints
from inductdb.learners.aqdt import tuning
from inductdb.learners.aqdt.estimates import as_classes
from inductdb.learners.aqdt.lef import Ranking, legal_values
from inductdb.learners.aqdt.plan import PUBLISHED_LEF, Plan
from inductdb.learners.aqdt.rows import Rows, as_flags
from inductdb.learners.aqdt.rules import Rule, decisive, netted, reachable
from inductdb.models import Estimate, RuleFamily, Score, Value
from inductdb.models.cells import Cells, cells_of
from inductdb.models.records import typed

_Group = tuple[int, list[int]]  # some cells, and the indexes of the rules that accept them


class Subproblem(NamedTuple):
    """What reaches a node."""

    rules: list[Rule]
    rows: Ints
    depth: int

    @property
    def at_depth_limit(self) -> bool:
        return self.depth >= limits.TREE_DEPTH

    @property
    def is_settled(self) -> bool:
        return all(rule.label == self.rules[0].label for rule in self.rules)


class Split(NamedTuple):
    term: int
    scores: tuple[Score, ...]
    branches: list[tuple[int, Subproblem]]  # each with its cells


def terms_in(family: RuleFamily) -> list[Cells]:
    """In the order of the columns, and then the sums."""
    order = {attribute.name: index for index, attribute in enumerate(family.attributes)}
    cells = cells_of((rule.condition for rule in family.rules), family.attributes).values()
    return sorted(cells, key=lambda each: (each.term.column is None, order[each.term.columns[0]]))


class Brancher:
    """Splits the nodes of one conversion. A term is known by its index in `cells`."""

    def __init__(self, family: RuleFamily, plan: Plan, cells: list[Cells], rows: Rows | None) -> None:
        self._required = set(family.required)
        # AQDT parts classes, so to it each different estimate is one.
        self.estimate = family.target if isinstance(family.target, Estimate) else None
        family = as_classes(family) if self.estimate else family
        self.family, self.plan, self.cells = family, plan, cells
        self.measurable = [plan.without.isdisjoint(each.term.columns) for each in cells]
        target = family.target
        self.labels: list[Value | None] = [*target.values, None]
        self._places = {label: place for place, label in enumerate(self.labels)}
        self.factors = np.ones(len(self.labels))  # that bring each class to its prior
        if plan.priors:
            shares = np.array(target.rows) / max(sum(target.rows), 1)
            self.factors[:-1] = np.array([plan.priors[label] for label in target.values]) / np.where(shares, shares, 1)
        no_rows = np.empty(0, dtype=np.intp)
        self.rows = rows or Rows([no_rows] * len(cells), no_rows, np.empty(0))

    def root(self) -> Subproblem:
        rules, places = [], {each.term: term for term, each in enumerate(self.cells)}
        for node in self.family.rules:
            masks = {term: self.cells[term].mask(node.condition) for term in (places[t.term] for t in node.condition)}
            untested = {term: mask for term, mask in masks.items() if mask != self.cells[term].everything}
            correct = self.family.target.outcome(node)[0]
            weight = (1 if correct is None else correct) * float(self.factors[self._places[node.label]])
            if all(untested.values()):
                rules.append(Rule(node.number, node.label, untested, {}, weight, weight + tuning.TRACE, not untested))
        if self.plan.keeps_unknown:
            rules.append(Rule(0, None, {}, {}, 0, tuning.TRACE, True))
        counted = np.flatnonzero((self.rows.verdicts != self._places[None]) | self.plan.keeps_unknown)
        return Subproblem(netted(reachable(rules), self.cells), counted, 0)

    def counts(self, rows: Ints) -> Floats:
        """The source's rows to which the rules give each class, and last those that they leave unknown."""
        return np.bincount(self.rows.verdicts[rows], self.rows.weights[rows], len(self.labels)).astype(np.float64)

    def masses(self, problem: Subproblem) -> Floats:
        """How much of each class the rules would give here: by the rows, or where none comes, by their weights."""
        if not (masses := self.counts(problem.rows) * self.factors).any():
            for rule in problem.rules:
                masses[self._places[rule.label]] += rule.mass
        return masses

    def answer(self, problem: Subproblem) -> Value | None:
        """A leaf's: the main class, or the mean estimate. Where a row is to stay unknown, nothing is guessed."""
        masses = self.masses(problem)
        if masses[-1] or not masses.any():
            return None
        if self.estimate is None or np.count_nonzero(masses) == 1:
            return self.labels[masses.argmax()]
        return self.estimate.shortened(float(np.average(self._estimates, weights=masses[:-1])))

    def errors(self, problem: Subproblem) -> float:
        """The rows on which a leaf differs from the rules. With no fidelity to meet, estimates count by how far."""
        counts, answer = self.counts(problem.rows), self.answer(problem)
        if self.estimate and self.plan.fidelity is None and answer is not None:
            distances = (self._estimates - typed(answer, float)) / (np.ptp(self._estimates) or 1)
            return float(counts[:-1] @ distances**2)
        return float(counts.sum() - (counts[self._places[answer]] if answer in self._places else 0))

    @property
    def _estimates(self) -> Floats:
        return np.array(self.family.target.values, dtype=np.float64)

    def candidates(self, problem: Subproblem) -> list[int]:
        """The terms that can be measured and could change the class."""
        if problem.is_settled:
            return []
        return sorted({term for rule in decisive(problem.rules) for term in rule.untested if self.measurable[term]})

    def possible(self, term: int) -> int:
        """The cells that a row can be in. Under REQUIRES, one without a value never reaches the tree."""
        cells = self.cells[term]
        return cells.present if cells.term.column in self._required else cells.everything

    def allowed(self, term: int) -> int:
        """The cells that may have a branch."""
        cells = self.cells[term]
        return cells.present & ~cells.unseen if self.plan.legal_only else cells.everything

    def rows_in(self, rows: Ints, term: int, mask: int) -> Ints:
        return rows[as_flags(mask, self.cells[term].count)[self.rows.cells[term][rows]]] if len(rows) else rows

    def split(self, problem: Subproblem) -> Split | None:
        """The LEF's choice at a node. A last tie goes to the earlier column."""
        if problem.at_depth_limit or not (candidates := self.candidates(problem)):
            return None
        ranking = Ranking(problem.rules, self.cells, self.plan.costs)
        [term, *_], scores = ranking.survivors(candidates, self.plan.lef or PUBLISHED_LEF)
        return Split(term, scores, self.branches(problem, term))

    def branches(self, problem: Subproblem, term: int) -> list[tuple[int, Subproblem]]:
        """One for each group of a term's values that some rule accepts."""
        cells = self.cells[term]
        accepted = [rule.untested.get(term, cells.everything) for rule in problem.rules]
        onward = [rule.past(term) for rule in problem.rules]
        values = legal_values(cells, accepted)
        groups = [
            (value, [at for at, mask in enumerate(accepted) if mask & value])
            for value in (*values, cells.unseen, cells.missing)
            if value & self.allowed(term)
        ]
        if self.plan.compact:
            groups = _joined_groups(cells, groups, onward)
        lowest_cells = sum(value & -value for value in values)  # one for each, so that counting bits counts values
        branches = []
        for mask, satisfied in groups:
            if satisfied:
                rules = reachable([_in_branch(onward[at], accepted[at] & lowest_cells, mask) for at in satisfied])
                below = Subproblem(netted(rules, self.cells), self.rows_in(problem.rows, term, mask), problem.depth + 1)
                branches.append((mask, below))
        return branches


def _joined_groups(cells: Cells, groups: list[_Group], onward: list[Rule]) -> list[_Group]:
    """Groups as one where the rules that go on from them would decide alike."""
    signatures = [_signature([onward[at] for at in satisfied]) for _, satisfied in groups]
    joined = join(cells, [mask for mask, _ in groups], signatures)
    return [(mask, sorted({at for member in members for at in groups[member][1]})) for mask, members in joined]


def _in_branch(rule: Rule, accepted: int, branch: int) -> Rule:
    """A rule with the share of its mass that goes down a branch. `accepted` has a cell for each of its values."""
    share = (accepted & branch).bit_count() / max(accepted.bit_count(), 1)
    return rule if share == 1 else rule.scaled(share or tuning.TRACE)


def join(cells: Cells, masks: Sequence[int], keys: Sequence[object]) -> list[tuple[int, list[int]]]:
    """Sets of cells with equal keys as one, with their indexes. Intervals join only their neighbours."""
    joined: list[tuple[int, list[int]]] = []
    homes: dict[object, int] = {}
    for index, (mask, key) in enumerate(zip(masks, keys, strict=True)):
        home = homes.get(key)
        if home is not None and (cells.nominal or adjacent(cells, joined[home][0], mask)):
            joined[home] = joined[home][0] | mask, [*joined[home][1], index]
        else:
            homes[key] = len(joined)
            joined.append((mask, [index]))
    return joined


def adjacent(cells: Cells, one: int, other: int) -> bool:
    """Whether one branch can take two sets of an ordered term's cells. A missing value is next to everything."""
    return cells.can_spell(one | other)


def _signature(rules: list[Rule]) -> tuple[object, ...]:
    """Equal for lists of rules that decide alike."""
    rules = reachable(rules)
    fallback = [(rules[-1].label,)] if rules and not rules[-1].untested else []
    return *(rule.number for rule in decisive(rules)), *fallback
