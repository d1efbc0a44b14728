"""One step of AQDT-2: the rules and rows at a node, and how a test shares them out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from inductdb import limits
from inductdb.ees.evaluate import UNKNOWN, predict, term_values
from inductdb.ees.examples import Examples, Floats, Ints
from inductdb.learners.aqdt import tuning
from inductdb.learners.aqdt.lef import Lef, Ranking, Rule, legal_values
from inductdb.learners.options import CRITERIA, MOST_LEAVES
from inductdb.models import RuleFamily, Score, Value
from inductdb.models.cells import Cells, cells_of

_Group = tuple[int, list[int]]  # some cells, and the indexes of the rules that accept them


@dataclass(frozen=True)
class Plan:
    """What the user wants of a tree."""

    lef: Lef = tuple((criterion, 0.0) for criterion in CRITERIA)
    compact: bool = True
    costs: Mapping[str, float] = field(default_factory=dict)
    without: frozenset[str] = frozenset()
    priors: Mapping[Value, float] = field(default_factory=dict)  # a share for every class, or none
    max_leaves: int = MOST_LEAVES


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


class Brancher:
    """Splits the nodes of one conversion. A term is known by its index in `cells`."""

    def __init__(self, family: RuleFamily, plan: Plan, examples: Examples | None) -> None:
        self.family, self.plan = family, plan
        order = {attribute.name: index for index, attribute in enumerate(family.attributes)}
        cells = cells_of((rule.condition for rule in family.rules), family.attributes).values()
        self.cells = sorted(cells, key=lambda each: (each.term.column is None, order[each.term.columns[0]]))
        self._measurable = [plan.without.isdisjoint(each.term.columns) for each in self.cells]
        target = family.target
        self._classes = {label: index for index, label in enumerate(target.values)}
        self._factors = np.ones(len(target.values))  # that bring each class to its prior
        if plan.priors:
            shares = np.array(target.rows) / max(sum(target.rows), 1)
            self._factors = np.array([plan.priors[label] for label in target.values]) / np.where(shares, shares, 1)
        self.has_rows = examples is not None
        self._row_cells: list[Ints] = []
        # Each row's class by the rules, and its weight.
        self._verdicts, self._row_weights = np.empty(0, dtype=np.int64), np.empty(0)
        if examples is not None:
            self._row_cells = [_row_cells(each, examples) for each in self.cells]
            own = np.array([*(self._classes.get(label, UNKNOWN) for label in examples.target.values), UNKNOWN])
            self._verdicts = own[predict(family, examples)]
            self._row_weights = examples.stands_for[examples.labels] * self._factors[self._verdicts]

    def root(self) -> Subproblem:
        rules = []
        for node in self.family.rules:
            assert node.label is not None
            masks = {term: cells.mask(node.condition) for term, cells in enumerate(self.cells)}
            untested = {term: mask for term, mask in masks.items() if mask != self.cells[term].everything}
            correct = self.family.target.outcome(node)[0]
            weight = (1 if correct is None else correct) * float(self._factors[self._classes[node.label]])
            if all(untested.values()):
                rules.append(Rule(node.number, node.label, untested, weight, weight + tuning.TRACE, not node.condition))
        return Subproblem(_reachable(rules), np.flatnonzero(self._verdicts != UNKNOWN), 0)

    def masses(self, problem: Subproblem) -> Floats:
        """How much of each class the rules would give here: by the rows, or where none comes, by their weights."""
        classes = len(self._classes)
        if len(problem.rows) and (weights := self._row_weights[problem.rows]).any():
            return np.bincount(self._verdicts[problem.rows], weights, classes).astype(np.float64)
        masses = np.zeros(classes)
        for rule in problem.rules:
            masses[self._classes[rule.label]] += rule.mass
        return masses

    def candidates(self, problem: Subproblem) -> list[int]:
        """The terms that can be measured and could change the class."""
        if problem.is_settled:
            return []
        return sorted({term for rule in _decisive(problem.rules) for term in rule.untested if self._measurable[term]})

    def split(self, problem: Subproblem) -> Split | None:
        """The best test at a node, with a branch for each group of values that some rule accepts."""
        if problem.at_depth_limit or not (candidates := self.candidates(problem)):
            return None
        term, scores = Ranking(problem.rules, self.cells, self.plan.costs).best(candidates, self.plan.lef)
        cells = self.cells[term]
        accepted = [rule.untested.get(term, cells.everything) for rule in problem.rules]
        onward = [rule.past(term) for rule in problem.rules]
        values = legal_values(cells, accepted)
        groups = [
            (value, [at for at, mask in enumerate(accepted) if mask & value])
            for value in filter(None, [*values, cells.unseen, cells.missing])
        ]
        if self.plan.compact:
            groups = _joined_groups(cells, groups, onward)
        lowest_cells = sum(value & -value for value in values)  # one for each, so that counting bits counts values
        row_cells = self._row_cells[term][problem.rows] if self.has_rows else problem.rows
        branches = []
        for mask, satisfied in groups:
            if satisfied:
                rules = [_in_branch(onward[at], accepted[at] & lowest_cells, mask) for at in satisfied]
                rows = problem.rows[_as_flags(mask, cells.count)[row_cells]] if len(problem.rows) else problem.rows
                branches.append((mask, Subproblem(_reachable(rules), rows, problem.depth + 1)))
        return Split(term, scores, branches)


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


def _reachable(rules: list[Rule]) -> list[Rule]:
    """The rules up to the first that has nothing left to test."""
    return rules[: next((at + 1 for at, rule in enumerate(rules) if not rule.untested), len(rules))]


def _decisive(rules: list[Rule]) -> list[Rule]:
    """Without the rules that only repeat the class of a last one, which takes all rows anyway."""
    if not rules or rules[-1].untested:
        return rules
    end = len(rules) - 1
    while end and rules[end - 1].label == rules[-1].label:
        end -= 1
    return rules[:end]


def _signature(rules: list[Rule]) -> tuple[object, ...]:
    """Equal for lists of rules that decide alike."""
    rules = _reachable(rules)
    fallback = [(rules[-1].label,)] if rules and not rules[-1].untested else []
    return *(rule.number for rule in _decisive(rules)), *fallback


def _as_flags(mask: int, count: int) -> np.ndarray[tuple[int], np.dtype[np.bool_]]:
    packed = np.frombuffer(mask.to_bytes(count // 8 + 1, "little"), dtype=np.uint8)
    return np.unpackbits(packed, bitorder="little").view(np.bool_)


def _row_cells(cells: Cells, examples: Examples) -> Ints:
    """The cell in which each row lies."""
    values = term_values(cells.term, examples)
    attribute = examples.attributes[examples.attribute_index[cells.term.columns[0]]]
    if cells.nominal:
        known = {point: index for index, point in enumerate(cells.points)}
        row_cells = np.array([*(known.get(value, len(known)) for value in attribute.values), cells.count - 1])
        return row_cells[np.where(np.isnan(values), -1, values).astype(np.intp)]
    points = np.array([attribute.position(point) for point in cells.points])
    # The two searches differ by one at a point, which gives the odd cells, and agree in a gap.
    row_cells = np.searchsorted(points, values, "left") + np.searchsorted(points, values, "right")
    return np.where(np.isnan(values), cells.count - 1, row_cells)
