"""One step of AQDT-2: the rules and rows that reach a node, and how a test divides them among its branches."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from inductdb import limits
from inductdb.arrays import Floats, Ints
from inductdb.learners.aqdt import tuning
from inductdb.learners.aqdt.leaves import ClassLeaves
from inductdb.learners.aqdt.lef import TermRanker, legal_values
from inductdb.learners.aqdt.plan import PUBLISHED_LEF, Plan
from inductdb.learners.aqdt.rows import CellRows, cell_flags
from inductdb.learners.aqdt.rules import PendingRule, decisive_rules, reachable_rules, with_net_cells
from inductdb.models import CriterionScore, Node, RuleFamily
from inductdb.models.cells import Cells, cells_of
from inductdb.models.tasks.classification import by_weight
from inductdb.sql_text import Value

_Group = tuple[int, list[int]]  # a set of cells, and the indexes of the rules that accept it


class Subproblem(NamedTuple):
    """The rules and the rows that reach a node."""

    rules: list[PendingRule]
    rows: Ints  # indexes into `Brancher.rows`
    depth: int

    @property
    def at_depth_limit(self) -> bool:
        return self.depth >= limits.TREE_DEPTH

    @property
    def is_settled(self) -> bool:
        """Whether all the rules give the same answer, so that no further test is needed."""
        return all(rule.label == self.rules[0].label for rule in self.rules)


class TermSplit(NamedTuple):
    term: int
    scores: tuple[CriterionScore, ...]  # the LEF's scores for the terms that were considered
    branches: list[tuple[int, Subproblem]]  # each branch's set of cells, and what goes down it


def terms_in(family: RuleFamily) -> list[Cells]:
    """Return the cells of each term that the rules test: first the columns in their order, and then the sums."""
    order = {attribute.name: index for index, attribute in enumerate(family.attributes)}
    all_cells = cells_of((rule.condition for rule in family.rules), family.attributes).values()
    return sorted(all_cells, key=lambda cells: (cells.term.column is None, order[cells.term.columns[0]]))


class Brancher:
    """Splits the nodes of one conversion.

    family
        The rules, which predict classes.
    required
        The columns in the rules' REQUIRES.
    leaves
        What a leaf predicts if rules of several classes reach it.
    cells
        The cells of each term.
    rows
        The rows that weigh the classes at each node. Without any, the rules' stored counts do.
    """

    def __init__(
        self,
        family: RuleFamily,
        required: Collection[str],
        leaves: ClassLeaves,
        plan: Plan,
        cells: list[Cells],
        rows: CellRows | None,
    ) -> None:
        self.family, self._required, self.leaves, self.plan, self.cells = family, required, leaves, plan, cells
        self.is_measurable = [plan.without.isdisjoint(term_cells.term.columns) for term_cells in cells]
        # Multiplying each class's weight by its factor gives the classes the shares that PRIORS asks for.
        self.prior_factors = np.ones(len(leaves.labels))
        if plan.priors:
            totals = np.array(by_weight(family.target.training_counts))
            shares = totals / (totals.sum() or 1)
            priors = np.array([plan.priors[label] for label in family.target.values])
            self.prior_factors[:-1] = priors / np.where(shares, shares, 1)
        no_rows = np.empty(0, dtype=np.intp)
        self.rows = rows or CellRows([no_rows] * len(cells), no_rows, np.empty(0))

    def root(self) -> Subproblem:
        term_index = {cells.term: term for term, cells in enumerate(self.cells)}
        rules = []
        for node in self.family.rules:
            rule = self._pending_rule(node, [term_index[test.term] for test in node.condition])
            if all(rule.untested.values()):  # otherwise its tests contradict each other
                rules.append(rule)
        if self.plan.keeps_unknown:
            rules.append(PendingRule(0, None, untested={}, net={}, weight=0, mass=tuning.TINY_WEIGHT, is_else=True))
        is_classified = self.rows.labels != self.leaves.label_index[None]
        rows = np.flatnonzero(is_classified | self.plan.keeps_unknown)
        return Subproblem(with_net_cells(reachable_rules(rules), self.cells), rows, 0)

    def _pending_rule(self, node: Node, terms: list[int]) -> PendingRule:
        masks = {term: self.cells[term].mask(node.condition) for term in terms}
        untested = {term: mask for term, mask in masks.items() if mask != self.cells[term].everything}
        label = self.leaves.label_index[node.label]
        correct = 1 if node.counts is None else by_weight(node.counts)[label]
        weight = correct * float(self.prior_factors[label])
        mass = weight + tuning.TINY_WEIGHT
        return PendingRule(node.number, node.label, untested, net={}, weight=weight, mass=mass, is_else=not untested)

    def class_counts(self, rows: Ints) -> Floats:
        """Return the number of source rows to which the rules give each class, and then the number left unknown."""
        return np.bincount(self.rows.labels[rows], self.rows.weights[rows], len(self.leaves.labels)).astype(np.float64)

    def class_masses(self, problem: Subproblem) -> Floats:
        """Return a node's `class_counts` under the priors. If no row reaches it, its rules' masses are used instead."""
        masses = self.class_counts(problem.rows) * self.prior_factors
        if not masses.any():
            for rule in problem.rules:
                masses[self.leaves.label_index[rule.label]] += rule.mass
        return masses

    def leaf_answer(self, problem: Subproblem) -> Value | None:
        """Return what a leaf here would predict. It is unknown if any of its rows must be kept unknown."""
        masses = self.class_masses(problem)
        if masses[-1] or not masses.any():
            return None
        return self.leaves.answer(masses)

    def leaf_errors(self, problem: Subproblem) -> float:
        """Return how much a leaf here would disagree with the rules."""
        return self.leaves.errors(self.class_counts(problem.rows), self.leaf_answer(problem))

    def candidate_terms(self, problem: Subproblem) -> list[int]:
        """Return the terms that can be measured, and whose value could change the answer."""
        if problem.is_settled:
            return []
        untested = {term for rule in decisive_rules(problem.rules) for term in rule.untested}
        return sorted(term for term in untested if self.is_measurable[term])

    def possible_cells(self, term: int) -> int:
        """Return the cells that a row can be in. A row that lacks a required value never reaches the tree."""
        cells = self.cells[term]
        return cells.present if cells.term.column in self._required else cells.everything

    def allowed_cells(self, term: int) -> int:
        """Return the cells that may have a branch. Under LEGAL VALUES, missing and unseen values may not."""
        cells = self.cells[term]
        return cells.present & ~cells.unseen if self.plan.legal_only else cells.everything

    def rows_in(self, rows: Ints, term: int, mask: int) -> Ints:
        """Return those of the rows whose value of a term lies in a set of cells."""
        if not len(rows):
            return rows
        return rows[cell_flags(mask, self.cells[term].count)[self.rows.cells[term][rows]]]

    def split(self, problem: Subproblem) -> TermSplit | None:
        """Return the split on the term that the LEF chooses, or None at a leaf. A tie goes to the earlier column."""
        if problem.at_depth_limit or not (candidates := self.candidate_terms(problem)):
            return None
        ranker = TermRanker(problem.rules, self.cells, self.plan.costs)
        [term, *_], scores = ranker.survivors(candidates, self.plan.lef or PUBLISHED_LEF)
        return TermSplit(term, scores, self.branches(problem, term))

    def branches(self, problem: Subproblem, term: int) -> list[tuple[int, Subproblem]]:
        """Return a branch for each value of a term, or in compact mode each group of values, that some rule accepts."""
        cells = self.cells[term]
        accepted = [rule.untested.get(term, cells.everything) for rule in problem.rules]
        rules_after = [rule.after_testing(term) for rule in problem.rules]
        values = legal_values(cells, accepted)
        groups = [
            (value, [index for index, mask in enumerate(accepted) if mask & value])
            for value in (*values, cells.unseen, cells.missing)
            if value & self.allowed_cells(term)
        ]
        if self.plan.compact:
            groups = _merge_groups(cells, groups, rules_after)
        # Keeping only the lowest cell of each legal value means that counting bits counts values.
        lowest_cells = sum(value & -value for value in values)
        branches = []
        for mask, rule_indexes in groups:
            if not rule_indexes:
                continue
            rules = [_share_of_rule(rules_after[index], accepted[index] & lowest_cells, mask) for index in rule_indexes]
            rules = with_net_cells(reachable_rules(rules), self.cells)
            branches.append((mask, Subproblem(rules, self.rows_in(problem.rows, term, mask), problem.depth + 1)))
        return branches


def _merge_groups(cells: Cells, groups: list[_Group], rules: list[PendingRule]) -> list[_Group]:
    """Merge the groups of values whose rules would go on to give the same answers."""
    signatures = [_signature([rules[index] for index in rule_indexes]) for _, rule_indexes in groups]
    merged = merge_by_key(cells, [mask for mask, _ in groups], signatures)
    return [(mask, sorted({index for member in members for index in groups[member][1]})) for mask, members in merged]


def _share_of_rule(rule: PendingRule, accepted: int, branch: int) -> PendingRule:
    """Return a rule with the share of its mass that goes down a branch. `accepted` has one cell per legal value."""
    share = (accepted & branch).bit_count() / max(accepted.bit_count(), 1)
    if share == 1:
        return rule
    return rule._replace(mass=rule.mass * (share or tuning.TINY_WEIGHT))


def merge_by_key(cells: Cells, masks: Sequence[int], keys: Sequence[object]) -> list[tuple[int, list[int]]]:
    """Merge the sets of cells that have equal keys, and return each union with the indexes of its members.

    Sets of an ordered term are merged only if one condition can describe their union, as it can for neighbours.
    """
    merged: list[tuple[int, list[int]]] = []
    latest_with_key: dict[object, int] = {}
    for index, (mask, key) in enumerate(zip(masks, keys, strict=True)):
        position = latest_with_key.get(key)
        if position is not None and (cells.nominal or cells.is_expressible(merged[position][0] | mask)):
            union, members = merged[position]
            merged[position] = union | mask, [*members, index]
        else:
            latest_with_key[key] = len(merged)
            merged.append((mask, [index]))
    return merged


def _signature(rules: list[PendingRule]) -> tuple[object, ...]:
    """Return a key such that lists of rules with equal keys give the same answers."""
    rules = reachable_rules(rules)
    default_answer = [(rules[-1].label,)] if rules and not rules[-1].untested else []
    return *(rule.number for rule in decisive_rules(rules)), *default_answer
