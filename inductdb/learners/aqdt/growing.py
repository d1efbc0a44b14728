"""Growing a small tree on the rows, with the rules' answers as the classes and the rules' own tests as the splits."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Ints, Words
from inductdb.ees.bitmaps import bitmap_of, build_bitmaps
from inductdb.learners.aqdt import tuning
from inductdb.learners.aqdt.branching import Brancher, Subproblem, TermSplit
from inductdb.learners.aqdt.counting import NO_GAIN, best_test, compute_gains, new_counter
from inductdb.learners.aqdt.lef import TermRanker
from inductdb.learners.aqdt.rules import CellsByTerm, rules_within, with_net_cells
from inductdb.learners.common.pruning import Prunable
from inductdb.models import CriterionScore, Test
from inductdb.work import Work

_COST_ONLY_LEF = (("cost", 0.0),)
_ALL_CELLS = -1  # a mask with every bit set


class Lookahead(NamedTuple):
    """How a node chooses its test. It tries those with the highest gains, growing a nearly greedy tree under each."""

    n_tests: int  # how many tests it tries
    discrepancies: int  # how often each path of such a tree may take a test other than the one with the highest gain
    leaf_cost: float  # the number of errors that one leaf is worth


GREEDY = Lookahead(1, 0, 0.0)


@dataclass(eq=False)
class GrownNode:
    problem: Subproblem
    split: TermSplit | None = None
    children: list["GrownNode"] = field(default_factory=list)


class Grower:
    """Grows trees for one conversion. `effort_per_node` is the work of scoring all tests once, in words counted."""

    def __init__(self, brancher: Brancher, work: Work) -> None:
        self._brancher, self._work = brancher, work
        labels, n_classes = brancher.rows.labels, len(brancher.leaves.labels)
        self._tests = _rule_tests(brancher)
        self._test_terms = np.array([term for term, _ in self._tests], dtype=np.int64)

        # An index of no attributes still lays the rows out in words by class.
        no_attributes = np.empty((0, len(labels)), dtype=np.int32)
        layout, self._row_bits = build_bitmaps(no_attributes, np.empty(0, dtype=np.int64), labels, n_classes)
        self._n_words, all_rows = len(layout.all_rows), np.arange(len(labels))
        passing = np.zeros((self._n_words, len(self._tests)), dtype=np.uint64)
        for index, (term, mask) in enumerate(self._tests):
            passing[:, index] = self._bitmap(brancher.rows_in(all_rows, term, mask))

        # A class with a prior of 0 still counts towards the fidelity, so its rows must keep some weight.
        class_totals = brancher.class_counts(all_rows) * np.maximum(brancher.prior_factors, tuning.TINY_WEIGHT)
        self._weight_scale = len(all_rows) / (class_totals.sum() or 1)  # the kernels need a mean weight of 1
        class_weights = self._weight_scale * class_totals / np.maximum(np.bincount(labels, minlength=n_classes), 1)
        self._counter = new_counter(passing, layout.class_start, class_weights, tuning.BREADTH)
        self.effort_per_node = passing.size + tuning.WORDS_PER_GAIN * len(self._tests)

    def grow(self, problem: Subproblem, lookahead: Lookahead, path: CellsByTerm) -> Prunable[GrownNode]:
        """Return the tree under a node. `path` has the cells that lead here, for each term tested on the way."""
        self._work.check()
        brancher, node = self._brancher, GrownNode(problem)
        errors = brancher.leaf_errors(problem)
        children: list[Prunable[GrownNode]] = []
        unrouted_errors = 0.0
        if errors > lookahead.leaf_cost * tuning.MIN_SPLIT_ERRORS and not problem.at_depth_limit:
            node.split = self._choose_split(problem, lookahead if errors > lookahead.leaf_cost else GREEDY, path)
        if node.split:
            term, _, branches = node.split
            for mask, subproblem in branches:
                children.append(self.grow(subproblem, lookahead, path | {term: path.get(term, _ALL_CELLS) & mask}))
            node.children = [child.node for child in children]
            if brancher.plan.legal_only:
                illegal = brancher.cells[term].everything & ~brancher.allowed_cells(term)
                unrouted_errors = float(brancher.class_counts(brancher.rows_in(problem.rows, term, illegal))[:-1].sum())
        return Prunable(node, errors, children, brancher.plan.max_leaves, unrouted_errors)

    def _choose_split(self, problem: Subproblem, lookahead: Lookahead, path: CellsByTerm) -> TermSplit | None:
        brancher, counter = self._brancher, self._counter
        counter.rows[0] = self._bitmap(problem.rows)
        compute_gains(counter, 0)
        by_gain: Ints = np.argsort(-counter.gains, kind="stable")[: np.count_nonzero(counter.gains != NO_GAIN)]
        by_gain, scores = self._filter_by_lef(problem, by_gain)
        if not len(by_gain):
            return None
        best = by_gain[0]
        if lookahead.n_tests > 1:
            leaf_cost = lookahead.leaf_cost * self._weight_scale
            best = best_test(counter, by_gain[: lookahead.n_tests], leaf_cost, lookahead.discrepancies)
        term, passing = self._tests[best]
        if not brancher.plan.compact:
            return TermSplit(term, scores, brancher.branches(problem, term))

        allowed, reaching = brancher.allowed_cells(term), path.get(term, _ALL_CELLS)
        if not reaching & brancher.cells[term].missing:
            allowed &= brancher.cells[term].present  # no missing value gets here, so no branch should mention one
        branches = []
        for mask in (allowed & passing, allowed & ~passing):
            if mask:
                rules, rows = (
                    rules_within(problem.rules, term, mask & reaching),
                    brancher.rows_in(problem.rows, term, mask),
                )
                branches.append((mask, Subproblem(rules, rows, problem.depth + 1)))
        return TermSplit(term, scores, branches)

    def _filter_by_lef(self, problem: Subproblem, tests: Ints) -> tuple[Ints, tuple[CriterionScore, ...]]:
        """Return the tests whose terms survive the user's LEF, and its scores. The default LEF compares only costs."""
        brancher, plan = self._brancher, self._brancher.plan
        if plan.compact and not plan.lef and not plan.costs:
            return tests, ()
        problem = problem._replace(rules=with_net_cells(problem.rules, brancher.cells))
        candidates = sorted(set(brancher.candidate_terms(problem)).intersection(self._test_terms[tests].tolist()))
        if not candidates:
            return tests[:0], ()
        ranker = TermRanker(problem.rules, brancher.cells, plan.costs)
        terms, scores = ranker.survivors(candidates, plan.lef or _COST_ONLY_LEF)
        return tests[np.isin(self._test_terms[tests], terms)], scores

    def _bitmap(self, rows: Ints) -> Words:
        return bitmap_of(self._row_bits[rows], self._n_words)


def _rule_tests(brancher: Brancher) -> list[tuple[int, int]]:
    """Return each distinct test in the rules that can be measured, as its term and the cells that pass it."""
    term_index = {cells.term: term for term, cells in enumerate(brancher.cells) if brancher.is_measurable[term]}
    tests: dict[tuple[int, int], tuple[int, int]] = {}
    for test in brancher.family.tests:
        if test.term not in term_index:
            continue
        term = term_index[test.term]
        cells = brancher.cells[term]
        for one_sided in _one_sided_tests(test):
            mask = cells.mask((one_sided,))
            # A test and its opposite divide the rows in the same way, so they share a key.
            tests[term, min(mask, cells.everything ^ mask)] = term, mask
    return list(tests.values())


def _one_sided_tests(test: Test) -> list[Test]:
    if test.operator != "BETWEEN":
        return [test]
    low, high = test.operands
    return [Test(test.term, ">=", (low,), test.or_null), Test(test.term, "<=", (high,), test.or_null)]
